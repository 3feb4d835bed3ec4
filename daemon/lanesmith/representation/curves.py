"""A chart's plan, for people to look at."""

from __future__ import annotations

from lanesmith.representation.plan import CHANNELS, measure_plan
from lanesmith_osu.grid import BeatGrid
from lanesmith_osu.notes import Notes
from lanesmith_osu.timing import Timing


def plan_curves(notes: Notes, timing: Timing) -> dict[str, list[float]]:
    """When each bar starts (`time_ms`), and each channel's value in it."""
    grid = BeatGrid.over(timing, float(notes.end.max(initial=0)) + 1000)
    plan = measure_plan(notes, grid).astype(float).round(3)
    return {
        "time_ms": grid.bar_edges[:-1].round().tolist(),
        **dict(zip(CHANNELS, plan.T.tolist(), strict=True)),
    }
