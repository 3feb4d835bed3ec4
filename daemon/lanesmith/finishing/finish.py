"""All that the finishing networks hear in a song."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lanesmith.finishing.features import step_levels
from lanesmith.finishing.hit_sounds import HitSoundModel, hear_additions, sounds_for
from lanesmith.finishing.kiai import Choruses, KiaiModel, find_choruses
from lanesmith.networks.device import one_thread
from lanesmith.networks.model_folder import SHIPPED, part_file
from lanesmith.networks.weights import load_weights
from lanesmith_osu.grid import BeatGrid
from lanesmith_osu.notes import Notes


class Finish(NamedTuple):
    grid: BeatGrid
    choruses: Choruses
    additions: np.ndarray

    def sounds_for(self, notes: Notes) -> list[str]:
        return sounds_for(notes, self.additions, self.grid)


@lru_cache(4)
def _loaded(file: Path, build: type, changed: int) -> Any:
    """Loading takes longer than hearing a song. `changed` tells a file that was trained again."""
    return load_weights(file, build)


def _network(model: Path, part: str, build: type) -> Any:
    own = part_file(model, part)
    file = own if own.is_file() else part_file(SHIPPED, part)
    return _loaded(file, build, file.stat().st_mtime_ns)


@one_thread()
def hear_finish(spectrum: np.ndarray, grid: BeatGrid, model: Path = SHIPPED) -> Finish:
    """With the model's own `kiai` and `hitsounds` parts, where it has them."""
    levels = step_levels(spectrum, grid)
    choruses = find_choruses(_network(model, "kiai", KiaiModel), levels, grid)
    hit_sounds = _network(model, "hitsounds", HitSoundModel)
    return Finish(grid, choruses, hear_additions(hit_sounds, levels, grid))
