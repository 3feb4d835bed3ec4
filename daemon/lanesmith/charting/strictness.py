"""What a chart that may breach no guideline needs of the star search."""

from __future__ import annotations

from lanesmith.charting.goals import Goal
from lanesmith_osu.names import LEVEL_STARS

BREACH_WEIGHT = 8  # on the samplers' usual penalty, so that little is left to repair
_INSIDE, _TOLERANCE = 0.05, 0.03


def star_goal(stars: float, strict: bool) -> Goal:
    """A strict chart keeps within its level, as just beyond it other guidelines would hold."""
    edge = min(LEVEL_STARS, key=lambda edge: abs(edge - stars))
    if not strict or abs(edge - stars) > 2 * _INSIDE + 1e-6:
        return Goal(stars)
    inside = max(stars, edge + _INSIDE) if stars >= edge else min(stars, edge - _INSIDE)
    return Goal(inside, _TOLERANCE)
