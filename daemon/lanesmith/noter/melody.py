"""The tune's pull on the lanes: mappers often step right as the pitch rises."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from lanesmith.networks.layers import mlp

TUNE_ROWS = np.array([-1, -2, 1])  # the rows whose pitch is compared with this one's
_STEP_EDGES = np.array([0, 2, 4, 7, 11])  # semitones; a wide step is often another instrument
_FASTEST_STEP_MS = 110  # any faster, and following the tune makes trills
_FEATURES = len(_STEP_EDGES) + 5 + len(TUNE_ROWS)


class Tune(NamedTuple):
    direction: Any  # rows, TUNE_ROWS: 1 if this row is higher than that one, -1 if lower
    features: Any  # rows, TUNE_ROWS, features: how far that can be trusted
    heard: Any  # rows, TUNE_ROWS
    is_step: Any  # rows, TUNE_ROWS: both are single notes, one after the other


def describe_tune(pitch: np.ndarray, time: np.ndarray, size: np.ndarray, rows: np.ndarray) -> Tune:
    """For the chosen `rows`. `pitch` is every row's note and its clarity."""
    note, clarity = pitch.T
    own, other = rows[:, None], (rows[:, None] + TUNE_ROWS).clip(0, len(time) - 1)
    step, above = note[own] - note[other], clarity - np.median(clarity)
    columns = np.broadcast_arrays(
        *(np.abs(step) <= edge for edge in _STEP_EDGES),
        3 * np.minimum(above[own], above[other]),
        3 * (np.minimum(clarity[own], clarity[other]) - 1.5),
        np.log(np.abs(time[own] - time[other]).clip(40, 2000) / 200),
        size[own] > 1,
        size[other] > 1,
        *np.eye(len(TUNE_ROWS)),
    )
    heard = clarity[own] * clarity[other] > 0
    is_step = (size[own] * size[other] == 1) & (np.abs(TUNE_ROWS) == 1)
    is_step &= np.abs(time[own] - time[other]) > _FASTEST_STEP_MS
    return Tune(np.sign(step), np.stack(columns, -1, dtype=np.float32), heard, is_step)


class Melody(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.pulls = mlp(_FEATURES, 24, 2)
        for weight in self.pulls[-1].parameters():
            nn.init.zeros_(weight)

    def forward(self, tune: Tune, centre: Tensor, beside: Tensor, strength: float) -> Tensor:
        """Rows by patterns. `centre` is each pattern's, and `beside` the tokens of TUNE_ROWS."""
        follow, stay = (self.pulls(tune.features) * (tune.heard & (beside > 0))[..., None]).unbind(
            2
        )
        move = torch.tanh(4 * (centre - centre[beside][..., None]))
        with_tune = (torch.where(tune.is_step, strength, 1.0) * follow * tune.direction)[
            ..., None
        ] * move
        return (with_tune - stay[..., None] * move.abs()).sum(1)
