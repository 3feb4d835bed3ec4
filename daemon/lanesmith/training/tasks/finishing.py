"""Examples and losses for the models of kiai and of hit sounds."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lanesmith.charting.targets import Progress
from lanesmith.finishing.features import step_levels
from lanesmith.finishing.hit_sounds import BITS, HitSoundModel, step_features, steps_of
from lanesmith.finishing.kiai import KiaiModel, bar_features
from lanesmith.listening.spectrogram import FRAME_MS
from lanesmith.training.data.corpus import Corpus
from lanesmith.training.tasks.task import Task
from lanesmith_osu.beatmap import TAIKO, Beatmap
from lanesmith_osu.grid import BeatGrid
from lanesmith_osu.mapset import charts_by_audio, read_charts
from lanesmith_osu.sounds import additions_by_time

_SONGS_IN_MEMORY = 400
_USUAL_KIAI_SHARE = 0.05, 0.7  # of a chart's length; others are flashes, or mark nothing
_USUAL_SOUNDED_SHARE = 0.1, 0.9  # of its rows


class Labelled(NamedTuple):
    """One song, by bars or by steps."""

    features: np.ndarray
    targets: np.ndarray  # the share of its charts that say yes
    weights: np.ndarray


def has_usual_kiai(chart: Beatmap) -> bool:
    first, last = chart.notes.rows[[0, -1]]
    lit = np.diff(np.clip(chart.kiai, first, last).reshape(-1, 2)).sum()
    return _USUAL_KIAI_SHARE[0] < lit / max(last - first, 1) < _USUAL_KIAI_SHARE[1]


def has_usual_hit_sounds(chart: Beatmap) -> bool:
    """In taiko, they are the notes' colours."""
    share = (additions_by_time(chart)[1] > 0).mean()
    return chart.mode != TAIKO and _USUAL_SOUNDED_SHARE[0] < share < _USUAL_SOUNDED_SHARE[1]


class _FinishingTask(Task):
    """The cache has neither label, so they are read from the library's own files."""

    examples: ClassVar[int]
    length: ClassVar[int]
    weight_decay = 0.2

    def __init__(self, model: nn.Module, corpus: Corpus, folder: Path) -> None:
        super().__init__(model, corpus, folder)
        self._song = lru_cache(_SONGS_IN_MEMORY)(self._read_song)

    def _teaches(self, chart: Beatmap) -> bool:
        raise NotImplementedError

    def _label(self, charts: Sequence[Beatmap], levels: np.ndarray, grid: BeatGrid) -> Labelled:
        raise NotImplementedError

    def _read_song(self, audio: str) -> Labelled | None:
        file = self.corpus.audio_files[audio]
        charts = [
            chart
            for chart in charts_by_audio(read_charts(file.parent)[0]).get(file, ())
            if not chart.is_generated and len(chart.notes) and self._teaches(chart)
        ]
        if not (charts := [chart for chart in charts if chart.has_timing]):
            return None
        spectrum = self.corpus.spectrum(audio)
        grid = BeatGrid.over(charts[0].timing, len(spectrum) * FRAME_MS)
        return self._label(charts, step_levels(spectrum, grid), grid)

    @cached_property
    def _songs(self) -> list[list[str]]:
        splits = ({e.audio for e in self.corpus.split(held) if e.audio} for held in (False, True))
        return [list(filter(self._song, sorted(audios))) for audios in splits]

    def has_data(self, held_out: bool) -> bool:
        return bool(self._songs[held_out])

    def prepare(self, progress: Progress) -> None:
        self.has_data(False)

    def _excerpt(self, audio: str, rng: np.random.Generator) -> list[np.ndarray]:
        song = self._song(audio)
        assert song
        first = rng.integers(max(len(song.features) - self.length, 0) + 1)
        parts = [part[first : first + self.length] for part in song]
        # Each song sounds a little different each time, or the few there are get memorised.
        width = song.features.shape[1]
        parts[0] = parts[0] * rng.lognormal(0, 0.2, width) + rng.normal(0, 0.2, width)
        padding = (0, self.length - len(parts[0])), (0, 0)
        return [np.pad(part.astype(np.float32), padding) for part in parts]

    def batch(self, rng: np.random.Generator, held_out: bool) -> list[Tensor]:
        chosen = rng.choice(self._songs[held_out], self.examples)
        examples = [self._excerpt(str(audio), rng) for audio in chosen]
        return [torch.from_numpy(np.stack(column)) for column in zip(*examples, strict=True)]

    def _loss(self, batch: Sequence[Tensor]) -> Tensor:
        features, targets, weights = batch
        logits = self.model(features)
        losses = functional.binary_cross_entropy_with_logits(
            logits, targets.expand_as(logits), reduction="none"
        )
        return (losses * weights).mean() / weights.mean().clamp(min=1e-6)


class KiaiTask(_FinishingTask):
    build = KiaiModel
    examples, length = 12, 128

    def _teaches(self, chart: Beatmap) -> bool:
        return has_usual_kiai(chart)

    def _label(self, charts: Sequence[Beatmap], levels: np.ndarray, grid: BeatGrid) -> Labelled:
        middles = grid.bar_edges[:-1] + np.diff(grid.bar_edges) / 2
        lit = [np.searchsorted(np.ravel(chart.kiai), middles) % 2 for chart in charts]
        # A chart that stops early says nothing about the choruses after it.
        last = max(chart.notes.end.max() for chart in charts)
        is_known = (middles < last) | (last > 0.85 * grid.length_ms)
        return Labelled(bar_features(levels, grid), np.mean(lit, 0)[:, None], is_known[:, None])

    def forward(self, batch: Sequence[Tensor]) -> dict[str, Tensor]:
        return {"kiai": self._loss(batch)}


class HitSoundTask(_FinishingTask):
    build = HitSoundModel
    examples, length = 12, 256

    def _teaches(self, chart: Beatmap) -> bool:
        return has_usual_hit_sounds(chart)

    def _label(self, charts: Sequence[Beatmap], levels: np.ndarray, grid: BeatGrid) -> Labelled:
        rows, sounded = np.zeros((len(levels), 1)), np.zeros((len(levels), len(BITS)))
        for times, bits in map(additions_by_time, charts):
            steps = steps_of(times, grid)
            rows[steps[steps >= 0]] += 1
            sounded[steps[steps >= 0]] += bits[steps >= 0, None] & BITS > 0
        return Labelled(step_features(levels, grid), sounded / rows.clip(1), rows > 0)

    def forward(self, batch: Sequence[Tensor]) -> dict[str, Tensor]:
        return {"hit sounds": self._loss(batch)}
