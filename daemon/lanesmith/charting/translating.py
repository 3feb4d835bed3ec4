"""Specs that keep a chart's rhythm and, unless told otherwise, its chords, holds and manner."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from lanesmith.charting.chart_spec import ChartSpec, plan_noise
from lanesmith.charting.goals import Goal
from lanesmith.charting.model import Model
from lanesmith.charting.song import Song
from lanesmith.charting.source_grid import SourceGrid
from lanesmith.charting.source_notes import on_source_lanes, on_source_rows
from lanesmith.charting.strictness import star_goal
from lanesmith.charting.styles import bar_styles, habits_of
from lanesmith.charting.targets import Style
from lanesmith.noter.masked_chart import HOLDS, NOTES
from lanesmith.representation.plan import RATE, measure_plan, normalise
from lanesmith.representation.rows import Rows, cell_counts
from lanesmith.representation.style_axes import STEERED_AXES, measure_style
from lanesmith_osu.errors import InputError
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import star_rating

_SAME_LEVEL = 0.15
_HOLD_AXES = {"ln", "inverse", "short_ln"}
_FEWEST_NOTES_WITH_HABITS = 64
_LN, _JACK = (STEERED_AXES.index(axis) for axis in ("ln", "jack"))


def _change_only_holds(spec: ChartSpec, source: Notes, rows: Rows, own_share: float) -> None:
    bounds, counts, asked = spec.bounds, cell_counts(rows.cells), spec.styles.highest_asked
    bounds.closed[rows.tick] = ~rows.pressed
    bounds.fewest[rows.tick] = bounds.most[rows.tick] = counts
    share = spec.styles.shares[0, _LN]
    if share > own_share:
        bounds.most[rows.tick, HOLDS] = rows.size
    elif share < own_share:
        bounds.fewest[rows.tick, HOLDS] = 0
    spec.goals = []
    spec.finish = partial(on_source_lanes, source=source, keeps_releases=asked.keys() == {"ln"})


def _keep_accents(spec: ChartSpec, rows: Rows, direction: int, is_fitted: bool) -> None:
    """Chords and holds stay on their rows. Chords give way where the stars or the keys need it."""
    bounds, asked, counts = spec.bounds, spec.styles.highest_asked, cell_counts(rows.cells)
    counts = counts.clip(max=spec.keys)
    may_shrink = direction < 0 or spec.keys < rows.keys or (is_fitted and not direction)
    may_grow = direction > 0 or (is_fitted and (not direction or spec.keys > rows.keys))
    if "chords" in asked:
        may_shrink = True
    else:
        if not may_shrink:
            bounds.fewest[rows.tick, NOTES] = counts[:, NOTES]
        if not may_grow:
            bounds.most[rows.tick, NOTES] = counts[:, NOTES]
    if not _HOLD_AXES & asked.keys():
        if direction >= 0:  # fewer rows would be mostly holds if they kept all of theirs
            bounds.fewest[rows.tick, HOLDS] = counts[:, HOLDS].clip(
                max=1 if may_shrink else spec.keys
            )
        if direction <= 0:
            bounds.most[rows.tick, HOLDS] = counts[:, HOLDS]


def translation_spec(
    model: Model,
    song: Song,
    source: Notes,
    keys: int,
    style: Style,
    stars: float | None,
    rng: np.random.Generator,
    strict: bool = False,
) -> ChartSpec:
    """With `stars`, an easier chart has only the source's rows, and a harder one has them all."""
    if not len(source):
        raise InputError("the chart has no notes to translate")
    grid, source_stars = SourceGrid.through(song.grid, source.rows), star_rating(source)
    song, rows, level = (
        replace(song, grid=grid),
        Rows.from_notes(source, grid),
        stars or source_stars,
    )
    direction = int(np.sign(level - source_stars)) * (abs(level - source_stars) > _SAME_LEVEL)
    own, has_habits = measure_style(source, grid.timing), len(source) > _FEWEST_NOTES_WITH_HABITS
    habits = habits_of(model, rows, grid) if has_habits and source.keys > 1 else None
    styles = bar_styles(model, grid, keys, level, style, None, own, habits)
    asked = styles.highest_asked.keys()
    # Fewer keys can't avoid jacks as the source does, and slower rows have none.
    is_jacky = own["jack"] > model.real_styles(keys, level)["jack"][1]
    if (
        "jack" not in asked
        and direction >= 0
        and source.keys > 1
        and (keys >= source.keys or is_jacky)
    ):
        styles.shares[:, _JACK] = own["jack"]
    # Unasked, the source's stars are only a ceiling, unless its chords shrink to meet them.
    goal = star_goal(stars, strict) if stars else Goal(level, is_ceiling=keys >= source.keys)
    spec = ChartSpec(song, keys, level, styles, rng, plan_noise(song, rng), [goal], strict=strict)
    bounds, has_row = spec.bounds, np.isin(np.arange(grid.ticks), rows.tick)
    bounds.centre[rows.tick] = rows.pressed @ np.linspace(0, 1, source.keys) / rows.size
    bounds.open = (bounds.open & grid.usable) | has_row if direction > 0 else has_row
    bounds.required = has_row & (direction >= 0)
    spec.source, spec.has_asked_stars = source, bool(stars)
    if direction:
        spec.guide = source
    else:
        spec.given_plan[:, RATE] = normalise(measure_plan(source, grid))[:, RATE]
    if keys == source.keys and not stars and asked and asked <= _HOLD_AXES:
        _change_only_holds(spec, source, rows, own["ln"])
        return spec
    _keep_accents(spec, rows, direction, is_fitted=bool(stars))
    holds = source[source.is_hold & (not _HOLD_AXES & asked)]
    spec.finish = partial(on_source_rows, source=source if direction >= 0 else None, holds=holds)
    return spec
