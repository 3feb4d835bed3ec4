"""Habits by which players tell a generated chart from a mapper's. docs/evaluating.md words each.

Every one is a count out of a total, so that many charts can be pooled.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import median_filter

from lanesmith.checks.check import streak
from lanesmith.evaluation.agreement import starts_hold
from lanesmith.representation.style_axes import JACK_MS
from lanesmith_osu.notes import Notes
from lanesmith_osu.timing import Timing

_SAME_TIME_MS = 25
_MOTIF_ROWS = 8
_THIRDS, _HALF_AND_QUARTERS = {4, 8}, {3, 6, 9}  # in twelfths of a beat


class Count(NamedTuple):
    found: int
    out_of: int

    @classmethod
    def of(cls, flags: np.ndarray | list[bool]) -> Count:
        return cls(int(np.sum(flags)), len(flags))


def pattern_codes(pressed: np.ndarray) -> np.ndarray:
    """One number for each row's lanes."""
    return pressed @ (1 << np.arange(pressed.shape[1]))


def _in_long_runs(links: np.ndarray, span: int, shortest: int) -> int:
    """How many items are in chains of `shortest` or more, where a link joins `span` items."""
    ends = links & ~np.append(links, False)[1:]
    lengths = streak(links)[ends] + span - 1
    return int(lengths[lengths >= shortest].sum())


def _twelfths(
    times: np.ndarray, timing: Timing, beats: int
) -> dict[tuple[float, int], dict[int, int]]:
    """For each span of `beats`, known by its red line and number: each row's twelfth in it."""
    origin = timing.origin_at(times)
    place = np.rint((times - origin) / timing.beat_length_at(times) * 12).astype(int)
    spans: dict[tuple[float, int], dict[int, int]] = defaultdict(dict)
    for row, (line, twelfths) in enumerate(zip(origin.tolist(), place.tolist(), strict=True)):
        number, twelfth = divmod(twelfths, 12 * beats)
        spans[line, number][row] = twelfth
    return dict(spans)


def _kept_with_the_rhythm(values: np.ndarray, notes: Notes, timing: Timing) -> Count:
    """Of bars in the rhythm of one of the two before, with any of `values`: those alike in them."""
    bars, kept = _twelfths(notes.rows, timing, 4), []
    for (line, number), bar in bars.items():
        earlier = (bars.get((line, number - back), {}) for back in (1, 2))
        alike = next((other for other in earlier if [*other.values()] == [*bar.values()]), None)
        if alike and len(bar) >= 4 and values[[*bar, *alike]].any():
            kept.append(np.array_equal(values[[*bar]], values[[*alike]]))
    return Count.of(kept)


def chords_kept(notes: Notes, timing: Timing) -> Count:
    return _kept_with_the_rhythm(notes.pressed.sum(1) - 1, notes, timing)


def holds_kept(notes: Notes, timing: Timing) -> Count:
    return _kept_with_the_rhythm(starts_hold(notes), notes, timing)


def lone_holds(notes: Notes) -> Count:
    rows_apart = np.diff(np.flatnonzero(starts_hold(notes)), prepend=-np.inf, append=np.inf)
    return Count.of((rows_apart[:-1] > 2) & (rows_apart[1:] > 2))


def ragged_releases(notes: Notes) -> Count:
    holds = notes[notes.is_hold]
    ends_by_row = np.split(holds.end, np.flatnonzero(np.diff(holds.start)) + 1)
    return Count.of([np.ptp(ends) > 5 for ends in ends_by_row if len(ends) > 1])


def cramped_releases(notes: Notes) -> Count:
    return Count.of((notes.next_in_lane - notes.end)[notes.is_hold] < 60)


def motifs(notes: Notes) -> Count:
    if len(notes.rows) < _MOTIF_ROWS:
        return Count(0, 0)
    plain, mirrored = (
        sliding_window_view(pattern_codes(pressed), _MOTIF_ROWS).tolist()
        for pressed in (notes.pressed, notes.pressed[:, ::-1])
    )
    places = defaultdict(list)
    for at, motif in enumerate(map(min, plain, mirrored)):
        places[tuple(motif)].append(at)
    # An occurrence that overlaps this one is a loop, and no return of it.
    return Count.of(
        [max(at - all_[0], all_[-1] - at) >= _MOTIF_ROWS for all_ in places.values() for at in all_]
    )


