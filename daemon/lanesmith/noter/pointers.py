"""Pointers: the places that a choice may take its idea from, and the gate that weighs them.

A pointer leads to the same spot some beats or bars away, or in a bar that sounds or plays alike.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lanesmith.listening.repeats import bar_vectors, best_bars, first_beats
from lanesmith.noter.inputs import ChartInputs
from lanesmith_osu.grid import TICKS_PER_BEAT

_BEATS_AWAY, _BARS_AWAY = np.array([-1, -2]), np.array([-1, -2, -4, -8, 1, 2])
_BY_SOUND, _BY_PATTERN = 2, 4
POINTERS = len(_BEATS_AWAY) + len(_BARS_AWAY) + _BY_SOUND + _BY_PATTERN
# The tokens around a choice that are compared with those around each pointer.
COMPARED = np.array([-1, -2, -3, -4, -5, -6, -7, -9, -12, 1, 2])
POINTER_FEATURES = 12
_GATE_WIDTH = 32
_DISTANCE, _PHRASE_BEATS = 5, 16  # which feature has the distance, and from where it is far


class Pointers(NamedTuple):
    """Tokens are numbered from 1, and 0 stands for none."""

    features: Any  # tokens, POINTERS, POINTER_FEATURES
    source: Any  # tokens, POINTERS: the token pointed at
    here: Any  # tokens, COMPARED: the tokens around this one
    there: Any  # tokens, POINTERS, COMPARED: those as far from the source


def _alike_bars(
    chart: ChartInputs, sound: np.ndarray, pattern: np.ndarray, turn: np.ndarray, bars: np.ndarray
) -> np.ndarray:
    """For each of `bars`, the most alike among those whose `turn` comes before its own."""
    energy, every = np.square(pattern).sum(1), np.arange(chart.grid.bars)

    def by_sound(some: np.ndarray) -> np.ndarray:
        apart = np.abs(some[:, None] - every)
        # Among equals: whole phrases away, and near.
        tie = 0.02 * (apart % 4 == 0) - 0.004 * np.log1p(apart, dtype=np.float32)
        return np.where(turn < turn[some, None], sound[some] @ sound.T + tie, -np.inf)

    def by_pattern(some: np.ndarray) -> np.ndarray:
        shared = 2 * pattern[some] @ pattern.T / (energy[some, None] + energy + 1e-3)
        return by_sound(some) + 2 * shared

    found = best_bars(by_sound, bars, _BY_SOUND)[0], best_bars(by_pattern, bars, _BY_PATTERN)[0]
    return np.hstack(found)


def find_pointers(
    chart: ChartInputs, tick: np.ndarray, order: np.ndarray, chosen: np.ndarray, pattern: np.ndarray
) -> Pointers:
    """For the `chosen` among tokens that lie at `tick`, and are decided in `order`.

    `pattern` is beats by anything: what is already known of how each beat plays.
    """
    grid = chart.grid
    beats, beat_of = np.unique(tick[chosen] // TICKS_PER_BEAT, return_inverse=True)
    bar = grid.bar_of_beat[beats]
    bars, bar_of = np.unique(bar, return_inverse=True)
    token_bar = chart.bar_of(tick)
    first, end = np.searchsorted(token_bar, np.arange(grid.bars) + np.c_[[0, 1]])
    turn = np.where(end > first, order[((first + end) // 2).clip(max=len(order) - 1)], np.inf)
    turn[bars] = turn[bars].clip(0)
    sound, play = bar_vectors(chart.sounds, grid), bar_vectors(pattern, grid, reach=2)
    others = np.c_[bars[:, None] + _BARS_AWAY, _alike_bars(chart, sound, play, turn, bars)]
    others = np.where((others >= 0) & (others < grid.bars), others, bars[:, None])
    starts = first_beats(grid)
    lag = np.c_[np.tile(_BEATS_AWAY, (len(bars), 1)), starts[others] - starts[bars, None]][bar_of]
    source = (beats[:, None] + lag).clip(0, grid.beats - 1)
    source_bar = grid.bar_of_beat[source]

    def unlike(mine: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        apart = np.abs(theirs - mine[:, None]).sum(2)
        return apart / (np.abs(mine).sum(1, keepdims=True) + 0.5)

    beat_alike = np.einsum("bd,bpd->bp", chart.sounds[beats], chart.sounds[source])
    bar_alike = (sound[bars] @ sound.T)[bar_of[:, None], source_bar]
    misfit = unlike(play[bar], play[source_bar])
    features = [
        *(2 * beat_alike, 2 * bar_alike, unlike(pattern[beats], pattern[source]).clip(max=2)),
        *(misfit.clip(max=2), misfit < 0.02, np.log1p(np.abs(lag)) / 3),
        *(lag % 16 == 0, np.full(lag.shape, chart.has_audio)),
    ]
    # Ticks before and after the song lead to the 0 at the end.
    number_at = np.zeros(grid.ticks + 1, np.int64)
    number_at[tick] = np.arange(1, len(tick) + 1)
    near = chosen[:, None] + np.r_[0, COMPARED]
    exists = (near >= 0) & (near < len(tick))
    shift = lag[beat_of, :, None] * TICKS_PER_BEAT
    there = number_at[(tick[near * exists][:, None] + shift).clip(-1, grid.ticks)]
    there *= exists[:, None] & (shift != 0)
    has_token = there[..., 1:] > 0
    around = has_token[..., 0], has_token[..., -2], has_token.mean(2), has_token.all(2)
    return Pointers(
        np.dstack([np.stack(features, -1)[beat_of], *around]).astype(np.float32),
        there[..., 0],
        ((near + 1) * exists)[:, 1:],
        there[..., 1:],
    )


def is_far(features: Tensor) -> Tensor:
    """Tokens by POINTERS by 1: whether it leads to another phrase."""
    return features[..., _DISTANCE, None] > math.log1p(_PHRASE_BEATS - 0.5) / 3


def agreement(here: Tensor, there: Tensor) -> Tensor:
    """1 where the tokens match, -1 where they differ, and 0 where either is masked or absent."""
    here = here[:, None]
    return torch.where(here == there, 1.0, -1.0) * (here * there != 0)


class Gate(nn.Module):
    """Weighs each pointer by its features, by its record so far, and beside the other pointers."""

    def __init__(self, evidence: int, context: int, outputs: int) -> None:
        super().__init__()
        self.kind = nn.Parameter(torch.randn(POINTERS, _GATE_WIDTH) * 0.3)
        self.pointer = nn.Linear(POINTER_FEATURES + evidence, _GATE_WIDTH)
        self.context = nn.Linear(context, _GATE_WIDTH)
        self.rivals = nn.Linear(_GATE_WIDTH, _GATE_WIDTH)
        self.compare, self.weigh = (
            nn.Linear(_GATE_WIDTH, _GATE_WIDTH),
            nn.Linear(_GATE_WIDTH, outputs),
        )

    def forward(
        self, features: Tensor, evidence: Tensor, context: Tensor, usable: Tensor
    ) -> Tensor:
        """Tokens by POINTERS by outputs. `context` is by token, and the rest by pointer too."""
        state = self.pointer(torch.cat([features, evidence], -1))
        state = F.silu(state + self.kind.to(state.dtype)) * usable[..., None]
        shared = self.rivals(state.amax(1)) + self.context(context)
        return self.weigh(state + F.silu(self.compare(state) + shared[:, None])).float()


def with_copies(logits: Tensor, gates: Tensor, matches: Tensor) -> Tensor:
    """Mixes normalised `logits` with copying. `matches` is tokens by gates by choices."""
    copied = (gates.clamp(max=20).exp()[..., None] * matches).sum(1)
    return torch.where(copied > 0, torch.logaddexp(logits, (copied + 1e-30).log()), logits)
