"""A chart while the Noter works on it. Each stream fills in its part of the masked ticks."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lanesmith.checks.penalties import Penalties
from lanesmith.noter.inputs import ChartInputs
from lanesmith.noter.steering import Shares
from lanesmith.representation.rows import EMPTY, TAP, Rows, cell_counts
from lanesmith.representation.style_axes import STEERED_AXES

NOTES, HOLDS = range(2)  # the columns of counts
_EASY_AND_HARD_STARS = 2.5, 5
MOST_PUSH = 1.1  # past this, only rows are pushed


@dataclass
class Bounds:
    """Where new notes may go, and must. Each field is by tick."""

    kept: np.ndarray  # by lane: the cells that stay as they are
    open: np.ndarray  # may get a new row
    required: np.ndarray  # must have a row
    closed: np.ndarray  # by lane: may not get a new note
    centre: np.ndarray  # where from 0 to 1 its row should lie, or NaN
    fewest: np.ndarray  # by NOTES and HOLDS: what a row here must have
    most: np.ndarray  # and what it may have

    def allows(self, tick: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Ticks by choices of `counts`."""
        return np.all((self.fewest[tick, None] <= counts) & (counts <= self.most[tick, None]), 2)


@dataclass
class MaskedChart:
    inputs: ChartInputs
    stars: float
    bounds: Bounds
    shares: Shares
    penalties: Penalties
    hard_rows: np.ndarray  # for each tick: the logit of a row in a hard chart of the song
    playable: np.ndarray  # for each tick: some sound sets in there
    plan: np.ndarray  # bars by CHANNELS, as pushed
    habits: np.ndarray  # bars by HABITS
    push: np.ndarray  # for each bar: the log of how much harder than planned it should be
    rng: np.random.Generator
    masked: np.ndarray  # for each tick
    cells: np.ndarray  # ticks by lanes

    def __post_init__(self) -> None:
        self.cells = np.where(self.masked[:, None], self.bounds.kept, self.cells)
        self.counts = cell_counts(self.cells)  # ticks by 2: notes and holds
        self.has_row = self.counts[:, 0] > 0
        free = ~self.bounds.closed & (self.cells == EMPTY)
        self.free = free & self.masked[:, None]  # ticks by lanes: may get a note now
        # Where chords are asked for, only rows can make a bar harder or easier.
        self.has_set_chords = np.isfinite(self.shares.asked[:, STEERED_AXES.index("chords")])

    @property
    def rows(self) -> Rows:
        tick = np.flatnonzero(self.has_row)
        return Rows(tick, self.cells[tick])

    def by_level(self, values: tuple[float, float]) -> float:
        """From a constant's value for easy charts, and for hard ones."""
        return float(np.interp(self.stars, _EASY_AND_HARD_STARS, values))

    def press(self, tick: np.ndarray, pressed: np.ndarray) -> None:
        """Puts a tap in each free cell that is `pressed`."""
        self.cells[tick] = np.where(pressed & self.free[tick], TAP, self.cells[tick])
