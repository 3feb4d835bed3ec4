"""Which note sets in at a given moment. It is rough, but it tells a step up from a step down."""

from __future__ import annotations

from functools import cache

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch.nn import functional as F

from lanesmith.listening.decoding import SAMPLE_RATE

_WINDOW, _FFT_SIZE = 1024, 2048
_BEFORE_MS, _AFTER_MS = -32, 54  # from the attack to the middles of the two windows
_NOTES = np.arange(54, 100)  # as MIDI counts them: a tune's range, clear of the bass
_HARMONICS = (1, 0.6, 0.4)
_NOISE_BINS = 31  # a drum raises this many neighbouring bins alike, and a note doesn't
_TIMES_AT_ONCE = 128  # stays in the processor's cache


@cache
def _harmonic_filters() -> torch.Tensor:
    """Bins by notes."""
    hertz = np.fft.rfftfreq(_FFT_SIZE, 1 / SAMPLE_RATE)[:, None, None]
    partials = 440 * 2 ** ((_NOTES[:, None] - 69) / 12) * np.arange(1, len(_HARMONICS) + 1)
    width = (0.035 * partials).clip(14)
    triangles = (1 - np.abs(hertz - partials) / width).clip(0) / np.sqrt(width)
    return torch.tensor(triangles @ _HARMONICS, dtype=torch.float32)


def _windows(samples: np.ndarray, middles: np.ndarray) -> np.ndarray:
    """The samples around each of these, with silence beyond the song's ends."""
    first, end = middles.min() - _WINDOW // 2, middles.max() + _WINDOW // 2
    near = samples[max(first, 0) : end]
    near = np.pad(near, (max(-first, 0), end - max(first, 0) - len(near)))
    return sliding_window_view(near, _WINDOW)[middles - middles.min()]


def onset_pitches(samples: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Times by 2: the note that sets in at each time in ms, and how far it stands out, from 0."""
    middles = (times[:, None] + [_BEFORE_MS, _AFTER_MS]) * SAMPLE_RATE / 1000
    middles = middles.clip(0, len(samples) + _WINDOW // 2).astype(int)
    taper, found = torch.hann_window(_WINDOW), [torch.zeros(0, 2)]
    for start in range(0, len(times), _TIMES_AT_ONCE):
        some = torch.from_numpy(_windows(samples, middles[start : start + _TIMES_AT_ONCE]))
        spectrum = torch.fft.rfft(some.mul_(taper), _FFT_SIZE)
        # NumPy's `abs` is several times faster than torch's.
        before, after = torch.from_numpy(np.sqrt(np.abs(spectrum.numpy()))).unbind(1)
        rise = (after - before).clamp_(min=0)
        total = F.pad(rise, (_NOISE_BINS // 2 + 1, _NOISE_BINS // 2)).cumsum(1)
        noise = (total[:, _NOISE_BINS:] - total[:, :-_NOISE_BINS]) / _NOISE_BINS
        salience = (rise - noise).clamp_(min=0) @ _harmonic_filters()
        best, note = salience.max(1)
        clarity = (best / (salience.mean(1) + 1e-9)).clamp(min=1).log()
        found.append(torch.stack([note + _NOTES[0], clarity], 1))
    return torch.cat(found).numpy()
