"""Audio files to samples."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import soxr

from lanesmith.listening.formats import MAX_SECONDS, MIN_SECONDS, open_audio
from lanesmith_osu.errors import InputError

__all__ = ["AUDIO_SUFFIXES", "MAX_SECONDS", "MIN_SECONDS", "SAMPLE_RATE", "check_audio", "decode"]

SAMPLE_RATE = 16_000
AUDIO_SUFFIXES = (".mp3", ".ogg", ".wav", ".flac", ".m4a", ".opus")
_SILENCE = 10 ** (-66 / 20)  # above the dither of a 16-bit file


def check_audio(path: Path) -> float:
    """The length in seconds, from the headers where they give it. Raises as decode does."""
    with open_audio(path) as audio:
        return audio.seconds or sum(map(len, audio.blocks)) / audio.rate


def decode(path: Path, sample_rate: int = SAMPLE_RATE) -> np.ndarray:
    """Mono float32 samples, starting where the game's decoder starts.

    Raises InputError if the file is no audio, damaged, silent, too short or too long.
    """
    decoded = bytearray()  # grows in place, so a marathon is held only once
    with open_audio(path) as audio:
        resampler = soxr.ResampleStream(audio.rate, sample_rate, 1)
        for block in audio.blocks:
            channels = block.shape[1]
            mono = block @ np.full(channels, 1 / channels, np.float32)
            decoded += resampler.resample_chunk(mono).tobytes()
        decoded += resampler.resample_chunk(np.zeros(0, np.float32), last=True).tobytes()
    samples = np.frombuffer(decoded, np.float32)
    if samples.max(initial=-1) - samples.min(initial=1) < 2 * _SILENCE:
        raise InputError(f"{path} is silent")
    return samples
