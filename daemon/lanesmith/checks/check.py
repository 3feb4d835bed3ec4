"""What every check is: it finds its problems, words them, prices them and proposes repairs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from lanesmith.checks.edits import Edit
from lanesmith.checks.limits import SLACK_MS, Limits, scaled_beat
from lanesmith_osu.notes import Notes
from lanesmith_osu.timing import Timing

Severity = Literal["problem", "warning"]
Breaches = np.ndarray | bool  # anything that broadcasts to the shape that `Penalties` states


class Problem(NamedTuple):
    kind: str
    time_ms: int  # the first note's, where it concerns the whole chart
    lane: int | None  # from 0; messages count from 1, as players do
    message: str
    severity: Severity = "problem"


class Check(ABC):
    """The `*_penalty` methods say which of a sampler's options would breach it; see `Penalties`."""

    # Asking for more of a style axis than this contradicts the check, and waives its penalties.
    waived_above: ClassVar[Mapping[str, float]] = {}

    @abstractmethod
    def find(self, notes: Notes) -> Iterator[Problem]: ...

    def repairs(self, notes: Notes, problem: Problem) -> Iterable[Edit]:
        """Alternatives, the smallest change first."""
        return ()

    def gap_penalty(self, times: np.ndarray, gap_ms: np.ndarray) -> Breaches:
        return False

    def size_penalty(self, times: np.ndarray, sizes: np.ndarray) -> Breaches:
        return False

    def jack_penalty(self, times: np.ndarray, apart_ms: np.ndarray) -> Breaches:
        return False

    def hold_penalty(
        self, times: np.ndarray, sizes: np.ndarray, rows: np.ndarray, ends_ms: np.ndarray
    ) -> Breaches:
        return False


class Guideline(Check):
    """One of the ranking criteria's guidelines for Easy to Hard. Mappers bend them, so it warns."""

    kind: ClassVar[str]
    message: ClassVar[str]

    def __init__(self, timing: Timing, keys: int, limits: Limits) -> None:
        self.timing, self.keys, self.limits = timing, keys, limits

    @property
    def applies(self) -> bool:
        """Whether the level has this guideline."""
        return True

    @abstractmethod
    def breaches(self, notes: Notes) -> np.ndarray:
        """The times at which the chart breaches it."""

    def find(self, notes: Notes) -> Iterator[Problem]:
        message = f"{self.message} for {self.limits.level}"
        for time in sorted(set(self.breaches(notes).tolist())):
            yield Problem(self.kind, time, None, message, "warning")

    def at_most(self, beats: float, times: np.ndarray) -> np.ndarray:
        """The longest span in ms, at each time, that counts as this many beats or fewer."""
        return beats * scaled_beat(self.timing, times) + SLACK_MS

    def at_least(self, beats: float, times: np.ndarray) -> np.ndarray:
        """The shortest span in ms, at each time, that counts as this many beats or more."""
        return beats * scaled_beat(self.timing, times) - SLACK_MS

    def follows_within(self, beats: float, times: np.ndarray) -> np.ndarray:
        return gaps_before(times) <= self.at_most(beats, times)


def found_by(checks: Iterable[Check], notes: Notes) -> list[Problem]:
    """Sorted by time."""
    found = (problem for check in checks for problem in check.find(notes))
    return sorted(found, key=lambda problem: problem.time_ms)


def gaps_before(times: np.ndarray) -> np.ndarray:
    return times - np.concatenate([[-np.inf], times])[:-1]


def streak(flags: np.ndarray) -> np.ndarray:
    """How many flags in a row are set, up to and with each."""
    place = np.arange(1, len(flags) + 1)
    return place - np.maximum.accumulate(np.where(flags, 0, place))


def of_next(flags: np.ndarray) -> np.ndarray:
    return np.append(flags, False)[1:]


def held_across(holds: Notes, times: np.ndarray) -> np.ndarray:
    """How many of the holds go on across each time."""
    begun = np.searchsorted(holds.start, times)
    return begun - np.searchsorted(np.sort(holds.end), times + SLACK_MS, "right").clip(max=begun)


def holds_across(notes: Notes, time: int) -> np.ndarray:
    """Which notes those are."""
    return np.flatnonzero((notes.start < time) & (notes.end > time + SLACK_MS))


def rows_covered(
    counted: np.ndarray, times: np.ndarray, rows: np.ndarray, ends_ms: np.ndarray
) -> np.ndarray:
    """How many of the `counted` rows a hold from each of `rows` to each end goes across."""
    before = np.r_[0, np.cumsum(counted)]
    return (before[np.searchsorted(times, ends_ms - SLACK_MS)] - before[rows + 1, None]).clip(0)
