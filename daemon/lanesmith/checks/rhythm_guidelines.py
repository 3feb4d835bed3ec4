"""The guidelines on when rows come, and on how many notes they have."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import ClassVar

import numpy as np

from lanesmith.checks.check import (
    Guideline,
    Problem,
    gaps_before,
    held_across,
    holds_across,
    of_next,
    rows_covered,
    streak,
)
from lanesmith.checks.edits import (
    Drop,
    Edit,
    Shorten,
    in_row,
    row_drops,
    rows_up_to,
    thinnings,
    to_tap,
)
from lanesmith.checks.limits import SLACK_MS, scaled_beat
from lanesmith_osu.notes import Notes

PHRASE_BEATS = 16


class TooFast(Guideline):
    kind, message = "too_fast", "notes too close together"
    waived_above: ClassVar[Mapping[str, float]] = {"delay": 0}

    def breaches(self, notes: Notes) -> np.ndarray:
        fast = self.follows_within(self.limits.too_fast, notes.rows)
        return notes.rows[streak(fast) >= self.limits.fast_rows]

    def repairs(self, notes: Notes, problem: Problem) -> Iterator[Edit]:
        rows = rows_up_to(notes, problem.time_ms, self.limits.fast_rows + 1)
        return row_drops(notes, self.timing, rows)

    def gap_penalty(self, times: np.ndarray, gap_ms: np.ndarray) -> np.ndarray:
        return gap_ms <= self.at_most(self.limits.too_fast, times)[:, None]


class LongRun(Guideline):
    kind, message = "long_run", "a fast run too long"

    @property
    def applies(self) -> bool:
        return bool(self.limits.run_rows)

    def breaches(self, notes: Notes) -> np.ndarray:
        in_run = self.follows_within(self.limits.run_step, notes.rows)
        return notes.rows[streak(in_run) == self.limits.run_rows]

    def repairs(self, notes: Notes, problem: Problem) -> Iterator[Edit]:
        return row_drops(notes, self.timing, rows_up_to(notes, problem.time_ms, 4))


class NoRest(Guideline):
    kind, message = "no_rest", "four bars without a rest, too long"

    @property
    def applies(self) -> bool:
        return bool(self.limits.rest)

    def breaches(self, notes: Notes) -> np.ndarray:
        """The end of each whole phrase that passes without a rest."""
        rows = notes.rows
        is_rested = gaps_before(rows) >= self.at_least(self.limits.rest, rows)
        since_rest = rows - rows[np.arange(len(rows)) - streak(~is_rested)]
        phrase_ms = PHRASE_BEATS * scaled_beat(self.timing, rows)
        return rows[np.diff((since_rest - SLACK_MS).clip(0) // phrase_ms, prepend=0) > 0]

    def repairs(self, notes: Notes, problem: Problem) -> Iterator[Edit]:
        """A rest in the phrase's second half, where it costs the fewest notes."""
        time = problem.time_ms
        half = self.at_most(PHRASE_BEATS / 2, np.array(time))
        resumes = notes.rows[(notes.rows <= time) & (notes.rows > time - half)][::-1]
        stops = resumes - self.at_least(self.limits.rest, resumes)
        first, end = notes.start.searchsorted(stops, "right"), notes.start.searchsorted(resumes)
        for at in np.argsort(end - first, kind="stable"):
            yield Drop(np.arange(first[at], end[at]))
        yield Drop(in_row(notes, time))


class ChordInRun(Guideline):
    kind, message = "chord_in_run", "a chord inside a fast run"

    def _inside_run(self, times: np.ndarray) -> np.ndarray:
        in_run = self.follows_within(self.limits.run_step, times)
        return in_run & of_next(in_run)

    def breaches(self, notes: Notes) -> np.ndarray:
        return notes.rows[(notes.pressed.sum(1) > 1) & self._inside_run(notes.rows)]

    def repairs(self, notes: Notes, problem: Problem) -> Iterator[Edit]:
        return thinnings(notes, problem.time_ms)

    def size_penalty(self, times: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return (sizes > 1) & self._inside_run(times)[:, None]


class DenseStreamChords(Guideline):
    kind, message = "dense_stream_chords", "chords in a 1/4 stream too close together"

    @property
    def applies(self) -> bool:
        return bool(self.limits.stream_chord_spacing)

    def breaches(self, notes: Notes) -> np.ndarray:
        fast, is_chord = self.follows_within(1 / 4, notes.rows), notes.pressed.sum(1) > 1
        times, stream = notes.rows[is_chord], np.cumsum(~fast)[is_chord]
        same_stream = np.diff(stream, prepend=-1) == 0
        too_soon = gaps_before(times) < self.at_least(self.limits.stream_chord_spacing, times)
        return times[same_stream & too_soon & of_next(fast)[is_chord]]

    def repairs(self, notes: Notes, problem: Problem) -> Iterator[Edit]:
        return thinnings(notes, problem.time_ms)


class ChordSize(Guideline):
    """Lanes that are held count too."""

    kind, message = "chord_size", "too many keys down at once"
    waived_above: ClassVar[Mapping[str, float]] = {"chords": 0.6}

    @property
    def _most(self) -> int:
        return self.limits.chord[self.keys > 6]

    def breaches(self, notes: Notes) -> np.ndarray:
        down = notes.pressed.sum(1) + held_across(notes[notes.is_hold], notes.rows)
        return notes.rows[down > self._most]

    def repairs(self, notes: Notes, problem: Problem) -> Iterator[Edit]:
        holds = holds_across(notes, problem.time_ms)[:, None]
        if len(in_row(notes, problem.time_ms)) <= self._most:
            yield from (Shorten(hold, problem.time_ms) for hold in holds)
            yield from (to_tap(notes, hold) for hold in holds)
        yield from thinnings(notes, problem.time_ms)

    def size_penalty(self, times: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return sizes > self._most

    def hold_penalty(
        self, times: np.ndarray, sizes: np.ndarray, rows: np.ndarray, ends_ms: np.ndarray
    ) -> np.ndarray:
        return rows_covered(sizes >= self._most, times, rows, ends_ms) > 0
