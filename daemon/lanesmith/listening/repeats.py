"""Where the music repeats itself."""

from __future__ import annotations

import numpy as np

from lanesmith.listening.features import sample_at
from lanesmith_osu.grid import BeatGrid

_POINTS_PER_BAR = 16
_MOST_REPEATS = 6
_ALIKE = 0.35  # correlation of two bars' departures from the song's average bar
_AFTER_ATTACK_MS = 45


def find_repeats(spectrum: np.ndarray, grid: BeatGrid) -> np.ndarray:
    """For each bar, the earlier bars that sound like it, most alike first; -1 pads."""
    edges, parts = grid.bar_edges, np.arange(_POINTS_PER_BAR) / _POINTS_PER_BAR
    times = edges[:-1, None] + np.diff(edges)[:, None] * parts + _AFTER_ATTACK_MS
    sound = sample_at(spectrum[:, -1], times.ravel()).reshape(grid.bars, _POINTS_PER_BAR, -1)
    sound -= sound.mean(2, keepdims=True)  # equally loud is not the same as alike
    bars = (sound - sound.mean(0)).reshape(grid.bars, -1)
    bars /= np.linalg.norm(bars, axis=1, keepdims=True).clip(1e-6)
    likeness = np.tril(bars @ bars.T, -1)
    best = np.argsort(-likeness, 1)[:, :_MOST_REPEATS]
    return np.where(np.take_along_axis(likeness, best, 1) > _ALIKE, best, -1)
