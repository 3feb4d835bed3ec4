"""Training the audio encoder and the rhythm part."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lanesmith.noter.audio_encoder import Heard, describe_beats
from lanesmith.noter.rhythm import (
    HOLD_LEVELS,
    LARGEST_CHORD,
    RhythmModel,
    RhythmScores,
    rhythm_context,
)
from lanesmith.representation.plan import Origin, describe_chart
from lanesmith.training.data.augment import varied_audio
from lanesmith.training.data.corpus import Corpus
from lanesmith.training.data.examples import Entry, Example
from lanesmith.training.data.tracks import layers_at
from lanesmith.training.data.warps import Warp, no_warp, random_warp
from lanesmith.training.tasks.draws import keyboard_draw, listening_draw
from lanesmith.training.tasks.task import Task, stacked
from lanesmith_osu.grid import TICKS_PER_BEAT

_BEATS, _SONGS, _SILENT_CHARTS = 48, 12, 4
_TICKS = _BEATS * TICKS_PER_BEAT
_USUAL_HOLD_ODDS = 0.25
_STOP_WEIGHT = 2  # a note where the hardest chart rests is the error that players notice most
_TEACHERS_SHARE = 0.65  # of each target; the mapper has the rest


class _Crop(NamedTuple):
    """A run of a song's beats, and how it is changed."""

    beats: np.ndarray
    ticks: np.ndarray
    warp: Warp
    rate: float = 1
    has_audio: bool = False


class _Charts(NamedTuple):
    """One chart's arrays or, with one more axis in front, a batch's tensors."""

    beats: Any  # beats, features
    description: Any  # beats, features
    context: Any  # ticks, features
    counts: Any  # ticks, 2: the notes and holds to predict
    row_weight: Any  # ticks, like the next two
    size_weight: Any
    hold_weight: Any
    hold_bias: Any  # 1, 1


class _Batch(NamedTuple):
    audio: Tensor  # songs, ticks, features
    beats: Tensor  # songs, beats, features
    layers: Tensor  # songs, ticks, 2
    song: Tensor  # charts; one past the last song for silence
    charts: _Charts


def _hardness(entry: Entry) -> tuple[bool, float]:
    return entry.origin != Origin.OTHER_MODE, entry.stars


def _known(rng: np.random.Generator, has_audio: bool) -> tuple[np.ndarray, np.ndarray]:
    """For each tick, whether its row and its size are unmasked."""
    beat, kind = np.arange(_BEATS), rng.uniform(0 if has_audio else 0.55, 1)
    if kind < 0.6:
        known = beat < 0
    elif kind < 0.72:
        known = (beat + rng.integers(4)) % 4 < rng.integers(1, 4)
    elif kind < 0.84:
        known = np.abs(beat - rng.uniform(0, _BEATS)) > rng.uniform(1, _BEATS / 2)
    else:
        sizes = (beat + rng.integers(4)) % 4 < rng.choice([0, 0, 0, 2])
        return np.ones(_TICKS, bool), sizes.repeat(TICKS_PER_BEAT)
    return known.repeat(TICKS_PER_BEAT), known.repeat(TICKS_PER_BEAT)


