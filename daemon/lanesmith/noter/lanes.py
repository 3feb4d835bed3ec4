"""The Noter's second stream: each row's pattern of lanes.

A masked row looks at a window of rows around it, masked or not. Only the rows that a pass decides
are computed, so many passes cost about as much as one.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lanesmith.networks.layers import mlp, transformer
from lanesmith.representation.plan import CONDITION_FEATURES, MOST_KEYS
from lanesmith.representation.rows import Rows
from lanesmith_osu.grid import TICKS_PER_BEAT, BeatGrid

BEFORE, AFTER = 32, 12
WINDOW = np.arange(-BEFORE, AFTER + 1)
HABITS = 24
_NEAR = slice(BEFORE - 8, BEFORE + 5)
_NEAR_ROWS = _NEAR.stop - _NEAR.start
_FAR_MS = 4000
_RECALL_HEADS = 8
_RECALL_DEPTHS = (1, 2, 3, 4, -1)  # neighbours that are compared to find where a pattern recurs
_PATCH_ROWS, _PATCH_LANES = 7, 5
_PATCH_FEATURES = _PATCH_ROWS * (_PATCH_LANES + 2)


class RowWindows(NamedTuple):
    """All that is fixed about some rows before any lane is chosen."""

    row: Tensor  # rows, features
    window: Tensor  # rows, window, features; the first two are distance in time and hold share


@cache
def patterns(keys: int) -> np.ndarray:
    """Pattern n has the lanes of n's binary digits."""
    return (np.arange(2**keys)[:, None] >> np.arange(keys)) & 1


def row_windows(
    tick: np.ndarray, counts: np.ndarray, grid: BeatGrid, conditions: np.ndarray, rows: np.ndarray
) -> tuple[RowWindows, np.ndarray]:
    """Windows around the chosen `rows`, and each place's row number (-1 past either end).

    `counts` has each row's notes and holds, and `conditions` is for each bar.
    """
    index = rows[:, None] + WINDOW
    index = np.where((index >= 0) & (index < len(tick)), index, -1)
    exists, time = index >= 0, grid.time_of(tick).astype(np.float32)
    size, holds = counts.T.astype(np.float32)
    gap = np.log(np.diff(time, prepend=-_FAR_MS).clip(20, _FAR_MS) / 120, dtype=np.float32)
    step, ticks = np.diff(tick, prepend=0), tick.astype(np.int32)
    apart = ticks[index] - ticks[rows, None]
    window = np.stack(
        [
            np.log(np.abs(time[index] - time[rows, None]).clip(20, _FAR_MS) / 200),
            (holds / size)[index],
            size[index] == size[rows, None],
            step[index] == step[rows, None],
            *(apart % (TICKS_PER_BEAT * beats) == 0 for beats in (1, 2, 4)),
        ],
        -1,
        dtype=np.float32,
    )
    beat, part = np.divmod(tick[rows], TICKS_PER_BEAT)
    near = index[:, _NEAR]
    row = np.concatenate(
        [
            conditions[grid.bar_of_beat[beat]],
            *(values[near] * exists[:, _NEAR] for values in (gap, size - 1.5, holds)),
            gap[near] < 0,
            size[near] == 1,
            part[:, None] % np.array([24, 12, 6, 8, 4]) == 0,
            grid.beat_in_bar[beat, None] == np.arange(4),
        ],
        1,
        dtype=np.float32,
    )
    return RowWindows(torch.from_numpy(row), torch.from_numpy(window)), index


def habit_patches(rows: Rows, grid: BeatGrid, count: int, rng: np.random.Generator) -> np.ndarray:
    """What led up to each of `count` random notes. It has one shape for every key count."""
    row, lane = np.nonzero(rows.pressed)
    chosen = rng.integers(len(row), size=count)
    back = (row[chosen, None] - np.arange(_PATCH_ROWS)).clip(0)
    lane, side = lane[chosen, None], _PATCH_LANES // 2
    pressed = np.pad(rows.pressed * 1.5, ((0, 0), (side, side)), constant_values=-0.5)
    around = pressed[back[..., None], lane[..., None] + np.arange(_PATCH_LANES)]
    gap = np.diff(grid.time_of(rows.tick), prepend=-_FAR_MS)[back].clip(20, 1000)
    opposite = rows.pressed[back, rows.keys - 1 - lane]
    return np.c_[around.reshape(count, -1), opposite, np.log(gap / 120)].astype(np.float32)


