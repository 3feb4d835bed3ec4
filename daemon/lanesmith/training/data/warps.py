"""Swing and stops, put into a stretch of a song and into its charts alike. Real ones are rare."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lanesmith_osu.grid import TICKS_PER_BEAT

_SWING_CHANCE, _SWINGS = 0.12, (0.54, 0.76)
_SWUNG_TICKS, _SWUNG_TICK_CHANCES = (12, 24, 48), (0.15, 0.65, 0.2)
_STOP_CHANCE, _STOP_TICKS = 0.3, (24, 24, 36, 48, 48, 72, 96)
_ATTACK_TICKS = 4
_USABLE = np.array([tick for tick in range(TICKS_PER_BEAT + 1) if tick % 2 == 0 or tick % 3 == 0])


class Warp(NamedTuple):
    """Each field has a value for each tick of the stretch."""

    heard: np.ndarray  # the tick, with a fraction, whose sound is now heard here
    moved: np.ndarray  # where this tick's notes go; -1 if they are cut
    fade: np.ndarray  # how far into a stop it is, in beats

    def counts(self, counts: np.ndarray) -> np.ndarray:
        """`counts` is ticks by anything."""
        warped, kept = np.zeros_like(counts), (self.moved >= 0) & counts.any(1)
        warped[self.moved[kept]] = counts[kept]
        return warped

    def scores(self, scores: np.ndarray) -> np.ndarray:
        """For a swing: what the rhythm part would make of it. `scores` is ticks by anything."""
        warped = scores.copy()
        quarters = np.arange(0, len(scores), TICKS_PER_BEAT // 4)
        left = quarters[self.moved[quarters] != quarters]
        warped[left] = scores[left + 2]
        warped[self.moved[left]] = scores[left]
        return warped

    def times(self, times: np.ndarray) -> np.ndarray:
        return np.interp(self.heard, np.arange(len(times)), times)


def no_warp(ticks: int) -> Warp:
    return Warp(np.arange(ticks, dtype=float), np.arange(ticks), np.zeros(ticks, np.float32))


def random_swing(ticks: int, rng: np.random.Generator) -> Warp:
    """Mostly none."""
    warp = no_warp(ticks)
    if rng.random() > _SWING_CHANCE:
        return warp
    period, swing = rng.choice(_SWUNG_TICKS, p=_SWUNG_TICK_CHANCES), rng.uniform(*_SWINGS)
    whole, part = np.divmod(warp.heard / period, 1)
    beat, place = np.divmod(period * (whole + np.interp(part, (0, 0.5, 1), (0, swing, 1))), 24)
    moved = TICKS_PER_BEAT * beat + _USABLE[np.abs(place[:, None] - _USABLE).argmin(1)]
    heard = period * (whole + np.interp(part, (0, swing, 1), (0, 0.5, 1)))
    return Warp(heard, moved.astype(int).clip(max=ticks - 1), warp.fade)


def random_warp(ticks: int, rng: np.random.Generator) -> Warp:
    warp = random_swing(ticks, rng)
    while rng.random() < _STOP_CHANCE:
        start = rng.integers(ticks // TICKS_PER_BEAT) * TICKS_PER_BEAT
        end = start + rng.choice(_STOP_TICKS)
        warp.moved[(warp.moved > start) & (warp.moved < end)] = -1
        # The last sound rings on, until just before the next attack begins.
        ringing = np.arange(start + _ATTACK_TICKS, min(end - 2, ticks))
        warp.heard[ringing] = start + _ATTACK_TICKS + rng.normal(0, 0.4, len(ringing))
        warp.fade[ringing] = (ringing - ringing[0]) / TICKS_PER_BEAT
    return warp
