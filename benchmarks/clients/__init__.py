"""For each client, `steps(case)` gives the name of each thing that it can do, and a way to do it.

Each is done before the next is asked for.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from lanesmith_protocol.client import Client

Steps = Iterator[tuple[str, Callable[[], object]]]
RATE = 1.2
SECTION_MS = 10_000, 20_000
# What `generate` is asked besides, once the song has been heard.
VARIANTS = {
    "heard before": {},
    "strict": {"strict": True},
    "follow": {"follow": "drums"},
    "rate": {"rate": RATE},
}


class Case(NamedTuple):
    client: Client
    song: Path  # a bare MP3
    chart: Path  # one of ours, alone in a set of that song
    length_s: int
    keys: int
    stars: float

    @property
    def folder(self) -> Path:
        return self.chart.parent

    @property
    def new_set(self) -> Path:
        return self.folder.with_name(f"{self.folder.name}-new")

    @property
    def other_keys(self) -> int:
        return 7 if self.keys == 4 else 4

    @property
    def other_stars(self) -> float:
        return self.stars - 0.7 if self.stars > 2 else self.stars + 0.7

    @property
    def half_ms(self) -> int:
        return self.length_s * 500
