"""The guidelines on holds."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from lanesmith.checks.check import (
    Guideline,
    Problem,
    gaps_before,
    held_across,
    holds_across,
    rows_covered,
)
from lanesmith.checks.edits import Drop, Edit, Shorten, in_row, to_tap
from lanesmith.checks.limits import SLACK_MS
from lanesmith_osu.notes import Notes


class ShortHold(Guideline):
    kind, message = "short_hold", "a hold too short"

    def _too_short(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return (end > start) & (end - start < self.at_least(self.limits.shortest_hold, start))

    def breaches(self, notes: Notes) -> np.ndarray:
        return notes.start[self._too_short(notes.start, notes.end)]

    def repairs(self, notes: Notes, problem: Problem) -> Iterator[Edit]:
        row = in_row(notes, problem.time_ms)
        for hold in row[self._too_short(notes.start[row], notes.end[row]), None]:
            yield to_tap(notes, hold)

    def hold_penalty(
        self, times: np.ndarray, sizes: np.ndarray, rows: np.ndarray, ends_ms: np.ndarray
    ) -> np.ndarray:
        return self._too_short(times[rows, None], ends_ms)


class NoteDuringHold(Guideline):
    kind, message = "note_during_hold", "a note during a short hold"

    @property
    def applies(self) -> bool:
        return bool(self.limits.quiet_hold)

    def _wants_quiet(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return (end > start) & (end - start <= self.at_most(self.limits.quiet_hold, start))

    def breaches(self, notes: Notes) -> np.ndarray:
        holds = notes[self._wants_quiet(notes.start, notes.end)]
        return notes.rows[held_across(holds, notes.rows) > 0]

    def repairs(self, notes: Notes, problem: Problem) -> Iterator[Edit]:
        holds = holds_across(notes, problem.time_ms)
        for hold in holds[self._wants_quiet(notes.start[holds], notes.end[holds]), None]:
            yield to_tap(notes, hold)
        yield Drop(in_row(notes, problem.time_ms))

    def hold_penalty(
        self, times: np.ndarray, sizes: np.ndarray, rows: np.ndarray, ends_ms: np.ndarray
    ) -> np.ndarray:
        covers_a_row = rows_covered(np.ones(len(times), bool), times, rows, ends_ms) > 0
        return covers_a_row & self._wants_quiet(times[rows, None], ends_ms)


class ReleaseSpacing(Guideline):
    kind, message = "release_spacing", "releases too close together"

    @property
    def applies(self) -> bool:
        return bool(self.limits.release_spacing)

    def breaches(self, notes: Notes) -> np.ndarray:
        ends = np.unique(notes.end[notes.is_hold])
        gaps = gaps_before(ends)
        return ends[(gaps > SLACK_MS) & (gaps < self.at_least(self.limits.release_spacing, ends))]

    def repairs(self, notes: Notes, problem: Problem) -> Iterator[Edit]:
        earlier_end = int(notes.end[notes.is_hold & (notes.end < problem.time_ms)].max())
        later, earlier = (
            np.flatnonzero(notes.is_hold & (notes.end == end))
            for end in (problem.time_ms, earlier_end)
        )
        yield from (Shorten(later, earlier_end), to_tap(notes, later), to_tap(notes, earlier))
