"""A chart in the making. Each round changes only what its new intensity changes."""

from __future__ import annotations

import numpy as np

from lanesmith.charting.arrangement import Arrangement
from lanesmith.charting.chart_spec import ChartSpec
from lanesmith.charting.recall import Echo
from lanesmith.charting.validation import playable, with_every_lane_used
from lanesmith.noter.hold_sampling import HoldTask
from lanesmith.noter.lane_sampling import LaneTask
from lanesmith.representation.rows import EMPTY, TAP, Rows
from lanesmith_osu.grid import TICKS_PER_BEAT
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import local_stars

_PEAK_MS = 1000
PATTERN_DOUBT = 0.8  # how far off lanes and holds are told that the plan may be
_REDONE_ROWS = 2  # on each side of a changed row, so that it needn't be squeezed in


def _next_rows(pressed: np.ndarray, tick: np.ndarray) -> np.ndarray:
    """Rows by lanes: the tick of the lane's next note."""
    ticks = np.where(pressed, tick[:, None], 1 << 30)
    after = np.r_[ticks[1:], np.full((1, pressed.shape[1]), 1 << 30)]
    return np.minimum.accumulate(after[::-1])[::-1]


class Draft:
    def __init__(self, spec: ChartSpec) -> None:
        self.spec, self.grid = spec, spec.song.grid
        kept = Rows.from_notes(spec.kept, self.grid)
        self.arrangement = Arrangement(spec, kept)
        self.echoes: list[Echo] = []
        self.best: Notes = spec.kept
        self.best_error = np.inf
        self._kept_cells = np.full((self.grid.ticks, spec.keys), EMPTY, np.int16)
        self._kept_cells[kept.tick] = kept.cells
        self._cells, self._counts = self._kept_cells.copy(), self.arrangement.kept_counts
        self._next = np.zeros(self._cells.shape, np.int32)
        self._latest: Notes = spec.kept
        self._calmer: np.ndarray | None = None

    def calm_peak(self) -> bool:
        """Holds the hardest moment to how it was in the last round that fell short, if one did.

        One burst can take the stars from below their goal to far above it.
        """
        times, stars = local_stars(self._latest)
        ticks = self.grid.time_of(np.arange(self.grid.ticks))
        is_ours = ~self.spec.settled[ticks.searchsorted(times).clip(max=len(ticks) - 1)]
        if self._calmer is None or not is_ours.any():
            return False
        near = np.abs(ticks - times[(stars * is_ours).argmax()]) < _PEAK_MS
        self.arrangement.pin(near, self._calmer)
        return True

    def lane_task(self) -> LaneTask:
        """Chooses this round's rows, and masks the lanes of those that changed."""
        spec, before = self.spec, self._counts
        counts, self.echoes = self.arrangement.choose()
        self._counts = counts
        tick = np.flatnonzero(counts[:, 0])
        moved = np.flatnonzero((counts[:, 0] > 0) != (before[:, 0] > 0))
        resized = np.flatnonzero((counts != before).any(1))
        masked = np.zeros(len(tick) + 1, bool)
        for ticks, reach in ((moved, _REDONE_ROWS), (resized, 1)):
            near = np.searchsorted(tick, ticks)[:, None] + np.arange(-reach, reach + 1)
            masked[near.clip(0, len(tick))] = True
        is_new = counts[tick, 0] > self.arrangement.kept_counts[tick, 0]
        kept = self._kept_cells[tick] != EMPTY
        self._changed = np.isin(tick, resized)
        return LaneTask(
            grid=self.grid,
            tick=tick,
            counts=counts[tick].astype(int),
            pressed=np.where(is_new[:, None], self._cells[tick] != EMPTY, kept),
            masked=masked[:-1] & is_new,
            required=kept,
            closed=spec.closed[tick],
            centre=spec.centre[tick],
            fast_jack_ms=self.arrangement.penalties.fast_jack_ms[tick // TICKS_PER_BEAT],
            conditions=self.arrangement.conditions(PATTERN_DOUBT),
            habits=spec.styles.habits,
            jack=spec.styles.share("jack"),
            zone=spec.styles.zone,
            rng=spec.rng,
        )

    def hold_task(self, lanes: LaneTask) -> HoldTask:
        """Masks the new notes of each row whose lanes, or whose room before the next, changed."""
        spec, tick, pressed = self.spec, lanes.tick, lanes.pressed
        cells, following = self._cells[tick], _next_rows(pressed, tick)
        stale = (pressed != (cells != EMPTY)) | (pressed & (following != self._next[tick]))
        self._next[tick] = following
        masked = (stale.any(1) | self._changed)[:, None] & pressed & ~lanes.required
        rows = Rows(tick, np.where(pressed, cells.clip(TAP), EMPTY).astype(np.int16))
        shares = np.c_[spec.styles.share("inverse"), spec.styles.share("short_ln")]
        return HoldTask(
            grid=self.grid,
            rows=rows,
            row_holds=lanes.counts[:, 1],
            masked=masked,
            standing=pressed & ~lanes.required & ~masked,
            breaches=self.arrangement.penalties.hold_breaches(rows),
            conditions=lanes.conditions,
            shares=shares,
            zone=lanes.zone,
            rng=spec.rng,
        )

    def finish_round(self, rows: Rows) -> float:
        """Takes the filled rows, and gives their rating."""
        spec = self.spec
        self._cells = self._kept_cells.copy()
        self._cells[rows.tick] = rows.cells
        new = np.where(self._kept_cells[rows.tick] == EMPTY, rows.cells, EMPTY)
        notes = playable(Rows(rows.tick, new).to_notes(self.grid), spec.kept)
        if not len(spec.kept) and not spec.closed.any():
            notes = with_every_lane_used(notes)
        self._latest, rating = notes, spec.rate(notes)
        if rating < spec.goal:
            self._calmer = self._counts
        if abs(rating - spec.goal) < self.best_error:
            self.best, self.best_error = notes, abs(rating - spec.goal)
        return rating
