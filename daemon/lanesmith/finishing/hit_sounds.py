"""Hears where mappers would put whistles, finishes and claps."""

from __future__ import annotations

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
    step_times,
)
from lanesmith.networks.layers import NeighbourMix
from lanesmith_osu.grid import BeatGrid
from lanesmith_osu.notes import Notes

ADDITIONS = {"whistle": 2, "finish": 4, "clap": 8}  # their bits in a note's hitSound
BITS = np.array(list(ADDITIONS.values()))
_PLACES = 4 * STEPS_PER_BEAT
_FEATURES = 3 * GROUPS + _PLACES + 2
_ON_A_STEP_MS = 6
# Where F1 peaks on held-out songs; higher for whistles, or most rows would have one.
_LEAST_CHANCES = np.array([0.35, 0.25, 0.28])
_VOLUME = 40


def step_features(levels: np.ndarray, grid: BeatGrid) -> np.ndarray:
    """Steps by features, from `step_levels`."""
    rises = ((levels[:, moment] - levels[:, BEFORE]).clip(0) for moment in (ATTACK, RING))
    sound = standardised(np.hstack([grouped(each) for each in (levels[:, ATTACK], *rises)]))
    place = (grid.beat_in_bar[:, None] % 4 * STEPS_PER_BEAT + np.arange(STEPS_PER_BEAT)).ravel()
    tempo = np.log2(grid.length / 350).repeat(STEPS_PER_BEAT)
    octave = np.log2(grid.timing.beat_length_at(grid.start) / grid.length).repeat(STEPS_PER_BEAT)
    parts = [sound, 3 * np.eye(_PLACES)[place], 2 * np.stack([tempo, octave], 1)]
    return np.hstack(parts).clip(-4, 4).astype(np.float32)


def steps_of(times: np.ndarray, grid: BeatGrid) -> np.ndarray:
    """The step that each time is on, or -1."""
    places = np.maximum.accumulate(step_times(grid))
    nearest = np.searchsorted((places[1:] + places[:-1]) / 2, times)
    return np.where(np.abs(places[nearest] - times) <= _ON_A_STEP_MS, nearest, -1)


class HitSoundModel(nn.Module):
    """Dilated convolutions over sixteenths, reaching four bars each way."""

    def __init__(self, width: int = 40) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Dropout(0.2),
            nn.Linear(_FEATURES, width),
            *(NeighbourMix(width, distance) for distance in (1, 2, 4, 8, 16, 32)),
            nn.Dropout(0.1),
            nn.Linear(width, len(ADDITIONS)),
        )

    def forward(self, steps: Tensor) -> Tensor:
        """Songs by steps by features, to a logit for each of ADDITIONS."""
        return self.layers(steps).float() - 2


@torch.inference_mode()
def hear_additions(model: HitSoundModel, levels: np.ndarray, grid: BeatGrid) -> np.ndarray:
    """For each step, the hitSound bits that a row there should have."""
    chances = model(torch.from_numpy(step_features(levels, grid))[None])[0].sigmoid().numpy()
    return (chances > _LEAST_CHANCES) @ BITS


def sounds_for(notes: Notes, additions: np.ndarray, grid: BeatGrid) -> list[str]:
    """Each note's `hitSound,hitSample`. The first of a row plays all of its additions."""
    steps, is_first = steps_of(notes.start, grid), np.diff(notes.row_of_note, prepend=-1) > 0
    bits = np.where(is_first & (steps >= 0), additions[steps], 0).tolist()
    return [f"{each},0:0:0:{_VOLUME}:" if each else "" for each in bits]
