"""The checks for any mania chart, whatever its level."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from lanesmith.checks.check import Check, Problem, Severity, found_by, gaps_before
from lanesmith.checks.edits import Edit, Move, moves_or_drops, thinnings, to_tap
from lanesmith.checks.limits import FASTEST_JACK_MS, MOST_PRESSES, SHORTEST_MS
from lanesmith_osu.names import LEVELS, level_of
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import star_rating
from lanesmith_osu.timing import Timing


def find_problems(notes: Notes, timing: Timing | None, stars: float | None = None) -> list[Problem]:
    """Sorted by time. Without timing, snapping goes unchecked. Pass `stars` if they are known."""
    if not len(notes):
        return [Problem("empty", 0, None, "the chart has no notes")]
    checks = [KeyCount(), LaneUse(), BeforeZero(), *playability_checks(stars)]
    return found_by([*checks, Unsnapped(timing)] if timing else checks, notes)


def playability_checks(stars: float | None) -> list[Check]:
    """Those that look only at a note and its neighbours."""
    return [Crowding(), FastJack(), TinyHold(), BigChord(stars)]


def _where(wrong: np.ndarray, *columns: np.ndarray) -> Iterator[tuple[int, ...]]:
    if not wrong.any():
        return iter(())
    return zip(*(column[wrong].astype(int).tolist() for column in columns), strict=True)


def _note_and_the_one_before(notes: Notes, problem: Problem) -> np.ndarray:
    return np.flatnonzero((notes.lane == problem.lane) & (notes.start <= problem.time_ms))[:-3:-1]


class KeyCount(Check):
    RANKABLE = (4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 18)

    def find(self, notes: Notes) -> Iterator[Problem]:
        if notes.keys not in self.RANKABLE:
            message = f"{notes.keys}K is not a usual key count"
            yield Problem("key_count", int(notes.start[0]), None, message, "warning")


class LaneUse(Check):
    UNEVEN_SHARE = 0.2
    # With fewer notes than this to a lane, chance alone makes lanes uneven.
    FEWEST_NOTES_TO_COMPARE = 25

    def find(self, notes: Notes) -> Iterator[Problem]:
        first, mean = int(notes.start[0]), len(notes) / notes.keys
        for lane, used in enumerate(np.bincount(notes.lane, minlength=notes.keys).tolist()):
            off = abs(used / mean - 1)
            if not used:
                yield Problem("unused_lane", first, lane, f"lane {lane + 1} has no notes")
            elif mean >= self.FEWEST_NOTES_TO_COMPARE and off >= self.UNEVEN_SHARE:
                share = f"{off:.0%} {'more' if used > mean else 'fewer'}"
                message = f"lane {lane + 1} has {share} notes than the average lane"
                yield Problem("uneven_lane", first, lane, message, "warning")

    def repairs(self, notes: Notes, problem: Problem) -> Iterator[Edit]:
        use = np.bincount(notes.lane, minlength=notes.keys)
        is_overused = use[problem.lane] > use.mean()
        for other in np.argsort(use if is_overused else -use, kind="stable").tolist():
            source, target = (problem.lane, other) if is_overused else (other, problem.lane)
            if target is not None and use[source] > use[target] + 1:
                # Shuffled, so that no one passage takes all of the changes.
                own = np.random.default_rng(0).permutation(np.flatnonzero(notes.lane == source))
                yield from (Move(note, target) for note in own[:, None])


class BeforeZero(Check):
    def find(self, notes: Notes) -> Iterator[Problem]:
        for time, lane in _where(notes.start < 0, notes.start, notes.lane):
            message = f"a note in lane {lane + 1} is before the song"
            yield Problem("before_zero", time, lane, message)


class Crowding(Check):
    def find(self, notes: Notes) -> Iterator[Problem]:
        for lane in range(notes.keys):
            own = notes[notes.lane == lane]
            # One long hold can cover several later notes.
            gap = own.start[1:] - np.maximum.accumulate(own.end)[:-1]
            for time, ms in _where(gap < SHORTEST_MS, own.start[1:], gap):
                if ms <= 0:
                    yield Problem("overlap", time, lane, f"two notes overlap in lane {lane + 1}")
                else:
                    message = f"only {ms} ms between two notes in lane {lane + 1}"
                    yield Problem("too_close", time, lane, message)

    def repairs(self, notes: Notes, problem: Problem) -> Iterator[Edit]:
        return moves_or_drops(notes, _note_and_the_one_before(notes, problem))


class FastJack(Check):
    """No ranking rule, but faster than one finger repeats. Closer still, `Crowding` speaks."""

    def find(self, notes: Notes) -> Iterator[Problem]:
        for lane in range(notes.keys):
            times = notes.start[notes.lane == lane]
            apart = gaps_before(times)
            for time, ms in _where(
                (apart >= SHORTEST_MS) & (apart < FASTEST_JACK_MS), times, apart
            ):
                message = f"lane {lane + 1} is pressed twice in {ms} ms"
                yield Problem("fast_jack", time, lane, message, "warning")

    def repairs(self, notes: Notes, problem: Problem) -> Iterator[Edit]:
        return moves_or_drops(notes, _note_and_the_one_before(notes, problem))


class TinyHold(Check):
    UNPLAYABLE_MS = 20

    def find(self, notes: Notes) -> Iterator[Problem]:
        length = notes.end - notes.start
        short = notes.is_hold & (length < SHORTEST_MS)
        for time, lane, ms in _where(short, notes.start, notes.lane, length):
            message = f"a hold in lane {lane + 1} lasts only {ms} ms"
            severity: Severity = "problem" if ms < self.UNPLAYABLE_MS else "warning"
            yield Problem("short_hold", time, lane, message, severity)

    def repairs(self, notes: Notes, problem: Problem) -> Iterator[Edit]:
        at_fault = notes.is_hold & (notes.start == problem.time_ms) & (notes.lane == problem.lane)
        yield to_tap(notes, np.flatnonzero(at_fault))


class BigChord(Check):
    def __init__(self, stars: float | None) -> None:
        self.stars = stars

    def find(self, notes: Notes) -> Iterator[Problem]:
        size = notes.pressed.sum(1)
        if size.max(initial=0) <= MOST_PRESSES:
            return
        stars = star_rating(notes) if self.stars is None else self.stars
        if level_of(stars) <= LEVELS.index("Insane"):
            for time, presses in _where(size > MOST_PRESSES, notes.rows, size):
                message = f"{presses} keys at once; below Expert, {MOST_PRESSES} is the most"
                yield Problem("big_chord", time, None, message)

    def repairs(self, notes: Notes, problem: Problem) -> Iterator[Edit]:
        return thinnings(notes, problem.time_ms)

    def size_penalty(self, times: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """At any level: many keyboards register no more keys than this."""
        return sizes > MOST_PRESSES


class Unsnapped(Check):
    TOLERANCE_MS = 2

    def __init__(self, timing: Timing) -> None:
        self.timing = timing

    def find(self, notes: Notes) -> Iterator[Problem]:
        holds = notes[notes.is_hold]
        for what, times, lanes in (
            ("a note", notes.start, notes.lane),
            ("a release", holds.end, holds.lane),
        ):
            error = self.timing.unsnap(times)
            for time, lane, ms in _where(error >= self.TOLERANCE_MS, times, lanes, error.round()):
                message = f"{what} in lane {lane + 1} is {ms} ms off the grid"
                yield Problem("unsnapped", time, lane, message)
