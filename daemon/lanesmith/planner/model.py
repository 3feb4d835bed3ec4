"""The Planner: Gaussian diffusion over all of a song's bars at once."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from lanesmith.networks.layers import mlp, silent_linear, transformer
from lanesmith.planner.music import MUSIC_FEATURES, Music
from lanesmith.representation.plan import CHANNELS, CHART_FEATURES, LN, MOST_KEYS, normalise
from lanesmith.representation.style_axes import AXES

REACH_BARS = 128
KEY_COUNTS, STAR_LEVELS = range(4, MOST_KEYS + 1), range(1, 11)
PERCENTILES = (5, 50, 95)
REQUEST_FEATURES = CHART_FEATURES + 2 * len(AXES)


def describe_request(chart: np.ndarray, style: Mapping[str, float]) -> np.ndarray:
    """`describe_chart`, and the style axes that are asked for."""
    asked = np.array([axis in style for axis in AXES])
    shares = normalise(np.array([style.get(channel, 0) for channel in CHANNELS]))[LN:]
    return np.r_[chart, asked, shares * asked].astype(np.float32)


def signal_and_noise(level: Tensor) -> tuple[Tensor, Tensor]:
    """How much of the plan and of the noise a sample has, from level 0 (clean) to 1."""
    return torch.cos(level * math.pi / 2), torch.sin(level * math.pi / 2)


class Planner(nn.Module):
    """Predicts the velocity: the way a noisy plan must move as its level falls."""

    # Percentiles of each style axis in the training charts, by key count and stars.
    calibration: Tensor
    added_in_format_2 = ("repeats.",)

    def __init__(self, width: int = 128, depth: int = 4, dropout: float = 0.1) -> None:
        super().__init__()
        self.music = nn.Sequential(nn.Dropout(dropout), nn.Linear(MUSIC_FEATURES, width))
        self.request = mlp(REQUEST_FEATURES + 3 * len(CHANNELS), 2 * width, width)
        self.bars = transformer(width, depth, REACH_BARS, dropout)
        self.repeats = nn.ModuleList(silent_linear(width, width) for _ in range(2))
        self.velocity = nn.Linear(width, len(CHANNELS))
        shape = len(KEY_COUNTS), len(STAR_LEVELS), len(PERCENTILES), len(AXES)
        self.register_buffer("calibration", torch.zeros(shape))

    def forward(self, noisy: Tensor, level: Tensor, music: Music, request: Tensor) -> Tensor:
        """All are batch by bars by features. Each value of `noisy` has its own `level`.

        A value at level 0 is given, which is how part of a plan is held fixed.
        """
        signal, noise = signal_and_noise(level)
        told = self.request(torch.cat([request, noisy * signal, signal, noise], -1))
        state, half = told + self.music(music.features), len(self.bars) // 2
        chart = torch.arange(len(state), device=state.device)[:, None, None]
        for blocks, mix in zip((self.bars[:half], self.bars[half:]), self.repeats, strict=True):
            # Each bar sees what is planned for the bars that sound like it, however far away.
            alike = (state[chart, music.repeats] * music.weights[..., None]).sum(2)
            state = blocks(state + mix(alike))
        return self.velocity(state).float()
