"""The guidelines on patterns of lanes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import ClassVar

import numpy as np

from lanesmith.checks.check import Guideline, Problem, streak
from lanesmith.checks.edits import Edit, in_row, moves_or_drops, rows_up_to
from lanesmith_osu.notes import Notes


class _Repeats(Guideline):
    """A lane that is pressed more than `most` times running, `step` beats apart or less."""

    step: ClassVar[float]

    @property
    def most(self) -> int:
        return 1

    def _one_too_many(self, notes: Notes) -> np.ndarray:
        """For each note."""
        by_lane = np.argsort(notes.lane, kind="stable")
        repeats = self.follows_within(self.step, notes.start[by_lane])
        repeats &= np.diff(notes.lane[by_lane], prepend=-1) == 0
        return (streak(repeats) == self.most)[np.argsort(by_lane)]

    def breaches(self, notes: Notes) -> np.ndarray:
        return notes.start[self._one_too_many(notes)]

    def repairs(self, notes: Notes, problem: Problem) -> Iterator[Edit]:
        suspects = [
            np.flatnonzero(notes.lane[: last + 1] == notes.lane[last])[::-1][: self.most + 1]
            for last in np.flatnonzero(self._one_too_many(notes) & (notes.start == problem.time_ms))
        ]
        return moves_or_drops(notes, np.concatenate(suspects))


class Jack(_Repeats):
    kind, message, step = "jack", "a 1/4 jack or shield, too fast", 1 / 4
    waived_above: ClassVar[Mapping[str, float]] = {"jack": 0}

    def jack_penalty(self, times: np.ndarray, apart_ms: np.ndarray) -> np.ndarray:
        return apart_ms <= self.at_most(self.step, times)[:, None]


class Anchor(_Repeats):
    kind, message, step = "anchor", "one lane repeated too often", 1 / 2

    @property
    def applies(self) -> bool:
        return bool(self.most)

    @property
    def most(self) -> int:
        return self.limits.anchor_notes


class LongTrill(Guideline):
    kind, message = "long_trill", "a trill too long"

    @property
    def applies(self) -> bool:
        return bool(self.limits.trill_rows)

    def breaches(self, notes: Notes) -> np.ndarray:
        pressed, fast = notes.pressed, self.follows_within(1 / 4, notes.rows)
        alternates = (pressed[2:] == pressed[:-2]).all(1) & ~(pressed[2:] & pressed[1:-1]).any(1)
        trilling = streak(alternates & fast[2:] & fast[1:-1])
        return notes.rows[2:][trilling == self.limits.trill_rows - 1]

    def repairs(self, notes: Notes, problem: Problem) -> Iterator[Edit]:
        rows = rows_up_to(notes, problem.time_ms, 2)
        return moves_or_drops(notes, np.concatenate([in_row(notes, time) for time in rows]))
