"""What `lanesmith evaluate` says of the whole system, and of the same weights without a part.

python -m benchmarks.charts.ablation SONGS_DIR [--model DIR] [--seeds N] [--only VERSION ...]
"""

import argparse
from collections import Counter
from pathlib import Path

from lanesmith.charting.engine import Engine
from lanesmith.evaluation.cases import charted_songs
from lanesmith.evaluation.table import table
from lanesmith.evaluation.trial import evaluate
from lanesmith.noter.sampling import Sampling

VERSIONS = {
    "Full": Sampling(),
    "No pacing": Sampling(row_pace=0, note_pace=0),
    "No plan": Sampling(plan=False),
    "No pointers": Sampling(pointers=False),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("songs", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=VERSIONS, default=VERSIONS)
    arguments = parser.parse_args()
    songs, seeds = list(charted_songs(arguments.songs, Counter())), range(1, arguments.seeds + 1)
    scores = {
        name: evaluate(Engine.load(arguments.model, sampling=sampling), songs, seeds).scores
        for name, sampling in VERSIONS.items()
        if name in arguments.only
    }
    print("\n".join(table(scores)))


if __name__ == "__main__":
    main()
