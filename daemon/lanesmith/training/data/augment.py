"""Audio for training, changed so that the same chart would still fit it."""

from __future__ import annotations

import numpy as np

from lanesmith.listening.encoders import STEPS_PER_SPREAD, Frames
from lanesmith.listening.features import sample_at
from lanesmith.listening.spectrogram import BANDS, FRAME_MS

_BAND = np.arange(BANDS)


def varied_spectrum(
    spectrum: np.ndarray, times: np.ndarray, fade: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The spectrum at these times, with another lag, pitch, EQ and contrast, and bands hidden."""
    values = sample_at(spectrum, times + rng.normal(0, 3))
    values = values[..., (_BAND + rng.integers(-4, 5)).clip(0, BANDS - 1)]
    equaliser = np.interp(_BAND, np.linspace(0, BANDS, 7), rng.normal(0, 9, 7)) + rng.normal(0, 5)
    values = (values - 160) * rng.uniform(0.88, 1.12) + (160 + equaliser).astype(np.float32)
    if rng.random() < 0.5:
        low = rng.integers(BANDS)
        covered = values[..., low : low + rng.integers(2, 10)]
        covered[:] = covered.mean(0)
    if rng.random() < 0.3:  # something else plays quietly, so the loudest layer has to lead
        length_ms = len(spectrum) * FRAME_MS
        elsewhere = sample_at(spectrum, (times + rng.uniform(0, length_ms)) % length_ms)
        values = np.maximum(
            values, elsewhere[..., np.roll(_BAND, rng.integers(-3, 4))] - rng.uniform(20, 50)
        )
    return (values - fade[:, None, None] * rng.uniform(0, 60)).clip(0).astype(np.float32)


def varied_audio(
    frames: Frames, times: np.ndarray, fade: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Any encoder's frames at these times. A pretrained one's have no bands to shift or fade."""
    (rng,) = rng.spawn(1)  # so that models with different encoders are given the same charts
    if frames.values.ndim == 3:
        return varied_spectrum(frames.values, times, fade, rng)
    values = frames.at(times + rng.normal(0, 3))
    return values + 0.2 * STEPS_PER_SPREAD * rng.standard_normal(values.shape[1:], np.float32)
