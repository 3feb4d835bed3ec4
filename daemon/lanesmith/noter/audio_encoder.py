"""The audio encoder. It runs once a song, and both the Planner and the Noter read its output."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lanesmith.listening.encoders import STEPS_PER_SPREAD
from lanesmith.listening.spectrogram import BANDS, WINDOWS
from lanesmith.networks.layers import NeighbourMix, transformer
from lanesmith_osu.grid import TICKS_PER_BEAT, BeatGrid

STEPS_PER_BEAT = TICKS_PER_BEAT // 2  # the models work on pairs of ticks
REACH_BEATS = 32
BEAT_FEATURES = 10


class Heard(NamedTuple):
    steps: Tensor  # batch, steps, step width
    beats: Tensor  # batch, beats, width


def describe_beats(grid: BeatGrid, rate: float = 1) -> np.ndarray:
    """Each beat's tempo and its place in the bar and the song."""
    tempo = 3 * np.log(350 * rate / grid.length)
    from_end = grid.length_ms - grid.start
    return np.c_[
        tempo,
        np.cos(2 * tempo),
        grid.beat_in_bar.clip(max=4)[:, None] == np.arange(5),
        np.exp(-grid.start.clip(0) / 6000),
        np.exp(-from_end.clip(0) / 6000),
        grid.start / grid.length_ms,
    ].astype(np.float32)


class SpectrumReader(nn.Module):
    """Spectrogram values at ticks to step features. Convolution makes it indifferent to pitch."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(2 * len(WINDOWS), 16, 4, 2, 1),
            nn.ReLU(inplace=True),
            nn.Conv2d(16, 32, 3, (1, 2), 1),
            nn.ReLU(inplace=True),
            nn.Conv2d(32, 48, 3, (1, 2), 1),
            nn.ReLU(inplace=True),
        )
        for layer in list(self.layers)[::2]:
            nn.init.kaiming_normal_(layer.get_parameter("weight"))
        self.project = nn.Linear(48 * BANDS // 8, width)

    def forward(self, spectrum: Tensor) -> Tensor:
        level = ((spectrum - 150) / 50).transpose(2, 3)
        rise = torch.diff(level, dim=1, prepend=level[:, :1]) * 3
        maps = self.layers(torch.cat([level, rise], -1).permute(0, 3, 1, 2))
        return self.project(maps.permute(0, 2, 3, 1).flatten(2))


class FeatureReader(nn.Module):
    """A pretrained encoder's features at ticks to step features."""

    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.drop, self.project = nn.Dropout(0.1), nn.Linear(2 * features, width)

    def forward(self, features: Tensor) -> Tensor:
        pairs = features.reshape(len(features), -1, self.project.in_features)
        return self.project(self.drop(pairs / STEPS_PER_SPREAD))


class Encoder(nn.Module):
    def __init__(
        self, step_width: int, width: int, depth: int, dropout: float, features: int | None = None
    ) -> None:
        """`features` is the width of a pretrained encoder, to read in place of the spectrogram."""
        super().__init__()
        self.reader = (
            FeatureReader(features, step_width) if features else SpectrumReader(step_width)
        )
        self.place_in_beat = nn.Parameter(torch.zeros(STEPS_PER_BEAT, step_width))
        self.steps = nn.Sequential(
            *(NeighbourMix(step_width, distance) for distance in (1, 3, 6)),
            nn.LayerNorm(step_width),
        )
        self.gather = nn.Linear(STEPS_PER_BEAT * step_width, width)
        self.describe = nn.Linear(BEAT_FEATURES, width)
        self.beats = transformer(width, depth, REACH_BEATS, dropout)
        self.dropout = dropout

    def read(self, audio: Tensor) -> Tensor:
        """Step features, from audio features at every tick."""
        steps = self.reader(audio)
        place = self.place_in_beat.repeat(steps.shape[1] // STEPS_PER_BEAT, 1)
        return self.steps(steps + place.to(steps.dtype))

    def summarise(self, steps: Tensor, beats: Tensor) -> Heard:
        """`beats` is from `describe_beats`."""
        gathered = self.gather(steps.reshape(*beats.shape[:2], -1))
        gathered = F.dropout(gathered, self.dropout, self.training)
        return Heard(steps, self.beats(gathered + self.describe(beats)))

    def forward(self, audio: Tensor, beats: Tensor) -> Heard:
        return self.summarise(self.read(audio), beats)
