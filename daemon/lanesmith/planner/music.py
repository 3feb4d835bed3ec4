"""What the Planner hears of each bar: its sound, its section, and the bars that it repeats."""

from __future__ import annotations

from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np
import torch

from lanesmith.listening.features import sample_at
from lanesmith.listening.repeats import REPEATS, find_repeats, find_sections, first_beats, novelty
from lanesmith.noter.audio_encoder import BEAT_FEATURES, Heard, describe_beats
from lanesmith.noter.hearing import score_ticks
from lanesmith.noter.rhythm import RhythmModel, RhythmScores
from lanesmith.representation.plan import CHANNELS, DELAY, LN, RATE, SIZE, describe_chart, normalise
from lanesmith_osu.grid import TICKS_PER_BEAT, BeatGrid

# The Planner also hears what the rhythm part would do with each bar, at these stars.
REFERENCE_STARS = (2.0, 4.5)
SKETCHED = [RATE, SIZE, LN, DELAY]
_REGISTERS, _TIMBRE_BANDS = 4, 16
_LEVELS = len(REFERENCE_STARS) * len(SKETCHED) + _REGISTERS
_SENSES = _LEVELS + 2 * _REGISTERS
MUSIC_FEATURES = 3 * _LEVELS + BEAT_FEATURES + 1 + 4 * _REGISTERS + 2 * _SENSES + 9


class Survey(NamedTuple):
    """Each field but the first is bars by features."""

    hard_rows: np.ndarray  # for each tick: the logit of a row in a hard chart
    sketch: np.ndarray  # SKETCHED at each of REFERENCE_STARS
    timbre: np.ndarray  # the level of each band
    motion: np.ndarray  # by register: how much the level jumps, then how strongly notes stand out


class Music(NamedTuple):
    features: Any  # bars, MUSIC_FEATURES
    repeats: Any  # bars, REPEATS: the bars that sound most like it
    weights: Any  # bars, REPEATS: they add up to less than 1

    def window(self, bars: np.ndarray) -> Music:
        """Only these bars, in this order."""
        place = np.full(len(self.features), -1)
        place[bars] = np.arange(len(bars))
        repeats = place[self.repeats[bars]]
        return Music(self.features[bars], repeats.clip(0), self.weights[bars] * (repeats >= 0))


def no_music(bars: int) -> Music:
    features, weights = (np.zeros((bars, n), np.float32) for n in (MUSIC_FEATURES, REPEATS))
    return Music(features, np.zeros((bars, REPEATS), np.int64), weights)


def _bar_means(per_beat: np.ndarray, grid: BeatGrid) -> np.ndarray:
    return np.add.reduceat(per_beat, first_beats(grid)) / np.bincount(grid.bar_of_beat)[:, None]


def _sketch(scores: RhythmScores, grid: BeatGrid) -> np.ndarray:
    row, size, holds = (part.sigmoid().numpy() for part in scores)
    per_row = np.c_[np.ones_like(row), 1 + size.sum(1), holds.sum(1), np.arange(grid.ticks) % 6 > 0]
    expected = (row * grid.usable)[:, None] * per_row
    per_beat = expected.reshape(grid.beats, TICKS_PER_BEAT, -1).sum(1) + 1e-4
    rows, notes, held, fine, length = _bar_means(np.c_[per_beat, grid.length], grid).T
    plan = np.zeros((grid.bars, len(CHANNELS)))
    plan[:, SKETCHED] = np.c_[rows * 1000 / length, notes / rows, held / notes, fine / rows]
    return normalise(plan)[:, SKETCHED]


def survey(
    model: RhythmModel,
    heard: Heard,
    spectrum: np.ndarray,
    times: np.ndarray,
    grid: BeatGrid,
    helper: Executor | None = None,
) -> Survey:
    """`helper` takes half of the network's work."""

    @torch.no_grad()
    def scored(stars: float) -> RhythmScores:
        return score_ticks(model, heard, grid, describe_chart(4, stars))

    def by_bar(values: np.ndarray, groups: int) -> np.ndarray:
        per_beat = values.reshape(grid.beats, -1, values.shape[1]).mean(1)
        return _bar_means(per_beat.reshape(grid.beats, groups, -1).mean(2), grid)

    easier = (helper.map if helper else map)(scored, REFERENCE_STARS[:-1])
    hardest = scored(REFERENCE_STARS[-1])
    short, long = (sample_at(spectrum[:, window], times[::3]) for window in range(2))
    jumps = by_bar(np.abs(np.diff(short, axis=0, prepend=short[:1])), _REGISTERS)
    peaks = by_bar(np.abs(np.diff(long, axis=1, prepend=long[:, :1])), _REGISTERS)
    return Survey(
        hardest.row.numpy(),
        np.hstack([_sketch(each, grid) for each in (*easier, hardest)]),
        (by_bar(short, _TIMBRE_BANDS) - 150) / 40,
        np.c_[jumps, peaks] / 5 - 2.5,
    )


def describe_music(bars: Survey, sounds: np.ndarray, grid: BeatGrid) -> Music:
    levels = np.c_[bars.sketch, bars.timbre.reshape(grid.bars, _REGISTERS, -1).mean(2)]
    typical, peak = np.percentile(levels, [50, 90], axis=0)
    senses = np.c_[levels - typical, bars.motion - np.median(bars.motion, 0)]
    repeats, section = find_repeats(sounds, grid), find_sections(bars.timbre)
    weights = repeats.likeness**3 / ((repeats.likeness**3).sum(1, keepdims=True) + 0.1)
    lengths, starts = np.bincount(section), np.flatnonzero(np.diff(section, prepend=-1))
    place = np.arange(grid.bars) - starts[section]
    changes = [np.log1p(novelty(bars.timbre, reach)) for reach in (1, 4)]
    features = np.column_stack(
        [
            *(levels, levels - typical, levels - peak, _bar_means(describe_beats(grid), grid)),
            *(np.ones(grid.bars), bars.motion, senses[:, _LEVELS:]),
            (senses[repeats.bar] * weights[..., None]).sum(1),
            (np.add.reduceat(senses, starts) / lengths[:, None])[section],
            *(*changes, np.roll(changes[0], -1), 2 * repeats.likeness[:, 0], weights.sum(1)),
            *(place == 0, place % 4 == 3, place == lengths[section] - 1),
            np.log(lengths[section] / 8),
        ]
    )
    return Music(features.astype(np.float32), repeats.bar, weights.astype(np.float32))
