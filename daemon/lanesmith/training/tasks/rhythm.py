"""Training the audio encoder and the rhythm stream."""

from __future__ import annotations

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from lanesmith.noter.audio_encoder import Heard, describe_beats
from lanesmith.noter.rhythm import (
    BEAT_TOKENS,
    HOLD_LEVELS,
    LARGEST_CHORD,
    RhythmModel,
    rhythm_context,
)
from lanesmith.representation.plan import RATE, STARS, Origin, describe_chart, has_plan
from lanesmith.training.data.augment import varied_audio
from lanesmith.training.data.corpus import Corpus, Draw
from lanesmith.training.data.examples import Entry, Example, blurred_conditions
from lanesmith.training.tasks.lanes import KEY_SHARES, keyboard_weight
from lanesmith.training.tasks.task import Task
from lanesmith_osu.grid import TICKS_PER_BEAT

# How much each game's charts can teach about what to play in a song.
LISTENING_WEIGHT = {
    Origin.MANIA: 3.0,
    Origin.KEYBOARD: 2.0,
    Origin.ROBEATS: 2.0,
    Origin.BMS: 1.0,
    Origin.STEPMANIA: 0.9,
    Origin.OTHER_MODE: 0.5,
}
_BEATS, _SONGS, _SILENT_CHARTS = 48, 12, 4
_TICKS = _BEATS * TICKS_PER_BEAT
_USUAL_HOLD_ODDS = 0.25
_BITS = 1 << np.arange(TICKS_PER_BEAT)


def listening_draw(corpus: Corpus, held_out: bool) -> Draw:
    """Charts with audio. A song with many charts counts for more, but not in proportion."""
    entries = [entry for entry in corpus.split(held_out) if entry.audio]
    charts = Counter(entry.audio for entry in entries)

    def weight(entry: Entry) -> float:
        return LISTENING_WEIGHT[Origin(entry.origin)] / charts[entry.audio] ** 0.6

    return Draw(corpus, entries, weight)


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


