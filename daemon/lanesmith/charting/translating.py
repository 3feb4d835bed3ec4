"""Specs that keep a chart's rhythm and movement, and nothing else of it."""

from __future__ import annotations

import numpy as np

from lanesmith.charting.chart_spec import ChartSpec, plan_noise
from lanesmith.charting.goals import Goal
from lanesmith.charting.model import Model
from lanesmith.charting.song import Song
from lanesmith.charting.styles import bar_styles
from lanesmith.charting.targets import Style
from lanesmith.representation.plan import RATE, measure_plan, normalise
from lanesmith.representation.rows import Rows
from lanesmith_osu.errors import InputError
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import star_rating

_SAME_LEVEL = 0.15
_HEADROOM = 0.08


def translation_spec(
    model: Model,
    song: Song,
    source: Notes,
    keys: int,
    style: Style,
    stars: float | None,
    rng: np.random.Generator,
) -> ChartSpec:
    """With `stars`, an easier chart has only the source's rows, and a harder one has them all."""
    if not len(source):
        raise InputError("the chart has no notes to translate")
    grid, source_stars = song.grid, star_rating(source)
    rows, level = Rows.from_notes(source, grid), stars or source_stars
    styles = bar_styles(model, grid, keys, level, style)
    # Unless they are asked for, the source's stars are only a ceiling: they hang on its keys too.
    goal = Goal(stars) if stars else Goal(level, _HEADROOM * level, is_ceiling=True)
    spec = ChartSpec(song, keys, level, styles, rng, plan_noise(song, rng), [goal])
    bounds = spec.bounds
    has_row = np.isin(np.arange(grid.ticks), rows.tick)
    bounds.centre[rows.tick] = rows.pressed @ np.linspace(0, 1, source.keys) / rows.size
    if level < source_stars - _SAME_LEVEL:
        bounds.open, spec.guide = has_row, source
    elif level > source_stars + _SAME_LEVEL:
        bounds.open, bounds.required, spec.guide = bounds.open | has_row, has_row, source
    else:
        bounds.open = bounds.required = has_row
        spec.given_plan[:, RATE] = normalise(measure_plan(source, grid))[:, RATE]
    return spec
