"""Every number that the checks, and the samplers that respect them, go by."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lanesmith_osu.names import LEVELS, level_of
from lanesmith_osu.timing import Timing

SHORTEST_MS = 30  # for a hold, and from a note's end to its lane's next
FASTEST_JACK_MS = 55  # from one press of a lane to the next
MOST_PRESSES = 6  # through Insane
SLACK_MS = 2  # times are whole milliseconds
# The guidelines are written for 180 BPM. From 240 BPM snaps halve, and so they double below 120.
_SHORTEST_BEAT_MS = 250


@dataclass(frozen=True)
class Limits:
    """The ranking criteria's guidelines for one level. Lengths are in beats; 0 is no limit."""

    level: str
    chord: tuple[int, int]  # up to 6K, and above
    too_fast: float  # consecutive rows this close
    run_step: float  # the fastest spacing that is allowed, and holds no chords
    shortest_hold: float
    fast_rows: int = 1  # how many rows running may be too fast
    run_rows: int = 0
    anchor_notes: int = 0  # in one lane, half a beat apart
    trill_rows: int = 0
    stream_chord_spacing: float = 0
    release_spacing: float = 0
    quiet_hold: float = 0  # holds up to this long have no notes during them
    rest: float = 0  # once in each phrase


_EASY_TO_HARD = (
    Limits(
        "Easy",
        chord=(2, 2),
        too_fast=1 / 4,
        run_step=1 / 2,
        shortest_hold=1,
        run_rows=5,
        release_spacing=1,
        quiet_hold=1,
    ),
    Limits(
        "Normal",
        chord=(2, 3),
        too_fast=1 / 6,
        run_step=1 / 4,
        shortest_hold=1 / 2,
        run_rows=5,
        anchor_notes=2,
        release_spacing=1 / 2,
        quiet_hold=1 / 2,
        rest=1,
    ),
    Limits(
        "Hard",
        chord=(3, 4),
        too_fast=1 / 8,
        run_step=1 / 6,
        shortest_hold=1 / 4,
        fast_rows=3,
        anchor_notes=4,
        trill_rows=9,
        stream_chord_spacing=1,
        rest=1 / 2,
    ),
)
LIMITS = {limits.level: limits for limits in _EASY_TO_HARD}


def limits_at(stars: float) -> Limits | None:
    """None from Insane up."""
    return LIMITS.get(LEVELS[level_of(stars)])


def scaled_beat(timing: Timing, times: np.ndarray) -> np.ndarray:
    """The beat that the guidelines mean, in ms: the octave of the song's in (250, 500]."""
    if len(timing.reds) == 1:  # as in most songs; a repair asks this dozens of times
        return np.full(np.shape(times), _steady_octave(timing.reds[0].beat_length))
    return _octave(timing.beat_length_at(times))


def _octave(beat: np.ndarray) -> np.ndarray:
    return beat / 2 ** (np.ceil(np.log2(beat / _SHORTEST_BEAT_MS) - 1e-6) - 1)


@lru_cache
def _steady_octave(beat: float) -> float:
    return float(_octave(np.array(beat)))
