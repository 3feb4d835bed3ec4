"""Specs that keep part of a chart: regenerating, redrawing the plan and completing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lanesmith.charting.chart_spec import ChartSpec, plan_noise
from lanesmith.charting.goals import Goal, Ranges, level_of, mean_of, section_stars, within
from lanesmith.charting.model import Model
from lanesmith.charting.song import Song
from lanesmith.charting.styles import bar_middles, bar_styles, habits_of
from lanesmith.charting.targets import Rewrite, Stroke
from lanesmith.charting.validation import crowded_by
from lanesmith.representation.plan import CHANNELS, STARS, measure_plan, normalise
from lanesmith.representation.rows import Rows
from lanesmith.representation.style_axes import measure_style
from lanesmith_osu.errors import InputError
from lanesmith_osu.grid import BeatGrid
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import star_rating

_CONTEXT_BARS = 8
_DEFAULT_STARS = 2.5
_FEWEST_NOTES = 16  # fewer show neither a level nor a manner
_SHORTEST_GAP_MS = 5000
_SECTION_TOLERANCE = 0.07  # as a share of the level
_CURVE_BARS = 4  # a drawn level is met over this many bars at a time
_STAR_RANGE = 0.7, 11


def gaps(song: Song, notes: Notes) -> list[tuple[float, float]]:
    """Stretches with music but no notes."""
    sound = song.grid.time_of(np.flatnonzero(song.playable))
    starts = np.r_[0, np.maximum.accumulate(notes.end) + 1]
    ends = np.r_[notes.start, song.grid.length_ms]
    long = np.flatnonzero(ends - starts >= _SHORTEST_GAP_MS)
    heard = sound.searchsorted(ends[long]) - sound.searchsorted(starts[long])
    return [(float(starts[gap]), float(ends[gap])) for gap in long[heard >= _FEWEST_NOTES]]


def _bars_in(ranges: Ranges, grid: BeatGrid) -> np.ndarray:
    """Those whose middles are inside; a range within one bar has that bar."""
    return within(bar_middles(grid), ranges) | np.isin(
        np.arange(grid.bars), grid.bar_at(np.mean(ranges, 1))
    )


def _drawn(stroke: Stroke, grid: BeatGrid) -> np.ndarray:
    """Each bar's value; NaN outside the stroke."""
    values = np.interp(bar_middles(grid), *np.array(sorted(stroke.points), float).T)
    return np.where(_bars_in([(stroke.start_ms, stroke.end_ms)], grid), values, np.nan)


def _to_replace(notes: Notes, rewrite: Rewrite) -> np.ndarray:
    is_open = within(notes.start, rewrite.ranges)
    if rewrite.lanes is not None:
        is_open &= np.isin(notes.lane, rewrite.lanes)
    locked = [start * notes.keys + lane for start, lane in rewrite.locked]
    return is_open & ~np.isin(notes.start * notes.keys + notes.lane, locked)


def _hold_fixed(spec: ChartSpec, kept: Notes, rewrite: Rewrite) -> None:
    grid = spec.song.grid
    times = np.maximum.accumulate(grid.written_time_of(np.arange(grid.ticks)))
    spec.kept, spec.settled = kept, ~within(times, rewrite.ranges)
    closed = crowded_by(kept, times)
    if rewrite.lanes is not None:
        closed |= ~np.isin(np.arange(kept.keys), rewrite.lanes)
    # A new note beside a kept one that is off the grid would make a flam.
    nearest = grid.nearest_ticks(kept.rows)
    closed[nearest[np.abs(times[nearest] - kept.rows) > 2]] = True
    spec.bounds = replace(
        spec.bounds,
        kept=Rows.from_notes(kept, grid).cells_by_tick(grid),
        open=spec.bounds.open & ~spec.settled,
        closed=closed,
    )


def _overlap(ranges: Ranges, bars: np.ndarray, grid: BeatGrid) -> Ranges:
    """The parts of the ranges that lie in the marked bars."""
    edges = grid.bar_edges[np.flatnonzero(np.diff(np.r_[0, bars, 0]))].reshape(-1, 2).tolist()
    parts = [(max(a, first), min(b, last)) for a, b in ranges for first, last in edges]
    return [(start, end) for start, end in parts if start < end]


