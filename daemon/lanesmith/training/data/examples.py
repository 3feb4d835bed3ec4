"""One training chart, and its file in the cache."""

from __future__ import annotations

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lanesmith.representation.plan import Origin, conditions, describe_chart, normalise
from lanesmith.representation.rows import Rows
from lanesmith_osu.files import replace_file
from lanesmith_osu.grid import BeatGrid
from lanesmith_osu.timing import RedLine, Timing


@dataclass(frozen=True, slots=True)
class Entry:
    """What is kept in memory about every chart, to choose among them."""

    file: str
    song: str  # charts of one song are all trained on or all held out
    keys: int  # 1 for other modes
    stars: float
    origin: int
    rows: int
    style: dict[str, float]
    derived: bool
    audio: str | None  # its spectrogram's name in the cache
    grid: str  # equal for charts with the same audio and timing
    lag_ms: float


@dataclass(frozen=True, eq=False)
class Example:
    entry: Entry
    grid: BeatGrid
    rows: Rows
    plan: np.ndarray

    def save(self, cache: Path) -> None:
        buffer = io.BytesIO()
        np.savez(
            buffer,
            reds=np.array(self.grid.timing.reds),
            length_ms=self.grid.length_ms,
            tick=self.rows.tick.astype(np.int32),
            cells=self.rows.cells,
            plan=self.plan,
        )
        replace_file(cache / self.entry.file, buffer.getvalue())

    @classmethod
    def load(cls, cache: Path, entry: Entry) -> Example:
        with np.load(cache / entry.file) as saved:
            reds = tuple(RedLine(time, beat, int(meter)) for time, beat, meter in saved["reds"])
            grid = BeatGrid.over(Timing(reds), float(saved["length_ms"]))
            return cls(entry, grid, Rows(saved["tick"], saved["cells"]), saved["plan"])

    def description(self, rng: np.random.Generator) -> np.ndarray:
        # Exact stars would tell a network which chart this is.
        stars = self.entry.stars * rng.lognormal(0, 0.04)
        return describe_chart(self.entry.keys, stars, Origin(self.entry.origin))

    def noisy_conditions(self, rng: np.random.Generator) -> np.ndarray:
        # An exact plan gives the answer away, and the Planner's will not be exact.
        doubt = rng.uniform(0.15, 1)
        noise = doubt * rng.standard_normal(self.plan.shape, np.float32)
        return conditions(self.description(rng), normalise(self.plan) + noise, doubt)
