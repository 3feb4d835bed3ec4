"""A chart in the making: its plan, what is heard for it, and the best notes so far."""

from __future__ import annotations

from dataclasses import replace
from typing import get_args

import numpy as np

from lanesmith.charting.chart_spec import ChartSpec
from lanesmith.charting.planning import as_heard, in_style, pushed
from lanesmith.charting.strictness import BREACH_WEIGHT
from lanesmith.charting.targets import Layer
from lanesmith.charting.validation import crowded_by, playable, with_every_lane_used
from lanesmith.checks.penalties import Penalties
from lanesmith.checks.repairing import repaired
from lanesmith.noter.hearing import layer_leans, score_table, score_ticks
from lanesmith.noter.inputs import ROW, SCORES, ChartInputs, sigmoid
from lanesmith.noter.masked_chart import MOST_PUSH, MaskedChart
from lanesmith.noter.rhythm import RhythmModel, rhythm_context
from lanesmith.noter.sampling import Sampling
from lanesmith.noter.steering import Shares
from lanesmith.representation.plan import CHORDS, LN, RATE, conditions, describe_chart, normalise
from lanesmith.representation.rows import EMPTY, Rows, cell_counts
from lanesmith.representation.style_axes import STEERED_AXES
from lanesmith_osu.grid import TICKS_PER_BEAT
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import star_rating


def chart_scores(model: RhythmModel, spec: ChartSpec, sampling: Sampling) -> np.ndarray:
    """What the rhythm part hears for this chart, given all that is fixed."""
    song, bounds = spec.song, spec.bounds
    if song.heard is None:
        return np.zeros((song.grid.ticks, len(SCORES)), np.float32)
    guide = spec.guide and (
        Rows.from_notes(spec.guide, song.grid).counts(song.grid),
        star_rating(spec.guide) - spec.stars,
    )
    counts = cell_counts(bounds.kept)
    counts[bounds.required, 0] = counts[bounds.required, 0].clip(1)
    rows_known = spec.settled | (not (bounds.open & ~bounds.required).any())
    description = describe_chart(spec.keys, spec.stars)

    def scored(rows: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        context = rhythm_context(counts, rows, sizes, *guide or ())
        assert song.heard
        return score_table(score_ticks(model, song.heard, song.grid, description, context))

    nothing = np.zeros_like(rows_known)
    scores = scored(nothing, nothing)
    if rows_known.any():
        # It was never taught to score what it is told, so that stays as heard without the context.
        was_told = np.c_[rows_known, np.tile(spec.settled[:, None], len(SCORES) - 1)]
        scores = np.where(was_told, scores, scored(rows_known, spec.settled))
    if spec.follow:
        leans = layer_leans(model, song.heard, sigmoid(song.hard_rows))
        scores[:, ROW] += sampling.follow * leans[:, get_args(Layer).index(spec.follow)]
    return scores


class Draft:
    def __init__(
        self, spec: ChartSpec, plan: np.ndarray, scores: np.ndarray, sampling: Sampling
    ) -> None:
        self.spec, self.grid = spec, spec.song.grid
        grid, styles = self.grid, spec.styles
        self.cells, self.notes = spec.bounds.kept, spec.kept
        self.bar_of_tick = grid.bar_of_beat.repeat(TICKS_PER_BEAT)
        can_change = spec.bounds.open | spec.bounds.required
        self.open_bars = np.bincount(self.bar_of_tick, can_change) > 0
        self._scores, self._doubt = scores, sampling.plan_doubt
        self.plan = as_heard(plan, spec, scores, sampling)
        waivers, weight = ({}, BREACH_WEIGHT) if spec.strict else (styles.highest_asked, 1)
        self._penalties = Penalties(grid.timing, spec.keys, spec.stars, waivers, weight)
        self._bias = np.zeros((styles.zone.max() + 1, len(STEERED_AXES)))

    def styled_plan(self, push: np.ndarray) -> np.ndarray:
        plan = pushed(self.plan, push.clip(max=MOST_PUSH))
        rows = plan[:, RATE] * np.diff(self.grid.bar_edges) * self.open_bars
        return in_style(plan, self.spec.styles.shares, rows)

    def masked(self, bars: np.ndarray, push: np.ndarray) -> MaskedChart:
        """The chart so far, with these bars to be written anew. Both arguments are by bar."""
        spec, grid, styles = self.spec, self.grid, self.spec.styles
        ticks = bars[self.bar_of_tick] & ~spec.settled
        bounds = spec.bounds
        if standing := self._new_notes(np.where(ticks[:, None], EMPTY, self.cells)):
            times = np.maximum.accumulate(grid.written_time_of(np.arange(grid.ticks)))
            bounds = replace(bounds, closed=bounds.closed | crowded_by(standing, times))
        plan, due = self.styled_plan(push), styles.shares.copy()
        for channel in (LN, CHORDS):  # these come and go by passage; the rest are habits
            due[:, channel - LN] = plan[:, channel]
        inputs = ChartInputs(
            grid=grid,
            keys=spec.keys,
            conditions=conditions(
                describe_chart(spec.keys, spec.stars), normalise(plan), self._doubt
            ),
            scores=self._scores,
            sounds=spec.song.sounds,
            pitch=spec.song.pitch,
            has_audio=spec.song.heard is not None,
        )
        return MaskedChart(
            inputs=inputs,
            stars=spec.stars,
            bounds=bounds,
            shares=Shares(styles.shares, due, styles.zone, self._bias),
            penalties=self._penalties,
            hard_rows=spec.song.hard_rows,
            playable=spec.song.playable,
            plan=plan,
            habits=styles.habits,
            push=push,
            rng=spec.rng,
            masked=ticks,
            cells=self.cells,
        )

    def _new_notes(self, cells: np.ndarray) -> Notes:
        new = np.where(self.spec.bounds.kept == EMPTY, cells, EMPTY)
        return Rows(np.arange(len(new)), new).to_notes(self.grid)

    def notes_of(self, cells: np.ndarray) -> Notes:
        """The whole chart, if it had these cells."""
        spec, new = self.spec, self._new_notes(cells)
        notes = spec.finish(new) if spec.finish else playable(new, spec.kept)
        if not len(spec.kept) and not spec.bounds.closed.any():  # all lanes are ours to choose
            notes = with_every_lane_used(notes)
        return repaired(notes, self.grid.timing, spec.stars) if spec.strict else notes
