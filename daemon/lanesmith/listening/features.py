"""Audio features on the beat grid."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from lanesmith.listening.spectrogram import FRAME_MS
from lanesmith_osu.grid import TICKS_PER_BEAT, BeatGrid

TYPICAL_LAG_MS = 18  # from map time to the steepest rise in level
_LAGS_MS = np.arange(-40, 90)
_LAG_SPREAD_MS = 120
_WIDEST_USUAL_MISS_MS = 30  # 98% of the corpus's songs are within half of this


def attack_strength(spectrum: np.ndarray) -> np.ndarray:
    """For each frame, how much the level rises across it."""
    level = spectrum[:, 0].astype(np.int16)
    return np.pad((level[2:] - level[:-2]).clip(0).mean(1), 1)


def measure_lag(spectrum: np.ndarray, grid: BeatGrid) -> float:
    """How many ms after the grid this song's attacks come. Decoders and mappers both shift it."""
    strength = attack_strength(spectrum)
    half_beats = grid.time_of(np.arange(0, grid.ticks, TICKS_PER_BEAT // 2))
    frames = (half_beats + _LAGS_MS[:, None]) / FRAME_MS
    found = np.interp(frames, np.arange(len(strength)), strength).mean(1)
    plausible = np.exp(-0.5 * ((_LAGS_MS - TYPICAL_LAG_MS) / _LAG_SPREAD_MS) ** 2)
    return float(_LAGS_MS[np.argmax(found * plausible)])


def align(spectrum: np.ndarray, grid: BeatGrid) -> tuple[BeatGrid, np.ndarray]:
    """The grid to chart on, and when in the audio each of its ticks is heard.

    Red lines can miss the beats that are heard. Notes on them would then miss the sound, so the
    grid moves by whole eighths of a beat, which keeps it snapped.
    """
    lag, eighth = measure_lag(spectrum, grid), grid.length / 8
    heard = grid.time_of(np.arange(grid.ticks)) + lag
    if abs(lag - TYPICAL_LAG_MS) > _WIDEST_USUAL_MISS_MS:
        grid = replace(grid, start=grid.start + ((lag - TYPICAL_LAG_MS) / eighth).round() * eighth)
    return grid, heard


def sample_at(frames: np.ndarray, times: np.ndarray, frame_ms: float = FRAME_MS) -> np.ndarray:
    """Frames interpolated at the given times; the first and last frames extend outwards."""
    position = (times / frame_ms).clip(0, len(frames) - 1.001)
    before = position.astype(int)
    weight = (position - before).astype(np.float32).reshape(-1, *[1] * (frames.ndim - 1))
    earlier = frames[before].astype(np.float32)
    return earlier + (frames[before + 1] - earlier) * weight
