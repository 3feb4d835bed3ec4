"""What the ranking criteria call a problem in any mania chart, whatever its level."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from lanesmith_osu.names import LEVELS, level_of
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import star_rating
from lanesmith_osu.timing import Timing

SHORTEST_GAP_MS = 30
SHORTEST_HOLD_MS, UNPLAYABLE_HOLD_MS = 30, 20
UNSNAPPED_MS = 2
MOST_PRESSES = 6  # through Insane
RANKABLE_KEYS = (4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 18)
UNEVEN_SHARE = 0.2
# With fewer notes than this to a lane, chance alone makes lanes uneven.
FEWEST_NOTES_TO_COMPARE = 25

Severity = Literal["problem", "warning"]


class Problem(NamedTuple):
    kind: str
    time_ms: int  # the first note's, where it concerns the whole chart
    lane: int | None  # from 0; messages count from 1, as players do
    message: str
    severity: Severity = "problem"


def find_problems(notes: Notes, timing: Timing | None, stars: float | None = None) -> list[Problem]:
    """Sorted by time. Without timing, snapping goes unchecked. Pass `stars` if they are known."""
    if not len(notes):
        return [Problem("empty", 0, None, "the chart has no notes")]
    found = [
        *_whole_chart(notes),
        *_too_early(notes),
        *_too_close(notes),
        *_short_holds(notes),
        *_big_chords(notes, stars),
        *(_unsnapped(notes, timing) if timing else ()),
    ]
    return sorted(found, key=lambda problem: problem.time_ms)


def _where(wrong: np.ndarray, *columns: np.ndarray) -> Iterator[tuple[int, ...]]:
    return zip(*(column[wrong].astype(int).tolist() for column in columns), strict=True)


def _whole_chart(notes: Notes) -> Iterator[Problem]:
    first = int(notes.start[0])
    if notes.keys not in RANKABLE_KEYS:
        yield Problem(
            "key_count", first, None, f"{notes.keys}K is not a usual key count", "warning"
        )
    mean = len(notes) / notes.keys
    for lane, used in enumerate(np.bincount(notes.lane, minlength=notes.keys).tolist()):
        if not used:
            yield Problem("unused_lane", first, lane, f"lane {lane + 1} has no notes")
        elif mean >= FEWEST_NOTES_TO_COMPARE and abs(used / mean - 1) >= UNEVEN_SHARE:
            share = f"{abs(used / mean - 1):.0%} {'more' if used > mean else 'fewer'}"
            message = f"lane {lane + 1} has {share} notes than the average lane"
            yield Problem("uneven_lane", first, lane, message, "warning")


def _too_early(notes: Notes) -> Iterator[Problem]:
    for time, lane in _where(notes.start < 0, notes.start, notes.lane):
        yield Problem("before_zero", time, lane, f"a note in lane {lane + 1} is before the song")


def _too_close(notes: Notes) -> Iterator[Problem]:
    for lane in range(notes.keys):
        own = notes[notes.lane == lane]
        # One long hold can cover several later notes.
        gap = own.start[1:] - np.maximum.accumulate(own.end)[:-1]
        for time, ms in _where(gap < SHORTEST_GAP_MS, own.start[1:], gap):
            if ms <= 0:
                yield Problem("overlap", time, lane, f"two notes overlap in lane {lane + 1}")
            else:
                message = f"only {ms} ms between two notes in lane {lane + 1}"
                yield Problem("too_close", time, lane, message)


def _short_holds(notes: Notes) -> Iterator[Problem]:
    length = notes.end - notes.start
    short = notes.is_hold & (length < SHORTEST_HOLD_MS)
    for time, lane, ms in _where(short, notes.start, notes.lane, length):
        message = f"a hold in lane {lane + 1} lasts only {ms} ms"
        severity: Severity = "problem" if ms < UNPLAYABLE_HOLD_MS else "warning"
        yield Problem("short_hold", time, lane, message, severity)


def _big_chords(notes: Notes, stars: float | None) -> Iterator[Problem]:
    size = notes.pressed.sum(1)
    if size.max() <= MOST_PRESSES:
        return
    if level_of(star_rating(notes) if stars is None else stars) <= LEVELS.index("Insane"):
        for time, presses in _where(size > MOST_PRESSES, notes.rows, size):
            message = f"{presses} keys at once; below Expert, {MOST_PRESSES} is the most"
            yield Problem("big_chord", time, None, message)


def _unsnapped(notes: Notes, timing: Timing) -> Iterator[Problem]:
    holds = notes[notes.is_hold]
    for what, times, lanes in (
        ("a note", notes.start, notes.lane),
        ("a release", holds.end, holds.lane),
    ):
        error = timing.unsnap(times)
        for time, lane, ms in _where(error >= UNSNAPPED_MS, times, lanes, error.round()):
            message = f"{what} in lane {lane + 1} is {ms} ms off the grid"
            yield Problem("unsnapped", time, lane, message)
