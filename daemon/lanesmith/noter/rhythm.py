"""The Noter's ear: how likely each tick is to have a row, a chord and holds, taken by itself."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from lanesmith.networks.layers import NeighbourMix, mlp, silent_linear, transformer
from lanesmith.networks.model_folder import EncoderRecord
from lanesmith.noter.audio_encoder import BEAT_FEATURES, REACH_BEATS, STEPS_PER_BEAT, Encoder, Heard
from lanesmith.representation.plan import CHART_FEATURES
from lanesmith_osu.grid import TICKS_PER_BEAT

LARGEST_CHORD = 7
HOLD_LEVELS = 4
CONTEXT_FEATURES = 10


class RhythmScores(NamedTuple):
    """Logits. `size` and `holds` assume that the tick has a row."""

    row: Tensor  # batch, ticks
    size: Tensor  # batch, ticks, LARGEST_CHORD - 1: of at least 2, 3, ... notes
    holds: Tensor  # batch, ticks, HOLD_LEVELS: of at least 1, 2, ... holds


def rhythm_context(
    rhythm: np.ndarray,
    row_known: np.ndarray,
    size_known: np.ndarray,
    guide: np.ndarray | None = None,
    guide_harder_by: float = 0,
) -> np.ndarray:
    """The unmasked tokens at each tick, and those of another chart of the song to follow."""
    context = np.zeros((len(rhythm), CONTEXT_FEATURES), np.float32)

    def spelled(counts: np.ndarray) -> np.ndarray:
        size, holds = counts.T
        return np.c_[size > 0, (size - 1).clip(0, 4) * 0.7, holds.clip(0, 3) * 0.7]

    context[:, 0], context[:, 1] = row_known * 0.5, size_known * 0.5
    context[:, 2:5] = spelled(rhythm) * np.c_[row_known, size_known, size_known]
    if guide is not None:
        context[:, 5], context[:, 6] = 0.5, np.tanh(guide_harder_by / 2)
        context[:, 7:] = spelled(guide)
    return context


class RhythmModel(nn.Module):
    added_in_format_2 = ("layers.",)

    def __init__(
        self,
        width: int = 192,
        step_width: int = 96,
        encoder_depth: int = 2,
        depth: int = 3,
        dropout: float = 0.15,
        pretrained: EncoderRecord = None,
    ) -> None:
        super().__init__()
        self.pretrained = pretrained
        features = pretrained["width"] if pretrained else None
        self.encoder = Encoder(step_width, width, encoder_depth, dropout, features)
        self.layers = nn.Sequential(
            *(NeighbourMix(step_width, distance) for distance in (1, 2)),
            silent_linear(step_width, 2 * 2),
        )
        self.condition = mlp(CHART_FEATURES + BEAT_FEATURES, width, width)
        self.beat_context = nn.Linear(TICKS_PER_BEAT * CONTEXT_FEATURES, width)
        self.step_context = nn.Linear(2 * CONTEXT_FEATURES, step_width)
        self.beats = transformer(width, depth, REACH_BEATS, dropout)
        self.spread = nn.Linear(width, (STEPS_PER_BEAT + 1) * step_width)
        self.steps = nn.Sequential(
            NeighbourMix(step_width, 3), NeighbourMix(step_width, 6), nn.LayerNorm(step_width)
        )
        self.tick_scores = nn.Linear(step_width, 2 * (LARGEST_CHORD + HOLD_LEVELS))

    @property
    def device(self) -> torch.device:
        return self.spread.weight.device

    @property
    def hears_layers(self) -> bool:
        """False for a model from before they were trained."""
        return bool(self.layers[-1].get_parameter("weight").any())

    def layer_attacks(self, heard: Heard) -> Tensor:
        """Batch by ticks by 2: how strongly the harmonic and the percussive layer set in."""
        return self.layers(heard.steps.detach()).float().reshape(len(heard.steps), -1, 2)

    def forward(
        self, heard: Heard, beats: Tensor, description: Tensor, context: Tensor
    ) -> RhythmScores:
        """`beats` and `description` are batch by beats by features, and `context` is by ticks."""
        batch, count, _ = beats.shape
        told = self.condition(torch.cat([description, beats], -1))
        state = self.beats(
            heard.beats + told + self.beat_context(context.reshape(batch, count, -1))
        )
        spread = self.spread(state).view(batch, count, STEPS_PER_BEAT + 1, -1)
        # The beat's state chooses which sounds matter, as well as adding to each step.
        sounds = heard.steps.unflatten(1, (count, STEPS_PER_BEAT)).to(spread.dtype)
        steps = (sounds * (1 + spread[:, :, :1]) + spread[:, :, 1:]).flatten(1, 2)
        steps = self.steps(steps + self.step_context(context.reshape(batch, steps.shape[1], -1)))
        scores = self.tick_scores(steps).float().view(batch, count * TICKS_PER_BEAT, -1)
        return RhythmScores(
            scores[..., 0] - 1.5,  # most ticks are empty
            scores[..., 1:-HOLD_LEVELS],
            scores[..., -HOLD_LEVELS:],
        )
