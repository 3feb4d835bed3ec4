"""Audio files to samples."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import soxr

from lanesmith.listening.formats import MAX_SECONDS, MIN_SECONDS, open_audio
from lanesmith_osu.errors import InputError

__all__ = ["AUDIO_SUFFIXES", "MAX_SECONDS", "MIN_SECONDS", "SAMPLE_RATE", "check_audio", "decode"]

SAMPLE_RATE = 16_000
AUDIO_SUFFIXES = (".mp3", ".ogg", ".wav", ".flac", ".m4a", ".opus")
_SILENCE = 10 ** (-66 / 20)  # above the dither of a 16-bit file
_MIRRORED = -0.5  # a correlation; wide stereo stays near 0


def check_audio(path: Path) -> float:
    """The length in seconds, from the headers where they give it. Raises as decode does."""
    with open_audio(path) as audio:
        return audio.seconds or sum(map(len, audio.blocks)) / audio.rate


def _mixed_down(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Mono. A channel that mirrors the first would cancel it, so it is turned over."""
    weights = np.zeros(0, np.float32)
    for block in blocks:
        channels, products = block.shape[1], block.T @ block
        likeness = products[0] / (np.sqrt(products[0, 0] * products.diagonal()) + 1e-12)
        before = weights if len(weights) == channels else None
        # Once turned, it stays so until it agrees with the first again.
        limit = _MIRRORED if before is None else np.where(before < 0, 1e-3, _MIRRORED)
        weights = (np.where(likeness < limit, -1, 1) / channels).astype(np.float32)
        mono = block @ weights
        if before is not None and (before != weights).any():  # a sudden turn would click
            mono += block @ (before - weights) * np.linspace(1, 0, len(block), dtype=np.float32)
        yield mono


def decode(path: Path, sample_rate: int = SAMPLE_RATE) -> np.ndarray:
    """Mono float32 samples, starting where the game's decoder starts.

    Raises InputError if the file is no audio, damaged, silent, too short or too long.
    """
    decoded = bytearray()  # grows in place, so a marathon is held only once
    with open_audio(path) as audio:
        resampler = soxr.ResampleStream(audio.rate, sample_rate, 1)
        for mono in _mixed_down(audio.blocks):
            decoded += resampler.resample_chunk(mono).tobytes()
        decoded += resampler.resample_chunk(np.zeros(0, np.float32), last=True).tobytes()
    samples = np.frombuffer(decoded, np.float32)
    if samples.max(initial=-1) - samples.min(initial=1) < 2 * _SILENCE:
        raise InputError(f"{path}: the audio is silent")
    return samples
