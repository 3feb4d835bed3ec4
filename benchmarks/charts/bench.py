"""What the benchmarks of chart quality share: human charts with their songs, and tables."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from lanesmith.charting.engine import Engine
from lanesmith.charting.song import Song
from lanesmith.charting.targets import Target
from lanesmith.evaluation.cases import Case, charted_songs
from lanesmith.listening.decoding import decode
from lanesmith_osu.mapset import read_charts
from lanesmith_osu.notes import Notes


class Bench:
    """`songs` is a Songs folder. `library` is a larger one, whose charts need no audio."""

    def __init__(self, songs: Path, model: Path | None = None, library: Path | None = None):
        self.model, self.engine, self._library = model, Engine.load(model), library or songs
        self.songs = sorted(charted_songs(songs, Counter()), key=lambda song: song.name)
        self._audio = {case: song.audio for song in self.songs for case in song.cases}
        self.cases = list(self._audio)
        self._decode = cache(decode)
        self._listen = cache(lambda audio, timing: self.engine.listen(self._decode(audio), timing))

    def samples(self, case: Case) -> np.ndarray:
        return self._decode(self._audio[case])

    def song(self, case: Case) -> Song:
        return self._listen(self._audio[case], case.beats)

    @cached_property
    def sets(self) -> list[list[Case]]:
        """Cases that share audio and timing, easiest first."""
        sets = defaultdict(list)
        for case in sorted(self.cases, key=lambda case: case.stars):
            sets[self._audio[case], case.timing].append(case)
        return [sets[key] for key in sorted(sets, key=lambda key: key[0])]

    def some(self, count: int, skip: int = 0) -> list[Case]:
        """The hardest chart of each of `count` sets. Another `skip` gives other songs."""
        return [self.sets[(skip * count + n) * 7 % len(self.sets)][-1] for n in range(count)]

    def make(self, case: Case, targets: Sequence[Target], seed: int = 1, guides=()) -> list[Notes]:
        return [made.notes for made in self.engine.generate(self.song(case), targets, seed, guides)]

    def make_all(self, seed: int = 1) -> dict[Case, Notes]:
        """A chart for each case, with each set made in one request."""
        return {
            case: notes
            for cases in self.sets
            for case, notes in zip(
                cases, self.make(cases[0], [case.target for case in cases], seed), strict=True
            )
        }

    @cached_property
    def library(self) -> list[tuple[Notes, float]]:
        """Mappers' mania charts, with their stars."""
        charts = (chart for folder in self._library.glob("*/") for chart in read_charts(folder)[0])
        return [(c.notes, c.stars) for c in charts if c.is_mania and not c.is_generated]


def print_table(columns: Sequence[str], rows: Mapping[str, Iterable[object]]) -> None:
    def cell(value: object) -> str:
        return f"{value:.3f}" if isinstance(value, float | np.floating) else str(value)

    print("\n|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    for name, row in rows.items():
        print("|", " | ".join([name, *map(cell, row)]), "|", flush=True)


def run(about: str | None, parts: Sequence[Callable[[Bench], None]]) -> None:
    names = [part.__name__ for part in parts]
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("songs", type=Path, help="a Songs folder that the model was not trained on")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--library", type=Path, help="more charts to compare with")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    arguments = parser.parse_args()
    bench = Bench(arguments.songs, arguments.model, arguments.library)
    for part in parts:
        if part.__name__ in arguments.only:
            part(bench)
