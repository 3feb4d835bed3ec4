"""Audio in a format that osu! plays."""

from __future__ import annotations

import io
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import soundfile
import soxr

from lanesmith.listening.formats import open_audio

_RATES = (44_100, 48_000)
_COMPRESSION = 0.4  # Vorbis quality 6, about the 192 kbit/s that mapsets use
_BLOCK = 1 << 15  # libsndfile's Vorbis encoder keeps a whole write on the stack
_BITS_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def _with_fixed_serial(ogg: bytes) -> bytes:
    """The encoder numbers its stream at random, but one song must always give the same file."""
    pages, at = [], 0
    while at < len(ogg):
        body = at + 27 + ogg[at + 26]
        page = bytearray(ogg[at : body + sum(ogg[at + 27 : body])])
        page[14:18], page[22:26] = b"lane", bytes(4)
        # Ogg's checksum is zlib's with the bits mirrored and without its inversions.
        checksum = zlib.crc32(page.translate(_BITS_REVERSED), 0xFFFFFFFF) ^ 0xFFFFFFFF
        page[22:26] = checksum.to_bytes(4).translate(_BITS_REVERSED)
        pages.append(page)
        at += len(page)
    return b"".join(pages)


def stereo(block: np.ndarray) -> np.ndarray:
    channels = block.shape[1]
    if channels == 2:
        return np.ascontiguousarray(block)
    # Formats order surround channels differently, so all of them go to both ears.
    return block @ np.full((channels, 2), channels**-0.5, np.float32)


def ogg_vorbis(blocks: Iterable[np.ndarray], source_rate: int) -> bytes:
    """A stereo file of these blocks of samples by channels."""
    rate = source_rate if source_rate in _RATES else _RATES[0]
    resampler = soxr.ResampleStream(source_rate, rate, 2)
    converted = io.BytesIO()
    with soundfile.SoundFile(
        converted, "w", rate, 2, "VORBIS", format="OGG", compression_level=_COMPRESSION
    ) as ogg:

        def write(block: np.ndarray, last: bool = False) -> None:
            resampled = resampler.resample_chunk(block, last).clip(-1, 1)
            for start in range(0, len(resampled), _BLOCK):
                ogg.write(resampled[start : start + _BLOCK])

        for block in blocks:
            write(stereo(block))
        write(np.zeros((0, 2), np.float32), last=True)
    return _with_fixed_serial(converted.getvalue())


def playable_audio(path: Path) -> tuple[bytes, str]:
    """A file's content and suffix: its own if MP3 or Ogg Vorbis, else converted to Ogg Vorbis.

    Time zero stays where decode puts it.
    """
    with open_audio(path) as audio:
        if audio.game_suffix:
            return path.read_bytes(), audio.game_suffix
        return ogg_vorbis(audio.blocks, audio.rate), ".ogg"
