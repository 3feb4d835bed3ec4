"""A song's sound on its sixteenth notes, cheap enough to work out for any job."""

from __future__ import annotations

import numpy as np

from lanesmith.listening.features import TYPICAL_LAG_MS, sample_at
from lanesmith.listening.spectrogram import BANDS
from lanesmith_osu.grid import TICKS_PER_BEAT, BeatGrid

STEPS_PER_BEAT = 4
GROUPS = 20  # of neighbouring bands, so that the key of a song matters little
BEFORE, ATTACK, RING = range(3)
_MOMENTS_MS = np.array([-22, 14, 60]) + TYPICAL_LAG_MS


def step_times(grid: BeatGrid) -> np.ndarray:
    return grid.beat_time_of(np.arange(0, grid.ticks, TICKS_PER_BEAT // STEPS_PER_BEAT))


def step_levels(spectrum: np.ndarray, grid: BeatGrid) -> np.ndarray:
    """Steps by moments (BEFORE, ATTACK, RING) by bands, from 0 to 1."""
    times = step_times(grid)[:, None] + _MOMENTS_MS
    return sample_at(spectrum[:, 0], times.ravel()).reshape(*times.shape, BANDS) / 255


def grouped(bands: np.ndarray) -> np.ndarray:
    return bands.reshape(*bands.shape[:-1], GROUPS, -1).mean(-1)


def standardised(values: np.ndarray) -> np.ndarray:
    """Each column against the rest of its song, since choruses and accents are relative."""
    return (values - np.median(values, 0)) / (values.std(0) + 0.01)
