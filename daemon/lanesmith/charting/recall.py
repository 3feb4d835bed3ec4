"""When the music repeats, mappers often bring the pattern back, as it was or mirrored."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lanesmith.charting.chart_spec import ChartSpec
from lanesmith.noter.lane_sampling import LaneTask
from lanesmith_osu.grid import TICKS_PER_BEAT

# Of the bars that repeat the music of an earlier one, and very nearly its rhythm.
RECALL_CHANCE, MIRROR_CHANCE = 0.45, 0.45
_MOST_UNLIKE = 0.25  # the notes that the two bars don't share, as a share of one bar's
_FEWEST_ROWS = 4
_SEAM_MS = 260  # rows further apart than this join well whatever their lanes


class Echo(NamedTuple):
    """A bar that repeats another. The slices are of ticks."""

    to: slice
    source: slice
    mirrored: bool


def echo_rhythm(counts: np.ndarray, spec: ChartSpec, luck: np.ndarray) -> list[Echo]:
    """Gives some bars the `counts` of one that they sound like. `luck` is two numbers a bar."""
    grid, size = spec.song.grid, counts[:, 0]
    edges = (np.searchsorted(grid.bar_of_beat, np.arange(grid.bars + 1)) * TICKS_PER_BEAT).tolist()
    is_bound = spec.settled | spec.required | spec.closed.any(1)
    keeps_rows = spec.styles.share("delay") > 0  # they were counted out to meet it
    found = []
    for bar in np.flatnonzero(luck[:, 0] < RECALL_CHANCE).tolist():
        to = slice(edges[bar], edges[bar + 1])
        if np.count_nonzero(size[to]) < _FEWEST_ROWS or is_bound[to].any():
            continue
        for other in spec.song.repeats[bar].tolist():
            source = slice(edges[max(other, 0)], edges[max(other + 1, 0)])
            if len(size[source]) != len(size[to]) or size[source][~spec.open[to]].any():
                continue
            if keeps_rows[bar] and not np.array_equal(size[to] > 0, size[source] > 0):
                continue
            if np.abs(counts[to] - counts[source]).sum() <= _MOST_UNLIKE * counts[to].sum():
                counts[to] = counts[source]
                found.append(Echo(to, source, bool(luck[bar, 1] < MIRROR_CHANCE)))
                break
    return found


def echo_lanes(task: LaneTask, echoes: list[Echo]) -> None:
    """Copies patterns into bars that were just filled. Only their seams are left masked."""
    filled, seams = task.masked.copy(), np.zeros(len(task.tick) + 1, bool)
    close = np.diff(task.grid.time_of(task.tick), prepend=-np.inf, append=np.inf) < _SEAM_MS
    copied = np.zeros_like(seams)
    for echo in echoes:
        to, source = (slice(*task.tick.searchsorted((s.start, s.stop))) for s in echo[:2])
        if filled[to].any() or filled[source].any():
            task.pressed[to] = task.pressed[source, :: -1 if echo.mirrored else 1]
            filled[to] = copied[to] = True
            seams[max(0, to.start - 2) : to.start] |= close[to.start]
            seams[to.stop : to.stop + 2] |= close[to.stop]
            # Between two copied bars, one row has to give way.
            copied[to.start - 1] = False
    is_new = task.counts[:, 0] > task.required.sum(1)
    task.masked = (seams & ~copied)[:-1] & is_new
