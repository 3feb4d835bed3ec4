"""Running the rhythm part over a whole song."""

from __future__ import annotations

import numpy as np
import torch

from lanesmith.listening.encoders import Frames
from lanesmith.networks.device import low_precision
from lanesmith.noter.audio_encoder import STEPS_PER_BEAT, Heard, describe_beats
from lanesmith.noter.rhythm import CONTEXT_FEATURES, RhythmModel, RhythmScores
from lanesmith.representation.plan import CHART_FEATURES
from lanesmith_osu.grid import TICKS_PER_BEAT, BeatGrid

_BEATS_AT_ONCE = 128
_OTHER_LAYER = 0.7


def hear(model: RhythmModel, frames: Frames, times: np.ndarray, grid: BeatGrid) -> Heard:
    """`times` is when each tick is heard."""
    steps = []
    for first in range(0, grid.beats, _BEATS_AT_ONCE):
        # The convolutions reach less than two beats, so pieces that overlap by that join exactly.
        low, last = max(0, first - 2), min(first + _BEATS_AT_ONCE, grid.beats)
        piece = times[low * TICKS_PER_BEAT : (last + 2) * TICKS_PER_BEAT]
        read = model.encoder.read(torch.from_numpy(frames.at(piece))[None].to(model.device))
        steps.append(read[:, (first - low) * STEPS_PER_BEAT : (last - low) * STEPS_PER_BEAT])
    beats = torch.from_numpy(describe_beats(grid))[None].to(model.device)
    return model.encoder.summarise(torch.cat(steps, 1), beats)


def score_ticks(
    model: RhythmModel,
    heard: Heard,
    grid: BeatGrid,
    description: np.ndarray,
    context: np.ndarray | None = None,
) -> RhythmScores:
    """For one chart, without the batch axis. `description` is the chart's, or each beat's."""
    if context is None:
        context = np.zeros((grid.ticks, CONTEXT_FEATURES))
    described = np.broadcast_to(description, (grid.beats, CHART_FEATURES))
    inputs = describe_beats(grid), described, context
    with low_precision(model.device):
        scores = model(
            heard, *(torch.tensor(x, dtype=torch.float32)[None].to(model.device) for x in inputs)
        )
    return RhythmScores(*(part[0].cpu() for part in scores))


def layer_leans(model: RhythmModel, heard: Heard, chance: np.ndarray) -> np.ndarray:
    """Ticks by 2: how much each belongs to the melody, and to the drums, beside a typical row.

    `chance` is each tick's, of a row in a hard chart.
    """
    with low_precision(model.device):
        attacks = model.layer_attacks(heard)[0].cpu().numpy()
    # A sound on both layers still belongs to each, so the other counts against it only in part.
    leans = attacks - _OTHER_LAYER * attacks[:, ::-1]
    leans -= np.average(leans, 0, chance + 1e-6)
    leans /= np.sqrt(np.average(leans**2, 0, chance + 1e-6) + 1e-6)
    # Silence has no drums, but that does not make it melody.
    return np.minimum(leans, leans * chance[:, None])


def score_table(scores: RhythmScores) -> np.ndarray:
    """Ticks by SCORES."""
    return torch.cat([scores.row[:, None], scores.size[:, :2], scores.holds[:, :2]], 1).numpy()
