"""The Noter's first stream: which ticks have rows, how many notes, and how many of them holds."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from lanesmith.networks.layers import NeighbourMix, mlp, transformer
from lanesmith.networks.model_folder import EncoderRecord
from lanesmith.noter.audio_encoder import BEAT_FEATURES, REACH_BEATS, STEPS_PER_BEAT, Encoder, Heard
from lanesmith.representation.plan import CONDITION_FEATURES
from lanesmith_osu.grid import TICKS_PER_BEAT

BEAT_TOKENS = 384  # the commonest ways to fill a beat with rows
LARGEST_CHORD = 7
HOLD_LEVELS = 4
CONTEXT_FEATURES = 10


class RhythmScores(NamedTuple):
    """Logits. All but `token` are for each tick; `size` and `holds` assume that it has a row."""

    row: Tensor
    size: Tensor  # of at least 2, 3, ... notes
    holds: Tensor  # of at least 1, 2, ... holds
    token: Tensor  # for each beat, of each whole-beat token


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
    tokens: Tensor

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
        self.width, self.step_width, self.pretrained = width, step_width, pretrained
        features = pretrained["width"] if pretrained else None
        self.encoder = Encoder(step_width, width, encoder_depth, dropout, features)
        self.register_buffer("tokens", torch.zeros(BEAT_TOKENS, TICKS_PER_BEAT))
        self.condition = mlp(CONDITION_FEATURES + BEAT_FEATURES, width, width)
        self.beat_context = nn.Linear(TICKS_PER_BEAT * CONTEXT_FEATURES, width)
        self.step_context = nn.Linear(2 * CONTEXT_FEATURES, step_width)
        self.beats = transformer(width, depth, REACH_BEATS, dropout)
        self.spread = nn.Linear(width, (STEPS_PER_BEAT + 1) * step_width)
        self.steps = nn.Sequential(
            NeighbourMix(step_width, 3), NeighbourMix(step_width, 6), nn.LayerNorm(step_width)
        )
        self.tick_scores = nn.Linear(step_width, 2 * (1 + LARGEST_CHORD + HOLD_LEVELS))
        self.token_scores = nn.Linear(width, BEAT_TOKENS)

    def silence(self, batch: int, beats: int) -> Heard:
        """Stands in for the audio of a chart that has none."""
        return Heard(
            self.tokens.new_zeros(batch, beats * STEPS_PER_BEAT, self.step_width),
            self.tokens.new_zeros(batch, beats, self.width),
        )

    def forward(
        self, heard: Heard, beats: Tensor, conditions: Tensor, context: Tensor
    ) -> RhythmScores:
        batch, count, _ = beats.shape
        told = self.condition(torch.cat([conditions, beats], -1))
        state = self.beats(
            heard.beats + told + self.beat_context(context.reshape(batch, count, -1))
        )
        spread = self.spread(state).view(batch, count, STEPS_PER_BEAT + 1, -1)
        # The beat's state chooses which sounds matter, as well as adding to each step.
        sounds = heard.steps.unflatten(1, (count, STEPS_PER_BEAT)).to(spread.dtype)
        steps = (sounds * (1 + spread[:, :, :1]) + spread[:, :, 1:]).flatten(1, 2)
        steps = self.steps(steps + self.step_context(context.reshape(batch, steps.shape[1], -1)))
        scores = self.tick_scores(steps).float().view(batch, count * TICKS_PER_BEAT, -1)
        in_token = scores[..., 1].view(batch, count, TICKS_PER_BEAT)
        return RhythmScores(
            scores[..., 0] - 1.5,  # most ticks are empty
            scores[..., 2:-HOLD_LEVELS],
            scores[..., -HOLD_LEVELS:],
            (in_token @ self.tokens.T.float()).float() + self.token_scores(state).float(),
        )
