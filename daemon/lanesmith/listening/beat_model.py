"""A small network that hears beats and downbeats in a spectrogram."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from lanesmith.listening.spectrogram import BANDS, WINDOWS

FRAMES_PER_STEP = 2
_GROUP = 4  # bands pooled after differencing, so that the key of a song doesn't matter
_CHANGE_SPANS = (6, 20, 60)  # in steps: about a note, a beat and a bar
_FEATURES = (1 + len(WINDOWS) * FRAMES_PER_STEP + 2 * len(_CHANGE_SPANS)) * BANDS // _GROUP


def _shifted(steps: Tensor, by: int) -> Tensor:
    """Each step replaced by the one `by` earlier. The second axis is time."""
    return functional.pad(steps, (0, 0, by, -by))


def _features(spectrogram: Tensor) -> Tensor:
    batch, frames = spectrogram.shape[:2]
    pool = torch.eye(BANDS // _GROUP, device=spectrogram.device).repeat_interleave(_GROUP, 0)
    level = spectrogram.float() / 255
    rise = level.diff(dim=1, prepend=level[:, :1]).relu_() @ pool
    pitch = (level[:, ::2, 1] + level[:, 1::2, 1]) / 2
    parts = [pitch @ pool - 2.5, 4 * rise.reshape(batch, frames // FRAMES_PER_STEP, -1)]
    total = pitch.cumsum(1)
    for span in _CHANGE_SPANS:  # what follows against what went before: chords change on bars
        first, last = (total[:, at, None].expand(-1, span, -1) for at in (0, -1))
        padded = torch.cat([first, total, last], 1)
        change = (padded[:, 2 * span :] + padded[:, : -2 * span] - 2 * total) * (4 / span)
        parts += [change.relu() @ pool, change.neg_().relu_() @ pool]
    return torch.cat(parts, -1)


class _Block(nn.Module):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(width)
        self.taps = nn.Linear(3 * width, width)
        self.mix = nn.Linear(width, width)

    def forward(self, steps: Tensor) -> Tensor:
        here = self.norm(steps)
        reach = min(self.dilation, steps.shape[1] - 1)
        taps = torch.cat([_shifted(here, reach), here, _shifted(here, -reach)], -1)
        return steps + self.mix(self.taps(taps).relu())


class BeatModel(nn.Module):
    """Dilated convolutions over 20 ms steps, reaching about four seconds each way."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        dilations = (1, 2, 4, 8, 16, 32, 3, 9, 27, 54, 12, 40)
        self.layers = nn.Sequential(
            nn.Linear(_FEATURES, width),
            *(_Block(width, dilation) for dilation in dilations),
            nn.LayerNorm(width),
            nn.Linear(width, 2 * FRAMES_PER_STEP),
        )

    def forward(self, spectrogram: Tensor) -> Tensor:
        """Spectrograms with an even number of frames, to logits of (beat, downbeat) per frame.

        The logits are in map time: they peak where a mapper would put the beat.
        """
        with torch.autocast(spectrogram.device.type, enabled=False):
            features = _features(spectrogram)
        return self.layers(features).reshape(len(spectrogram), -1, 2).float() - 3
