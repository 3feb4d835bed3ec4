"""What the benchmarks of chart quality share: human charts with their songs, and tables."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from lanesmith.charting.engine import Engine
from lanesmith.charting.song import Song
from lanesmith.charting.targets import Style, Target
from lanesmith.listening.decoding import decode
from lanesmith.representation.style_axes import measure_style
from lanesmith.training.data.corpus import Corpus
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.mapset import Mapset
from lanesmith_osu.notes import Notes
from lanesmith_osu.timing import Timing
from lanesmith_protocol import home


@dataclass(frozen=True, eq=False)
class Case:
    human: Beatmap
    audio: Path
    timing: Timing

    @property
    def target(self) -> Target:
        """The human chart's keys, stars and share of holds."""
        ln = round(measure_style(self.human.notes, self.timing)["ln"], 2)
        return Target(self.human.keys, round(self.human.stars, 2), Style({"ln": ln}))


class Bench:
    """`corpus` holds `train/`, a Songs folder, and `valid/` with `human/X.osu` and `given/X/`."""

    def __init__(self, corpus: Path, model: Path | None = None, training_cache: Path | None = None):
        self.corpus, self.engine = corpus, Engine.load(model)
        self.training_cache = training_cache or home.cache_dir() / "training"
        self.cases, audio_of = [], {}
        for path in sorted(corpus.glob("valid/human/*.osu")):
            given = Mapset.open(corpus / "valid" / "given" / path.stem)
            audio = audio_of.setdefault(path.stem.split("-")[0], given.audio)
            self.cases.append(Case(Beatmap.read(path), audio, given.timing))
        self.samples = cache(decode)
        self._listen = cache(lambda audio, timing: self.engine.listen(self.samples(audio), timing))

    def song(self, case: Case) -> Song:
        return self._listen(case.audio, case.timing)

    @cached_property
    def sets(self) -> list[list[Case]]:
        """Cases that share audio and timing, easiest first."""
        sets = defaultdict(list)
        for case in sorted(self.cases, key=lambda case: case.human.stars):
            sets[case.audio, case.timing].append(case)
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
    def training(self) -> Corpus:
        return Corpus(self.corpus / "train", self.training_cache, lambda share, doing: None)


def print_table(columns: Sequence[str], rows: Mapping[str, Iterable[object]]) -> None:
    def cell(value: object) -> str:
        return f"{value:.3f}" if isinstance(value, float | np.floating) else str(value)

    print("\n|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    for name, row in rows.items():
        print("|", " | ".join([name, *map(cell, row)]), "|", flush=True)


def run(about: str | None, parts: Sequence[Callable[[Bench], None]]) -> None:
    names = [part.__name__ for part in parts]
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--cache", type=Path, help="the training cache")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    arguments = parser.parse_args()
    bench = Bench(arguments.corpus, arguments.model, arguments.cache)
    for part in parts:
        if part.__name__ in arguments.only:
            part(bench)