def _crop(example: Example, rng: np.random.Generator) -> _Crop:
    """Mostly within the chart. Past the song's end it repeats."""
    first, last = example.rows.tick[[0, -1]] // TICKS_PER_BEAT
    start = rng.integers(first - _BEATS // 2, max(first, last - _BEATS // 2) + 1)
    start = np.clip(start, 0, max(0, example.grid.beats - _BEATS))
    beats = (start + np.arange(_BEATS)) % example.grid.beats
    ticks = (beats[:, None] * TICKS_PER_BEAT + np.arange(TICKS_PER_BEAT)).ravel()
    return _Crop(beats, ticks, no_warp(_TICKS))


def _scored(model: Any, batch: _Batch) -> tuple[Heard, RhythmScores]:
    sounds, charts = model.encoder(batch.audio, batch.beats), batch.charts
    heard = Heard(*(torch.cat([part, torch.zeros_like(part[:1])])[batch.song] for part in sounds))
    return sounds, model(heard, charts.beats, charts.description, charts.context)


class RhythmTask(Task):
    build = RhythmModel
    learning_rate = 1.5e-3
    weight_decay = 0.12

    def __init__(self, model: RhythmModel, corpus: Corpus, folder: Path) -> None:
        super().__init__(model, corpus, folder)
        self.heard = [listening_draw(corpus, held_out) for held_out in (False, True)]
        # Nearly all charts with audio are 4K, so chord sizes come from these.
        self.silent = [keyboard_draw(corpus, held_out, 0.15) for held_out in (False, True)]
        # Models that were trained apart err apart, so their mean knows more than each does.
        self.teachers = nn.ModuleList()
        self.siblings: dict[str, list[Entry]] = defaultdict(list)
        for entry in corpus.entries:
            self.siblings[entry.grid].append(entry)

    def has_data(self, held_out: bool) -> bool:
        return bool(self.heard[held_out])

    def _chart(
        self, example: Example, crop: _Crop, guide: Example | None, rng: np.random.Generator
    ) -> _Charts:
        beats, ticks, entry, grid = crop.beats, crop.ticks, example.entry, example.grid
        has_audio, stars, counts = crop.has_audio, entry.stars, example.rows.counts(grid)[ticks]
        description = describe_chart(entry.keys, stars * crop.rate, Origin(entry.origin))
        counts, (row_known, size_known) = crop.warp.counts(counts), _known(rng, has_audio)
        guidance = guide and (
            crop.warp.counts(guide.rows.counts(grid)[ticks]),
            guide.entry.stars - stars,
        )
        hardest = max(self.siblings[entry.grid], key=_hardness) if has_audio else entry
        in_stop = self.corpus.example(hardest.file).rows.stops(grid)[ticks] & (counts[:, 0] == 0)
        row_weight = np.where(in_stop, _STOP_WEIGHT, 1) * (1 if has_audio else 0.3)
        sized = (counts[:, 0] > 0) & ~size_known & (entry.origin != Origin.OTHER_MODE)
        # A chart with few holds puts them where the music asks for one, and so has most to teach.
        ln = entry.style["ln"]
        hold_weight = (0.3 / (ln + 0.08)) ** 0.5 if ln > 0.005 else 0.7
        # How much a mapper holds can't be heard. Left to guess it, the model would learn the songs.
        odds = np.clip(ln, 0.003, 0.9) / (1 - min(ln, 0.9)) / _USUAL_HOLD_ODDS
        is_for_feet = entry.origin == Origin.STEPMANIA
        return _Charts(
            beats=describe_beats(grid, crop.rate)[beats],
            description=np.tile(description, (_BEATS, 1)),
            context=rhythm_context(counts, row_known, size_known, *guidance or ()),
            counts=counts,
            row_weight=(grid.usable[ticks] & ~row_known) * row_weight.astype(np.float32),
            size_weight=sized * np.float32(0.3 if is_for_feet else 1),
            hold_weight=sized * np.float32(hold_weight * (0.6 if is_for_feet else 1)),
            hold_bias=np.full((1, 1), np.log(odds), np.float32),
        )

    def batch(self, rng: np.random.Generator, held_out: bool) -> _Batch:
        audio, beats, layers, charts, song_of_chart = [], [], [], [], []
        for song in range(_SONGS):
            first = self.heard[held_out](rng)
            crop, name = _crop(first, rng), first.entry.audio or ""
            times = first.grid.time_of(crop.ticks) + first.entry.lag_ms
            crop = crop._replace(has_audio=True)
            if not held_out:
                crop = crop._replace(rate=rng.lognormal(0, 0.07), warp=random_warp(_TICKS, rng))
            frames = self.corpus.frames(name, self.model.pretrained)
            audio.append(varied_audio(frames, crop.warp.times(times), crop.warp.fade, rng))
            beats.append(describe_beats(first.grid, crop.rate)[crop.beats])
            attacks = layers_at(self.corpus.tracks(name), crop.warp.times(times))
            layers.append(attacks * (crop.warp.fade == 0)[:, None])
            others = [e for e in self.siblings[first.entry.grid] if e is not first.entry]
            pair = [first]
            if others:
                pair.append(self.corpus.example(others[rng.integers(len(others))].file))
            for example, other in zip(pair, pair[::-1], strict=True):
                guide = other if others and rng.random() < 0.15 else None
                charts.append(self._chart(example, crop, guide, rng))
                song_of_chart.append(song)
        # A fixed count lets the processor reuse the kernels that it builds for each shape.
        total = 2 * _SONGS if self.silent[held_out] else len(charts)
        del charts[total - _SILENT_CHARTS :], song_of_chart[total - _SILENT_CHARTS :]
        while self.silent[held_out] and len(charts) < total:
            example = self.silent[held_out](rng)
            charts.append(self._chart(example, _crop(example, rng), None, rng))
            song_of_chart.append(_SONGS)
        sounds, described, labels = (torch.from_numpy(np.stack(x)) for x in (audio, beats, layers))
        return _Batch(sounds, described, labels, torch.tensor(song_of_chart), stacked(charts))

    @torch.no_grad()
    def _taught(self, batch: _Batch) -> list[Tensor]:
        """The teachers' mean logits, in the order of RhythmScores."""
        each = [_scored(teacher, batch)[1] for teacher in self.teachers.eval()]
        return [torch.stack(logits).mean(0) for logits in zip(*each, strict=True)]

    def forward(self, batch: _Batch) -> dict[str, Tensor]:
        model, charts = self.model, batch.charts
        sounds, scores = _scored(model, batch)
        size, holds = charts.counts[..., :1], charts.counts[..., 1:]
        levels = torch.arange(LARGEST_CHORD, device=size.device)
        row, chord, held = size > 0, size > levels[1:], holds > levels[:HOLD_LEVELS]
        if self.training and self.teachers:
            rows, chords, helds = self._taught(batch)
            row, chord, held = (
                torch.lerp(truth.float(), logits.sigmoid(), _TEACHERS_SHARE)
                for truth, logits in (
                    (row, rows[..., None]),
                    (chord, chords),
                    (held, helds + charts.hold_bias),
                )
            )

        def per_beat(logits: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
            total = F.binary_cross_entropy_with_logits(
                logits, truth.float(), weight[..., None], reduction="sum"
            )
            return total / (len(size) * _BEATS)

        return {
            "row": per_beat(scores.row[..., None], row, charts.row_weight),
            "layers": F.mse_loss(model.layer_attacks(sounds), batch.layers),
            "size": 0.8 * per_beat(scores.size, chord, charts.size_weight),
            "holds": per_beat(scores.holds + charts.hold_bias, held, charts.hold_weight),
        }
