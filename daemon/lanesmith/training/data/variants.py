"""More training charts where real ones are rare, made from the real ones."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from lanesmith.representation.plan import Origin
from lanesmith_osu.notes import Notes
from lanesmith_osu.timing import RedLine, Timing

_SPED_UP_FROM_STARS = 4.6


def keep_lanes(notes: Notes, lanes: list[int]) -> Notes:
    kept = notes[np.isin(notes.lane, lanes)]
    return Notes(len(lanes), kept.start, kept.end, np.searchsorted(lanes, kept.lane))


def sped_up(notes: Notes, timing: Timing, rate: float) -> tuple[Notes, Timing]:
    reds = (RedLine(red.time / rate, red.beat_length / rate, red.meter) for red in timing.reds)
    faster = Notes.of(notes.keys, notes.start / rate, notes.end / rate, notes.lane)
    return faster, Timing(tuple(reds))


def variants(
    notes: Notes, timing: Timing, stars: float, origin: Origin, rng: np.random.Generator
) -> Iterator[tuple[Notes, Timing]]:
    """The chart itself, then what is derived from it."""
    if origin is Origin.BMS and notes.keys == 8:
        # Its first lane is a turntable, and our 8K is four fingers a hand.
        notes = keep_lanes(notes, list(range(1, 8)))
    yield notes, timing
    if notes.keys == 9:
        yield keep_lanes(notes, [0, 1, 2, 3, 5, 6, 7, 8]), timing
    if notes.keys == 7 and (origin is not Origin.BMS or rng.random() < 0.15):
        yield keep_lanes(notes, [0, 1, 2, 4, 5, 6]), timing
        yield keep_lanes(notes, [1, 2, 3, 4, 5]), timing
    if notes.keys in (4, 9) and stars > _SPED_UP_FROM_STARS and origin is not Origin.STEPMANIA:
        yield sped_up(notes, timing, rng.uniform(1.2, 1.5))
