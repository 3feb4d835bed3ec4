"""The files that the editor fetches: a chart's audio and its background."""

from __future__ import annotations

import io
import wave
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soxr

from lanesmith.listening.decoding import check_audio
from lanesmith.listening.formats import open_audio
from lanesmith.listening.waveform import GAME_OFFSET_MS
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.errors import InputError
from lanesmith_osu.files import read_file
from lanesmith_osu.mapset import find_audio, find_background

MAX_PICTURE_BYTES = 64 * 2**20
# (up to seconds, rate, channels): a marathon in full quality would take gigabytes.
AUDIO_QUALITIES = ((600, 44_100, 2), (1800, 22_050, 1), (float("inf"), 16_000, 1))


def audio(chart: Path) -> tuple[str, bytes]:
    return audio_file(_beside(chart, find_audio, "audio"))


def audio_file(path: Path) -> tuple[str, bytes]:
    """As WAV in map time, so that the browser's own MP3 decoder can't shift it."""
    seconds = check_audio(path)
    rate, channels = next(each[1:] for each in AUDIO_QUALITIES if seconds <= each[0])
    to_skip = rate * GAME_OFFSET_MS // 1000
    content = io.BytesIO()
    with open_audio(path) as source, wave.open(content, "wb") as wav:
        wav.setparams((channels, 2, rate, 0, "NONE", ""))
        resampler = soxr.ResampleStream(source.rate, rate, channels)

        def write(block: np.ndarray, last: bool = False) -> None:
            nonlocal to_skip
            resampled = resampler.resample_chunk(np.ascontiguousarray(block), last)
            wav.writeframesraw((resampled[to_skip:].clip(-1, 1) * 32767).astype(np.int16).tobytes())
            to_skip = max(0, to_skip - len(resampled))

        for block in source.blocks:
            given = block.shape[1]
            mix = np.full((given, channels), 1 / given, np.float32)
            write(block if given == channels else block @ mix)
        write(np.zeros((0, channels), np.float32), last=True)
    return "audio/wav", content.getvalue()


def background(chart: Path) -> tuple[str, bytes]:
    path = _beside(chart, find_background, "background")
    # A stranger's map may name any file, and only a plain picture is safe to hand a page.
    kind = "image/png" if path.suffix.lower() == ".png" else "image/jpeg"
    return kind, read_file(path, MAX_PICTURE_BYTES)


def _beside(chart: Path, find: Callable[[Beatmap], Path | None], what: str) -> Path:
    found = find(Beatmap.read(chart))
    if found is None:
        raise InputError(f"{chart}: its {what} is missing")
    return found
