"""Loaded models and heard songs, kept for the next request within bounds."""

from __future__ import annotations

import gc
import sys
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from lanesmith.charting.targets import Progress
from lanesmith.networks.model_folder import find_model
from lanesmith.service.handlers.recent import Recent
from lanesmith.settings import load_settings
from lanesmith_osu.errors import InputError
from lanesmith_osu.files import explained
from lanesmith_osu.timing import Timing
from lanesmith_protocol import home

if TYPE_CHECKING:
    import numpy as np

    from lanesmith.charting.engine import Engine
    from lanesmith.charting.song import Song
    from lanesmith.listening.timing import FoundTiming

MAX_ENGINES = 2
MAX_SONG_BYTES = 96 * 2**20
MAX_TIMINGS = 64


def _stamp(path: Path) -> Hashable:
    """Changes when the file does."""
    with explained(path, "read"):
        stat = path.stat()
    return path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """The models know no files, so their complaints get the file's name here."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


class Audio:
    """A file that is decoded when it is first needed, and only once."""

    def __init__(self, path: Path) -> None:
        from lanesmith.listening.decoding import check_audio, decode

        self.length_ms = check_audio(path) * 1000
        self.path, self.stamp = path, _stamp(path)
        self.samples: Callable[[], np.ndarray] = cache(lambda: decode(path))


def model_folder(name: str | None) -> Path:
    """The model that a request names, or else the one in the settings."""
    return find_model(name or load_settings().model or "default", home.models_dir())


class Engines:
    def __init__(self) -> None:
        self._engines: Recent[Engine] = Recent(MAX_ENGINES)
        self._songs: Recent[Song] = Recent(MAX_SONG_BYTES, lambda song: song.nbytes)
        self._timings: Recent[FoundTiming] = Recent(MAX_TIMINGS)
        self._loading = threading.Lock()
        self.loaded: tuple[str, str] | None = None  # the device and the weights last used

    @staticmethod
    def _key(model: Path) -> Hashable:
        # Training again under the same name must not leave the old weights in use.
        return tuple(map(_stamp, sorted(model.glob("*.safetensors")))), load_settings().device

    def engine(self, model: Path, progress: Progress) -> Engine:
        def load() -> Engine:
            progress(0, "Loading the models")
            from lanesmith.charting.engine import Engine

            return Engine.load(model, load_settings().device or None)

        with self._loading:
            engine = self._engines.get(self._key(model), load)
        self.loaded = str(engine.device), engine.description
        return engine

    def find_timing(
        self, audio: Audio, bpm: float | None, offset: float | None, progress: Progress
    ) -> FoundTiming:
        def find() -> FoundTiming:
            samples = audio.samples()
            progress(0, "Finding the tempo")
            from lanesmith.listening.timing import find_timing

            with naming(audio.path):
                return find_timing(samples, bpm, offset)

        return self._timings.get((audio.stamp, bpm, offset), find)

    def hear(
        self, model: Path, audio: Audio | float, timing: Timing, progress: Progress
    ) -> tuple[Engine, Song]:
        """For a chart without audio, `audio` is the length in ms."""

        def listen() -> Song:
            if not isinstance(audio, Audio):
                return self.engine(model, progress).listen(None, timing, audio)
            progress(0, "Reading the audio")
            samples = audio.samples()  # first, so that bad audio is refused before torch loads
            engine = self.engine(model, progress)
            progress(0, "Listening")
            with naming(audio.path):
                return engine.listen(samples, timing)

        heard = audio.stamp if isinstance(audio, Audio) else audio
        song = self._songs.get((self._key(model), heard, timing), listen)
        return self.engine(model, progress), song

    def free_memory(self) -> None:
        self._songs.clear()
        gc.collect()
        if torch := sys.modules.get("torch"):
            torch.cuda.empty_cache()
