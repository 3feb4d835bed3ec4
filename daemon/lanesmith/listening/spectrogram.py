"""Log-mel spectrograms, stored as bytes."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lanesmith.listening.decoding import SAMPLE_RATE, decode
from lanesmith.listening.growing import Growing

FRAME_MS = 10
BANDS = 80
# The training audio has nothing above 8 kHz, so higher bands would differ on users' files.
LOWEST_HZ, HIGHEST_HZ = 30, 7600
# A short window shows attacks, a long one pitch: (window, FFT size) in samples.
WINDOWS = ((400, 512), (1536, 1536))
RANGE_DB = 80
_HOP = SAMPLE_RATE * FRAME_MS // 1000
_REACH = max(size for size, _ in WINDOWS) // 2  # samples on each side of a frame's centre
_FRAMES_AT_ONCE = 512  # fewer would keep waiting for the GIL, and more outgrow the cache
_BANDS_AT_ONCE = 20


@cache
def _mel_filters(fft_size: int) -> list[tuple[slice, np.ndarray]]:
    """For each group of bands: the few bins that it hears, and those bins by its bands."""
    mels = np.linspace(np.log1p(LOWEST_HZ / 700), np.log1p(HIGHEST_HZ / 700), BANDS + 2)
    edges, hertz = 700 * np.expm1(mels), np.fft.rfftfreq(fft_size, 1 / SAMPLE_RATE)
    triangles = [np.interp(hertz, edges[band : band + 3], [0, 1, 0]) for band in range(BANDS)]
    groups = []
    for filters in np.hsplit(np.stack(triangles, 1), BANDS // _BANDS_AT_ONCE):
        first, last = np.flatnonzero(filters.any(1))[[0, -1]]
        groups.append((slice(first, last + 1), filters[first : last + 1].astype(np.float32)))
    return groups


@cache
def _taper(window_size: int, fft_size: int) -> np.ndarray:
    """A Hann window, with zeros up to the FFT's size."""
    window = np.hanning(window_size + 1)[:-1] * (fft_size / window_size) ** 0.5
    return np.pad(window, (0, fft_size - window_size)).astype(np.float32)


def _mel_power(frames: np.ndarray, window_size: int, fft_size: int) -> np.ndarray:
    tapered = frames[:, _REACH - window_size // 2 :][:, :fft_size] * _taper(window_size, fft_size)
    # Without a norm, NumPy would work in double precision.
    power = np.abs(np.fft.rfft(tapered, norm="forward")) ** 2
    return np.hstack([power[:, bins] @ filters for bins, filters in _mel_filters(fft_size)])


def _level(power: np.ndarray) -> np.ndarray:
    return np.log(power + 1e-30) * np.float32(10 / np.log(10) * 255 / RANGE_DB)


class _Analyser:
    """Takes a song in pieces. Their sizes make no difference to its spectrogram."""

    def __init__(self) -> None:
        self._waiting = np.zeros(_REACH, np.float32)
        self._levels, self._loudness = Growing(), list[np.ndarray]()

    def _analyse(self, samples: np.ndarray) -> None:
        frames = sliding_window_view(samples, 2 * _REACH)[::_HOP]
        power = np.stack([_mel_power(frames, *sizes) for sizes in WINDOWS], 1)
        self._levels.add(_level(power))
        self._loudness.append(power[:, 0].sum(1))

    def add(self, samples: np.ndarray) -> None:
        self._waiting = np.concatenate([self._waiting, samples], dtype=np.float32)
        while len(self._waiting) >= (needed := (_FRAMES_AT_ONCE - 1) * _HOP + 2 * _REACH):
            self._analyse(self._waiting[:needed])
            self._waiting = self._waiting[_FRAMES_AT_ONCE * _HOP :]

    def finish(self) -> np.ndarray:
        self._analyse(np.pad(self._waiting, (0, _REACH)))
        loud = np.quantile(np.concatenate(self._loudness), 0.95).clip(1e-8)
        levels = self._levels.values.reshape(-1, len(WINDOWS), BANDS)
        levels += 255 - _level(loud)
        return levels.round(out=levels).clip(0, 255, out=levels).astype(np.uint8)


def spectrogram(samples: np.ndarray) -> np.ndarray:
    """Frames by windows by bands, as uint8. Frame n is centred on n * FRAME_MS.

    255 is the level of the song's loud passages, so the file's volume makes no difference.
    """
    analyser = _Analyser()
    for start in range(0, len(samples), 10 * SAMPLE_RATE):  # so as not to copy a whole marathon
        analyser.add(samples[start : start + 10 * SAMPLE_RATE])
    return analyser.finish()


def decode_with_spectrogram(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """`decode` and `spectrogram` side by side, in little more time than the first takes."""
    analyser = _Analyser()
    return decode(path, on_samples=analyser.add), analyser.finish()
