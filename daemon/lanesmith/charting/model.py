"""A trained model's four parts, loaded together."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from lanesmith.charting.song import MUSIC_FEATURES
from lanesmith.listening.encoders import AudioEncoder, recorded_encoder
from lanesmith.networks.model_folder import check_model, part_file
from lanesmith.networks.weights import load_weights
from lanesmith.noter.holds import HoldModel
from lanesmith.noter.lanes import LaneModel
from lanesmith.noter.rhythm import RhythmModel
from lanesmith.planner.model import KEY_COUNTS, STAR_LEVELS, Planner
from lanesmith.representation.style_axes import AXES


@dataclass(frozen=True)
class Model:
    planner: Planner
    rhythm: RhythmModel
    lanes: LaneModel
    holds: HoldModel
    encoder: AudioEncoder

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> Model:
        encoder = check_model(folder)["rhythm"].encoder
        return cls(
            load_weights(part_file(folder, "planner"), partial(Planner, MUSIC_FEATURES)).to(device),
            load_weights(part_file(folder, "rhythm"), RhythmModel).to(device),
            load_weights(part_file(folder, "lanes"), LaneModel).to(device),
            load_weights(part_file(folder, "holds"), HoldModel).to(device),
            recorded_encoder(encoder, device),
        )

    @property
    def device(self) -> torch.device:
        return self.rhythm.tokens.device

    def real_styles(self, keys: int, stars: float) -> dict[str, tuple[float, ...]]:
        """Each axis's 5th percentile, median and 95th percentile in real charts like this."""
        table = self.planner.calibration[KEY_COUNTS.index(keys)].cpu().numpy()
        return {
            axis: tuple(float(np.interp(stars, STAR_LEVELS, column)) for column in levels)
            for axis, levels in zip(AXES, table.T, strict=True)
        }
