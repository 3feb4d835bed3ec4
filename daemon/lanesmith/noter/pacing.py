"""Keeping each passage to its plan.

A choice copies the ones before it, so left alone a passage drifts thick or thin, whatever the music
does. Here each choice is told how far its neighbours are ahead of what was due.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lanesmith.noter.inputs import ROW, THREE_NOTES, TWO_NOTES, sigmoid
from lanesmith.noter.masked_chart import MaskedChart
from lanesmith.representation.plan import RATE, SIZE
from lanesmith_osu.grid import TICKS_PER_BEAT, BeatGrid

_FURTHEST_AHEAD = 4  # so that a style, or a push towards the stars, can overrule it
_MOST_MADE_UP = 1.25  # how far a passage's chords may make up for its rows, as a factor


class Pacing(NamedTuple):
    surplus: Tensor  # for each token: its rows or notes, less those due

    @classmethod
    def of(cls, state: Tensor) -> Pacing:
        """Tokens that were there before count as on time."""
        return cls(torch.zeros(len(state), device=state.device))

    def ahead(self, near: Tensor) -> Tensor:
        """Tokens by 1. `near` has the numbers of each one's neighbours."""
        return self.surplus[near].sum(1, keepdim=True).clamp(-_FURTHEST_AHEAD, _FURTHEST_AHEAD)

    def record(self, own: Tensor, surplus: Tensor) -> None:
        self.surplus.index_copy_(0, own, surplus)


def row_chances(scores: np.ndarray, playable: np.ndarray) -> np.ndarray:
    """For each tick: the rhythm part's chance of a row."""
    return sigmoid(scores[:, ROW]) * playable


def heard_sizes(scores: np.ndarray) -> np.ndarray:
    """For each tick: how many notes it expects of a row there."""
    return 1 + sigmoid(scores[:, TWO_NOTES]) + sigmoid(scores[:, THREE_NOTES])


def _planned_rows(plan: np.ndarray, grid: BeatGrid) -> np.ndarray:
    return plan[:, RATE] * np.diff(grid.bar_edges) / 1000


def rows_due(chart: MaskedChart) -> np.ndarray:
    """For each beat: its bar's planned rows, shared out as they are heard."""
    grid, heard = chart.inputs.grid, row_chances(chart.inputs.scores, chart.playable)
    heard = heard.reshape(-1, TICKS_PER_BEAT).sum(1)
    scale = _planned_rows(chart.plan, grid) / np.bincount(grid.bar_of_beat, heard).clip(1)
    return heard * scale[grid.bar_of_beat]


def sizes_due(chart: MaskedChart, tick: np.ndarray) -> np.ndarray:
    """For the rows at `tick`: the accents that are heard, around their passage's planned size."""
    grid, bar, heard = (
        chart.inputs.grid,
        chart.inputs.bar_of(tick),
        heard_sizes(chart.inputs.scores[tick]),
    )

    def in_passage(by_bar: np.ndarray) -> np.ndarray:
        return np.convolve(by_bar, [0.5, 1, 0.5])[1:-1][bar]

    rows = in_passage(np.bincount(bar, None, grid.bars))
    lacking = in_passage(_planned_rows(chart.plan, grid)) / rows
    lacking = (lacking / (lacking.mean() + 1e-6)).clip(1 / _MOST_MADE_UP, _MOST_MADE_UP)
    usual = in_passage(np.bincount(bar, heard, grid.bars)) / rows
    return heard - usual + chart.plan[bar, SIZE] * lacking
