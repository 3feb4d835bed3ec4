"""Describes each passage of 32 rows in numbers, for a classifier to tell charts apart by."""

from __future__ import annotations

import numpy as np

from lanesmith.evaluation.tells import pattern_codes
from lanesmith_osu.notes import Notes
from lanesmith_osu.timing import Timing

PASSAGE_ROWS = 32
GROUPS = ("rhythm", "lanes", "holds")
_LONGEST_MS = 2000  # a lane's rest that is longer counts as this


def describe_passages(notes: Notes, timing: Timing) -> dict[str, list[list[float]]]:
    """For each of GROUPS, a list of features for each passage."""
    groups: dict[str, list[list[float]]] = {group: [] for group in GROUPS}
    for number in range(len(notes.rows) // PASSAGE_ROWS):
        inside = notes.row_of_note // PASSAGE_ROWS == number
        groups["rhythm"].append(_rhythm(notes[inside], timing))
        groups["lanes"].append(_lanes(notes[inside]))
        groups["holds"].append(_holds(notes, inside))
    return groups


def _entropy(*series: np.ndarray) -> float:
    """In bits, of the series taken together."""
    _, counts = np.unique(np.column_stack(series), axis=0, return_counts=True)
    shares = counts / counts.sum()
    return float(-np.sum(shares * np.log2(shares)))


def _log_range(values: np.ndarray) -> list[float]:
    return np.log([values.min(), np.median(values), values.max()]).tolist()


def _repeats(series: np.ndarray, *distances: int) -> list[float]:
    return [np.mean(series[apart:] == series[:-apart]) for apart in distances]


def _rhythm(passage: Notes, timing: Timing) -> list[float]:
    rows, sizes = passage.rows, passage.pressed.sum(1)
    gaps = np.diff(rows)
    steps = np.rint(48 * gaps / timing.beat_length_at(rows[:-1]))
    on_snap = [timing.unsnap(rows, (divisor,)) <= 2 for divisor in (1, 2, 4, 3)]
    return [
        *_log_range(gaps),
        *np.mean(on_snap, 1),
        _entropy(steps),
        _entropy(steps[1:], steps[:-1]),
        _entropy(sizes),
        _entropy(sizes[1:], steps),
        sizes.mean(),
        sizes.max(),
        sizes[on_snap[0]].sum() / len(passage),
        *_repeats(sizes, 1, 2, 4),
    ]


def _lanes(passage: Notes) -> list[float]:
    pressed, keys, count = passage.pressed, passage.keys, passage.pressed.sum()
    gaps, sizes, codes = np.diff(passage.rows), pressed.sum(1), pattern_codes(pressed)
    travel = np.diff(pressed @ np.arange(keys) / sizes / (keys - 1))
    jacks, use = pressed[1:] & pressed[:-1], pressed.sum(0) / count * keys
    lean = pressed[:, : keys // 2].sum(1) - pressed[:, (keys + 1) // 2 :].sum(1)
    fastest_return = np.clip((passage.next_in_lane - passage.start).min(), 1, _LONGEST_MS)
    return [
        keys,
        sizes.mean(),
        np.log(np.median(gaps)),
        np.log(fastest_return / np.median(gaps)),
        *((pressed[apart:] & pressed[:-apart]).sum() / count for apart in (1, 2, 3, 4)),
        *_repeats(codes, 1, 2, 3, 4, 8),
        jacks[gaps <= gaps.min() + 2].mean(),
        (jacks[1:] & jacks[:-1]).mean(),
        (pressed[4:] & pressed[2:-2] & pressed[:-4]).mean(),  # anchors
        use.max(),
        use.min(),
        abs(lean.sum()) / count,
        np.abs(lean).mean(),
        np.abs(travel).mean(),
        (travel[1:] * travel[:-1] > 0).mean(),  # rolls
        _entropy(codes),
        _entropy(codes[1:], codes[:-1]),
        (pressed[:, 1:] & pressed[:, :-1]).sum() / count,  # neighbours in one chord
    ]


def _holds(notes: Notes, inside: np.ndarray) -> list[float]:
    """Takes the whole chart, as holds reach beyond their passage."""
    held = inside & notes.is_hold
    if not held.any():
        return [0] * 8
    ends = notes.end[held]
    lengths, room_after = ends - notes.start[held], notes.next_in_lane[held] - ends
    ends_on_a_row = notes.rows.searchsorted(ends + 2, "right") > notes.rows.searchsorted(ends - 2)
    return [
        held.sum() / inside.sum(),
        *_log_range(lengths),
        np.log1p(room_after.min().clip(0, _LONGEST_MS)),
        _entropy(np.rint(lengths / 15)),
        len(np.unique(ends)) / len(ends),
        ends_on_a_row.mean(),
    ]