class LaneModel(nn.Module):
    """A transformer across the lanes of one row. Lanes share weights, so key counts share data."""

    def __init__(self, width: int = 128, depth: int = 3) -> None:
        super().__init__()
        self.patch = nn.Sequential(mlp(_PATCH_FEATURES, 64, 64), nn.SiLU())
        self.habit = nn.Sequential(nn.LayerNorm(64), nn.Linear(64, HABITS))
        self.row = mlp(CONDITION_FEATURES + 6 * _NEAR_ROWS + 9 + HABITS + 8, 2 * width, width)
        self.recall_keys = nn.Linear(7 + 2 * len(_RECALL_DEPTHS), 32)
        self.recall_place = nn.Parameter(torch.randn(len(WINDOW), 32) * 0.3)
        self.recall_heads = nn.Linear(32, _RECALL_HEADS)
        self.lane = nn.Linear(len(WINDOW) + 4 * _NEAR_ROWS + 2 * _RECALL_HEADS + 7, width)
        self.place = nn.Parameter(torch.randn(MOST_KEYS + 1, MOST_KEYS, width) * 0.05)
        self.lanes = transformer(width, depth, MOST_KEYS - 1)
        self.scores = nn.Linear(width, 1 + 2 * 16)

    def habits(self, patches: Tensor) -> Tensor:
        """The style vector of the chart that `habit_patches` came from."""
        return self.habit(self.patch(patches).mean(-2))

    def _recall(self, signs: Tensor, known: Tensor, window: Tensor) -> tuple[Tensor, Tensor]:
        """Attends to the rows whose surroundings match this one's, as they are or mirrored."""
        around = torch.stack([signs[:, BEFORE - depth] for depth in _RECALL_DEPTHS], 1)
        agreeing = signs @ torch.cat([around, around.flip(-1)], 1).transpose(1, 2)
        same = (agreeing > signs.shape[-1] - 0.5).to(window.dtype)
        padded = F.pad(same, (0, 0, 4, 1))
        shifted = [
            padded[:, 4 - depth : 4 - depth + len(WINDOW), column]
            for column, depth in enumerate(2 * _RECALL_DEPTHS)
        ]
        matches = torch.stack(shifted, -1)
        keys = self.recall_keys(torch.cat([window, matches], -1))
        scores = self.recall_heads(F.relu(keys + self.recall_place.to(keys.dtype))) * 3
        # The row itself is masked and reads as zeros, so a head that finds nothing rests on it.
        hidden = (known == 0) & (torch.arange(len(WINDOW), device=known.device) != BEFORE)
        weights = scores.masked_fill(hidden[..., None], -1e4).transpose(1, 2).softmax(-1)
        echoes = same[:, BEFORE - 5 : BEFORE - 1, :: len(_RECALL_DEPTHS)]
        return (weights @ signs).transpose(1, 2), echoes.flatten(1)

    def forward(self, fixed: RowWindows, signs: Tensor, habits: Tensor, choices: Tensor) -> Tensor:
        """Logits for the patterns in `choices`.

        `signs` is rows by window by lanes: 1 for a note, -1 for none, 0 where masked.
        """
        keys, known = signs.shape[-1], signs[..., 0].abs()
        recalled, echoes = self._recall(signs, known, fixed.window)
        row = self.row(torch.cat([fixed.row, known[:, _NEAR], habits, echoes], 1))
        lanes = signs.transpose(1, 2)
        pressed = lanes.clamp(min=0)
        distance = torch.where(lanes > 0, fixed.window[:, None, :, 0], 3.0)
        since, last = distance[..., :BEFORE].min(-1, keepdim=True)
        until = distance[..., BEFORE:].amin(-1, keepdim=True)
        held = pressed * fixed.window[:, None, :, 1]
        use = pressed[..., :BEFORE].sum(-1, keepdim=True)
        near = pressed[..., _NEAR]
        sides = F.pad(near, (0, 0, 1, 1))
        features = [
            pressed - known[:, None] / keys,
            *(sides[:, :-2], sides[:, 2:], near.flip(1), held[..., _NEAR]),
            *(recalled, recalled.flip(1), since, until, held.gather(-1, last)),
            *(torch.exp(-since - 1), torch.exp(-until - 1), (BEFORE - last).log() / 2),
            (use - use.mean(1, keepdim=True)) / 3,
        ]
        state = self.lane(torch.cat(features, -1)) + row[:, None]
        scores = self.scores(self.lanes(state + self.place[keys, :keys].to(state.dtype))).float()
        pairs = (scores[..., None, 1:17] * scores[:, None, :, 17:]).sum(-1) / 4
        terms = torch.cat([2 * scores[..., 0], pairs.flatten(1)], 1)
        together = (choices[:, :, None] * choices[:, None]).flatten(1)
        with torch.autocast(signs.device.type, enabled=False):
            return terms @ torch.cat([choices, together], 1).T
