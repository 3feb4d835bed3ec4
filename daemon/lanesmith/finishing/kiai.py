"""Finds a song's choruses where mappers would put kiai, and its preview point."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from lanesmith.finishing.features import (
    ATTACK,
    BEFORE,
    GROUPS,
    RING,
    STEPS_PER_BEAT,
    grouped,
    standardised,
)
from lanesmith.networks.layers import NeighbourMix
from lanesmith_osu.grid import BeatGrid

_LIKENESS_BARS = 4
_MOST_BARS = 600  # are compared with each other, which bounds the work on a marathon
_PEERS = 6
_FEATURES = 3 * GROUPS + GROUPS // 2 + 6
_MEMBERS = 4  # few songs have kiai, so several small networks are averaged
# In nats: what it takes to start or end a kiai, and the head start that a bar of it gets.
_SWITCH_COST, _KIAI_BONUS = 2.0, 0.5
_SHORTEST_BARS = 4


class Choruses(NamedTuple):
    spans: tuple[tuple[float, float], ...]  # in ms
    preview_ms: int


def _bar_means(steps: np.ndarray, grid: BeatGrid) -> np.ndarray:
    bar = grid.bar_of_beat.repeat(STEPS_PER_BEAT)
    firsts = np.flatnonzero(np.diff(bar, prepend=-1))
    return np.add.reduceat(steps, firsts) / np.bincount(bar)[:, None]


def _peers(timbre: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each bar, the bars of other passages that sound most like it, and how alike."""
    bars = np.arange(len(timbre))
    passage = timbre[(bars[:, None] + np.arange(_LIKENESS_BARS) - 1).clip(0, bars[-1])]
    passage = passage.reshape(len(bars), -1)
    passage /= np.linalg.norm(passage, axis=1, keepdims=True) + 1e-6
    peers, likenesses = [], []
    for part in np.array_split(bars, -(-len(bars) // _MOST_BARS)):
        is_other = np.abs(part[:, None] - part) >= _LIKENESS_BARS
        likeness = np.where(is_other, passage[part] @ passage[part].T, 0)
        best = np.argsort(-likeness, 1)[:, :_PEERS]
        peers.append(part[best])
        likenesses.append(np.take_along_axis(likeness, best, 1).clip(0))
    return np.vstack(peers), np.vstack(likenesses)


def bar_features(levels: np.ndarray, grid: BeatGrid) -> np.ndarray:
    """Bars by features, from `step_levels`."""
    ring = _bar_means(levels[:, RING], grid)
    rise = _bar_means(grouped((levels[:, ATTACK] - levels[:, BEFORE]).clip(0)), grid)
    steps = grouped(levels[:, RING])
    spread = np.sqrt((_bar_means(steps**2, grid) - grouped(ring) ** 2).clip(0))
    # A fade into silence would dwarf the differences between verse and chorus.
    ring = np.maximum(ring, np.median(ring, 0) - 0.15)
    level = standardised(grouped(ring))
    peers, likeness = _peers(standardised(ring))
    weights = likeness**2 / ((likeness**2).sum(1, keepdims=True) + 1e-3)
    peer_level = (level[peers] * weights[..., None]).sum(1).reshape(len(level), -1, 2).mean(2)
    middles = grid.bar_edges[:-1] + np.diff(grid.bar_edges) / 2
    rank = level.mean(1).argsort().argsort() / len(level)
    place = middles / grid.length_ms
    from_ends = np.exp(-np.abs([middles, grid.length_ms - middles]) / 20_000)
    single = np.stack([rank, place, *from_ends, likeness[:, 0], likeness.mean(1)], 1)
    parts = [level, standardised(rise), standardised(spread), peer_level, 3 * single - 1.5]
    return np.hstack(parts).clip(-4, 4).astype(np.float32)


class KiaiModel(nn.Module):
    """Dilated convolutions over bars, reaching 31 each way."""

    def __init__(self, width: int = 24) -> None:
        super().__init__()
        self.members = nn.ModuleList(
            nn.Sequential(
                nn.Dropout(0.3),
                nn.Linear(_FEATURES, width),
                *(NeighbourMix(width, distance) for distance in (1, 2, 4, 8, 16)),
                nn.Dropout(0.2),
                nn.Linear(width, 1),
            )
            for _ in range(_MEMBERS)
        )

    def forward(self, bars: Tensor) -> Tensor:
        """Songs by bars by features, to each member's logits: songs by bars by members."""
        return torch.cat([member(bars) for member in self.members], -1).float()


def _best_runs(scores: np.ndarray) -> np.ndarray:
    """The [first, end) bars whose scores sum highest, less a cost for each start and end."""
    off, on, switched = 0.0, -np.inf, []
    for score in [*scores.tolist(), -np.inf]:
        switched.append((on - _SWITCH_COST > off, off - _SWITCH_COST > on))
        off, on = max(off, on - _SWITCH_COST), max(on, off - _SWITCH_COST) + score
    is_on, edges = False, []
    for bar in reversed(range(len(switched))):
        if switched[bar][is_on]:
            is_on = not is_on
            edges.append(bar)
    return np.array(edges[::-1], int).reshape(-1, 2)


@torch.inference_mode()
def find_choruses(model: KiaiModel, levels: np.ndarray, grid: BeatGrid) -> Choruses:
    logits = model(torch.from_numpy(bar_features(levels, grid))[None])[0].mean(1).numpy()
    runs = [run for run in _best_runs(logits + _KIAI_BONUS) if run[1] - run[0] >= _SHORTEST_BARS]
    if not runs:  # no passage stands out, so the likeliest serves
        bars = min(2 * _SHORTEST_BARS, max(len(logits) // 3, 1))
        first = int(np.convolve(logits, np.ones(bars), "valid").argmax())
        runs = [np.array([first, first + bars])]
    edges = grid.bar_edges.clip(0, grid.length_ms)
    is_red_line = np.isin(edges, [red.time for red in grid.timing.reds])
    edges = np.where(is_red_line, edges, np.floor(edges + 1e-6))
    likeliest = max(runs, key=lambda run: logits[run[0] : run[1]].mean())
    spans = tuple((float(edges[first]), float(edges[end])) for first, end in runs)
    return Choruses(spans, int(edges[likeliest[0]]))
