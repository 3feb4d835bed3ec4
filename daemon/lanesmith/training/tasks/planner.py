"""Training the Planner, on what the trained rhythm part hears."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from lanesmith.planner.model import Planner, describe_request, signal_and_noise
from lanesmith.planner.music import REFERENCE_STARS, SKETCHED, Music, describe_music, no_music
from lanesmith.representation.plan import CHANNELS, INVERSE, SHORT_LN, SIZE, Origin, normalise
from lanesmith.training.data.examples import Example
from lanesmith.training.tasks.calibration import calibrate
from lanesmith.training.tasks.listening_task import ListeningTask
from lanesmith.training.tasks.task import stacked

_BARS, _HEARD, _SILENT = 112, 9, 5
_NEW_SONG_ERROR = np.array([0.3, 0.5, 0.6, 0.3])  # for each of SKETCHED, in its spreads


class _Plans(NamedTuple):
    """Each field but `music` is bars by features; a batch has one more axis in front."""

    plan: Any
    noise: Any
    level: Any
    request: Any
    weight: Any
    music: Music


def _sketch_errors(bars: int, rng: np.random.Generator) -> np.ndarray:
    """Like the rhythm part's on new songs. On learned ones, the Planner would trust it too much."""
    by_bar, by_passage = rng.standard_normal((2, bars, len(SKETCHED)))
    passage = np.cumsum(rng.random(bars) < 0.15).clip(max=bars - 1)
    error = (by_bar + by_passage[passage]) * _NEW_SONG_ERROR * rng.uniform(0.3, 1.1)
    return np.tile(error, len(REFERENCE_STARS))


class PlannerTask(ListeningTask):
    build = Planner
    weight_decay = 0.1

    def begin_anew(self) -> None:
        self.model.calibration.copy_(torch.from_numpy(calibrate(self.corpus.entries)))

    def _music(self, example: Example, rng: np.random.Generator) -> Music:
        entry, grid = example.entry, example.grid
        if not entry.audio:
            return no_music(grid.bars)
        bars, (sounds, _) = self.rhythm.survey(entry), self.songs.sounds_and_pitch(entry.grid)
        if entry.song in self.corpus.held_out:
            return describe_music(bars, sounds, grid)
        bars = bars._replace(sketch=bars.sketch + _sketch_errors(grid.bars, rng))
        music = describe_music(bars, sounds, grid)
        shape = music.features.shape
        noise = rng.normal(0, 0.1, shape) + rng.normal(0, 0.15, shape[1])
        return music._replace(features=(music.features + noise).astype(np.float32))

    def _chart(self, example: Example, rng: np.random.Generator) -> _Plans:
        entry, bars = example.entry, example.grid.bars
        crop = (rng.integers(max(1, bars - _BARS + 1)) + np.arange(_BARS)) % bars
        asked = rng.random()
        style = {axis: share for axis, share in entry.style.items() if rng.random() < asked}
        if rng.random() < 0.7:  # generating always asks for a share of holds
            style["ln"] = entry.style["ln"]
        weight = np.ones((_BARS, len(CHANNELS))) * (np.arange(_BARS) < bars)[:, None]
        weight[:, [INVERSE, SHORT_LN]] *= 1 if entry.style["ln"] > 0.01 else 0.2
        weight[:, SIZE:] *= entry.origin != Origin.OTHER_MODE
        level = np.full(weight.shape, min(1, rng.uniform(0.03, 1.25)))
        if rng.random() < 0.25:
            level[np.abs(np.arange(_BARS) - rng.uniform(0, _BARS)) > rng.uniform(1, 24)] = 0
        if rng.random() < 0.15:
            level[:, rng.random(len(CHANNELS)) < 0.25] = 0
        request = np.tile(describe_request(example.description(rng), style), (_BARS, 1))
        # A short song comes round again. Its copy must not give the answer away.
        noise = rng.standard_normal((bars, len(CHANNELS)))[crop]
        level = level[np.arange(_BARS) % bars]
        arrays = normalise(example.plan[crop]), noise, level, request, weight * (level > 0)
        music = self._music(example, rng).window(crop)
        return _Plans._make([*(array.astype(np.float32) for array in arrays), music])

    def batch(self, rng: np.random.Generator, held_out: bool) -> _Plans:
        return stacked([self._chart(e, rng) for e in self.examples(_HEARD, _SILENT, rng, held_out)])

    def forward(self, batch: _Plans) -> dict[str, Tensor]:
        kept, added = signal_and_noise(batch.level)
        noisy = kept * batch.plan + added * batch.noise
        velocity = self.model(noisy, batch.level, batch.music, batch.request)
        error = (velocity - (added * batch.plan - kept * batch.noise)).square()
        return {"velocity": (error * batch.weight).sum() / batch.weight.sum().clamp(min=1)}
