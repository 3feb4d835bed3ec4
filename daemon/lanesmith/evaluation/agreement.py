"""How far two charts of one song agree."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lanesmith_osu.notes import Notes

SAME_ROW_MS = 20
_SHAPE_STEP_MS = 4000


class Agreement(NamedTuple):
    """A correlation is None where the mapper's chart gives nothing to agree with."""

    onset_f1: float
    shape: float | None
    chords: float | None
    holds: float | None


def agreement(made: Notes, human: Notes) -> Agreement:
    theirs = np.searchsorted(human.rows, made.rows - SAME_ROW_MS).clip(max=len(human.rows) - 1)
    is_shared = np.abs(human.rows[theirs] - made.rows) <= SAME_ROW_MS
    theirs = theirs[is_shared]
    return Agreement(
        onset_f1(made.rows, human.rows),
        shape_correlation(made, human),
        _correlation(made.pressed.sum(1)[is_shared], human.pressed.sum(1)[theirs]),
        _correlation(starts_hold(made)[is_shared], starts_hold(human)[theirs]),
    )


def onset_f1(made: np.ndarray, human: np.ndarray) -> float:
    """F1 of two charts' sorted row times, each row matching at most one."""
    hits, free = 0, 0
    for time, nearest in zip(made, np.searchsorted(human, made - SAME_ROW_MS), strict=True):
        free = max(free, nearest)
        if free < len(human) and human[free] <= time + SAME_ROW_MS:
            hits, free = hits + 1, free + 1
    return 2 * hits / (len(made) + len(human))


def shape_correlation(made: Notes, human: Notes) -> float | None:
    """Whether both peak and rest in the same places."""
    edges = np.arange(human.start[0], human.start[-1], _SHAPE_STEP_MS)
    ours, theirs = (np.histogram(notes.start, edges)[0] for notes in (made, human))
    return _correlation(ours, theirs)


def starts_hold(notes: Notes) -> np.ndarray:
    """For each row."""
    return np.isin(notes.rows, notes.start[notes.is_hold])


def _correlation(ours: np.ndarray, theirs: np.ndarray) -> float | None:
    if len(np.unique(theirs)) < 2:
        return None
    return float(np.corrcoef(ours, theirs)[0, 1]) if len(np.unique(ours)) > 1 else 0.0