def _curve_goals(drawn: np.ndarray, ranges: Ranges, grid: BeatGrid) -> list[Goal]:
    bars, goals = np.flatnonzero(np.isfinite(drawn)), []
    for run in np.split(bars, np.flatnonzero(np.diff(bars) > 1) + 1):
        for some in np.array_split(run, max(1, len(run) // _CURVE_BARS)):
            if part := _overlap(ranges, np.isin(np.arange(grid.bars), some), grid):
                level = mean_of(drawn[some])
                goals.append(Goal(level, max(0.1, _SECTION_TOLERANCE * level), part, mean_of))
    return goals


def rewrite_specs(
    model: Model, song: Song, notes: Notes, rewrite: Rewrite, seeds: Sequence[np.random.Generator]
) -> tuple[list[ChartSpec], Notes]:
    """Specs on a window of the song, so that its length costs nothing, and the notes beyond it."""
    ranges, timing = rewrite.ranges, song.grid.timing
    bars = song.grid.bar_at(np.array(ranges, float))
    song = song.window(bars.min() - _CONTEXT_BARS, bars.max() + _CONTEXT_BARS + 1)
    grid, replaced, is_open = song.grid, _to_replace(notes, rewrite), _bars_in(ranges, song.grid)
    if not (song.playable & within(grid.time_of(np.arange(grid.ticks)), ranges)).any():
        raise InputError("there is no music in that range to place notes on")
    inside = (notes.end >= grid.bar_edges[0]) & (notes.start < grid.bar_edges[-1])
    near, old = notes[inside], notes[within(notes.start, ranges)]
    has_manner = len(notes) >= _FEWEST_NOTES
    own_stars = star_rating(notes) if has_manner else _DEFAULT_STARS
    stars = float(np.clip((rewrite.stars or own_stars) + rewrite.harder, *_STAR_RANGE))
    plan = measure_plan(near, grid) if len(near) else np.zeros((grid.bars, len(CHANNELS)))
    # A range is unfinished if most of it is empty. It then has no level of its own to keep.
    is_blank = np.isin(np.flatnonzero(is_open), grid.bar_at(old.start)).mean() < 0.5
    is_partial = rewrite.lanes is not None and not replaced.any()
    model_chart = notes if is_blank or len(old) < 4 * _FEWEST_NOTES else old
    own_style = measure_style(model_chart, timing) if has_manner else None
    own_habits = habits_of(model, Rows.from_notes(near, grid), grid) if len(near) > 64 else None
    styles = bar_styles(
        model, grid, notes.keys, stars, rewrite.style, rewrite.fade, own_style, own_habits
    )
    levels = np.full(grid.bars, np.nan)
    for stroke in rewrite.strokes:
        drawn = _drawn(stroke, grid)
        if stroke.channel == "stars":
            levels = np.where(
                np.isnan(drawn) | ~is_open, levels, (drawn + rewrite.harder).clip(0.3)
            )
        else:
            styles.draw(stroke.channel, drawn.clip(0, 1))
    goals, undrawn = _curve_goals(levels, ranges, grid), is_open & np.isnan(levels)
    if goals:
        stars = float(np.clip(max(stars, np.nanmax(levels)), *_STAR_RANGE))
    rest = (_overlap(ranges, np.isnan(levels), grid) if goals else ranges) if undrawn.any() else []
    if rest and not (is_blank or is_partial or rewrite.stars):
        level = section_stars(near, rest)
        wanted = max(level + rewrite.harder, 0.4 * level, 0.3)
        levels[undrawn] = plan[undrawn, STARS] * wanted / max(level, 0.1)
        goals.append(Goal(wanted, _SECTION_TOLERANCE * wanted, rest, level_of))
    elif undrawn.mean() > 0.6 and grid.bars > 4 * _CONTEXT_BARS and not is_partial:
        # So much is new that it should reach the chart's stars by itself.
        goals.append(Goal(stars, 0.08, rest))
    plan[is_open] = np.nan
    plan[is_open, STARS] = levels[is_open]
    specs = []
    for rng in seeds:
        spec = ChartSpec(song, notes.keys, stars, styles, rng, plan_noise(song, rng), goals)
        spec.given_plan, spec.follow = normalise(plan), rewrite.follow
        _hold_fixed(spec, notes[inside & ~replaced], rewrite)
        specs.append(spec)
    return specs, notes[~inside]
