"""The training songs as a trained rhythm part hears them, and the errors it makes on new ones."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import torch

from lanesmith.charting.targets import Progress
from lanesmith.listening.repeats import SOUND_WIDTH, beat_sounds
from lanesmith.networks.device import best_device, low_precision
from lanesmith.networks.weights import load_weights
from lanesmith.noter.hearing import hear, score_table, score_ticks
from lanesmith.noter.inputs import SCORES, ChartInputs, sigmoid
from lanesmith.noter.rhythm import RhythmModel
from lanesmith.planner.music import Survey, survey
from lanesmith.representation.plan import Origin, describe_chart
from lanesmith.training.data.corpus import Corpus
from lanesmith.training.data.examples import Entry, Example
from lanesmith.training.data.preparing import digest, save_array
from lanesmith.training.data.tracks import pitches_at
from lanesmith_osu.grid import TICKS_PER_BEAT

_SONGS_IN_MEMORY, _SCORES_IN_MEMORY = 1000, 2000
_CHARTS_COMPARED = 150
_LEAST_TRUST = 0.4


def _tick_times(example: Example) -> np.ndarray:
    return example.grid.time_of(np.arange(example.grid.ticks)) + example.entry.lag_ms


class SongFeatures:
    """Makes the Noter's inputs for training charts."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, with_grid = corpus, {entry.grid: entry for entry in corpus.entries}

        @lru_cache(_SONGS_IN_MEMORY)
        def of_grid(grid: str) -> tuple[np.ndarray, np.ndarray]:
            entry = with_grid[grid]
            audio, times = entry.audio or "", _tick_times(corpus.example(entry.file))
            pitch = pitches_at(corpus.tracks(audio), times)
            return beat_sounds(corpus.spectrum(audio), times), pitch

        self.sounds_and_pitch = of_grid

    def inputs(
        self, example: Example, rng: np.random.Generator, scores: np.ndarray | None = None
    ) -> ChartInputs:
        grid, entry = example.grid, example.entry
        sounds = np.zeros((grid.beats, SOUND_WIDTH), np.float32)
        pitch = np.zeros((grid.ticks, 2), np.float32)
        if entry.audio:
            sounds, pitch = self.sounds_and_pitch(entry.grid)
        if scores is None:
            scores = np.zeros((grid.ticks, len(SCORES)), np.float32)
        conditions = example.noisy_conditions(rng)
        return ChartInputs(grid, entry.keys, conditions, scores, sounds, pitch, bool(entry.audio))


class RhythmCache:
    """What one rhythm part makes of each song and chart. It is kept on disk."""

    def __init__(self, corpus: Corpus, weights: Path) -> None:
        self._corpus, self._weights = corpus, weights
        self._charts: dict[str, list[Entry]] = defaultdict(list)
        for entry in filter(lambda entry: entry.audio, corpus.entries):
            self._charts[entry.grid].append(entry)
        self._load = lru_cache(_SCORES_IN_MEMORY)(np.load)

    @cached_property
    def _folder(self) -> Path:
        return self._corpus.cache / f"rhythm-{digest(self._weights.read_bytes())[:16]}"

    @cached_property
    def _model(self) -> RhythmModel:
        return load_weights(self._weights, RhythmModel).to(best_device())

    def _files(self, entry: Entry) -> list[Path]:
        names = [Path(entry.file).stem, *(f"{entry.grid}-{field}" for field in Survey._fields)]
        return [self._folder / f"{name}.npy" for name in names]

    @torch.no_grad()
    def _listen(self, entry: Entry) -> list[Path]:
        if all(file.exists() for file in self._files(entry)):
            return self._files(entry)
        corpus, model, example = self._corpus, self._model, self._corpus.example(entry.file)
        grid, audio, times = example.grid, entry.audio or "", _tick_times(example)
        with low_precision(model.device):
            heard = hear(model, corpus.frames(audio, model.pretrained), times, grid)
            bars = survey(model, heard, corpus.spectrum(audio), times, grid)
            for file, values in zip(self._files(entry)[1:], bars, strict=True):
                save_array(file, values.astype(np.float32))
            for chart in self._charts[entry.grid]:
                description = describe_chart(chart.keys, chart.stars, Origin(chart.origin))
                scores = score_table(score_ticks(model, heard, grid, description))
                save_array(self._files(chart)[0], scores.astype(np.float16))
        return self._files(entry)

    def prepare(self, entries: Sequence[Entry], progress: Progress) -> None:
        for done, entry in enumerate(entries):
            progress(done / len(entries), f"listening for chart {done + 1:,} of {len(entries):,}")
            self._listen(entry)

    def survey(self, entry: Entry) -> Survey:
        return Survey(*map(self._load, self._listen(entry)[1:]))

    def scores(self, entry: Entry) -> np.ndarray:
        """Ticks by SCORES."""
        return self._load(self._listen(entry)[0]).astype(np.float32)

    def _skill(self, held_out: bool) -> np.ndarray:
        """For rows, chords and holds: how well the scores correlate with the mappers' choices."""
        entries = [e for e in self._corpus.split(held_out) if e.audio and e.keys > 1]
        found = [[np.nan] * 3]
        for entry in entries[:: max(1, len(entries) // _CHARTS_COMPARED)]:
            example, scores = self._corpus.example(entry.file), self.scores(entry)
            rows, quarters = example.rows, slice(None, None, TICKS_PER_BEAT // 4)
            pairs = [
                (sigmoid(scores[quarters, 0]), rows.counts(example.grid)[quarters, 0] > 0),
                (scores[rows.tick, 1], rows.size > 1),
                (scores[rows.tick, 3], rows.holds > 0),
            ]
            found.append(
                [np.corrcoef(x, y)[0, 1] if x.std() * y.std() else np.nan for x, y in pairs]
            )
        return np.nansum(found, 0) / np.isfinite(found).sum(0).clip(1)

    @cached_property
    def trust(self) -> np.ndarray:
        """For each of SCORES: the share of its skill on training songs that holds on new ones."""
        ratio = self._skill(True) / self._skill(False).clip(1e-3)
        return ratio.clip(_LEAST_TRUST, 1)[[0, 1, 1, 2, 2]].astype(np.float32)

    def blurred_scores(self, entry: Entry, rng: np.random.Generator) -> np.ndarray:
        """Scores as good as a new song's. A later part would trust the learned ones too much.

        They are mixed with those from elsewhere in the song, so errors repeat as the music does.
        """
        scores = self.scores(entry)
        if entry.song in self._corpus.held_out:
            return scores
        beats = scores.reshape(-1, TICKS_PER_BEAT, len(SCORES))
        mean, trust = beats.mean(0), self.trust ** rng.uniform(0.3, 1.7)
        elsewhere = np.roll(beats, rng.integers(len(beats)), 0)
        mixed = mean + trust * (beats - mean) + np.sqrt(1 - trust**2) * (elsewhere - mean)
        return mixed.reshape(scores.shape)
