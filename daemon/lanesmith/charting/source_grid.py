"""A grid that has a tick at each row of a chart, so that its rows off the beat are kept too."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from functools import cached_property

import numpy as np

from lanesmith_osu.errors import InputError
from lanesmith_osu.grid import BeatGrid

_CLEAR_OF_A_ROW_MS = 10  # a tick nearer than this would make a flam with it


@dataclass(frozen=True, eq=False)
class SourceGrid(BeatGrid):
    """The networks see each row on a tick of its own, and the tick takes the row's time."""

    times: np.ndarray = field(kw_only=True)
    is_usable: np.ndarray = field(kw_only=True)

    @classmethod
    def through(cls, grid: BeatGrid, rows: np.ndarray) -> SourceGrid:
        if len(rows) > grid.ticks:
            raise InputError("the chart has more rows than its beats can hold; check its timing")
        number = np.arange(len(rows))
        ticks = np.maximum.accumulate(grid.nearest_ticks(rows) - number)
        ticks = ticks.clip(max=grid.ticks - len(rows)) + number
        every = np.arange(grid.ticks)
        edges, after = np.r_[-np.inf, rows, np.inf], ticks.searchsorted(every)
        times, low, high = grid.time_of(every), edges[after], edges[after + 1]
        usable = grid.usable & (np.minimum(times - low, high - times) > _CLEAR_OF_A_ROW_MS)
        times = times.clip(low, high)
        times[ticks], usable[ticks] = rows, True
        own = (getattr(grid, each.name) for each in fields(BeatGrid))
        return cls(*own, times=times, is_usable=usable)

    def time_of(self, ticks: np.ndarray) -> np.ndarray:
        return self.times[ticks]

    @cached_property
    def usable(self) -> np.ndarray:
        return self.is_usable
