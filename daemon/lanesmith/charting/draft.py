"""A chart in the making. Each round changes only what its new intensity changes."""

from __future__ import annotations

import numpy as np

from lanesmith.charting.brief import Brief
from lanesmith.charting.recall import Echo, echo_rhythm
from lanesmith.charting.restraint import Restraint
from lanesmith.charting.validation import playable, with_every_lane_used
from lanesmith.models.plan import STARS, conditions, describe_chart
from lanesmith.models.tokens import EMPTY, TAP, Rows
from lanesmith.noter.beat_choice import BeatChooser
from lanesmith.noter.hold_sampling import HoldTask
from lanesmith.noter.lane_sampling import LaneTask
from lanesmith.noter.picking import PHRASE_BARS, Phrases, fit_to_jacks, pick_holds, pick_sizes
from lanesmith.noter.rhythm import rhythm_context
from lanesmith_osu.grid import TICKS_PER_BEAT
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import local_stars, star_rating

# What one unit of intensity does, from easy to hard charts: it raises the stars by a factor of
# about e. Mappers make an easy chart harder with chords, and a hard one with more rows.
GAIN_STARS, ROW_GAINS, CHORD_GAINS = (1.5, 4.5), (1.1, 1.8), (5.5, 2.0)
MOST_STARS_ASKED = 11  # of the models; they have seen little above it
_PEAK_PERCENTILES = (45, 80)  # of the bars' levels: from no share of a small rise to all of it
_PEAK_MS = 1000
PATTERN_DOUBT = 0.8
_REDONE_ROWS = 2  # on each side of a changed row, so that it needn't be squeezed in


def _next_rows(pressed: np.ndarray, tick: np.ndarray) -> np.ndarray:
    """Rows by lanes: the tick of the lane's next note."""
    ticks = np.where(pressed, tick[:, None], 1 << 30)
    after = np.r_[ticks[1:], np.full((1, pressed.shape[1]), 1 << 30)]
    return np.minimum.accumulate(after[::-1])[::-1]


