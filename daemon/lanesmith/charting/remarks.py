"""Where a chart falls short of its request, in plain words."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from lanesmith.charting.chart_spec import ChartSpec
from lanesmith.charting.goals import EVERYWHERE
from lanesmith.representation.style_axes import AXES
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import star_rating

# A chart further than this from its request says so.
_STAR_MISS, _STYLE_MISS = 0.1, 0.05
_FASTEST_RATE, _RATE_STEP = 2, 0.05


def _on_stars(notes: Notes, spec: ChartSpec) -> Iterator[str]:
    reached = [(goal, goal.reached_by(notes)) for goal in spec.goals]
    goal, stars = max(reached, key=lambda pair: abs(pair[0].shortfall(pair[1])) / pair[0].tolerance)
    miss = abs(goal.shortfall(stars))
    if goal.ranges is not EVERYWHERE:
        if miss > max(_STAR_MISS, 2 * goal.tolerance):
            minutes, seconds = divmod(int(max(goal.ranges[0][0], 0) / 1000), 60)
            yield (
                f"The passage at {minutes}:{seconds:02} can't carry {goal.stars:.1f} stars in that "
                f"style; the nearest is {stars:.1f}."
            )
    elif miss > _STAR_MISS:
        # Stars grow about as fast as the rate does.
        rate = np.ceil(goal.stars / max(stars, 0.1) / _RATE_STEP) * _RATE_STEP
        advice = f" Try a rate {rate:.3g} times as high." if 1 < rate <= _FASTEST_RATE else ""
        yield (
            f"This song can't carry {goal.stars:.3g} stars in that style; "
            f"the nearest is {stars:.2f}.{advice}"
        )


def _on_source(notes: Notes, source: Notes, spec: ChartSpec) -> Iterator[str]:
    if (
        not spec.has_asked_stars and source.keys > 1
    ):  # the stars of other modes are on another scale
        stars, own = star_rating(notes), star_rating(source)
        if stars > own + _STAR_MISS:
            yield f"At {stars:.2f} stars, it is harder than its source's {own:.2f}."
    if spec.bounds.required.any() and (lost := len(np.setdiff1d(source.rows, notes.rows))):
        cause = "breach the guidelines" if spec.strict else f"are too close for {notes.keys} keys"
        yield f"{lost:,} of the source's {len(source.rows):,} rows {cause}, and were left out."


def _on_style(
    notes: Notes, spec: ChartSpec, real: Mapping[str, tuple[float, ...]]
) -> Iterator[str]:
    wanted, got = spec.style_of(notes)
    for axis, share, made, is_asked in zip(AXES, wanted, got, spec.styles.is_asked, strict=False):
        if is_asked and abs(made - share) > _STYLE_MISS:
            low, _, high = real[axis]
            yield (
                f"{axis} {share:.2f} doesn't fit this song with the rest of the request; the "
                f"nearest is {made:.2f} (real charts have {low:.2f} to {high:.2f})."
            )


def remarks_on(
    notes: Notes, spec: ChartSpec, real: Mapping[str, tuple[float, ...]]
) -> tuple[str, ...]:
    """`real` is from `Model.real_styles`."""
    if not len(notes):
        return ()
    return (
        *(_on_stars(notes, spec) if spec.goals and spec.has_asked_stars else ()),
        *(_on_source(notes, spec.source, spec) if spec.source else ()),
        *_on_style(notes, spec, real),
    )
