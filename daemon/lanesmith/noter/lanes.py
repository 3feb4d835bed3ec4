"""The Noter's third choice: each row's pattern of lanes.

A masked row looks at a window of rows around it, masked or not. Only the rows that a pass decides
are computed, so many passes cost about as much as one.
"""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lanesmith.networks.layers import mlp, transformer
from lanesmith.noter.inputs import ChartInputs, place_in_bar
from lanesmith.noter.melody import TUNE_ROWS, Melody, Tune, describe_tune
from lanesmith.noter.passes import neighbours
from lanesmith.noter.pointers import (
    COMPARED,
    Gate,
    Pointers,
    agreement,
    find_pointers,
    is_far,
    with_copies,
)
from lanesmith.representation.plan import CONDITION_FEATURES, MOST_KEYS
from lanesmith.representation.rows import Rows
from lanesmith_osu.grid import TICKS_PER_BEAT, BeatGrid

BEFORE, AFTER = 32, 12
WINDOW = np.arange(-BEFORE, AFTER + 1)
HABITS = 24
_NEAR = slice(BEFORE - 8, BEFORE + 5)
_NEAR_ROWS = _NEAR.stop - _NEAR.start
_FAR_MS = 4000
_TRILL_RECALL = 0.6
_LEAST_FIT = -3.5  # the log of a pattern's own chance, below which recalling it isn't favoured
_ROW_FEATURES = CONDITION_FEATURES + 5 * _NEAR_ROWS + 9
_RECALL_HEADS = 8
_RECALL_DEPTHS = (1, 2, 3, 4, -1)  # neighbours that are compared to find where a pattern recurs
_PATCH_ROWS, _PATCH_LANES = 7, 5
_PATCH_FEATURES = _PATCH_ROWS * (_PATCH_LANES + 2)


class RowWindows(NamedTuple):
    """All that is fixed about some rows before any lane is chosen."""

    row: Any  # rows, features
    window: Any  # rows, WINDOW, features; the first two are distance in time and hold share
    near: Any  # rows, WINDOW: their numbers, from 1
    size: Any  # rows
    pointers: Pointers
    tune: Tune


@cache
def patterns(keys: int) -> np.ndarray:
    """Pattern n has the lanes of n's binary digits. As a token, 0 is the mask."""
    return (np.arange(2**keys)[:, None] >> np.arange(keys)) & 1


def lane_tokens(pressed: np.ndarray) -> np.ndarray:
    return pressed @ (1 << np.arange(pressed.shape[1]))


def mirrored_tokens(keys: int) -> np.ndarray:
    return lane_tokens(patterns(keys)[:, ::-1])


class _Tables(NamedTuple):
    """Each has a row for each pattern."""

    token: Tensor
    signs: Tensor  # 1 for a note, -1 for none, and 0 throughout the mask
    terms: Tensor  # its lanes, then its pairs of lanes
    size: Tensor
    centre: Tensor  # from -1 to 1
    mirrored: Tensor


@cache
@torch.inference_mode(False)
def _tables(keys: int, device: torch.device) -> _Tables:
    lanes = patterns(keys).astype(np.float32)
    size, pairs = lanes.sum(1), (lanes[:, :, None] * lanes[:, None]).reshape(len(lanes), -1)
    centre = lanes @ np.linspace(-1, 1, keys, dtype=np.float32) / size.clip(1)
    signs, terms = (2 * lanes - 1) * (size > 0)[:, None], np.c_[lanes, pairs]
    tables = np.arange(len(lanes)), signs, terms, size, centre, mirrored_tokens(keys)
    return _Tables(*(torch.from_numpy(table).to(device) for table in tables))


