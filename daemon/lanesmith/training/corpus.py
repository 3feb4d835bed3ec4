"""The training data: an index in memory, and charts and spectrograms read from a disk cache."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from lanesmith.charting.targets import Progress
from lanesmith.training.examples import Entry, Example
from lanesmith.training.preparing import digest, prepare_set, spectrum_file
from lanesmith_osu.errors import InputError
from lanesmith_osu.files import replace_file

_CACHE_FORMAT = 1
_HELD_OUT_ONE_IN = 25
_EXAMPLES_IN_MEMORY = 8000
_MOST_REPEATS = 8  # how much oftener than the average chart a rare one may be drawn


def _indexed_set(folder: Path, cache: Path) -> tuple[list[Entry], dict[str, int]]:
    files = sorted((f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in folder.iterdir())
    index = cache / "sets" / f"{digest(repr((_CACHE_FORMAT, folder.name, files)).encode())}.json"
    if not index.exists():
        entries, skipped = prepare_set(folder, cache)
        replace_file(index, json.dumps([[asdict(e) for e in entries], skipped]).encode())
    saved, skipped = json.loads(index.read_bytes())
    return [Entry(**fields) for fields in saved], skipped


class Corpus:
    def __init__(self, songs: Path, cache: Path, progress: Progress) -> None:
        self.cache = cache
        self.entries: list[Entry] = []
        self.skipped: Counter[str] = Counter()
        folders = sorted({path.parent for path in songs.rglob("*.[oO][sS][uU]")})
        for number, folder in enumerate(folders):
            progress(number / len(folders), "Reading mapsets")
            entries, skipped = _indexed_set(folder, cache)
            self.entries += entries
            self.skipped.update(skipped)
        if not self.entries:
            raise InputError(f"{songs}: no charts here that can be trained on")
        self.example = lru_cache(_EXAMPLES_IN_MEMORY)(partial(self._load))
        self._by_file = {entry.file: entry for entry in self.entries}

    def _load(self, file: str) -> Example:
        return Example.load(self.cache, self._by_file[file])

    def spectrum(self, audio: str) -> np.ndarray:
        return np.asarray(np.load(spectrum_file(self.cache, audio), mmap_mode="r"))

    def split(self, held_out: bool) -> list[Entry]:
        return [
            entry
            for entry in self.entries
            if (int(digest(entry.song.encode()), 16) % _HELD_OUT_ONE_IN == 0) == held_out
        ]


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
