"""Loaded models and heard songs, kept for the next request within bounds."""

from __future__ import annotations

import gc
import sys
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from cachetools import LRUCache, cachedmethod

from lanesmith.charting.targets import Progress
from lanesmith.networks.model_folder import find_model
from lanesmith.settings import load_settings
from lanesmith_osu.errors import InputError
from lanesmith_osu.files import explained
from lanesmith_osu.timing import Timing
from lanesmith_protocol import home

if TYPE_CHECKING:
    import numpy as np

    from lanesmith.charting.engine import Engine
    from lanesmith.charting.song import Song
    from lanesmith.finishing.finish import Finish
    from lanesmith.listening.timing import FoundTiming

MAX_ENGINES = 2
MAX_SONG_BYTES = 96 * 2**20
LEAST_SONG_BYTES = MAX_SONG_BYTES // 8  # that a song counts as: few come back after eight others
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


class AudioFile:
    """A file that is decoded when it is first needed, and only once."""

    rate: float = 1

    def __init__(self, path: Path) -> None:
        from lanesmith.listening.decoding import check_audio

        self.length_ms = check_audio(path) * 1000
        self.path, self.stamp = path, _stamp(path)
        self._known: dict[str, np.ndarray] = {}
        self._lock = threading.RLock()  # the file is stretched in one thread, and heard in another

    def at_rate(self, rate: float, timing: Timing) -> AudioFile:
        """`timing` is this file's own."""
        return self if rate == 1 else StretchedAudio(self, rate, timing)

    def _once(self, name: str, work_out: Callable[[], np.ndarray]) -> np.ndarray:
        with self._lock:
            if name not in self._known:
                self._known[name] = work_out()
            return self._known[name]

    def samples(self) -> np.ndarray:
        from lanesmith.listening.decoding import decode

        return self._once("samples", lambda: decode(self.path))

    def spectrum(self) -> np.ndarray:
        """Ask for this before `samples`: it is then worked out while the file is decoded."""
        return self._once("spectrum", self._analyse)

    def _analyse(self) -> np.ndarray:
        from lanesmith.listening.spectrogram import decode_with_spectrogram, spectrogram

        if "samples" in self._known or self.rate != 1:
            return spectrogram(self.samples())
        self._known["samples"], spectrum = decode_with_spectrogram(self.path)
        return spectrum

    def attacks(self) -> np.ndarray:
        from lanesmith.finishing.stretching import find_attacks

        return self._once("attacks", lambda: find_attacks(self.samples()))

    def has_changed(self) -> bool:
        return not self.path.is_file() or _stamp(self.path) != self.stamp


class StretchedAudio(AudioFile):
    """A file's song at another rate."""

    def __init__(self, original: AudioFile, rate: float, timing: Timing) -> None:
        super().__init__(original.path)
        self.length_ms, self.stamp, self.rate = original.length_ms / rate, original.stamp, rate
        self._original, self._timing = original, timing

    def samples(self) -> np.ndarray:
        from lanesmith.finishing.stretching import samples_at_rate

        own, attacks = self._original.samples(), self._original.attacks()
        return self._once("samples", lambda: samples_at_rate(own, attacks, self._timing, self.rate))

    def as_file(self) -> bytes:
        from lanesmith.finishing.stretching import file_at_rate

        return file_at_rate(self.path, self._original.attacks(), self._timing, self.rate)


def model_folder(name: str | None) -> Path:
    """The model that a request names, or else the one in the settings."""
    return find_model(name or load_settings().model or "default", home.models_dir())


def _weights(model: Path) -> Hashable:
    # Training again under the same name must not leave the old weights in use.
    return tuple(map(_stamp, sorted(model.glob("*.safetensors")))), load_settings().device


def _sound(audio: AudioFile | float) -> Hashable:
    return (audio.stamp, audio.rate) if isinstance(audio, AudioFile) else audio


class Engines:
    def __init__(self) -> None:
        self._engines: LRUCache[Hashable, Engine] = LRUCache(MAX_ENGINES)
        # A marathon counts as no more than the whole cache, so that it is kept too.
        self._songs: LRUCache[Hashable, Song] = LRUCache(
            MAX_SONG_BYTES, lambda song: min(max(song.nbytes, LEAST_SONG_BYTES), MAX_SONG_BYTES)
        )
        self._timings: LRUCache[Hashable, FoundTiming] = LRUCache(MAX_TIMINGS)
        self._finishes: LRUCache[Hashable, Finish] = LRUCache(MAX_TIMINGS)
        self._loading = threading.Lock()
        self._lock = threading.Lock()  # of the caches, and not held while a value is made
        self.loaded: tuple[str, str] | None = None  # the device and the weights last used

    def engine(self, model: Path, progress: Progress) -> Engine:
        with self._loading:
            engine = self._load(model, progress)
        self.loaded = str(engine.device), engine.description
        return engine

    @cachedmethod(lambda self: self._engines, lambda _, model, __: _weights(model))
    def _load(self, model: Path, progress: Progress) -> Engine:
        progress(0, "Loading the models")
        from lanesmith.charting.engine import Engine

        return Engine.load(model, load_settings().device or None)

    @cachedmethod(
        lambda self: self._timings,
        lambda _, audio, bpm, offset, __: (audio.stamp, bpm, offset),
        lambda self: self._lock,
    )
    def find_timing(
        self, audio: AudioFile, bpm: float | None, offset: float | None, progress: Progress
    ) -> FoundTiming:
        spectrum = audio.spectrum()
        progress(0, "Finding the tempo")
        from lanesmith.listening.timing import time_spectrogram

        with naming(audio.path):
            return time_spectrogram(spectrum, bpm, offset)

    def hear(
        self, model: Path, audio: AudioFile | float, timing: Timing, progress: Progress
    ) -> tuple[Engine, Song]:
        """For a chart without audio, `audio` is the length in ms."""
        song = self._listen(model, audio, timing, progress)
        return self.engine(model, progress), song

    @cachedmethod(
        lambda self: self._songs,
        lambda _, model, audio, timing, __: (_weights(model), _sound(audio), timing),
        lambda self: self._lock,
    )
    def _listen(
        self, model: Path, audio: AudioFile | float, timing: Timing, progress: Progress
    ) -> Song:
        if not isinstance(audio, AudioFile):
            return self.engine(model, progress).listen(None, timing, audio)
        progress(0, "Reading the audio")
        spectrum = audio.spectrum()  # first, so that bad audio is refused before torch loads
        engine = self.engine(model, progress)
        progress(0, "Listening")
        with naming(audio.path):
            return engine.listen(audio.samples(), timing, spectrum=spectrum)

    @cachedmethod(
        lambda self: self._finishes,
        lambda _, model, audio, song: (_weights(model), _sound(audio), song.grid.timing),
        lambda self: self._lock,
    )
    def finish(self, model: Path, audio: AudioFile, song: Song) -> Finish:
        from lanesmith.finishing.finish import hear_finish

        return hear_finish(audio.spectrum(), song.grid, model)

    def free_memory(self) -> None:
        with self._lock:
            self._songs.clear()
        gc.collect()
        if torch := sys.modules.get("torch"):
            torch.cuda.empty_cache()
