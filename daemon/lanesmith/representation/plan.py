"""The plan: how each bar plays. The Planner writes it and the Noter reads it."""

from __future__ import annotations

from enum import IntEnum

import numpy as np

from lanesmith.representation.style_axes import AXES, style_counts
from lanesmith_osu.grid import BeatGrid
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import local_stars

# Local stars, rows a second, notes a row, then the style axes.
CHANNELS = ("stars", "rate", "size", *AXES)
STARS, RATE, SIZE, LN, INVERSE, SHORT_LN, JACK, DELAY, CHORDS = range(len(CHANNELS))
MOST_KEYS = 9
# Square roots of the channels are about normal, with these means and spreads.
_MEAN = np.array([1.5, 2.2, 1.2, 0.25, 0.45, 0.3, 0.3, 0.1, 0.55], np.float32)
_SPREAD = np.array([0.55, 0.9, 0.16, 0.3, 0.3, 0.3, 0.17, 0.2, 0.28], np.float32)
# One bar has too few notes to show these habits, so its neighbours count too.
_SMOOTHED = [AXES.index(axis) for axis in ("inverse", "short_ln", "jack")]
_NEIGHBOURS = np.array([0.25, 0.6, 1, 0.6, 0.25])


class Origin(IntEnum):
    """The game that a training chart was made for. Generation always asks for MANIA."""

    MANIA = 0
    KEYBOARD = 1  # Malody and Quaver
    ROBEATS = 2
    BMS = 3
    STEPMANIA = 4
    OTHER_MODE = 5


def measure_plan(notes: Notes, grid: BeatGrid) -> np.ndarray:
    """Bars by channels: the plan that these notes carry out."""

    def per_bar(times: np.ndarray, values: np.ndarray) -> np.ndarray:
        bar = grid.bar_at(times)
        return np.stack([np.bincount(bar, v, grid.bars) for v in values.T], 1).astype(float)

    def with_count(values: np.ndarray) -> np.ndarray:
        return np.stack([values, np.ones(len(values))], 1)

    times, stars = local_stars(notes)
    strain, sections = per_bar(times, with_count(stars)).T
    size, rows = per_bar(notes.rows, with_count(notes.pressed.sum(1))).T
    counted, possible = (per_bar(notes.rows, c) for c in style_counts(notes, grid.timing))
    counted, possible = np.c_[counted, size], np.c_[possible, rows]
    overall = counted.sum(0) / possible.sum(0).clip(1)
    for table in (counted, possible):
        for axis in _SMOOTHED:
            table[:, axis] = np.convolve(table[:, axis], _NEIGHBOURS)[2:-2]
    shares = np.where(possible > 0, counted / possible.clip(1e-9), overall)
    rate = rows * 1000 / np.diff(grid.bar_edges).clip(400)
    return np.c_[strain / sections.clip(1), rate, shares[:, -1], shares[:, :-1]].astype(np.float32)


def normalise(plan: np.ndarray) -> np.ndarray:
    return (np.sqrt(plan, dtype=np.float32) - _MEAN) / _SPREAD


def denormalise(plan: np.ndarray) -> np.ndarray:
    return np.square((plan * _SPREAD + _MEAN).clip(0))


def describe_chart(keys: int, stars: float, origin: Origin = Origin.MANIA) -> np.ndarray:
    """What every model is told about the chart as a whole."""
    star_bands = np.exp(-(((stars - np.array([1, 2, 3, 4, 5.5, 7.5])) / 1.2) ** 2))
    key_count = np.arange(4, MOST_KEYS + 1) == keys
    game = np.arange(len(Origin)) == origin
    return np.r_[(stars - 4) / 2, star_bands, (keys - 5) / 2, key_count, game].astype(np.float32)


CHART_FEATURES = len(describe_chart(4, 1))
CONDITION_FEATURES = CHART_FEATURES + len(CHANNELS) + 2


def conditions(chart: np.ndarray, plan: np.ndarray, doubt: float) -> np.ndarray:
    """What the Noter is told about each bar, from `describe_chart` and a normalised plan.

    `doubt` is how far off the plan may be, in its own spreads.
    """
    table = np.empty((len(plan), CONDITION_FEATURES), np.float32)
    table[:, :CHART_FEATURES], table[:, CHART_FEATURES:-2] = chart, plan
    table[:, -2:] = 1, 2 * doubt
    return table
