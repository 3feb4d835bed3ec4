"""The Noter's second choice: how many notes each row has, and how many of them are holds."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from lanesmith.networks.layers import residual_mlp
from lanesmith.noter.inputs import (
    ONE_HOLD,
    OUTLOOK_FEATURES,
    SCORES,
    TWO_NOTES,
    ChartInputs,
    place_in_bar,
)
from lanesmith.noter.passes import neighbours
from lanesmith.noter.pointers import COMPARED, Gate, Pointers, agreement, find_pointers
from lanesmith.representation.plan import MOST_KEYS
from lanesmith_osu.grid import TICKS_PER_BEAT

# Notes and holds for each token. Token 0 is the mask.
ACCENTS = np.array([(size, holds) for size in range(MOST_KEYS + 1) for holds in range(size + 1)])
NEIGHBOURS = np.r_[-24:0, 1:7]
_GAPS, _HEARD = np.arange(-8, 10), np.arange(-4, 5)
_ROW_FEATURES = OUTLOOK_FEATURES + 2 * len(_GAPS) + len(SCORES) * len(_HEARD) + 9 + 8 + 4
_FAR_MS = 4000
_KINDS = 4  # the ways in which two accents can match


class AccentWindows(NamedTuple):
    """All that is fixed about some rows before any accent is chosen."""

    features: Any  # rows, _ROW_FEATURES
    logits: Any  # rows, 2: the rhythm part's, of a chord and of a hold, from their means
    expected: Any  # rows, NEIGHBOURS, 2: the same there
    near: Any  # rows, NEIGHBOURS: their numbers, from 1
    pointers: Pointers
    pointed: Any  # rows, POINTERS, 2: how much higher `logits` are than there


def accent_tokens(counts: np.ndarray) -> np.ndarray:
    """From rows by 2: notes and holds."""
    size, holds = counts.T.astype(np.int64)
    return size * (size + 1) // 2 + holds


def accent_windows(
    chart: ChartInputs, tick: np.ndarray, order: np.ndarray, chosen: np.ndarray
) -> AccentWindows:
    grid, time, own = chart.grid, chart.grid.time_of(tick), tick[chosen]
    gap = np.log(np.diff(time, prepend=-np.inf, append=np.inf).clip(20, _FAR_MS) / 150)
    step = np.diff(tick, prepend=-99, append=grid.ticks + 99)
    gaps = (chosen[:, None] + _GAPS).clip(0, len(tick))
    # How many chords and holds a chart has is the plan's to say. The rhythm part says where.
    scores = chart.scores[tick]
    scores = ((scores - scores.mean(0)) / 2).clip(-3, 3)
    accents, near = scores[:, [TWO_NOTES, ONE_HOLD]], neighbours(chosen, NEIGHBOURS, len(tick))
    bar = chart.bar_of(tick)
    rate = np.sqrt(np.bincount(bar, minlength=grid.bars) * 1000 / np.diff(grid.bar_edges).clip(400))
    crowd = [np.searchsorted(time, time[chosen] + ms) - chosen for ms in (-800, 800)]
    features = [
        chart.outlook[bar[chosen]],
        gap[gaps],
        step[gaps] == step[chosen + 1, None],
        scores[(chosen[:, None] + _HEARD).clip(0, len(tick) - 1)].reshape(len(chosen), -1),
        place_in_bar(own, grid),
        *(step[chosen + after, None] >= np.array([6, 12, 24, 48]) for after in (0, 1)),
        np.c_[rate[bar[chosen]] - 2, np.log(grid.length[own // TICKS_PER_BEAT] / 350) * 3],
        np.stack(crowd, 1) / 6,
    ]
    pattern = np.zeros(grid.ticks // 2, np.float32)
    pattern[tick // 2] = 1
    pointers = find_pointers(chart, tick, order, chosen, pattern.reshape(grid.beats, -1))
    return AccentWindows(
        np.concatenate(features, 1, dtype=np.float32),
        accents[chosen],
        accents[near - 1] * (near > 0)[..., None],
        near,
        pointers,
        accents[chosen, None] - accents[pointers.source - 1],
    )


class AccentModel(nn.Module):
    traits: Tensor  # ACCENTS, 6: each token spelled out
    kinds: Tensor  # ACCENTS, _KINDS: tokens match in a way if they are equal in its column
    alike: Tensor  # ACCENTS, _KINDS, ACCENTS

    def __init__(self, width: int = 256, depth: int = 2, dropout: float = 0.1) -> None:
        super().__init__()
        size, holds = torch.from_numpy(ACCENTS).T
        known = size > 0
        traits = [known / 2, size > 1, (size - 2).clamp(0, 3) * 0.7, holds > 0]
        traits += [(holds - 1).clamp(0, 3) * 0.7, (holds == size) & known]
        kinds = torch.stack([size, 1 + (holds > 0), 1 + holds, 1 + (size > 1)], 1) * known[:, None]
        alike = (kinds[:, :, None] == kinds.T) & known[:, None, None]
        for name, table in (("traits", torch.stack(traits, 1)), ("alike", alike.float())):
            self.register_buffer(name, table, persistent=False)
        self.register_buffer("kinds", kinds[:, :2].contiguous(), persistent=False)
        self.row = nn.Linear(_ROW_FEATURES + 8 * len(NEIGHBOURS), width)
        self.gate = Gate(2 * len(COMPARED) + 6 + 4, width, _KINDS + 2)
        self.recalled = nn.Linear(6 * (_KINDS + 2), width)
        self.layers = residual_mlp(width, depth, dropout)
        self.scores, self.trait_scores = nn.Linear(width, len(ACCENTS)), nn.Linear(width, 6)

    def forward(self, fixed: AccentWindows, state: Tensor) -> Tensor:
        """Rows by ACCENTS. `state` has every row's token."""
        pointers = fixed.pointers
        history = torch.cat([self.traits[state[fixed.near]], fixed.expected], 2).flatten(1)
        row = self.row(torch.cat([fixed.features, history], 1))
        source = state[pointers.source]
        theirs, usable = self.traits[source], source > 0
        here, there = self.kinds[state[pointers.here]], self.kinds[state[pointers.there]]
        agreeing = agreement(here.flatten(1), there.flatten(2))
        evidence = [agreeing, theirs, fixed.pointed, fixed.pointed.abs()]
        gates = self.gate(pointers.features, torch.cat(evidence, 2), row, usable)
        gates = gates * usable[..., None] / 2
        row = self.layers(row + self.recalled((gates.transpose(1, 2) @ theirs).flatten(1)))
        own, traits = self.scores(row).float(), self.trait_scores(row).float()
        with torch.autocast(state.device.type, enabled=False):
            copies = gates[..., :_KINDS].flatten(1)[:, None] @ self.alike[source].flatten(1, 2)
            return own + traits @ self.traits.T + copies[:, 0]
