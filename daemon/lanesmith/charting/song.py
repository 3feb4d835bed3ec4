"""All that is worked out once for a song, whatever is then made from it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import torch

from lanesmith.listening.encoders import Frames
from lanesmith.listening.features import align, sample_at
from lanesmith.listening.repeats import find_repeats
from lanesmith.networks.device import low_precision
from lanesmith.noter.audio_encoder import BEAT_FEATURES, STEPS_PER_BEAT, Heard, describe_beats
from lanesmith.noter.rhythm import CONTEXT_FEATURES, RhythmModel
from lanesmith.representation.plan import (
    CHANNELS,
    DELAY,
    LN,
    RATE,
    SIZE,
    conditions,
    describe_chart,
    normalise,
)
from lanesmith_osu.grid import TICKS_PER_BEAT, BeatGrid

# The Planner hears a song through what the Noter would do with it, unplanned, at these stars.
_REFERENCE_STARS = (2.0, 4.5)
_SKETCHED = [RATE, SIZE, LN, DELAY]
_NEW_SONG_ERROR = np.array([0.3, 0.5, 0.6, 0.3])  # in each one's spreads
_REGISTERS = 4
MUSIC_FEATURES = 3 * (len(_REFERENCE_STARS) * len(_SKETCHED) + _REGISTERS) + BEAT_FEATURES + 1
_BEATS_AT_ONCE = 128
_SILENT_LEVEL = 95  # the loudest band, 50 dB under the song's loud passages


@dataclass(frozen=True, eq=False)
class Song:
    grid: BeatGrid
    heard: Heard
    playable: np.ndarray  # for each tick: usable, and not in silence
    music: np.ndarray  # for each bar, what the Planner reads
    repeats: np.ndarray  # for each bar, earlier bars that sound like it; negative for none

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in (*self.heard, self.playable, self.music))

    def window(self, first_bar: int, end_bar: int) -> Song:
        """Some of the bars, as a song of their own. Times stay as they are."""
        grid = self.grid
        first, end = np.searchsorted(grid.bar_of_beat, [first_bar, end_bar]).tolist()
        beats, bars = slice(first, end), slice(max(0, first_bar), end_bar)
        return Song(
            replace(
                grid,
                start=grid.start[beats],
                length=grid.length[beats],
                beat_in_bar=grid.beat_in_bar[beats],
            ),
            Heard(
                self.heard.steps[:, first * STEPS_PER_BEAT : end * STEPS_PER_BEAT],
                self.heard.beats[:, beats],
            ),
            self.playable[first * TICKS_PER_BEAT : end * TICKS_PER_BEAT],
            self.music[bars],
            self.repeats[bars] - bars.start,
        )


def as_if_unheard(music: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A training song's `music`, with the errors that the rhythm stream makes on new songs.

    It has learned the training songs, and a Planner shown those as they are trusts it too much.
    """
    bars, channels = len(music), len(_SKETCHED)
    by_bar, by_passage = rng.standard_normal((2, bars, channels))
    passage = np.cumsum(rng.random(bars) < 0.15).clip(max=bars - 1)
    error = (by_bar + by_passage[passage]) * _NEW_SONG_ERROR * rng.uniform(0.3, 1.1)
    noise = np.c_[np.tile(error, len(_REFERENCE_STARS)), np.zeros((bars, _REGISTERS))]
    noisy = music + rng.normal(0, 0.08, music.shape)
    noisy[:, : 3 * noise.shape[1]] += np.tile(noise, 3)
    noisy[:, :-1] += rng.normal(0, 0.1, MUSIC_FEATURES - 1)
    return noisy


def _bar_means(values: np.ndarray, grid: BeatGrid) -> np.ndarray:
    firsts = np.flatnonzero(np.diff(grid.bar_of_beat, prepend=-1))
    return np.add.reduceat(values, firsts) / np.bincount(grid.bar_of_beat)[:, None]


