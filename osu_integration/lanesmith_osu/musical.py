"""Tells the red lines that follow the music from those that are scroll effects.

Counting lines tells nothing: a piano piece has one on every beat. An effect shows itself by
leaving the music where it was, so that the grid in force before it still fits after it.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from lanesmith_osu.timing import RedLine

SHORTEST_BEAT_MS, LONGEST_BEAT_MS = 60, 4000  # 1000 and 15 BPM
# Extratone is timed at up to 4000 BPM. Every eighth of its beats still makes a grid.
SHORTEST_HALVED_BEAT_MS = 15
SNAPPED_MS = 2
# Effects take a millisecond or two each, which their mappers often leave uncorrected.
NUDGED_MS = 3.5
FLICKER_MS = 35  # a line that ends sooner carries no note of its own
LARGEST_CORRECTION_MS = 10
WITNESS_ROWS = 12
SETTLED_MS = 2000
# A change of scroll speed smaller than this would hardly be seen.
VISIBLE_RATIO = 1.25
LONGEST_EFFECT_MS = 30_000


def musical_reds(reds: Sequence[RedLine], rows: np.ndarray) -> tuple[RedLine, ...]:
    """`rows` are the times of the mapper's notes, the best witnesses. There may be none."""
    evidence = _Evidence(reds, rows)
    kept: list[RedLine] = []
    after_effect = False
    for index, line in enumerate(reds):
        lasts = evidence.lasts[index]
        red = _at_playable_tempo(line, lasts)
        if red is None:
            after_effect = True
        elif kept and evidence.is_effect(index, kept[-1], after_effect):
            # A return to normal speed that lasts ends the effect.
            after_effect = not (_same_tempo(red, kept[-1]) and lasts >= SETTLED_MS)
            if not after_effect and evidence.has_drifted(index, kept[-1]):
                kept.append(_on_bar_line(red, kept[-1]))
        else:
            if kept and _same_tempo(red, kept[-1]) and lasts < red.beat_length / 2:
                red = _on_bar_line(red, kept[-1])
            if kept and red.time - kept[-1].time < FLICKER_MS:
                kept.pop()
            kept.append(red)
            after_effect = False
    return tuple(kept)


def _on_bar_line(red: RedLine, grid: RedLine) -> RedLine:
    """An effect's line may also correct the offset a little. That is no new downbeat."""
    eighth, bar = grid.beat_length / 8, grid.beat_length * grid.meter
    correction = (red.time - grid.time + eighth / 2) % eighth - eighth / 2
    bars = (red.time - grid.time - eighth / 2) // bar
    if bars < 1 or abs(correction) > LARGEST_CORRECTION_MS:
        return red
    return grid._replace(time=round(grid.time + bars * bar + correction, 3))


def _at_playable_tempo(red: RedLine, lasts: float) -> RedLine | None:
    if SHORTEST_BEAT_MS <= red.beat_length <= LONGEST_BEAT_MS:
        return red
    if SHORTEST_HALVED_BEAT_MS <= red.beat_length < SHORTEST_BEAT_MS and lasts >= SETTLED_MS:
        halvings = math.ceil(math.log2(2 * SHORTEST_BEAT_MS / red.beat_length))
        return red._replace(beat_length=red.beat_length * 2**halvings)
    return None


def _tempo_key(red: RedLine) -> float:
    return round(red.beat_length, 2)


def _same_tempo(one: RedLine, other: RedLine) -> bool:
    return _tempo_key(one) == _tempo_key(other)


def _ratio(one: RedLine, other: RedLine) -> float:
    return max(one.beat_length / other.beat_length, other.beat_length / one.beat_length)


def _share_snapped(
    times: np.ndarray, red: RedLine, *divisors: int, within: float = SNAPPED_MS
) -> float:
    if not len(times):
        return 1.0
    step = red.beat_length / np.array(divisors)[:, None]
    error = np.abs((times - red.time + step / 2) % step - step / 2).min(0)
    return np.count_nonzero(error < within) / len(times)


