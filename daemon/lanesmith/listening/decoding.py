"""Audio files to samples."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import soxr

from lanesmith.listening.formats import MAX_SECONDS, MIN_SECONDS, open_audio
from lanesmith.listening.growing import Growing
from lanesmith_osu.errors import InputError

__all__ = ["AUDIO_SUFFIXES", "MAX_SECONDS", "MIN_SECONDS", "SAMPLE_RATE", "check_audio", "decode"]

SAMPLE_RATE = 16_000
AUDIO_SUFFIXES = (".mp3", ".ogg", ".wav", ".flac", ".m4a", ".opus")
_SILENCE = 10 ** (-66 / 20)  # above the dither of a 16-bit file
_MIRRORED = -0.5  # a correlation; wide stereo stays near 0
_BLOCKS_AHEAD = 8


def check_audio(path: Path) -> float:
    """The length in seconds, from the headers where they give it. Raises as decode does."""
    with open_audio(path) as audio:
        return audio.seconds or sum(map(len, audio.blocks)) / audio.rate


def _read_ahead(blocks: Iterator[np.ndarray], reader: Executor) -> Iterator[np.ndarray]:
    """The reader, which must be one thread, decodes the next blocks while the caller works."""

    def read() -> np.ndarray | None:
        return next(blocks, None)

    coming = deque(reader.submit(read) for _ in range(_BLOCKS_AHEAD))
    while (block := coming.popleft().result()) is not None:
        coming.append(reader.submit(read))
        yield block


def _mixed_down(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Mono. A channel that mirrors the first would cancel it, so it is turned over."""
    weights = np.zeros(0, np.float32)
    for block in blocks:
        channels, powers = block.shape[1], np.vecdot(block.T, block.T)
        likeness = np.vecdot(block.T, block[:, 0]) / (np.sqrt(powers[0] * powers) + 1e-12)
        before = weights if len(weights) == channels else None
        # Once turned, it stays so until it agrees with the first again.
        limit = _MIRRORED if before is None else np.where(before < 0, 1e-3, _MIRRORED)
        weights = (np.where(likeness < limit, -1, 1) / channels).astype(np.float32)
        mono = block @ weights
        if before is not None and (before != weights).any():  # a sudden turn would click
            mono += block @ (before - weights) * np.linspace(1, 0, len(block), dtype=np.float32)
        yield mono


def decode(
    path: Path,
    sample_rate: int = SAMPLE_RATE,
    on_samples: Callable[[np.ndarray], None] = lambda _: None,
) -> np.ndarray:
    """Mono float32 samples, starting where the game's decoder starts.

    `on_samples` gets them piece by piece, while the rest is decoded on another thread.
    Raises InputError if the file is no audio, damaged, silent, too short or too long.
    """
    decoded = Growing()
    with open_audio(path) as audio, ThreadPoolExecutor(1) as reader:
        resampler = soxr.ResampleStream(audio.rate, sample_rate, 1)

        def add(mono: np.ndarray, last: bool = False) -> None:
            piece = resampler.resample_chunk(mono, last)
            decoded.add(piece)
            on_samples(piece)

        for mono in _mixed_down(_read_ahead(audio.blocks, reader)):
            add(mono)
        add(np.zeros(0, np.float32), last=True)
    samples = decoded.values
    if samples.max(initial=-1) - samples.min(initial=1) < 2 * _SILENCE:
        raise InputError(f"{path}: the audio is silent")
    return samples
