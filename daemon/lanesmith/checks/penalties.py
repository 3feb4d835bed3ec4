"""The checks as a sampler sees them: how many each of its options would breach."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np

from lanesmith.checks.check import Breaches
from lanesmith.checks.guidelines import guidelines_for
from lanesmith.checks.problems import playability_checks
from lanesmith_osu.timing import Timing

# Charts in these styles are made of what the guidelines forbid a hold to do.
_HOLDS_WAIVED_ABOVE = {"inverse": 0, "short_ln": 0, "ln": 0.5}


def _contradicts(asked: Mapping[str, float], waived_above: Mapping[str, float]) -> bool:
    return any(asked.get(axis, 0) > share for axis, share in waived_above.items())


class Penalties:
    """Times are in ms, and results are float32 counts times `weight`. `asked` has the style axes
    that the user asked for, which waive the guidelines that they contradict."""

    def __init__(
        self, timing: Timing, keys: int, stars: float, asked: Mapping[str, float], weight: float = 1
    ) -> None:
        checks = [*playability_checks(stars), *guidelines_for(timing, keys, stars)]
        self._checks = [check for check in checks if not _contradicts(asked, check.waived_above)]
        self._hold_checks = [] if _contradicts(asked, _HOLDS_WAIVED_ABOVE) else self._checks
        self._keys, self._weight = keys, weight

    def _count(self, shape: tuple[int, ...], each: Iterable[Breaches]) -> np.ndarray:
        total = np.zeros(shape, np.float32)
        for breaches in each:
            total += breaches
        return total * self._weight

    def gap(self, times: np.ndarray, gap_ms: np.ndarray) -> np.ndarray:
        """[n], [n, m] -> [n, m]: two consecutive rows that far apart."""
        return self._count(
            gap_ms.shape, (check.gap_penalty(times, gap_ms) for check in self._checks)
        )

    def size(self, times: np.ndarray) -> np.ndarray:
        """[n] -> [n, keys]: a chord of 1 to `keys` notes on each of these consecutive rows."""
        sizes = np.arange(1, self._keys + 1)
        each = (check.size_penalty(times, sizes) for check in self._checks)
        return self._count((len(times), self._keys), each)

    def jack(self, times: np.ndarray, apart_ms: np.ndarray) -> np.ndarray:
        """[n], [n, m] -> [n, m]: sharing a lane with a row that far away."""
        each = (check.jack_penalty(times, apart_ms) for check in self._checks)
        return self._count(apart_ms.shape, each)

    def hold(
        self, times: np.ndarray, sizes: np.ndarray, rows: np.ndarray, ends_ms: np.ndarray
    ) -> np.ndarray:
        """[n], [n], [k], [k, m] -> [k, m]: a hold from row `rows[i]` to that end.

        An end at the row's own time is a tap, and breaches nothing.
        """
        each = (check.hold_penalty(times, sizes, rows, ends_ms) for check in self._hold_checks)
        return self._count(ends_ms.shape, each)
