"""A song's outline, for drawing."""

from __future__ import annotations

import numpy as np

from lanesmith.listening.decoding import SAMPLE_RATE

GAME_OFFSET_MS = 20  # the game draws its waveform this much early, to match existing maps


def waveform_peaks(samples: np.ndarray, step_ms: float = 10) -> np.ndarray:
    """The peak of each step of map time, as uint8 with the loudest at 255."""
    per_ms = SAMPLE_RATE / 1000
    starts = np.arange(GAME_OFFSET_MS * per_ms, len(samples), step_ms * per_ms).astype(int)
    peaks = np.maximum(np.maximum.reduceat(samples, starts), -np.minimum.reduceat(samples, starts))
    return (peaks * (255 / peaks.max(initial=1e-9))).round().astype(np.uint8)