def one_hand_trills(notes: Notes) -> Count:
    lanes_a_hand, trilled = notes.keys // 2, 0
    for hand in (notes.pressed[:, :lanes_a_hand], notes.pressed[:, -lanes_a_hand:]):
        times, hand = notes.rows[hand.any(1)], hand[hand.any(1)]
        lane, is_single = hand.argmax(1), hand.sum(1) == 1
        switches = is_single[:-1] & is_single[1:] & (np.diff(lane) != 0) & (np.diff(times) <= 125)
        trilled += _in_long_runs(switches[:-1] & switches[1:] & (lane[:-2] == lane[2:]), 3, 6)
    return Count(trilled, len(notes))


def fast_jacks(notes: Notes) -> Count:
    return Count.of(notes.next_in_lane - notes.start <= 75)


def long_jacks(notes: Notes) -> Count:
    jacks = notes.pressed[:-1] & notes.pressed[1:] & (np.diff(notes.rows) <= JACK_MS)[:, None]
    return Count(sum(_in_long_runs(lane, 2, 9) for lane in jacks.T), len(notes))


def repeated_chords(notes: Notes) -> Count:
    is_chord = notes.pressed.sum(1) > 1
    both_chords = is_chord[:-1] & is_chord[1:] & (np.diff(notes.rows) <= JACK_MS)
    return Count.of(np.diff(pattern_codes(notes.pressed))[both_chords] == 0)


def wide_chords(notes: Notes) -> Count:
    return Count.of(2 * notes.pressed.sum(1) > notes.keys)


def streams(notes: Notes) -> Count:
    return Count(_in_long_runs(np.diff(notes.rows) <= 100, 2, 16), len(notes.rows))


def _any_between(times: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return np.searchsorted(times, ends) > np.searchsorted(times, starts)


def stops_played_through(notes: Notes, harder: Notes, timing: Timing) -> Count:
    before, after = harder.rows[:-1], harder.rows[1:]
    gap = after - before
    usual = median_filter(gap, 9, mode="mirror")
    is_stop = (gap >= 250) & (gap >= timing.beat_length_at(before) - 3) & (gap >= 3 * usual - 6)
    return Count.of(
        _any_between(notes.rows, before + _SAME_TIME_MS, after - _SAME_TIME_MS)[is_stop]
    )


def filler(notes: Notes, harder: Notes, timing: Timing) -> Count:
    marks = np.union1d(harder.start, harder.end)
    return Count.of(~_any_between(marks, notes.rows - _SAME_TIME_MS, notes.rows + _SAME_TIME_MS))


def straight_in_swing(notes: Notes, harder: Notes, timing: Timing) -> Count:
    ours = _twelfths(notes.rows, timing, 1)
    return Count.of(
        [
            not _HALF_AND_QUARTERS.isdisjoint(ours.get(beat, {}).values())
            for beat, rows in _twelfths(harder.rows, timing, 1).items()
            if (off_beat := set(rows.values()) - {0}) and off_beat <= _THIRDS
        ]
    )


_OF_BARS = (chords_kept, holds_kept)
_OF_NOTES: tuple[Callable[[Notes], Count], ...] = (
    lone_holds,
    ragged_releases,
    cramped_releases,
    motifs,
    one_hand_trills,
    fast_jacks,
    long_jacks,
    repeated_chords,
    wide_chords,
    streams,
)
_BESIDE_HARDER = (stops_played_through, filler, straight_in_swing)


def own_tells(notes: Notes, timing: Timing) -> dict[str, Count]:
    return {tell.__name__: tell(notes, timing) for tell in _OF_BARS} | {
        tell.__name__: tell(notes) for tell in _OF_NOTES
    }


def tells_beside(notes: Notes, harder: Notes | None, timing: Timing) -> dict[str, Count]:
    """Those that take a mapper's harder chart, with its timing, for what the song has to offer."""
    return {
        tell.__name__: Count(0, 0) if harder is None else tell(notes, harder, timing)
        for tell in _BESIDE_HARDER
    }