def beat_patterns(tick: np.ndarray, counts: np.ndarray, grid: BeatGrid) -> np.ndarray:
    """Beats by features: their rows, chords and holds, for finding bars that play alike."""
    pattern = np.zeros((grid.ticks // 3, 3), np.float32)
    pattern[tick // 3] = np.c_[
        np.ones(len(tick)), (counts[:, 0] - 1).clip(0) ** 0.5, counts[:, 1] ** 0.5
    ]
    return pattern.reshape(grid.beats, -1)


def row_windows(
    chart: ChartInputs, tick: np.ndarray, counts: np.ndarray, order: np.ndarray, rows: np.ndarray
) -> RowWindows:
    """Windows around the chosen `rows`. `counts` has each row's notes and holds."""
    grid, index = chart.grid, neighbours(rows, WINDOW, len(tick)) - 1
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
    near = index[:, _NEAR]
    row = np.concatenate(
        [
            chart.conditions[chart.bar_of(tick[rows])],
            *(values[near] * exists[:, _NEAR] for values in (gap, size - 1.5, holds)),
            gap[near] < 0,
            size[near] == 1,
            place_in_bar(tick[rows], grid),
        ],
        1,
        dtype=np.float32,
    )
    pointers = find_pointers(chart, tick, order, rows, beat_patterns(tick, counts, grid))
    tune = describe_tune(chart.pitch[tick], time, size, rows)
    return RowWindows(row, window, index + 1, size[rows], pointers, tune)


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

    added_in_format_2 = self_contained = ("gate.", "melody.")

    def __init__(self, width: int = 128, depth: int = 3) -> None:
        super().__init__()
        self.patch = nn.Sequential(mlp(_PATCH_FEATURES, 64, 64), nn.SiLU())
        self.habit = nn.Sequential(nn.LayerNorm(64), nn.Linear(64, HABITS))
        self.row = mlp(_ROW_FEATURES + _NEAR_ROWS + HABITS + 8, 2 * width, width)
        self.recall_keys = nn.Linear(7 + 2 * len(_RECALL_DEPTHS), 32)
        self.recall_place = nn.Parameter(torch.randn(len(WINDOW), 32) * 0.3)
        self.recall_heads = nn.Linear(32, _RECALL_HEADS)
        self.lane = nn.Linear(len(WINDOW) + 4 * _NEAR_ROWS + 2 * _RECALL_HEADS + 7, width)
        self.place = nn.Parameter(torch.randn(MOST_KEYS + 1, MOST_KEYS, width) * 0.05)
        self.lanes = transformer(width, depth, MOST_KEYS - 1)
        self.scores = nn.Linear(width, 1 + 2 * 16)
        self.gate = Gate(3 * len(COMPARED) + 4, _ROW_FEATURES, 2)
        self.melody = Melody()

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

    def _own_terms(self, fixed: RowWindows, signs: Tensor, habits: Tensor) -> Tensor:
        """Logits of each lane and each pair of lanes. `signs` is rows by WINDOW by lanes."""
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
        return torch.cat([2 * scores[..., 0], pairs.flatten(1)], 1)

    def forward(
        self,
        fixed: RowWindows,
        state: Tensor,
        habits: Tensor,
        keys: int,
        melody: float = 1,
        recall: float = 0,
    ) -> Tensor:
        """Rows by patterns. `state` has every row's token, and the rest are `Sampling`'s."""
        tables, pointers, near = _tables(keys, state.device), fixed.pointers, state[fixed.near]
        terms = self._own_terms(fixed, tables.signs[near], habits)
        beside = near[:, BEFORE + TUNE_ROWS]
        with torch.autocast(state.device.type, enabled=False):
            tune = self.melody(fixed.tune, tables.centre, beside, melody)
            logits = terms @ tables.terms.T + tune
            logits = logits.masked_fill(tables.size != fixed.size[:, None], -1e4).log_softmax(1)
        source, here, there = state[pointers.source], state[pointers.here], state[pointers.there]
        copies = torch.stack([source, tables.mirrored[source]], 2)
        usable = tables.size[source] == fixed.size[:, None]
        fit = logits.detach().gather(1, copies.flatten(1)).view_as(copies)
        evidence = [
            agreement(here, there),
            agreement(tables.mirrored[here], there),
            tables.size[here][:, None] != tables.size[there],
            fit.clamp(min=-9) / 3,
            (source[:, :, None, None] == copies[:, None]).sum(2) / 4,
        ]
        gates = self.gate(pointers.features, torch.cat(evidence, 2), fixed.row, usable)
        # A trill matches every other trill, and would never end if it were favoured as much.
        favour = torch.where(copies == near[:, BEFORE - 2, None, None], _TRILL_RECALL, 1.0)
        favour = favour * (is_far(pointers.features) & (fit > _LEAST_FIT))
        gates = (2 * gates - 4 + recall * favour).masked_fill(~usable[..., None], -1e4)
        return with_copies(logits, gates.flatten(1), copies.flatten(1)[..., None] == tables.token)
