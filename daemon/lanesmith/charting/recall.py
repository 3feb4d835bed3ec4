"""When the music repeats, mappers often bring the pattern back, as it was or mirrored."""

from __future__ import annotations

import numpy as np

from lanesmith.noter.lane_sampling import LaneTask
from lanesmith_osu.grid import TICKS_PER_BEAT

# Of the bars that repeat both the music and the rhythm of an earlier one.
RECALL_CHANCE, MIRROR_CHANCE = 0.3, 0.5
_FEWEST_ROWS = 4
_SEAM_MS = 260  # rows further apart than this join well whatever their lanes


def echoes(
    task: LaneTask, repeats: np.ndarray, luck: np.ndarray
) -> list[tuple[slice, slice, bool]]:
    """Rows to copy: (to, from, mirrored).

    `repeats` tells, for each bar, the earlier bars that sound like it (-1 pads), and `luck` has
    two fixed random numbers a bar.
    """
    grid = task.grid
    bar_ticks = np.searchsorted(grid.bar_of_beat, np.arange(grid.bars + 1)) * TICKS_PER_BEAT
    edges = np.searchsorted(task.tick, bar_ticks).tolist()
    constrained = task.required.any(1) | task.closed.any(1) | ~np.isnan(task.centre)

    def rows_of(bar: int) -> slice:
        return slice(edges[bar], edges[bar + 1])

    def rhythm(bar: int) -> bytes:
        rows = rows_of(bar)
        return (task.tick[rows] - bar_ticks[bar]).tobytes() + task.counts[rows, 0].tobytes()

    found = []
    for bar in np.flatnonzero(luck[:, 0] < RECALL_CHANCE).tolist():
        if edges[bar + 1] - edges[bar] < _FEWEST_ROWS or constrained[rows_of(bar)].any():
            continue
        alike = (int(other) for other in repeats[bar] if other >= 0)
        source = next((other for other in alike if rhythm(other) == rhythm(bar)), None)
        if source is not None:
            found.append((rows_of(bar), rows_of(source), bool(luck[bar, 1] < MIRROR_CHANCE)))
    return found


def recall(task: LaneTask, repeats: np.ndarray, luck: np.ndarray) -> None:
    """Copies patterns into bars that were just filled. Only their seams are left masked."""
    filled, seams = task.masked.copy(), np.zeros(len(task.tick) + 1, bool)
    close = np.diff(task.grid.time_of(task.tick), prepend=-np.inf, append=np.inf) < _SEAM_MS
    copied = np.zeros_like(seams)
    for to, source, mirrored in echoes(task, repeats, luck):
        if filled[to].any() or filled[source].any():
            task.pressed[to] = task.pressed[source, :: -1 if mirrored else 1]
            filled[to] = copied[to] = True
            seams[max(0, to.start - 2) : to.start] |= close[to.start]
            seams[to.stop : to.stop + 2] |= close[to.stop]
            # Between two copied bars, one row has to give way.
            if copied[to.start - 1]:
                copied[to.start - 1] = False
    is_new = task.counts[:, 0] > task.required.sum(1)
    task.masked = (seams & ~copied)[:-1] & is_new
