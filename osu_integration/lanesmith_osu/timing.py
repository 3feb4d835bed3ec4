"""A song's red lines."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

# Every divisor that the editor offers (1 to 9, 12 and 16) divides one of these.
EDITOR_DIVISORS = (16, 12, 9, 7, 5)


class RedLine(NamedTuple):
    time: float
    beat_length: float
    meter: int = 4


@dataclass(frozen=True)
class Timing:
    """At least one red line, sorted by time. The first also reaches backwards."""

    reds: tuple[RedLine, ...]
    # How far after the lines' beats the beats of existing notes lie: nearly always 0. New notes
    # keep to those. None where there are no notes to go by, so that the sound decides.
    notes_offset_ms: float | None = None
    notes_swing: float | None = None  # the sixteenth of a beat that their off-beats are on, if any

    @classmethod
    def steady(cls, bpm: float, offset_ms: float = 0) -> Timing:
        return cls((RedLine(offset_ms, 60000 / bpm),))

    @cached_property
    def _table(self) -> np.ndarray:
        return np.array(self.reds, float)

    def _red_at(self, times: np.ndarray) -> np.ndarray:
        # Times are truncated, so a note on a fractional red line is written just before it.
        return self._table[self._table[1:, 0].searchsorted(np.asarray(times) + 1, side="right")]

    def red_at(self, time: float) -> RedLine:
        origin, beat_length, meter = self._red_at(np.array(time)).tolist()
        return RedLine(origin, beat_length, int(meter))

    def origin_at(self, times: np.ndarray) -> np.ndarray:
        """The time of the red line in force."""
        return self._red_at(times)[..., 0]

    def beat_length_at(self, times: np.ndarray) -> np.ndarray:
        return self._red_at(times)[..., 1]

    def unsnap(self, times: np.ndarray, divisors: tuple[int, ...] = EDITOR_DIVISORS) -> np.ndarray:
        """Milliseconds from each time to the nearest tick of any of the divisors."""
        origin, beat_length, _ = self._red_at(times).T
        step = beat_length / np.array(divisors)[:, None]
        ticks = (times - origin) / step
        return (np.abs(ticks - ticks.round()) * step).min(0)
