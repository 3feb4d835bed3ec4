"""Compares our .osu reader with rosu-pp's, and times it: python benchmarks/reader.py SONGS_DIR"""

import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import rosu_pp_py as rosu

from lanesmith.checks.problems import find_problems
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.errors import InputError
from lanesmith_osu.lines import HOLD
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import star_rating
from lanesmith_osu.summary import summarise
from lanesmith_osu.timing import Timing


def differences(ours: Beatmap, theirs: rosu.Beatmap) -> list[str]:
    same = {
        "mode": ours.mode == int(theirs.mode),
        "objects": len(ours.objects) == theirs.n_objects,
    }
    if ours.is_mania:
        same["keys"] = ours.keys == round(theirs.cs)
        same["holds"] = sum(found.kind == HOLD for _, found in ours.objects) == theirs.n_holds
        # The rating depends on every note's start, end and lane, and on their order in chords.
        columns = ours.object_columns[:, np.argsort(ours.object_columns[0], kind="stable")]
        rating = rosu.Difficulty().calculate(theirs).stars
        same["stars"] = abs(star_rating(Notes(ours.keys, *columns)) - rating) < 1e-3
    return [name for name, is_same in same.items() if not is_same]


def main(songs: Path) -> None:
    paths = sorted(songs.rglob("*.osu"))
    counts, reading_s = Counter(), 0.0
    for path in paths:
        try:
            began = time.process_time()
            ours = Beatmap.read(path)
            counts["notes"] += len(ours.notes)
            counts["charts with red lines dropped"] += len(ours.timing.reds) < len(ours.reds)
            reading_s += time.process_time() - began
            found = differences(ours, rosu.Beatmap(bytes=ours.data))
        except InputError as error:
            found = ["refused"]
            print(error)
        counts.update(f"differ in {name}" for name in found)
        counts["agree"] += not found
        if found:
            print(path, *found)
    print(f"{len(paths)} files:", dict(counts))
    print(f"notes and timing: {1000 * reading_s / len(paths):.1f} ms a file")

    folders = sorted({path.parent for path in paths})
    began = time.process_time()
    charts = sum(len(summarise(folder, rate=False).charts) for folder in folders)
    print(f"summaries: {1000 * (time.process_time() - began) / charts:.2f} ms a file")

    start = np.arange(10_000) * 100
    notes, timing = Notes.of(4, start, start, start // 100 % 4), Timing.steady(150)
    began = time.process_time()
    for _ in range(20):
        find_problems(notes[:], timing)
    print(f"problems of 10,000 notes: {50 * (time.process_time() - began):.1f} ms")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
