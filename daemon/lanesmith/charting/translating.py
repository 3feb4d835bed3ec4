"""Briefs that keep a chart's rhythm and movement, and nothing else of it."""

from __future__ import annotations

import numpy as np

from lanesmith.charting.brief import Brief, plan_noise
from lanesmith.charting.looks import wishes_for
from lanesmith.charting.model import Model
from lanesmith.charting.song import Song
from lanesmith.charting.targets import Look
from lanesmith.models.plan import RATE, measure_plan, normalise
from lanesmith.models.tokens import Rows
from lanesmith_osu.errors import InputError
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import star_rating

_SAME_LEVEL = 0.15
_HEADROOM = 0.08


def translation_brief(
    model: Model,
    song: Song,
    source: Notes,
    keys: int,
    look: Look,
    stars: float | None,
    rng: np.random.Generator,
) -> Brief:
    """With `stars`, an easier chart has only the source's rows, and a harder one has them all."""
    if not len(source):
        raise InputError("the chart has no notes to translate")
    grid, source_stars = song.grid, star_rating(source)
    rows, level = Rows.from_notes(source, grid), stars or source_stars
    wishes = wishes_for(model, grid, keys, level, look)
    brief = Brief(song, keys, level, wishes, rng, plan_noise(song, rng), level)
    has_row = np.isin(np.arange(grid.ticks), rows.tick)
    brief.centre[rows.tick] = rows.pressed @ np.linspace(0, 1, source.keys) / rows.size
    if level < source_stars - _SAME_LEVEL:
        brief.open, brief.guide = has_row, source
    elif level > source_stars + _SAME_LEVEL:
        brief.open, brief.required, brief.guide = brief.open | has_row, has_row, source
    else:
        brief.open = brief.required = has_row
        brief.given_plan[:, RATE] = normalise(measure_plan(source, grid))[:, RATE]
    if stars is None:
        # The source's stars hang on its key count and style too, so they are only a ceiling.
        brief.rate = lambda notes: max(star_rating(notes), level)
        brief.tolerance = _HEADROOM * level
    return brief
