"""The judge's figures for the whole system, and for versions that lack a part of the design.

python -m benchmarks.charts.judged CORPUS JUDGE.py [--model DIR] [--seeds N] [--only NAME ...]
"""

import argparse
import importlib
import sys
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

import numpy as np
import torch

from benchmarks.charts.bench import Bench, Case, print_table
from lanesmith.charting import pipeline
from lanesmith.charting.arrangement import Arrangement
from lanesmith.noter.lane_sampling import TEMPERATURE, LaneTask, preferences, sample_lanes
from lanesmith.noter.lanes import LaneModel, patterns, row_windows
from lanesmith_osu.notes import Notes
from lanesmith_osu.song import SongInfo
from lanesmith_osu.writing import new_difficulty

CONFIDENCE_PASSES, SWEEP_STRIDE = 8, 8


def _chances(model: LaneModel, task: LaneTask) -> tuple[np.ndarray, np.ndarray]:
    """The masked rows, and each pattern's chance in them."""
    rows, table = np.flatnonzero(task.masked), patterns(task.pressed.shape[1]).astype(np.float32)
    fixed, index = row_windows(task.tick, task.counts, task.grid, task.conditions, rows)
    signs = (2 * task.pressed[index] - 1) * (~task.masked[index] & (index >= 0))[..., None]
    habits = torch.from_numpy(task.habits[task.grid.bar_at(task.grid.time_of(task.tick[rows]))])
    logits = model(fixed, torch.tensor(signs).float(), habits, torch.from_numpy(table))
    logits = logits / TEMPERATURE + torch.from_numpy(preferences(task, rows, table))
    return rows, logits.softmax(1).numpy()


def _lanes_at_once(model: LaneModel, tasks: Sequence[LaneTask], stride: int) -> None:
    """One pass, with one chance for each lane."""
    for task in (task for task in tasks if task.masked.any()):
        rows, chance = _chances(model, task)
        by_lane = chance @ patterns(task.pressed.shape[1])
        drawn = np.log(by_lane + 1e-9) + task.rng.gumbel(size=by_lane.shape)
        task.pressed[rows] = (-drawn).argsort(1).argsort(1) < task.counts[rows, :1]


def _lanes_by_confidence(model: LaneModel, tasks: Sequence[LaneTask], stride: int) -> None:
    """Classic MaskGIT: a cosine schedule that keeps the surest draws of each pass."""
    for task in tasks:
        asked, task.masked = task.masked, task.masked.copy()
        for done in np.arange(1, CONFIDENCE_PASSES + 1) / CONFIDENCE_PASSES:
            if not task.masked.any():
                break
            rows, chance = _chances(model, task)
            sureness = np.log(chance + 1e-30)
            choice = (sureness + task.rng.gumbel(size=chance.shape)).argmax(1)
            sureness = sureness[np.arange(len(rows)), choice]
            order = np.argsort(sureness + (1 - done) * task.rng.gumbel(size=len(rows)))
            kept = order[int(asked.sum() * np.cos(done * np.pi / 2)) :]
            task.pressed[rows[kept]] = patterns(task.pressed.shape[1])[choice[kept]]
            task.masked[rows[kept]] = False
        task.masked = asked


def _lanes_swept(model: LaneModel, tasks: Sequence[LaneTask], stride: int) -> None:
    """The usual passes, then every row masked and refilled once more."""
    sample_lanes(model, tasks, stride)
    for phase in range(SWEEP_STRIDE):
        again = [
            replace(t, masked=t.masked & (np.arange(len(t.tick)) % SWEEP_STRIDE == phase))
            for t in tasks
        ]
        sample_lanes(model, again, stride)


def _without_plan() -> AbstractContextManager:
    told = Arrangement.conditions
    return mock.patch.object(Arrangement, "conditions", lambda chart, doubt: told(chart, None))


VERSIONS = {
    "full": nullcontext,
    "no-plan": _without_plan,
    "one-pass": lambda: mock.patch.object(pipeline, "sample_lanes", _lanes_at_once),
    "confidence": lambda: mock.patch.object(pipeline, "sample_lanes", _lanes_by_confidence),
    "swept": lambda: mock.patch.object(pipeline, "sample_lanes", _lanes_swept),
}


def load_judge(path: Path) -> ModuleType:
    sys.path.insert(0, str(path.parent))
    return importlib.import_module(path.stem)


def judged_pairs(judge: ModuleType, charts: Mapping[Case, Notes]) -> list[tuple[str, Any, Any]]:
    def written(case: Case, notes: Notes) -> bytes:
        song = SongInfo("Artist", "Title", "audio.ogg", case.timing)
        return new_difficulty(notes, song, seed=0, settings={}).data

    return [
        (case.audio.parent.name, judge.parse(written(case, notes)), judge.parse(case.human.data))
        for case, notes in charts.items()
    ]


def figures(scores: Mapping[str, Any]) -> dict[str, float]:
    return {
        "Onset F1": scores["onset_f1"],
        "Shape": scores["shape_correlation"],
        "Chords": scores["chord_agreement"],
        "Holds": scores["hold_agreement"],
        **{f"AUC {group}": auc for group, auc in scores["tell_apart_auc"].items()},
        "Worst star error": scores["star_error_max"],
        "Faults": sum(scores["faults"].values()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("judge", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=list(VERSIONS), default=list(VERSIONS))
    arguments = parser.parse_args()
    bench, judge, table = Bench(arguments.corpus, arguments.model), load_judge(arguments.judge), {}
    for name in arguments.only:
        runs = []
        for seed in range(1, arguments.seeds + 1):
            with VERSIONS[name]():
                charts = bench.make_all(seed)
            runs.append(figures(judge.chart_scores(judged_pairs(judge, charts))))
        table[name] = np.mean([list(run.values()) for run in runs], 0)
    print_table(["", *runs[0]], table)


if __name__ == "__main__":
    main()
