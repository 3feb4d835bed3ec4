"""A trained model's parts, loaded together."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from lanesmith.listening.encoders import AudioEncoder, recorded_encoder
from lanesmith.networks.model_folder import check_model, weights_file
from lanesmith.networks.weights import load_weights
from lanesmith.noter.accents import AccentModel
from lanesmith.noter.holds import HoldModel
from lanesmith.noter.lanes import LaneModel
from lanesmith.noter.rhythm import RhythmModel
from lanesmith.noter.rows import RowModel
from lanesmith.planner.model import KEY_COUNTS, STAR_LEVELS, Planner
from lanesmith.representation.style_axes import AXES


@dataclass(frozen=True)
class Model:
    planner: Planner
    rhythm: RhythmModel
    rows: RowModel
    accents: AccentModel
    lanes: LaneModel
    holds: HoldModel
    encoder: AudioEncoder

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> Model:
        encoder = check_model(folder)["rhythm"].encoder
        return cls(
            load_weights(weights_file(folder, "planner"), Planner).to(device),
            load_weights(weights_file(folder, "rhythm"), RhythmModel).to(device),
            load_weights(weights_file(folder, "rows"), RowModel).to(device),
            load_weights(weights_file(folder, "accents"), AccentModel).to(device),
            load_weights(weights_file(folder, "lanes"), LaneModel).to(device),
            load_weights(weights_file(folder, "holds"), HoldModel).to(device),
            recorded_encoder(encoder, device),
        )

    @property
    def device(self) -> torch.device:
        return self.rhythm.device

    def real_styles(self, keys: int, stars: float) -> dict[str, tuple[float, ...]]:
        """Each axis's 5th percentile, median and 95th percentile in real charts like this."""
        table = self.planner.calibration[KEY_COUNTS.index(keys)].cpu().numpy()
        return {
            axis: tuple(float(np.interp(stars, STAR_LEVELS, column)) for column in levels)
            for axis, levels in zip(AXES, table.T, strict=True)
        }