def _crop(example: Example, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A run of beats, mostly within the chart, and their ticks. Past the song's end it repeats."""
    first, last = example.rows.tick[[0, -1]] // TICKS_PER_BEAT
    start = rng.integers(first - _BEATS // 2, max(first, last - _BEATS // 2) + 1)
    start = np.clip(start, 0, max(0, example.grid.beats - _BEATS))
    beats = (start + np.arange(_BEATS)) % example.grid.beats
    return beats, (beats[:, None] * TICKS_PER_BEAT + np.arange(TICKS_PER_BEAT)).ravel()


class RhythmTask(Task):
    build = RhythmModel
    learning_rate = 1.5e-3
    weight_decay = 0.12

    def __init__(self, model: RhythmModel, corpus: Corpus, folder: Path) -> None:
        super().__init__(model, corpus, folder)
        self.heard = [listening_draw(corpus, held_out) for held_out in (False, True)]
        # Nearly all charts with audio are 4K, so chord sizes come from these.
        shares = {**KEY_SHARES, 4: 0.15}
        self.silent = [
            Draw(corpus, corpus.split(held_out), keyboard_weight, shares)
            for held_out in (False, True)
        ]
        self.siblings: dict[str, list[Entry]] = defaultdict(list)
        for entry in corpus.entries:
            self.siblings[entry.grid].append(entry)

    def has_data(self, held_out: bool) -> bool:
        return bool(self.heard[held_out])

    def begin_anew(self) -> None:
        rng, seen = np.random.default_rng(0), Counter[int]()
        for draw in filter(None, [self.heard[0], self.silent[0]] * 700):
            example = draw(rng)
            has_row = example.rows.rhythm(example.grid)[:, 0] > 0
            seen.update(set((has_row.reshape(-1, TICKS_PER_BEAT) @ _BITS).tolist()))
        commonest = np.resize([code for code, _ in seen.most_common(BEAT_TOKENS)], BEAT_TOKENS)
        self.model.tokens.copy_(torch.from_numpy(commonest[:, None] & _BITS > 0))

    def _chart(
        self,
        example: Example,
        crop: tuple[np.ndarray, np.ndarray],
        rate: float,
        guide: Example | None,
        rng: np.random.Generator,
        has_audio: bool,
    ) -> list[np.ndarray]:
        (beats, ticks), entry, grid = crop, example.entry, example.grid
        plan = example.plan[grid.bar_of_beat[beats[0]] : grid.bar_of_beat[beats].max() + 1].copy()
        if len(beats) > grid.beats:
            plan = example.plan.copy()
        plan[:, [STARS, RATE]] *= rate
        description = describe_chart(entry.keys, entry.stars * rate, Origin(entry.origin))
        conditions = blurred_conditions(description, plan, rng, hidden=0.45)
        rhythm = example.rows.rhythm(grid)[ticks]
        row_known, size_known = _known(rng, has_audio)
        guidance = guide and (guide.rows.rhythm(grid)[ticks], guide.entry.stars - entry.stars)
        sized = (rhythm[:, 0] > 0) & ~size_known & (entry.origin != Origin.OTHER_MODE)
        # A chart with few holds puts them where the music asks for one, and so has most to teach.
        ln = entry.style["ln"]
        hold_weight = (0.3 / (ln + 0.08)) ** 0.5 if ln > 0.005 else 0.7
        # How much a mapper holds can't be heard. Left to guess it, the model would learn the songs.
        odds = np.clip(ln, 0.003, 0.9) / (1 - min(ln, 0.9)) / _USUAL_HOLD_ODDS
        hold_bias = 0 if has_plan(conditions) else np.log(odds)
        return [
            describe_beats(grid, rate)[beats],
            conditions[grid.bar_of_beat[beats] - grid.bar_of_beat[beats[0]]],
            rhythm_context(rhythm, row_known, size_known, *guidance or ()),
            rhythm,
            (grid.usable[ticks] & ~row_known) * np.float32(1 if has_audio else 0.3),
            sized * np.float32(0.3 if entry.origin == Origin.STEPMANIA else 1),
            sized * np.float32(hold_weight * (0.6 if entry.origin == Origin.STEPMANIA else 1)),
            np.full((1, 1), hold_bias, np.float32),
        ]

    def batch(self, rng: np.random.Generator, held_out: bool) -> Any:
        audio, beats, charts, song_of_chart = [], [], [], []
        for song in range(_SONGS):
            first = self.heard[held_out](rng)
            crop, rate = _crop(first, rng), 1 if held_out else rng.lognormal(0, 0.07)
            times = first.grid.time_of(crop[1]) + first.entry.lag_ms
            frames = self.corpus.frames(first.entry.audio or "", self.model.pretrained)
            audio.append(varied_audio(frames, times, rng))
            beats.append(describe_beats(first.grid, rate)[crop[0]])
            others = [e for e in self.siblings[first.entry.grid] if e is not first.entry]
            pair = [first]
            if others:
                pair.append(self.corpus.example(others[rng.integers(len(others))].file))
            for example, other in zip(pair, pair[::-1], strict=True):
                guide = other if others and rng.random() < 0.15 else None
                charts.append(self._chart(example, crop, rate, guide, rng, True))
                song_of_chart.append(song)
        # A fixed count lets the processor reuse the kernels that it builds for each shape.
        total = 2 * _SONGS if self.silent[held_out] else len(charts)
        del charts[total - _SILENT_CHARTS :], song_of_chart[total - _SILENT_CHARTS :]
        while self.silent[held_out] and len(charts) < total:
            example = self.silent[held_out](rng)
            charts.append(self._chart(example, _crop(example, rng), 1, None, rng, False))
            song_of_chart.append(_SONGS)
        columns = [audio, beats, song_of_chart, *zip(*charts, strict=True)]
        return [torch.from_numpy(np.stack(column)) for column in columns]

    def forward(self, batch: Any) -> dict[str, Tensor]:
        audio, song_beats, song, beats, conditions, context, rhythm, *weights = batch
        model, (row_weight, size_weight, hold_weight, hold_bias) = self.model, weights
        sounds = zip(model.encoder(audio, song_beats), model.silence(1, _BEATS), strict=True)
        heard = Heard(*(torch.cat([real, none.to(real.dtype)])[song] for real, none in sounds))
        scores = model(heard, beats, conditions, context)
        size, holds = rhythm[..., :1], rhythm[..., 1:]
        has_row, levels = (
            (size[..., 0] > 0).float(),
            torch.arange(LARGEST_CHORD, device=size.device),
        )

        def per_beat(logits: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
            total = F.binary_cross_entropy_with_logits(
                logits, truth.float(), weight, reduction="sum"
            )
            return total / (len(beats) * _BEATS)

        rows = has_row.unflatten(1, (_BEATS, TICKS_PER_BEAT))
        mismatch, token = (rows @ (1 - model.tokens.T) + (1 - rows) @ model.tokens.T).min(-1)
        token_weight = row_weight[:, ::TICKS_PER_BEAT] * (mismatch == 0)
        token_loss = F.cross_entropy(scores.token.transpose(1, 2), token, reduction="none")
        return {
            "row": per_beat(scores.row, has_row, row_weight),
            "token": 0.4 * (token_loss * token_weight).mean(),
            "size": 0.8 * per_beat(scores.size, size > levels[1:], size_weight[..., None]),
            "holds": per_beat(
                scores.holds + hold_bias, holds > levels[:HOLD_LEVELS], hold_weight[..., None]
            ),
        }
