"""The Noter's first choice: the rows of each beat. Ticks drawn alone wreck rhythm."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from lanesmith.networks.layers import residual_mlp
from lanesmith.noter.audio_encoder import BEAT_FEATURES, describe_beats
from lanesmith.noter.inputs import ONE_HOLD, OUTLOOK_FEATURES, ROW, TWO_NOTES, ChartInputs, sigmoid
from lanesmith.noter.passes import neighbours
from lanesmith.noter.pointers import COMPARED, Gate, Pointers, agreement, find_pointers
from lanesmith_osu.grid import TICKS_PER_BEAT

# The ticks of a beat that are on a 1/8 or a 1/12 snap.
SLOTS = np.array([tick for tick in range(TICKS_PER_BEAT) if tick % 2 == 0 or tick % 3 == 0])
FIGURES = 320  # the commonest ways to fill a beat
_BITS = 1 << np.arange(len(SLOTS))
_NEIGHBOURS = np.r_[-8:0, 1:4]
_NEAR = np.array([-1, 0, 1])
_BEAT_FEATURES = OUTLOOK_FEATURES + BEAT_FEATURES + 3 * len(_NEAR) * len(SLOTS) + 4


class BeatWindows(NamedTuple):
    """All that is fixed about some beats before any row is chosen."""

    features: Any  # beats, _BEAT_FEATURES
    logits: Any  # beats, SLOTS: the rhythm part's, of a row
    expected: Any  # beats, neighbours, SLOTS: its chances there
    near: Any  # beats, neighbours: their numbers, from 1
    pointers: Pointers


def beat_tokens(has_row: np.ndarray) -> np.ndarray:
    """From a flag for each tick. A token's bits are its slots, under one that says it is known."""
    return has_row.reshape(-1, TICKS_PER_BEAT)[:, SLOTS] @ _BITS + (1 << len(SLOTS))


def slots_of(tokens: np.ndarray) -> np.ndarray:
    return tokens[..., None] & _BITS > 0


def beat_windows(chart: ChartInputs, order: np.ndarray, chosen: np.ndarray) -> BeatWindows:
    grid = chart.grid
    scores = chart.scores.reshape(grid.beats, TICKS_PER_BEAT, -1)[:, SLOTS]
    chance = sigmoid(scores[..., ROW]) * np.float32(chart.has_audio)
    around = (chosen[:, None] + _NEAR).clip(0, grid.beats - 1)
    near, bar = neighbours(chosen, _NEIGHBOURS, grid.beats), grid.bar_of_beat[chosen]
    bar_ms = np.diff(grid.bar_edges).clip(400)
    rate = np.sqrt(np.bincount(grid.bar_of_beat, chance.sum(1)) * 1000 / bar_ms) - 2
    features = [
        chart.outlook[bar],
        describe_beats(grid)[chosen],
        *(
            (2 * chance[around] * factor).reshape(len(chosen), -1)
            for factor in (1, *(np.tanh(scores[around, :, s] / 2) for s in (TWO_NOTES, ONE_HOLD)))
        ),
        rate[(bar[:, None] + _NEAR).clip(0, grid.bars - 1)],
        np.full((len(chosen), 1), rate.mean()),
    ]
    firsts = np.arange(grid.beats) * TICKS_PER_BEAT
    return BeatWindows(
        np.concatenate(features, 1, dtype=np.float32),
        scores[chosen, :, ROW].clip(-12, 8),
        chance[near - 1],
        near,
        find_pointers(chart, firsts, order, chosen, chance),
    )


class RowModel(nn.Module):
    """Weighs what the rhythm part hears against the plan, and against the beats already chosen."""

    figures: Tensor  # FIGURES, SLOTS
    bits: Tensor

    def __init__(self, width: int = 192, depth: int = 2, dropout: float = 0.1) -> None:
        super().__init__()
        slots = len(SLOTS)
        self.register_buffer("figures", torch.zeros(FIGURES, slots))
        self.register_buffer("bits", torch.from_numpy(_BITS), persistent=False)
        self.beat = nn.Linear(_BEAT_FEATURES + len(_NEIGHBOURS) * (2 * slots + 1), width)
        self.gate = Gate(len(COMPARED) + 2, width, 3)
        self.recalled = nn.Linear(2 * slots, width)
        self.layers = residual_mlp(width, depth, dropout)
        self.slot_scores, self.figure_scores = (
            nn.Linear(width, 2 * slots),
            nn.Linear(width, FIGURES),
        )

    def figure_tokens(self) -> Tensor:
        return (self.figures.long() * self.bits).sum(1) + (1 << len(SLOTS))

    def _slots(self, tokens: Tensor) -> Tensor:
        return (tokens[..., None] & self.bits > 0).float()

    def forward(self, fixed: BeatWindows, state: Tensor) -> Tensor:
        """Beats by FIGURES. `state` has every beat's token, and 0 for a masked one."""
        pointers, near = fixed.pointers, state[fixed.near]
        known, rows = (near > 0)[..., None], self._slots(near)
        history = torch.cat([rows, (rows - fixed.expected) * known, known], 2).flatten(1)
        beat = self.beat(torch.cat([fixed.features, history], 1))
        source = state[pointers.source]
        theirs, usable = self._slots(source), source > 0
        misfit = (theirs - fixed.logits.sigmoid()[:, None]).abs().sum(2, keepdim=True)
        agreeing = agreement(state[pointers.here], state[pointers.there])
        evidence = torch.cat([agreeing, misfit.clamp(max=4), theirs.sum(2, keepdim=True) / 2], 2)
        gates = self.gate(pointers.features, evidence, beat, usable) * usable[..., None]
        recalled = gates[..., :2].transpose(1, 2) @ (theirs - 0.5)
        beat = self.layers(beat + self.recalled(recalled.flatten(1)))
        shift, trust = self.slot_scores(beat).float().chunk(2, 1)
        own = self.figure_scores(beat).float()
        with torch.autocast(state.device.type, enabled=False):
            slots = shift + (0.7 + 0.2 * trust) * fixed.logits + recalled[:, 0]
            tokens = self.figure_tokens()
            copies = (gates[:, None, :, 2] @ (source[..., None] == tokens).float())[:, 0]
            return slots @ self.figures.T + own + copies
