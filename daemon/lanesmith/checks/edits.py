"""The small changes by which a check mends what it found."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lanesmith_osu.notes import Notes
from lanesmith_osu.timing import Timing


class Move(NamedTuple):
    which: np.ndarray  # indices into the chart's notes
    lane: int


class Shorten(NamedTuple):
    """An end at or before a hold's start makes it a tap."""

    which: np.ndarray
    end: int


class Drop(NamedTuple):
    which: np.ndarray


Edit = Move | Shorten | Drop


def in_row(notes: Notes, time: int) -> np.ndarray:
    return np.flatnonzero(notes.start == time)


def rows_up_to(notes: Notes, time: int, count: int) -> np.ndarray:
    """The row at `time` and those before it, `count` at most, latest first."""
    return notes.rows[notes.rows <= time][::-1][:count]


def to_tap(notes: Notes, holds: np.ndarray) -> Shorten:
    return Shorten(holds, int(notes.start[holds].min()))


def moves_or_drops(notes: Notes, suspects: np.ndarray) -> Iterator[Edit]:
    """Each of these notes in another lane, the least used first; failing that, without it."""
    lanes = np.argsort(np.bincount(notes.lane, minlength=notes.keys), kind="stable")
    for note in suspects[:, None]:
        yield from (Move(note, int(lane)) for lane in lanes if lane != notes.lane[note[0]])
    yield from map(Drop, suspects[:, None])


def thinnings(notes: Notes, time: int) -> Iterator[Drop]:
    """The row less one note: taps go first, then those of the busiest lane."""
    row = in_row(notes, time)
    use = np.bincount(notes.lane)[notes.lane[row]]
    yield from map(Drop, row[np.lexsort((-use, notes.is_hold[row])), None])


def row_drops(notes: Notes, timing: Timing, times: np.ndarray) -> Iterator[Drop]:
    """The chart less one of these rows, those on the finest snaps first."""
    weight = sum(timing.unsnap(times, (divisor,)) < 2 for divisor in (1, 2, 4, 12))
    for time in times[np.argsort(weight, kind="stable")]:
        yield Drop(in_row(notes, time))
