"""Training the Planner, on what the trained rhythm stream hears."""

from __future__ import annotations

from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lanesmith.charting.song import MUSIC_FEATURES, as_if_unheard, understand
from lanesmith.charting.targets import Progress
from lanesmith.networks.device import best_device
from lanesmith.networks.model_folder import part_file
from lanesmith.networks.weights import load_weights
from lanesmith.noter.rhythm import RhythmModel
from lanesmith.planner.model import Planner, describe_request, signal_and_noise
from lanesmith.representation.plan import CHANNELS, INVERSE, SHORT_LN, SIZE, Origin, normalise
from lanesmith.training.data.corpus import Corpus, Draw
from lanesmith.training.data.examples import Example
from lanesmith.training.tasks.calibration import calibrate
from lanesmith.training.tasks.lanes import KEY_SHARES, keyboard_weight
from lanesmith.training.tasks.rhythm import listening_draw
from lanesmith.training.tasks.task import Task

_BARS, _WITH_AUDIO, _WITHOUT = 96, 10, 6
_SONGS_IN_MEMORY = 20_000


class PlannerTask(Task):
    build = partial(Planner, MUSIC_FEATURES)
    weight_decay = 0.1

    def __init__(self, model: Planner, corpus: Corpus, folder: Path) -> None:
        super().__init__(model, corpus, folder)
        rhythm = load_weights(part_file(folder, "rhythm"), RhythmModel).to(best_device())
        self.heard = [listening_draw(corpus, held_out) for held_out in (False, True)]
        self.silent = [
            Draw(corpus, corpus.split(held_out), keyboard_weight, {**KEY_SHARES, 4: 0.35})
            for held_out in (False, True)
        ]
        with_grid = {entry.grid: entry for entry in corpus.entries}

        @lru_cache(_SONGS_IN_MEMORY)
        def music(grid: str) -> np.ndarray:
            entry = with_grid[grid]
            spectrum = corpus.spectrum(entry.audio or "")
            frames = corpus.frames(entry.audio or "", rhythm.pretrained)
            return understand(rhythm, spectrum, corpus.example(entry.file).grid, frames).music

        self.music = music

    def begin_anew(self) -> None:
        self.model.calibration.copy_(torch.from_numpy(calibrate(self.corpus.entries)))

    def prepare(self, progress: Progress) -> None:
        grids = {entry.grid for entry in self.heard[False].entries}
        for done, grid in enumerate(grids):
            progress(done / len(grids), f"listening to song {done + 1:,} of {len(grids):,}")
            self.music(grid)

    def has_data(self, held_out: bool) -> bool:
        return bool(self.heard[held_out])

    def _chart(self, example: Example, heard: bool, rng: np.random.Generator) -> list[np.ndarray]:
        entry, bars = example.entry, example.grid.bars
        crop = (rng.integers(max(1, bars - _BARS + 1)) + np.arange(_BARS)) % bars
        music = np.zeros((_BARS, MUSIC_FEATURES))
        if heard:
            music = self.music(entry.grid)[crop]
            if entry.song not in self.corpus.held_out:
                music = as_if_unheard(music, rng)
        asked = rng.random()
        style = {axis: share for axis, share in entry.style.items() if rng.random() < asked}
        weight = np.ones((_BARS, len(CHANNELS))) * (np.arange(_BARS) < bars)[:, None]
        weight[:, [INVERSE, SHORT_LN]] *= 1 if entry.style["ln"] > 0.01 else 0.2
        weight[:, SIZE:] *= entry.origin != Origin.OTHER_MODE
        level = np.full(weight.shape, min(1, rng.uniform(0.03, 1.25)))
        if rng.random() < 0.25:
            level[np.abs(np.arange(_BARS) - rng.uniform(0, _BARS)) > rng.uniform(1, 24)] = 0
        if rng.random() < 0.12:
            level[:, rng.random(len(CHANNELS)) < 0.25] = 0
        request = np.tile(describe_request(example.description, style), (_BARS, 1))
        noise = rng.standard_normal(weight.shape)
        return [normalise(example.plan[crop]), noise, level, music, request, weight * (level > 0)]

    def batch(self, rng: np.random.Generator, held_out: bool) -> Any:
        draws = [(self.heard, True)] * _WITH_AUDIO + [(self.silent, False)] * _WITHOUT
        charts = [self._chart(d[held_out](rng), heard, rng) for d, heard in draws if d[held_out]]
        return [torch.from_numpy(np.stack(part)).float() for part in zip(*charts, strict=True)]

    def forward(self, batch: Any) -> dict[str, Tensor]:
        plan, noise, level, music, request, weight = batch
        kept, added = signal_and_noise(level)
        velocity = self.model(kept * plan + added * noise, level, music, request)
        error = (velocity - (added * plan - kept * noise)).square()
        return {"velocity": (error * weight).sum() / weight.sum().clamp(min=1)}
