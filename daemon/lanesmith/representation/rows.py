"""A chart as the Noter sees it: rows on the beat grid."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lanesmith_osu.grid import BeatGrid
from lanesmith_osu.notes import Notes

EMPTY, TAP = -1, 0


@dataclass(frozen=True, eq=False)
class Rows:
    """Each row's tick, and for each of its lanes EMPTY, TAP or a hold's length in ticks."""

    tick: np.ndarray
    cells: np.ndarray

    @classmethod
    def from_notes(cls, notes: Notes, grid: BeatGrid) -> Rows:
        """Moves each note to its nearest tick."""
        start, end = grid.nearest_ticks(np.stack([notes.start, notes.end]))
        tick, row = np.unique(start, return_inverse=True)
        cells = np.full((len(tick), notes.keys), EMPTY, np.int16)
        cells[row, notes.lane] = (end - start).clip(max=np.iinfo(np.int16).max)
        return cls(tick, cells)

    def to_notes(self, grid: BeatGrid) -> Notes:
        row, lane = np.nonzero(self.pressed)
        start = self.tick[row]
        end = start + self.cells[row, lane]
        return Notes(self.keys, grid.written_time_of(start), grid.written_time_of(end), lane)

    def __len__(self) -> int:
        return len(self.tick)

    @property
    def keys(self) -> int:
        return self.cells.shape[1]

    @property
    def pressed(self) -> np.ndarray:
        return self.cells != EMPTY

    @property
    def size(self) -> np.ndarray:
        return self.pressed.sum(1)

    @property
    def holds(self) -> np.ndarray:
        return (self.cells > TAP).sum(1)

    def mirrored(self) -> Rows:
        return Rows(self.tick, self.cells[:, ::-1])

    def rhythm(self, grid: BeatGrid) -> np.ndarray:
        """For every tick of the grid: how many notes start there, and how many are holds."""
        counts = np.zeros((grid.ticks, 2), np.int8)
        counts[self.tick] = np.c_[self.size, self.holds]
        return counts
