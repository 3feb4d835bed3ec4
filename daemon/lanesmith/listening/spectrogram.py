"""Log-mel spectrograms, stored as bytes."""

from __future__ import annotations

from functools import cache

import numpy as np
import torch

from lanesmith.listening.decoding import SAMPLE_RATE

FRAME_MS = 10
BANDS = 80
# The training audio has nothing above 8 kHz, so higher bands would differ on users' files.
LOWEST_HZ, HIGHEST_HZ = 30, 7600
# A short window shows attacks, a long one pitch: (window, FFT size) in samples.
WINDOWS = ((400, 512), (1536, 1536))
RANGE_DB = 80
_HOP = SAMPLE_RATE * FRAME_MS // 1000
_FRAMES_AT_ONCE = 1024  # stays in the processor's cache, and bounds memory on long songs


@cache
def _mel_filters(fft_size: int) -> torch.Tensor:
    mels = np.linspace(np.log1p(LOWEST_HZ / 700), np.log1p(HIGHEST_HZ / 700), BANDS + 2)
    edges, hertz = 700 * np.expm1(mels), np.fft.rfftfreq(fft_size, 1 / SAMPLE_RATE)
    triangles = [np.interp(hertz, edges[band : band + 3], [0, 1, 0]) for band in range(BANDS)]
    return torch.tensor(np.stack(triangles, 1), dtype=torch.float32)


def _mel_power(samples: torch.Tensor, window_size: int, fft_size: int) -> torch.Tensor:
    padded = torch.nn.functional.pad(samples, (window_size // 2, window_size // 2))
    window = torch.hann_window(window_size) / (window_size * fft_size) ** 0.5
    parts = []
    for frames in padded.unfold(0, window_size, _HOP).split(_FRAMES_AT_ONCE):
        spectrum = torch.fft.rfft(frames * window, fft_size)
        parts.append((spectrum.real.square() + spectrum.imag.square()) @ _mel_filters(fft_size))
    return torch.cat(parts)


def spectrogram(samples: np.ndarray) -> np.ndarray:
    """Frames by windows by bands, as uint8. Frame n is centred on n * FRAME_MS.

    255 is the level of the song's loud passages, so the file's volume makes no difference.
    """
    signal = torch.from_numpy(samples)
    power = torch.stack([_mel_power(signal, *sizes) for sizes in WINDOWS], 1)
    loud = power[:, 0].sum(1).quantile(0.95).clamp(min=1e-8)
    decibels = power.div_(loud).add_(1e-12).log10_().mul_(10)
    return decibels.add_(RANGE_DB).mul_(255 / RANGE_DB).round_().clamp_(0, 255).byte().numpy()
