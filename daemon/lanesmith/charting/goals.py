"""How hard a chart, or a part of it, should come out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import STRAIN_SECTION_MS, local_stars, rating_of

Ranges = Sequence[tuple[float, float]]
EVERYWHERE: Ranges = ((-np.inf, np.inf),)
STAR_TOLERANCE = 0.08


def within(times: np.ndarray, ranges: Ranges) -> np.ndarray:
    bounds = np.array(ranges, float).reshape(-1, 2)
    return ((times[:, None] >= bounds[:, 0]) & (times[:, None] < bounds[:, 1])).sum(1) > 0


def level_of(stars: np.ndarray) -> float:
    """One figure for a stretch's local stars. Like the rating, it leans towards the peaks."""
    return float(np.mean(stars**3) ** (1 / 3)) if len(stars) else 0.0


def mean_of(stars: np.ndarray) -> float:
    return float(stars.mean()) if len(stars) else 0.0


@dataclass(frozen=True)
class Goal:
    stars: float
    tolerance: float = STAR_TOLERANCE
    ranges: Ranges = EVERYWHERE
    summary: Callable[[np.ndarray], float] = rating_of  # of the local stars within the ranges
    is_ceiling: bool = False  # anything easier will do

    def covers(self, times: np.ndarray) -> np.ndarray:
        """Of strain sections' middles. A range that is shorter than one still lies in one."""
        half = STRAIN_SECTION_MS / 2
        return within(times, [(start - half, end + half) for start, end in self.ranges])

    def reached_by(self, notes: Notes) -> float:
        times, stars = local_stars(notes)
        return self.summary(stars[self.covers(times)])

    def shortfall(self, reached: float) -> float:
        return min(0, self.stars - reached) if self.is_ceiling else self.stars - reached


def section_stars(notes: Notes, ranges: Ranges) -> float:
    """How hard some passages are, on the scale that `Rewrite.harder` adds to."""
    return Goal(0, 0, ranges, level_of).reached_by(notes)
