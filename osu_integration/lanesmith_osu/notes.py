"""A mania chart's notes, as arrays."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Notes:
    """Whole milliseconds, sorted by start and then lane. A tap's end equals its start."""

    keys: int
    start: np.ndarray
    end: np.ndarray
    lane: np.ndarray

    @classmethod
    def of(cls, keys: int, start: ArrayLike, end: ArrayLike, lane: ArrayLike) -> Notes:
        """Notes from columns in any order."""
        starts, ends, lanes = (np.asarray(column, np.int64) for column in (start, end, lane))
        order = np.lexsort((lanes, starts))
        return cls(keys, starts[order], np.maximum(starts, ends)[order], lanes[order])

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, which: np.ndarray | slice) -> Notes:
        return Notes(self.keys, self.start[which], self.end[which], self.lane[which])

    def __add__(self, other: Notes) -> Notes:
        return Notes.of(self.keys, *np.hstack([self.columns, other.columns]))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Notes)
            and self.keys == other.keys
            and np.array_equal(self.columns, other.columns)
        )

    @property
    def columns(self) -> np.ndarray:
        """Start, end and lane, stacked."""
        return np.stack([self.start, self.end, self.lane])

    @property
    def triples(self) -> list[tuple[int, int, int]]:
        """Each note's start, end and lane."""
        return list(zip(*self.columns.tolist(), strict=True))

    @property
    def is_hold(self) -> np.ndarray:
        return self.end > self.start

    @cached_property
    def rows(self) -> np.ndarray:
        """The distinct times at which notes start."""
        return np.unique(self.start)

    @cached_property
    def row_of_note(self) -> np.ndarray:
        return np.searchsorted(self.rows, self.start)

    @cached_property
    def pressed(self) -> np.ndarray:
        """Rows by lanes: whether a note starts there."""
        grid = np.zeros((len(self.rows), self.keys), bool)
        grid[self.row_of_note, self.lane] = True
        return grid

    @cached_property
    def next_in_lane(self) -> np.ndarray:
        """When the next note in each note's lane starts; infinity for a lane's last."""
        following = np.full(len(self), np.inf)
        for lane in range(self.keys):
            index = np.flatnonzero(self.lane == lane)
            following[index[:-1]] = self.start[index[1:]]
        return following
