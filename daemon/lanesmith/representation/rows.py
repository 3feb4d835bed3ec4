"""A chart as the Noter sees it: rows on the beat grid."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lanesmith_osu.grid import TICKS_PER_BEAT, BeatGrid
from lanesmith_osu.notes import Notes

EMPTY, TAP = -1, 0


def cell_counts(cells: np.ndarray) -> np.ndarray:
    """For each line of cells: its notes, and how many of them are holds."""
    return np.stack([(cells != EMPTY).sum(1), (cells > TAP).sum(1)], 1).astype(np.int8)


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

    def stops(self, grid: BeatGrid) -> np.ndarray:
        """For every tick: whether it is in a gap of a beat or more, far wider than those around."""
        gap = np.diff(self.tick)
        around = np.median(sliding_window_view(np.pad(gap, 4, "reflect"), 9), axis=1)
        is_stop, inside = gap >= np.maximum(3 * around, TICKS_PER_BEAT), np.zeros(grid.ticks, bool)
        inside[self.tick[0] : self.tick[-1]] = is_stop.repeat(gap)
        inside[self.tick] = False
        return inside

    def cells_by_tick(self, grid: BeatGrid) -> np.ndarray:
        cells = np.full((grid.ticks, self.keys), EMPTY, np.int16)
        cells[self.tick] = self.cells
        return cells

    def counts(self, grid: BeatGrid) -> np.ndarray:
        """For every tick of the grid: how many notes start there, and how many are holds."""
        counts = np.zeros((grid.ticks, 2), np.int8)
        counts[self.tick] = cell_counts(self.cells)
        return counts
