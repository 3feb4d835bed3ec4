"""The beat grid: every place in a song where a note may go."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lanesmith_osu.timing import RedLine, Timing

TICKS_PER_BEAT = 24
# Mappers write one tempo in several octaves. Grid beats are the red line's, halved or doubled
# into this range (100 to 293 BPM), so that a tick is about as long in every song.
SHORTEST_BEAT_MS, LONGEST_BEAT_MS = 205, 600.5
_OCTAVE_STICKINESS = 1.15  # a tempo that drifts across a limit keeps its octave
_CLEAR_OF_RED_MS = 20  # a tick just before a red line would double the one on it
# A hit at the audio's very start has its beat before zero, since attacks come after map time.
_EARLIEST_OPENING_MS = -35
# A grid that moves by sixteenths of the red line's beat keeps its halves and quarters snapped.
_MOVE_DIVISOR, _MOST_MOVES = 16, 6
_CLEARLY_BETTER_FIT = 0.2
_TICK = np.arange(TICKS_PER_BEAT)
_EIGHTHS_AND_TWELFTHS = (_TICK % 2 == 0) | (_TICK % 3 == 0)
# Swing can fall between the twelfths and eighths of a slow beat. For a song that swings so, one
# of these sixteenths takes the place of a tick.
TICK_OF_SWING = {9 / 16: 14, 11 / 16: 16}
_SWUNG_SHARE = 0.05


def _beats_per_red_beat(beat_length: float, previous: float | None) -> float:
    low, high = SHORTEST_BEAT_MS / _OCTAVE_STICKINESS, LONGEST_BEAT_MS * _OCTAVE_STICKINESS
    if previous and low <= beat_length / previous <= high:
        return previous
    if beat_length > LONGEST_BEAT_MS:
        return 2.0 ** math.ceil(math.log2(beat_length / LONGEST_BEAT_MS))
    return 2.0 ** min(0, math.floor(math.log2(beat_length / SHORTEST_BEAT_MS)))


def _only_corrects_drift(before: RedLine, red: RedLine) -> bool:
    beats = (red.time - before.time) / before.beat_length
    on_beat = abs(beats - round(beats)) < 0.12
    return on_beat and beats < before.meter and abs(red.beat_length / before.beat_length - 1) < 0.1


def following_notes(timing: Timing, rows: np.ndarray) -> Timing:
    """The same red lines, for charting beside notes at these times: their beats become ours."""
    if not len(rows):
        return timing
    step = timing.red_at(float(np.median(rows))).beat_length / _MOVE_DIVISOR
    offsets = sorted(step * np.arange(-_MOST_MOVES, _MOST_MOVES + 1), key=abs)

    def fit(offset: float) -> float:
        on_snaps = [timing.unsnap(rows - offset, (divisor,)) < 3 for divisor in (1, 2, 4, 3)]
        return float(np.mean(on_snaps)) - _CLEARLY_BETTER_FIT * (offset != 0)

    offset = float(max(offsets, key=fit))
    return replace(timing, notes_offset_ms=offset, notes_swing=_swing_of(timing, rows - offset))


def _swing_of(timing: Timing, rows: np.ndarray) -> float | None:
    """One of TICK_OF_SWING, if many rows are on it: more than on the tick that would give way."""
    beat = timing.beat_length_at(rows)

    def share_at(place: float) -> float:
        return float(np.mean(np.abs((rows - timing.origin_at(rows)) % beat - place * beat) < 2))

    swing = max(TICK_OF_SWING, key=share_at)
    rival = max(_SWUNG_SHARE, share_at(TICK_OF_SWING[swing] / TICKS_PER_BEAT))
    return swing if share_at(swing) > rival else None


@dataclass(frozen=True, eq=False)
class BeatGrid:
    """Beats from time zero to the song's end. Tick n is part n % 24 of beat n // 24."""

    timing: Timing
    length_ms: float
    start: np.ndarray  # of each beat, in ms
    length: np.ndarray  # a red line may cut a beat short of this
    beat_in_bar: np.ndarray
    moved_ms: float = 0  # from the red lines' beats to these, typically
    missed_ms: float = 0  # from the red lines' beats to the sound's, where that is too far
    swing: float | None = None  # one of TICK_OF_SWING

    @classmethod
    def over(cls, timing: Timing, length_ms: float) -> BeatGrid:
        reds = timing.reds
        reds = reds[:1] + tuple(red for red in reds[1:] if red.time < length_ms)
        ends = [red.time - _CLEAR_OF_RED_MS for red in reds[1:]] + [length_ms]
        parts, octave, counted = [], None, 0
        for number, (red, end) in enumerate(zip(reds, ends, strict=True)):
            octave = _beats_per_red_beat(red.beat_length, octave)
            length = red.beat_length / octave
            at_zero = math.floor(-red.time / length)
            first = max(0, at_zero) if number else at_zero
            beats = np.arange(first, math.ceil((end - red.time) / length))
            if not (number and _only_corrects_drift(reds[number - 1], red)):
                counted = 0
            in_bar = (counted + beats) % (red.meter if 3 <= red.meter <= 7 else 4)
            counted += round((end + _CLEAR_OF_RED_MS - red.time) / length)
            parts.append(np.stack([red.time + beats * length, np.full(len(beats), length), in_bar]))
        start, lengths, beat_in_bar = np.hstack(parts)
        grid = cls(timing, length_ms, start, lengths, beat_in_bar.astype(int))
        grid = replace(grid, swing=timing.notes_swing)
        return grid.moved(timing.notes_offset_ms) if timing.notes_offset_ms else grid

    def moved(self, ms: float) -> BeatGrid:
        """Later by as nearly this much as keeps it snapped."""
        step = self.timing.beat_length_at(self.start) / _MOVE_DIVISOR
        moves = (ms / step).round() * step
        return replace(self, start=self.start + moves, moved_ms=float(np.median(moves)))

    @property
    def beats(self) -> int:
        return len(self.start)

    @property
    def ticks(self) -> int:
        return self.beats * TICKS_PER_BEAT

    @cached_property
    def bar_of_beat(self) -> np.ndarray:
        return np.cumsum(np.r_[0, self.beat_in_bar[1:] == 0])

    @cached_property
    def bar_edges(self) -> np.ndarray:
        """When each bar starts, and when the last one ends."""
        firsts = np.flatnonzero(np.diff(self.bar_of_beat, prepend=-1))
        return np.r_[self.start[firsts], self.start[-1] + self.length[-1]]

    @property
    def bars(self) -> int:
        return len(self.bar_edges) - 1

    def bar_at(self, times: np.ndarray) -> np.ndarray:
        return (np.searchsorted(self.bar_edges, times + 2, side="right") - 1).clip(0, self.bars - 1)

    @cached_property
    def places(self) -> np.ndarray:
        """Where in its beat each of the 24 ticks falls, as a fraction."""
        places = _TICK / TICKS_PER_BEAT
        if self.swing:
            places[TICK_OF_SWING[self.swing]] = self.swing
        return places

    def beat_time_of(self, ticks: np.ndarray) -> np.ndarray:
        """Where ticks fall in the music, in ms."""
        beat, part = np.divmod(ticks, TICKS_PER_BEAT)
        return self.start[beat] + self.length[beat] * self.places[part]

    @cached_property
    def _opening(self) -> tuple[int, float] | None:
        """A half beat just before zero, and the first snapped time, where its note has to go."""
        ticks = np.arange(0, min(self.ticks, 2 * TICKS_PER_BEAT), TICKS_PER_BEAT // 2)
        times = self.beat_time_of(ticks)
        if not (early := ticks[(times >= _EARLIEST_OPENING_MS) & (times < 0)]).size:
            return None
        red = self.timing.red_at(0)
        return int(early[0]), min(red.time % (red.beat_length / divisor) for divisor in (16, 12))

    def time_of(self, ticks: np.ndarray) -> np.ndarray:
        """The exact times of notes on these ticks, in ms."""
        times = self.beat_time_of(ticks)
        if self._opening:
            return np.where(ticks == self._opening[0], self._opening[1], times)
        return times

    def written_time_of(self, ticks: np.ndarray) -> np.ndarray:
        """Times as the game's editor writes them: truncated."""
        return np.floor(self.time_of(ticks) + 1e-6).astype(np.int64)

    @cached_property
    def usable(self) -> np.ndarray:
        """For each tick, whether it is inside the song and on a 1/12 or 1/16 snap."""
        times = self.time_of(np.arange(self.ticks))
        red_times = np.array([red.time for red in self.timing.reds[1:]] + [np.inf])
        next_red = red_times[np.searchsorted(red_times, self.start + 1e-3)]
        usable = (
            np.tile(_EIGHTHS_AND_TWELFTHS, self.beats)
            & (times >= 0)
            & (times < self.length_ms)
            & (times < np.repeat(next_red, TICKS_PER_BEAT) - _CLEAR_OF_RED_MS)
            & (self.timing.unsnap(times, (16, 12)) < 0.01)
        )
        # The beats of a grid that has been moved can overlap at a red line.
        latest = np.maximum.accumulate(np.where(usable, times, -np.inf))
        return usable & (times > np.r_[-np.inf, latest[:-1]] + 1)

    def nearest_ticks(self, times: np.ndarray) -> np.ndarray:
        """The nearest usable tick to each time."""
        ticks = np.flatnonzero(self.usable)
        places = self.time_of(ticks)
        return ticks[np.searchsorted((places[1:] + places[:-1]) / 2, times + 0.5)]
