"""The style axes: what each one counts."""

from __future__ import annotations

import numpy as np

from lanesmith_osu.notes import Notes
from lanesmith_osu.timing import Timing

AXES = ("ln", "inverse", "short_ln", "jack", "delay", "chords")
# What presets ask for besides: shares of rows with three notes or more, and of rows in a bracket.
STEERED_AXES = (*AXES, "triples", "brackets")
SHORT_HOLD_MS = 125
FEW_DELAYS = 0.05  # a request for more than this share is one for broken chords
JACK_MS = 250
DELAY_MS = 70
_ROUNDING_MS = 2  # note times are truncated, so equal spans differ by up to this


def fills_gap(length: np.ndarray, room: np.ndarray, beat_length: np.ndarray) -> np.ndarray:
    """Whether a hold is inverse: it covers most of the room before its lane's next note."""
    return (length >= room / 2 - _ROUNDING_MS) & (room - length <= beat_length / 2 + _ROUNDING_MS)


def is_delay(gap: np.ndarray, beat_length: np.ndarray) -> np.ndarray:
    """Whether a row follows the last so closely that it reads as a broken chord."""
    return (gap < beat_length / 4 - _ROUNDING_MS) & (gap <= DELAY_MS)


def is_bracket(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Of two rows' lanes: whether a hand plays a lane in one, and both beside it in the other."""
    keys = one.shape[-1]
    middle = np.r_[1 : keys // 2 - 1, (keys + 1) // 2 + 1 : keys - 1]

    def around(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
        sides = outer[..., middle - 1] & outer[..., middle + 1] & ~outer[..., middle]
        return (sides & inner[..., middle]).any(-1)

    return around(one, other) | around(other, one)


def style_counts(notes: Notes, timing: Timing) -> tuple[np.ndarray, np.ndarray]:
    """Rows by axes, twice: how many count for the axis, and how many could have."""

    def per_row(flags: np.ndarray) -> np.ndarray:
        return np.bincount(notes.row_of_note, flags, len(notes.rows))

    length, hold, pressed = notes.end - notes.start, notes.is_hold, notes.pressed
    room, gap = notes.next_in_lane - notes.start, np.diff(notes.rows, prepend=-np.inf)
    size, holds, one = pressed.sum(1), per_row(hold), np.ones(len(notes.rows))
    counted = [
        holds,
        per_row(hold & fills_gap(length, room, timing.beat_length_at(notes.end))),
        per_row(hold & (length <= SHORT_HOLD_MS)),
        (pressed & np.roll(pressed, 1, 0)).sum(1) * (gap <= JACK_MS),
        is_delay(gap, timing.beat_length_at(notes.rows)),
        size > 1,
    ]
    return np.stack(counted, 1), np.stack([size, holds, holds, size, one, one], 1)


def measure_style(notes: Notes, timing: Timing) -> dict[str, float]:
    """Each axis as a share from 0 to 1."""
    counted, possible = style_counts(notes, timing)
    return dict(zip(AXES, (counted.sum(0) / possible.sum(0).clip(1)).tolist(), strict=True))
