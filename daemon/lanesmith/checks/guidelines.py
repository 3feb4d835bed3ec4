"""The ranking criteria's guidelines for Easy, Normal and Hard, together."""

from __future__ import annotations

from lanesmith.checks.check import Guideline, Problem, found_by
from lanesmith.checks.hold_guidelines import NoteDuringHold, ReleaseSpacing, ShortHold
from lanesmith.checks.lane_guidelines import Anchor, Jack, LongTrill
from lanesmith.checks.limits import limits_at
from lanesmith.checks.rhythm_guidelines import (
    ChordInRun,
    ChordSize,
    DenseStreamChords,
    LongRun,
    NoRest,
    TooFast,
)
from lanesmith_osu.notes import Notes
from lanesmith_osu.timing import Timing

# In the order of repair: a row that has to go anyway shouldn't first cost its neighbours anything.
GUIDELINES: tuple[type[Guideline], ...] = (
    TooFast,
    LongRun,
    NoRest,
    ChordInRun,
    DenseStreamChords,
    ShortHold,
    NoteDuringHold,
    ChordSize,
    ReleaseSpacing,
    Jack,
    Anchor,
    LongTrill,
)


def guidelines_for(timing: Timing, keys: int, stars: float) -> list[Guideline]:
    """Those of the level that `stars` is in."""
    limits = limits_at(stars)
    guidelines = [guideline(timing, keys, limits) for guideline in GUIDELINES] if limits else []
    return [guideline for guideline in guidelines if guideline.applies]


def describe(notes: Notes, timing: Timing, stars: float) -> list[Problem]:
    """The breaches as warnings, sorted by time."""
    return found_by(guidelines_for(timing, notes.keys, stars), notes)
