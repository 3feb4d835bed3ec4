"""Specs that keep part of a chart: regenerating, redrawing the plan and completing."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from lanesmith.charting.chart_spec import ChartSpec, plan_noise
from lanesmith.charting.model import Model
from lanesmith.charting.song import Song
from lanesmith.charting.styles import bar_styles, habits_of
from lanesmith.charting.targets import Rewrite
from lanesmith.charting.validation import crowded_by
from lanesmith.representation.plan import CHANNELS, STARS, measure_plan, normalise
from lanesmith.representation.rows import Rows
from lanesmith.representation.style_axes import AXES, measure_style
from lanesmith_osu.errors import InputError
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import local_stars, star_rating

Ranges = Sequence[tuple[float, float]]
_CONTEXT_BARS = 8
_DEFAULT_STARS = 2.5
_FEWEST_NOTES = 16  # fewer show neither a level nor a manner
_SHORTEST_GAP_MS = 5000
_SECTION_TOLERANCE = 0.07


def within(times: np.ndarray, ranges: Ranges) -> np.ndarray:
    bounds = np.array(ranges, float).reshape(-1, 2)
    return ((times[:, None] >= bounds[:, 0]) & (times[:, None] < bounds[:, 1])).sum(1) > 0


def gaps(song: Song, notes: Notes) -> list[tuple[float, float]]:
    """Stretches with music but no notes."""
    sound = song.grid.time_of(np.flatnonzero(song.playable))
    starts = np.r_[0, np.maximum.accumulate(notes.end) + 1]
    ends = np.r_[notes.start, song.grid.length_ms]
    long = np.flatnonzero(ends - starts >= _SHORTEST_GAP_MS)
    heard = sound.searchsorted(ends[long]) - sound.searchsorted(starts[long])
    return [(float(starts[gap]), float(ends[gap])) for gap in long[heard > 64]]


def _level(stars: np.ndarray) -> float:
    """One figure for a stretch's local stars. Like the rating, it leans towards the peaks."""
    return float(np.mean(stars**3) ** (1 / 3)) if len(stars) else 0.0


def _section_level(notes: Notes, ranges: Ranges) -> float:
    times, stars = local_stars(notes)
    # A range that is shorter than a strain section still lies in one.
    return _level(stars[within(times, [(start - 200, end + 200) for start, end in ranges])])


def _to_replace(notes: Notes, rewrite: Rewrite) -> np.ndarray:
    replace = within(notes.start, rewrite.ranges)
    if rewrite.lanes is not None:
        replace &= np.isin(notes.lane, rewrite.lanes)
    locked = [start * notes.keys + lane for start, lane in rewrite.locked]
    return replace & ~np.isin(notes.start * notes.keys + notes.lane, locked)


def _hold_fixed(spec: ChartSpec, kept: Notes, rewrite: Rewrite) -> None:
    grid = spec.song.grid
    times = np.maximum.accumulate(grid.written_time_of(np.arange(grid.ticks)))
    spec.kept, spec.settled = kept, ~within(times, rewrite.ranges)
    spec.open = spec.open & ~spec.settled
    spec.closed = crowded_by(kept, times)
    if rewrite.lanes is not None:
        spec.closed |= ~np.isin(np.arange(kept.keys), rewrite.lanes)
    # A new note beside a kept one that is off the grid would make a flam.
    nearest = grid.nearest_ticks(kept.rows)
    spec.closed[nearest[np.abs(times[nearest] - kept.rows) > 2]] = True


def rewrite_specs(
    model: Model, song: Song, notes: Notes, rewrite: Rewrite, seeds: Sequence[np.random.Generator]
) -> tuple[list[ChartSpec], Notes]:
    """Specs on a window of the song, so that its length costs nothing, and the notes beyond it."""
    ranges, timing = rewrite.ranges, song.grid.timing
    bars = song.grid.bar_at(np.array(ranges, float))
    song = song.window(bars.min() - _CONTEXT_BARS, bars.max() + _CONTEXT_BARS + 1)
    grid, replace = song.grid, _to_replace(notes, rewrite)
    if not (song.playable & within(grid.time_of(np.arange(grid.ticks)), ranges)).any():
        raise InputError("there is no music in that range to place notes on")
    inside = (notes.end >= grid.bar_edges[0]) & (notes.start < grid.bar_edges[-1])
    near, old = notes[inside], notes[within(notes.start, ranges)]
    has_manner = len(notes) >= _FEWEST_NOTES
    own_stars = star_rating(notes) if has_manner else _DEFAULT_STARS
    stars = float(np.clip((rewrite.stars or own_stars) + rewrite.harder, 0.7, 11))
    middles = (grid.bar_edges[1:] + grid.bar_edges[:-1]) / 2
    is_open = within(middles, ranges) | np.isin(
        np.arange(grid.bars), grid.bar_at(np.mean(ranges, 1))
    )
    plan = measure_plan(near, grid) if len(near) else np.zeros((grid.bars, len(CHANNELS)))
    # A range is unfinished if most of it is empty. It then has no level of its own to keep.
    is_blank = np.isin(np.flatnonzero(is_open), grid.bar_at(old.start)).mean() < 0.5
    is_partial = rewrite.lanes is not None and not replace.any()
    model_chart = notes if is_blank or len(old) < 4 * _FEWEST_NOTES else old
    own_style = measure_style(model_chart, timing) if has_manner else None
    own_habits = habits_of(model, Rows.from_notes(near, grid), grid) if len(near) > 64 else None
    styles = bar_styles(
        model, grid, notes.keys, stars, rewrite.style, rewrite.fade, own_style, own_habits
    )
    local = None if is_blank or is_partial or rewrite.stars else plan[:, STARS]
    for channel, points in rewrite.curves.items():
        drawn = np.interp(middles, *np.array(sorted(points), float).T)
        if channel == "stars":
            local = drawn
            stars = float(np.clip(max(stars, drawn[is_open].max()), 0.7, 11))
        elif channel in AXES:
            styles.shares[:, AXES.index(channel)] = drawn.clip(0, 1)
            styles.vary_by_bar()
    given = np.where(is_open[:, None], np.nan, normalise(plan))
    rate: Callable[[Notes], float] = star_rating
    goal, tolerance = stars, np.inf
    if local is not None:
        level = (
            _level(local[is_open]) if "stars" in rewrite.curves else _section_level(near, ranges)
        )
        goal = max(level + rewrite.harder, 0.4 * level, 0.3)
        plan[:, STARS] = local.clip(0) * goal / max(level, 0.1)
        given[is_open, STARS] = normalise(plan)[is_open, STARS]
        rate, tolerance = lambda made: _section_level(made, ranges), _SECTION_TOLERANCE * goal
    elif is_open.mean() > 0.6 and grid.bars > 4 * _CONTEXT_BARS and not is_partial:
        # So much is new that it should reach the chart's stars by itself.
        rate, tolerance = lambda made: star_rating(made[within(made.start, ranges)]), 0.08
    specs = []
    for rng in seeds:
        noise = 2 * plan_noise(song, rng)
        spec = ChartSpec(
            song, notes.keys, stars, styles, rng, noise, goal, tolerance, rate, variety=1
        )
        spec.given_plan = given
        _hold_fixed(spec, notes[inside & ~replace], rewrite)
        specs.append(spec)
    return specs, notes[~inside]
