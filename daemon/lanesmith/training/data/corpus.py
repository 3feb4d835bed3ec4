"""The training data: an index in memory, and charts and audio read from a disk cache."""

from __future__ import annotations

import copy
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from lanesmith.charting.targets import Progress
from lanesmith.listening.decoding import decode
from lanesmith.listening.encoders import AudioEncoder, Frames
from lanesmith.networks.model_folder import EncoderRecord, encoder_name
from lanesmith.representation.plan import Origin
from lanesmith.training.data.dedupe import join_songs, originals
from lanesmith.training.data.examples import Entry, Example
from lanesmith.training.data.library import check_room, read_library
from lanesmith.training.data.preparing import digest, save_array, spectrum_file, tracks_file
from lanesmith_osu.errors import InputError

_HELD_OUT_ONE_IN = 25
_SMALL_LIBRARY_ONE_IN, _ENOUGH_HELD_OUT = 10, 8
_EXAMPLES_IN_MEMORY = 8000
_MOST_REPEATS = 8  # how much oftener than the average chart a rare one may be drawn


def is_playable(entry: Entry) -> bool:
    """Whether it is a mania chart with its audio: what the models are meant to make."""
    return bool(entry.audio) and entry.origin != Origin.OTHER_MODE


def _held_out_songs(entries: Sequence[Entry]) -> set[str]:
    """One song in 25, by name, so that it stays held out as the library grows.

    A small library holds out more, but never its last song of a kind.
    """
    lot = {entry.song: int(digest(os.fsencode(entry.song)), 16) for entry in entries}
    measured = [
        {entry.song for entry in entries if is_playable(entry)},
        {entry.song for entry in entries if entry.audio},
        {entry.song for entry in entries if entry.origin != Origin.OTHER_MODE},
    ]
    with_holds = {entry.song for entry in entries if entry.style["ln"] * entry.rows >= 10}
    trained = [set(kind) for kind in (*measured, with_holds)]
    held: set[str] = set()

    def hold(song: str) -> None:
        if {song} not in trained:
            held.add(song)
            for kind in trained:
                kind.discard(song)

    order = sorted(lot, key=lambda song: (lot[song] % _HELD_OUT_ONE_IN, lot[song]))
    for song in order:
        if lot[song] % _HELD_OUT_ONE_IN == 0:
            hold(song)
    for kind in measured:
        wanted = min(max(1, len(kind) // _SMALL_LIBRARY_ONE_IN), _ENOUGH_HELD_OUT)
        for song in filter(kind.__contains__, order):
            if len(held & kind) >= wanted:
                break
            hold(song)
    return held


class Corpus:
    def __init__(self, songs: Path, cache: Path, progress: Progress) -> None:
        self.cache = cache
        self.skipped: Counter[str] = Counter()
        self.audio_files: dict[str, Path] = {}
        charts, clues = [], defaultdict[str, set[str]](set)
        for folder, prepared in read_library(songs, cache, progress).items():
            self.skipped += prepared.skipped
            self.audio_files.update({name: folder / at for name, at in prepared.audio.items()})
            charts += prepared.charts
            for fingerprint, (entry, *_) in prepared.charts:
                clues[entry.song] |= {fingerprint.pattern, *fingerprint.titles, *prepared.audio}
        song_of = join_songs(clues)
        self.entries = [
            replace(entry, song=song_of[entry.song])
            for _, entries in originals(charts, self.skipped)
            for entry in entries
        ]
        if not self.entries:
            cause = f"skipped {self._skips()}" if self.skipped else "it has no .osu files"
            raise InputError(f"{songs}: no charts here that can be trained on: {cause}")
        self.held_out = _held_out_songs(self.entries)
        by_file = {entry.file: entry for entry in self.entries}
        self.example = lru_cache(_EXAMPLES_IN_MEMORY)(lambda f: Example.load(cache, by_file[f]))

    def _skips(self) -> str:
        return ", ".join(f"{count:,} {why}" for why, count in self.skipped.most_common())

    def summary(self) -> list[str]:
        charts = [entry for entry in self.entries if not entry.derived]
        mania = sum(entry.origin != Origin.OTHER_MODE for entry in charts)
        lines = [
            f"Charts: {len(charts):,} ({mania:,} mania; {sum(not e.audio for e in charts):,} "
            "without usable audio, which teach patterns only)",
            f"Songs: {len({e.song for e in charts}):,} ({len(self.held_out):,} held out, to "
            "measure the result on)",
        ]
        return [*lines, f"Skipped: {self._skips()}"] if self.skipped else lines

    def split(self, held_out: bool) -> list[Entry]:
        return [entry for entry in self.entries if (entry.song in self.held_out) == held_out]

    def with_fewer_heard(self, count: int) -> Corpus:
        """The same charts, of which those trained on keep only `count` audio files among them."""
        heard = sorted({entry.audio for entry in self.split(False) if entry.audio})
        muted, fewer = set(heard[count:]), copy.copy(self)
        fewer.entries = [replace(e, audio=None) if e.audio in muted else e for e in self.entries]
        return fewer

    def spectrum(self, audio: str) -> np.ndarray:
        return self.frames(audio, None).values

    def tracks(self, audio: str) -> np.ndarray:
        return np.asarray(np.load(tracks_file(self.cache, audio), mmap_mode="r"))

    def _frames_file(self, audio: str, encoder: EncoderRecord) -> Path:
        return spectrum_file(self.cache / encoder["fingerprint"] if encoder else self.cache, audio)

    def frames(self, audio: str, encoder: EncoderRecord) -> Frames:
        values = np.asarray(np.load(self._frames_file(audio, encoder), mmap_mode="r"))
        return Frames(values, encoder["frame_ms"]) if encoder else Frames(values)

    def encode(self, entries: Iterable[Entry], encoder: AudioEncoder, progress: Progress) -> None:
        """Caches what `frames` reads."""
        files = {e.audio: self._frames_file(e.audio, encoder.record) for e in entries if e.audio}
        missing = [audio for audio, file in files.items() if not file.exists()]
        doing = f"Listening through {encoder_name(encoder.record)}"
        for done, audio in enumerate(missing):
            progress(done / len(missing), f"{doing}: song {done + 1:,} of {len(missing):,}")
            check_room(self.cache)
            frames = encoder.encode(decode(self.audio_files[audio]), self.spectrum(audio))
            save_array(files[audio], frames.values)


class Draw:
    """Draws charts by weight, evened out over stars and set to given shares of key counts."""

    def __init__(
        self,
        corpus: Corpus,
        entries: Sequence[Entry],
        weight: Callable[[Entry], float],
        key_shares: dict[int, float] | None = None,
    ) -> None:
        self.corpus, self.entries = corpus, [entry for entry in entries if weight(entry) > 0]
        self.chance = np.array([weight(entry) for entry in self.entries], float)
        if not self.entries:
            return
        keys = np.array([entry.keys for entry in self.entries])
        cell = keys * 100 + np.array([int(entry.stars) for entry in self.entries])
        in_cell = np.bincount(cell, self.chance)[cell] / np.bincount(keys, self.chance)[keys]
        self.chance /= in_cell**0.35
        if key_shares:
            self.chance *= [key_shares[k] for k in keys] / np.bincount(keys, self.chance)[keys]
        self.chance = self.chance.clip(max=_MOST_REPEATS * self.chance.mean())
        self._cumulative = np.cumsum(self.chance / self.chance.sum())

    def __len__(self) -> int:
        return len(self.entries)

    def __call__(self, rng: np.random.Generator) -> Example:
        chosen = min(int(np.searchsorted(self._cumulative, rng.random())), len(self) - 1)
        return self.corpus.example(self.entries[chosen].file)