def _hear(
    model: RhythmModel, spectrum: np.ndarray, frames: Frames, times: np.ndarray, beats: torch.Tensor
) -> tuple[Heard, np.ndarray]:
    """Also gives, for each tick, the level of each register and of the loudest band."""
    steps, levels = [], []
    for first in range(0, beats.shape[1], _BEATS_AT_ONCE):
        # The convolutions reach less than two beats, so pieces that overlap by that join exactly.
        low, last = max(0, first - 2), min(first + _BEATS_AT_ONCE, beats.shape[1])
        piece = times[low * TICKS_PER_BEAT : (last + 2) * TICKS_PER_BEAT]
        read = model.encoder.read(torch.from_numpy(frames.at(piece))[None].to(beats.device))
        steps.append(read[:, (first - low) * STEPS_PER_BEAT : (last - low) * STEPS_PER_BEAT])
        own = sample_at(spectrum[:, 0], times[first * TICKS_PER_BEAT : last * TICKS_PER_BEAT])
        levels.append(np.c_[own.reshape(len(own), _REGISTERS, -1).mean(2), own.max(1)])
    return model.encoder.summarise(torch.cat(steps, 1), beats), np.concatenate(levels)


def _sketch(model: RhythmModel, heard: Heard, beats: torch.Tensor, grid: BeatGrid) -> np.ndarray:
    """For each bar, the plan channels that the Noter expects at each of the reference stars."""
    unplanned = np.zeros((grid.beats, len(CHANNELS)))
    told = np.stack([conditions(describe_chart(4, s), unplanned, None) for s in _REFERENCE_STARS])
    scores = model(
        Heard(*(part.expand(len(told), -1, -1) for part in heard)),
        beats.expand(len(told), -1, -1),
        torch.from_numpy(told).to(beats.device),
        beats.new_zeros(len(told), grid.ticks, CONTEXT_FEATURES),
    )
    chances = [
        scores.row.sigmoid(),
        1 + scores.size.sigmoid().sum(2),
        scores.holds.sigmoid().sum(2),
    ]
    off_quarters, sketches = np.arange(grid.ticks) % 6 > 0, []
    for row, size, holds in torch.stack(chances, 1).cpu().numpy():
        expected = (row * grid.usable)[:, None] * np.c_[
            np.ones_like(row), size, holds, off_quarters
        ]
        per_beat = expected.reshape(grid.beats, TICKS_PER_BEAT, -1).sum(1) + 1e-4
        rows, notes, held, fine, length = _bar_means(np.c_[per_beat, grid.length], grid).T
        plan = np.zeros((grid.bars, len(CHANNELS)))
        plan[:, _SKETCHED] = np.c_[rows * 1000 / length, notes / rows, held / notes, fine / rows]
        sketches.append(normalise(plan)[:, _SKETCHED])
    return np.hstack(sketches)


@torch.no_grad()
def understand(
    model: RhythmModel, spectrum: np.ndarray | None, grid: BeatGrid, frames: Frames | None = None
) -> Song:
    """Without a spectrum, the models work from the grid and from the notes they are given.

    `frames` are from the model's encoder; by default the spectrum itself.
    """
    device, described = model.tokens.device, describe_beats(grid)
    music = np.zeros((grid.bars, MUSIC_FEATURES), np.float32)
    if spectrum is None:
        return Song(
            grid, model.silence(1, grid.beats), grid.usable, music, np.full((grid.bars, 1), -1)
        )
    beats = torch.from_numpy(described)[None].to(device)
    grid, times = align(spectrum, grid)
    with low_precision(device):
        heard, levels = _hear(model, spectrum, frames or Frames(spectrum), times, beats)
        sketch = _sketch(model, heard, beats, grid)
    registers = levels[:, :-1].reshape(grid.beats, TICKS_PER_BEAT, -1).mean(1)
    bars = np.c_[sketch, (_bar_means(registers, grid) - 150) / 40]
    typical, peak = np.percentile(bars, [50, 90], axis=0)
    music[:] = np.c_[
        bars, bars - typical, bars - peak, _bar_means(described, grid), [1] * grid.bars
    ]
    # An attack peaks a little after its tick.
    loudest = np.maximum(levels[:, -1], np.r_[levels[2:, -1], 0, 0])
    playable = grid.usable & (loudest > _SILENT_LEVEL)
    return Song(grid, heard, playable, music, find_repeats(spectrum, grid))
