"""Examples and loss for the model that hears beats."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lanesmith.listening.beat_model import BeatModel
from lanesmith.listening.spectrogram import BANDS, FRAME_MS
from lanesmith.representation.plan import Origin
from lanesmith.training.data.corpus import Corpus
from lanesmith.training.data.examples import Entry
from lanesmith.training.tasks.task import Task
from lanesmith_osu.timing import Timing

_EXAMPLES, EXAMPLE_FRAMES = 8, 1200
_TARGET_WIDTH_MS = 14  # mappers' offsets differ by about this much
_SHORTEST_TRUSTED_BARS = 8
_WALTZ_SHARE, _EXTREME_TEMPO_SHARE = 0.12, 0.12


class BeatSong(NamedTuple):
    spectrogram: np.ndarray
    beats: np.ndarray  # in ms, from the first note to the last
    places: np.ndarray  # each beat's place in its bar; -1 where the bar lines can't be trusted


def label_beats(
    timing: Timing, start: float, end: float, has_bars: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The beats and places of a BeatSong. There is at least one."""
    times, places = [], []
    edges = np.clip([start, *(red.time for red in timing.reds[1:]), end], start, end)
    for red, since, until in zip(timing.reds, edges, edges[1:], strict=False):
        numbers = np.arange(*np.ceil((np.array([since, until]) - 5 - red.time) / red.beat_length))
        times.append(red.time + numbers * red.beat_length)
        # Lines that follow rubato fall anywhere in the bar.
        trusted = has_bars and len(numbers) >= _SHORTEST_TRUSTED_BARS * red.meter
        places.append(numbers % red.meter if trusted else np.full(len(numbers), -1))
    if not sum(map(len, times)):
        return np.array([start]), np.array([-1])
    return np.concatenate(times), np.concatenate(places).astype(int)


def beat_example(song: BeatSong, random: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Spectrogram, targets and their weights for a stretch at a random speed, key and tone."""
    rate = np.exp(random.normal(0, 0.3 if random.random() < _EXTREME_TEMPO_SHARE else 0.07))
    # Twice as much as is needed, as some may be cut.
    times = np.arange(2 * EXAMPLE_FRAMES) * FRAME_MS * rate
    latest = max(song.beats[0], song.beats[-1] - times[EXAMPLE_FRAMES])
    times += random.uniform(song.beats[0], latest)
    if random.random() < _WALTZ_SHARE:
        # Nearly all charts are in 4/4. Cutting out each bar's last beat makes 3/4.
        beat = np.searchsorted(song.beats, times + 60).clip(1) - 1
        times = times[(song.places[beat] != 3) | (times > song.beats[-1])]
    times = np.resize(times, EXAMPLE_FRAMES)

    frames = (times / FRAME_MS).round().astype(int).clip(0, len(song.spectrogram) - 1)
    bands = (np.arange(BANDS) * random.uniform(0.93, 1.07)).round().astype(int).clip(0, BANDS - 1)
    tone = np.interp(np.arange(BANDS), np.linspace(0, BANDS, 5), random.normal(0, 12, 5))
    spectrogram = (song.spectrogram[frames].take(bands, 2) + tone.astype(np.int16)).clip(0)

    nearest = np.searchsorted((song.beats[1:] + song.beats[:-1]) / 2, times)
    on_beat = np.exp(-0.5 * ((times - song.beats[nearest]) / rate / _TARGET_WIDTH_MS) ** 2)
    place, charted = song.places[nearest], times <= song.beats[-1]
    targets = np.stack([on_beat, on_beat * (place == 0)], 1)
    weights = np.stack([charted, 2 * (charted & (place >= 0))], 1)
    return spectrogram, targets.astype(np.float32), weights.astype(np.float32)


class BeatTask(Task):
    build = BeatModel
    learning_rate = 3e-3

    def __init__(self, model: BeatModel, corpus: Corpus, folder: Path) -> None:
        super().__init__(model, corpus, folder)
        # One chart for each audio file, so that large sets count no more than small ones.
        self.songs = [
            list({entry.audio: entry for entry in corpus.split(held_out) if entry.audio}.values())
            for held_out in (False, True)
        ]

    def has_data(self, held_out: bool) -> bool:
        return bool(self.songs[held_out])

    def _song(self, entry: Entry) -> BeatSong:
        example = self.corpus.example(entry.file)
        timing, (start, end) = example.grid.timing, example.grid.time_of(example.rows.tick[[0, -1]])
        # Malody charts often start their count on any beat, and a StepMania stop restarts it.
        has_bars = entry.origin in (Origin.MANIA, Origin.OTHER_MODE) or (
            entry.origin == Origin.STEPMANIA and len(timing.reds) == 1
        )
        labels = label_beats(timing, start, end, has_bars)
        return BeatSong(self.corpus.spectrum(str(entry.audio)), *labels)

    def batch(self, rng: np.random.Generator, held_out: bool) -> list[Tensor]:
        songs = self.songs[held_out]
        chosen = rng.integers(len(songs), size=_EXAMPLES)
        examples = [beat_example(self._song(songs[number]), rng) for number in chosen]
        return [torch.from_numpy(np.stack(column)) for column in zip(*examples, strict=True)]

    def forward(self, batch: Sequence[Tensor]) -> dict[str, Tensor]:
        spectrogram, targets, weights = batch
        losses = functional.binary_cross_entropy_with_logits(
            self.model(spectrogram), targets, weights, reduction="none"
        )
        return dict(zip(("beat", "downbeat"), losses.mean((0, 1)), strict=True))