def _moves_the_beat(red: RedLine, grid: RedLine, rows: np.ndarray) -> bool:
    """After a real pause, the music can land on a fine tick of the old grid by chance."""
    own, old = (
        np.mean([_share_snapped(rows, line, divisor, within=NUDGED_MS) for divisor in (1, 2, 4)])
        for line in (red, grid)
    )
    return bool(own > old + 0.05)


def _is_new_pulse(red: RedLine, grid: RedLine, lasts: float, rows: np.ndarray) -> bool:
    """Whether a tempo that the old grid could also carry, such as double time, is meant."""
    if _ratio(red, grid) < 1.02:  # a correction for drift
        return lasts >= red.beat_length - SNAPPED_MS
    if lasts < max(SETTLED_MS, 4 * red.beat_length) - SNAPPED_MS:
        return False
    gain = _share_snapped(rows, red, 4) - _share_snapped(rows, grid, 4)
    return gain >= -0.1 if _ratio(red, grid) < 2.1 else gain > 0.2 and red.beat_length > 130


class _Evidence:
    def __init__(self, reds: Sequence[RedLine], rows: np.ndarray) -> None:
        self.reds, self.rows = reds, rows
        times = [red.time for red in reds]
        self.lasts = np.diff([*times, math.inf]).tolist()
        self.first_row = np.searchsorted(rows, np.array([*times, math.inf]) - 1).tolist()
        self.lines_at_tempo = defaultdict(list)
        for index, red in enumerate(reds):
            self.lines_at_tempo[_tempo_key(red)].append(index)
        self.settled_tempos = {
            _tempo_key(red)
            for red, lasts in zip(reds, self.lasts, strict=True)
            if lasts >= SETTLED_MS
        }

    def is_effect(self, index: int, grid: RedLine, after_effect: bool) -> bool:
        """`grid` is the last musical line before this one."""
        red, lasts = self.reds[index], self.lasts[index]
        if lasts < FLICKER_MS and _tempo_key(red) not in self.settled_tempos:
            return True
        is_parting_shot = lasts == math.inf and 0 < len(self.rows) <= self.first_row[index] + 1
        if is_parting_shot and _ratio(red, grid) > 1.9:
            return True
        if not self.grid_survives(grid, index, after_effect):
            return False
        if _same_tempo(red, grid):  # either it moves the bar line, or it returns to normal speed
            if lasts >= SETTLED_MS and _moves_the_beat(red, grid, self.rows_under(index)):
                return False
            return after_effect or lasts < red.beat_length - SNAPPED_MS
        return not _is_new_pulse(red, grid, lasts, self.rows_under(index))

    def has_drifted(self, index: int, grid: RedLine) -> bool:
        """Whether the effects before this line left the notes a few milliseconds off `grid`."""
        rows = self.rows_under(index)
        return _share_snapped(rows, self.reds[index], 8, 6) > _share_snapped(rows, grid, 8, 6) + 0.3

    def rows_under(self, index: int) -> np.ndarray:
        return self.rows[self.first_row[index] : self.first_row[index + 1]]

    def grid_survives(self, grid: RedLine, index: int, after_effect: bool) -> bool:
        """Whether the music is still on `grid` under this line and after it."""
        witnesses = self.rows[self.first_row[index] : self.first_row[index + 1] + WITNESS_ROWS]
        # Below this step, nearly any time is within reach of some tick.
        divisors = (16, 12) if grid.beat_length > 250 else (8, 6)
        if len(witnesses) >= WITNESS_ROWS and _share_snapped(witnesses, grid, *divisors) >= 0.9:
            return True
        red = self.reds[index]
        if not (after_effect or _same_tempo(red, grid) or _ratio(red, grid) >= VISIBLE_RATIO):
            return False
        # Too few notes, or graces among them: the line that returns to the tempo is a witness too.
        same = self.lines_at_tempo[_tempo_key(grid)]
        following = bisect_left(same, index)
        if following == len(same):
            return False
        back = self.reds[same[following]]
        between = self.rows[self.first_row[index] : self.first_row[same[following]]]
        return (
            back.time - red.time <= LONGEST_EFFECT_MS
            and _share_snapped(np.array([back.time]), grid, 4, within=NUDGED_MS) == 1
            and _share_snapped(between, grid, *divisors, within=NUDGED_MS) >= 0.75
        )
