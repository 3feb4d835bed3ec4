"""Where the music repeats itself, and where it changes."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lanesmith.listening.features import sample_at
from lanesmith.listening.spectrogram import BANDS
from lanesmith_osu.grid import TICKS_PER_BEAT, BeatGrid

_POINTS_PER_BEAT, _AFTER_ATTACK_MS = 2, 35
SOUND_WIDTH = _POINTS_PER_BEAT * BANDS
_BEATS_COMPARED = 4
_BARS_AT_ONCE = 256  # bounds memory on marathons
REPEATS = 6
_SHORTEST_SECTION_BARS = 4


class Repeats(NamedTuple):
    """Both are bars by REPEATS."""

    bar: np.ndarray  # the other bars that sound most like it, best first
    likeness: np.ndarray  # from 0 to 1


def beat_sounds(spectrum: np.ndarray, tick_times: np.ndarray) -> np.ndarray:
    """Beats by SOUND_WIDTH: unit vectors of how each beat departs from the song's average one."""
    times = tick_times[:: TICKS_PER_BEAT // _POINTS_PER_BEAT] + _AFTER_ATTACK_MS
    sound = sample_at(spectrum[:, -1], times)
    sound -= sound.mean(1, keepdims=True)  # equally loud is not the same as alike
    sound = sound.reshape(-1, SOUND_WIDTH)
    sound -= sound.mean(0)
    return sound / np.linalg.norm(sound, axis=1, keepdims=True).clip(1e-3)


def first_beats(grid: BeatGrid) -> np.ndarray:
    """Of each bar."""
    return np.flatnonzero(np.diff(grid.bar_of_beat, prepend=-1))


def bar_vectors(per_beat: np.ndarray, grid: BeatGrid, reach: int = 0) -> np.ndarray:
    """Each bar's beats side by side, and `reach` more on either side, scaled like one beat."""
    beats = first_beats(grid)[:, None] + np.arange(-reach, _BEATS_COMPARED + reach)
    return per_beat[beats.clip(0, grid.beats - 1)].reshape(grid.bars, -1) / beats.shape[1] ** 0.5


def best_bars(
    score: Callable[[np.ndarray], np.ndarray], bars: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each of `bars`: the `count` other bars with the highest `score`, and those scores."""
    found, scores = [], []
    for first in range(0, len(bars), _BARS_AT_ONCE):
        some = bars[first : first + _BARS_AT_ONCE]
        table = score(some)
        table[np.arange(len(some)), some] = -np.inf
        table = np.c_[table, np.full((len(some), count), -np.inf, table.dtype)]
        best = np.argpartition(-table, count - 1, 1)[:, :count]
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(table, best, 1), 1), 1)
        scores.append(np.take_along_axis(table, best, 1))
        found.append(np.where(np.isfinite(scores[-1]), best, some[:, None]))
    return np.concatenate(found), np.concatenate(scores)


def find_repeats(sounds: np.ndarray, grid: BeatGrid) -> Repeats:
    vectors = bar_vectors(sounds, grid)
    bar, likeness = best_bars(lambda some: vectors[some] @ vectors.T, np.arange(grid.bars), REPEATS)
    return Repeats(bar, likeness.clip(0, 1))


def novelty(timbre: np.ndarray, reach: int) -> np.ndarray:
    """For each bar: how much the `reach` bars from it on differ from those before it."""
    totals = np.pad(timbre, ((reach + 1, reach), (0, 0)), "edge").cumsum(0)
    before, start, after = (totals[n * reach :][: len(timbre)] for n in range(3))
    change = np.abs(after - 2 * start + before).mean(1)
    return change / (change.mean() + 1e-6)


def find_sections(timbre: np.ndarray) -> np.ndarray:
    """Each bar's section, counted from 0. `timbre` is bars by bands."""
    reach = _SHORTEST_SECTION_BARS
    change = novelty(timbre, reach) + novelty(timbre, 2)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(change, reach - 1), 2 * reach - 1)
    is_start = (around.argmax(1) == reach - 1) & (change > np.median(change))
    return np.cumsum(np.r_[0, is_start[1:]])