class Draft:
    # Set when the Planner and the rhythm stream have run:
    plan: np.ndarray
    chooser: BeatChooser
    size_logits: np.ndarray
    hold_logits: np.ndarray

    def __init__(self, brief: Brief) -> None:
        self.brief, self.grid = brief, brief.song.grid
        grid = self.grid
        self.restraint = Restraint(brief)
        self.echoes: list[Echo] = []
        self.lift = 0.0  # the log of the factor on the stars that the models are asked for
        self.intensity = brief.first_intensity
        self.accent = 0.0  # logits for chords, on top of the intensity's
        self.best: Notes = brief.kept
        self.best_error = np.inf
        self._bar = grid.bar_of_beat.repeat(TICKS_PER_BEAT)
        self._phrase_luck = brief.rng.random((2, grid.bars // PHRASE_BARS + 1))
        self._bar_luck = brief.rng.random((grid.bars, 2))
        kept = Rows.from_notes(brief.kept, grid)
        self._kept_counts = kept.rhythm(grid)
        self._kept_cells = np.full((grid.ticks, brief.keys), EMPTY, np.int16)
        self._kept_cells[kept.tick] = kept.cells
        self._free = (~brief.closed & (self._kept_cells == EMPTY)).sum(1) * ~brief.settled
        self._cells, self._counts = self._kept_cells.copy(), self._kept_counts.copy()
        self._latest: Notes = brief.kept
        self._calmer: np.ndarray | None = None
        self._held, self._held_counts = np.zeros(grid.ticks, bool), self._kept_counts.copy()
        self._next = np.zeros(self._cells.shape, np.int32)
        self._guide = brief.guide and (
            Rows.from_notes(brief.guide, grid).rhythm(grid),
            star_rating(brief.guide) - brief.stars,
        )

    @property
    def description(self) -> np.ndarray:
        return describe_chart(
            self.brief.keys, min(self.brief.stars * np.exp(self.lift), MOST_STARS_ASKED)
        )

    def conditions(self, doubt: float | None) -> np.ndarray:
        return conditions(self.description, self.plan, doubt)

    def context(self) -> np.ndarray:
        """The rhythm stream's input: all that is fixed."""
        brief, counts = self.brief, self._kept_counts.copy()
        all_known = not (brief.open & ~brief.required).any()
        counts[brief.required, 0] = counts[brief.required, 0].clip(1)
        return rhythm_context(counts, brief.settled | all_known, brief.settled, *self._guide or ())

    def _push(self, gains: tuple[float, float]) -> np.ndarray:
        """For each bar. A likely plan lacks peaks, so a small rise goes to its hardest bars."""
        level = self.plan[:, STARS]
        open_levels = level[self._bar[self.brief.open]]
        weight = np.ones(len(level))
        if self.intensity > 0 and len(open_levels):
            peak = np.interp(level, np.percentile(open_levels, _PEAK_PERCENTILES), (0, 1))
            weight = np.minimum(peak + self.intensity, 1)
        return self.intensity * np.interp(self.brief.stars, GAIN_STARS, gains) * weight

    def calm_peak(self) -> bool:
        """Holds the hardest moment to how it was in the last round that fell short, if one did.

        One burst can take the stars from below their goal to far above it.
        """
        times, stars = local_stars(self._latest)
        ticks = self.grid.time_of(np.arange(self.grid.ticks))
        is_ours = ~self.brief.settled[ticks.searchsorted(times).clip(max=len(ticks) - 1)]
        if self._calmer is None or not is_ours.any():
            return False
        near = np.abs(ticks - times[(stars * is_ours).argmax()]) < _PEAK_MS
        self._held |= near
        self._held_counts[near] = self._calmer[near]
        return True

    def _choose_rows(self) -> np.ndarray:
        wishes, bar = self.brief.wishes, self.grid.bar_of_beat
        return self.chooser.choose(
            self._push(ROW_GAINS)[bar], wishes.share("delay")[bar], wishes.zone[bar]
        )

    def _choose_counts(self) -> np.ndarray:
        brief, tick = self.brief, self._choose_rows()
        bar, wishes, kept = self._bar[tick], brief.wishes, self._kept_counts[tick]
        phrases = Phrases(bar // PHRASE_BARS, wishes.zone[bar], *self._phrase_luck)
        logits = (
            self.size_logits[tick, : brief.keys - 1]
            + self._push(CHORD_GAINS)[bar, None]
            + self.accent
        )
        logits -= self.restraint.chord_costs(tick)[:, None]
        logits, times = logits[:, : self.restraint.largest_chord - 1], self.grid.time_of(tick)
        size = pick_sizes(logits, phrases, wishes.share("chords")[bar], brief.keys, times)
        jack = np.nan_to_num(wishes.share("jack")[bar], nan=wishes.most_jack)
        fit_to_jacks(size, logits, jack, brief.keys, times)
        added = (size - kept[:, 0]).clip(0, self._free[tick])
        counts = self._kept_counts.copy()
        logits = self.hold_logits[tick] - self.restraint.hold_costs(tick)[:, None]
        holds = pick_holds(logits, self.size_logits[tick], added, phrases, wishes.share("ln")[bar])
        counts[tick] += np.c_[added, holds].astype(np.int8)
        counts[self._held] = self._held_counts[self._held]
        self.echoes = echo_rhythm(counts, brief, self._bar_luck)
        return counts

    def lane_task(self) -> LaneTask:
        """Chooses this round's rows, and masks the lanes of those that changed."""
        brief, before = self.brief, self._counts
        self._counts = counts = self._choose_counts()
        tick = np.flatnonzero(counts[:, 0])
        moved = np.flatnonzero((counts[:, 0] > 0) != (before[:, 0] > 0))
        resized = np.flatnonzero((counts != before).any(1))
        masked = np.zeros(len(tick) + 1, bool)
        for ticks, reach in ((moved, _REDONE_ROWS), (resized, 1)):
            near = np.searchsorted(tick, ticks)[:, None] + np.arange(-reach, reach + 1)
            masked[near.clip(0, len(tick))] = True
        is_new = counts[tick, 0] > self._kept_counts[tick, 0]
        kept = self._kept_cells[tick] != EMPTY
        self._changed = np.isin(tick, resized)
        return LaneTask(
            grid=self.grid,
            tick=tick,
            counts=counts[tick].astype(int),
            pressed=np.where(is_new[:, None], self._cells[tick] != EMPTY, kept),
            masked=masked[:-1] & is_new,
            required=kept,
            closed=brief.closed[tick],
            centre=brief.centre[tick],
            fast_jack_ms=self.restraint.fast_jack_ms[tick // TICKS_PER_BEAT],
            conditions=self.conditions(PATTERN_DOUBT),
            habits=brief.wishes.habits,
            jack=brief.wishes.share("jack"),
            zone=brief.wishes.zone,
            rng=brief.rng,
        )

    def hold_task(self, lanes: LaneTask) -> HoldTask:
        """Masks the new notes of each row whose lanes, or whose room before the next, changed."""
        brief, tick, pressed = self.brief, lanes.tick, lanes.pressed
        cells, following = self._cells[tick], _next_rows(pressed, tick)
        stale = (pressed != (cells != EMPTY)) | (pressed & (following != self._next[tick]))
        self._next[tick] = following
        masked = (stale.any(1) | self._changed)[:, None] & pressed & ~lanes.required
        rows = Rows(tick, np.where(pressed, cells.clip(TAP), EMPTY).astype(np.int16))
        shares = np.c_[brief.wishes.share("inverse"), brief.wishes.share("short_ln")]
        return HoldTask(
            grid=self.grid,
            rows=rows,
            row_holds=lanes.counts[:, 1],
            masked=masked,
            standing=pressed & ~lanes.required & ~masked,
            breaches=self.restraint.hold_breaches(rows),
            conditions=lanes.conditions,
            shares=shares,
            zone=lanes.zone,
            rng=brief.rng,
        )

    def finish_round(self, rows: Rows) -> float:
        """Takes the filled rows, and gives their rating."""
        brief = self.brief
        self._cells = self._kept_cells.copy()
        self._cells[rows.tick] = rows.cells
        new = np.where(self._kept_cells[rows.tick] == EMPTY, rows.cells, EMPTY)
        notes = playable(Rows(rows.tick, new).to_notes(self.grid), brief.kept)
        if not len(brief.kept) and not brief.closed.any():
            notes = with_every_lane_used(notes)
        self._latest, rating = notes, brief.rate(notes)
        if rating < brief.goal:
            self._calmer = self._counts
        if abs(rating - brief.goal) < self.best_error:
            self.best, self.best_error = notes, abs(rating - brief.goal)
        return rating
