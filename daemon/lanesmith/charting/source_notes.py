"""Gives what the networks wrote for a translation the rows and the releases of its source."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from lanesmith.checks.limits import FASTEST_JACK_MS, SHORTEST_MS
from lanesmith_osu.notes import Notes

_JACK_COST = 2.5  # in lanes: how far a note moves to keep off a neighbouring row's lanes


@dataclass
class _Note:
    start: float
    end: float
    lane: int


class _Lanes:
    """A chart that is laid down row by row, and never has two notes in each other's way."""

    def __init__(self, keys: int) -> None:
        self.notes: list[_Note] = []
        self._last = [_Note(-np.inf, -np.inf, lane) for lane in range(keys)]
        self._rows = [-np.inf]

    def _is_free(self, lane: int, time: float) -> bool:
        last = self._last[lane]
        return time - last.start >= FASTEST_JACK_MS and time - last.end >= SHORTEST_MS

    def _put(self, note: _Note, lane: int) -> None:
        self._last[lane] = _Note(note.start, note.end, lane)
        self.notes.append(self._last[lane])

    def _put_nearby(self, note: _Note, upcoming: Container[int]) -> None:
        def cost(lane: int) -> float:
            is_jack = self._last[lane].start == self._rows[-1] or lane in upcoming
            return abs(lane - note.lane) + _JACK_COST * is_jack

        if free := [lane for lane in range(len(self._last)) if self._is_free(lane, note.start)]:
            self._put(note, min(free, key=cost))

    def _make_room(self, note: _Note) -> None:
        """Releases the hold that would end soonest, on an earlier row so that it stays snapped."""
        pressed = [last for last in self._last if note.start - last.start >= SHORTEST_MS]
        if last := min(pressed, key=lambda last: last.end, default=None):
            if note.start - last.end < SHORTEST_MS:
                release = self._rows[bisect_right(self._rows, note.start - SHORTEST_MS) - 1]
                last.end = release if release - last.start >= SHORTEST_MS else last.start
            self._put(note, last.lane)

    def add_row(self, row: list[_Note], upcoming: Container[int]) -> None:
        count, blocked = len(self.notes), []
        for note in row:
            if self._is_free(note.lane, note.start):
                self._put(note, note.lane)
            else:
                blocked.append(note)
        for note in blocked:
            self._put_nearby(note, upcoming)
        if len(self.notes) == count:
            self._make_room(row[0])
        self._rows.append(row[0].start)


def on_source_rows(new: Notes, source: Notes | None, holds: Notes) -> Notes:
    """With a note at each row of `source`, and its `holds`. Without `source`, `new` has chosen
    which rows and how many holds to keep, and only their releases come from `holds`.

    The longest goes to the row's hold with the most room, and notes that it covers move aside.
    """
    by_time, releases = defaultdict(list), defaultdict(list)
    for start, end, lane in new[np.lexsort((-new.next_in_lane, ~new.is_hold))].triples:
        by_time[start].append(_Note(start, end, lane))
    for time in set(source.rows.tolist() if source else ()) - by_time.keys():
        by_time[time].append(_Note(time, time, new.keys // 2))
    for start, end, _ in sorted(holds.triples, reverse=True):
        if end - start >= SHORTEST_MS:
            releases[start].append(end)
    lanes, times = _Lanes(new.keys), sorted(by_time)
    for time, following in zip(times, times[1:] + times[-1:], strict=True):
        for note, end in zip(by_time[time], releases[time], strict=False):
            if source is not None or note.end > time:
                note.end = end
        lanes.add_row(by_time[time], {note.lane for note in by_time[following]})
    table = np.array([(note.start, note.end, note.lane) for note in lanes.notes]).reshape(-1, 3)
    return Notes.of(new.keys, *table.T)


def on_source_lanes(new: Notes, source: Notes, keeps_releases: bool) -> Notes:
    """The source's very notes, with as many holds in each row as `new` has: its own ones first."""
    written = {(start, lane): end for start, end, lane in new.triples}
    end = np.array([written.get((start, lane), start) for start, _, lane in source.triples])
    is_held = (end - source.start >= SHORTEST_MS) & (source.next_in_lane - end >= SHORTEST_MS)
    row = source.row_of_note
    claim = is_held + 2 * source.is_hold * keeps_releases
    order = np.lexsort((-claim, row))
    rank = np.empty(len(source), int)
    rank[order] = np.arange(len(source)) - row.searchsorted(row)
    count = np.bincount(row, is_held)[row]
    end = np.where(source.is_hold & keeps_releases, source.end, end)
    return Notes(source.keys, source.start, np.where(rank < count, end, source.start), source.lane)
