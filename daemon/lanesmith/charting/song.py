"""All that is worked out once for a song, whatever is then made from it."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import torch

from lanesmith.listening.encoders import Frames
from lanesmith.listening.features import align
from lanesmith.listening.pitch import onset_pitches
from lanesmith.listening.repeats import SOUND_WIDTH, beat_sounds
from lanesmith.listening.sounding import has_attack, is_audible
from lanesmith.networks.device import low_precision, one_thread
from lanesmith.noter.audio_encoder import STEPS_PER_BEAT, Heard
from lanesmith.noter.hearing import hear
from lanesmith.noter.rhythm import RhythmModel
from lanesmith.planner.music import Music, describe_music, no_music, survey
from lanesmith_osu.grid import TICKS_PER_BEAT, BeatGrid

_MOST_BEATS_SHARED = 2500  # beyond this, a second pass at once takes too much memory


@dataclass(frozen=True, eq=False)
class Song:
    grid: BeatGrid
    heard: Heard | None  # None without audio
    audible: np.ndarray  # for each tick: usable, and not in silence
    playable: np.ndarray  # and some sound sets in there
    hard_rows: np.ndarray  # for each tick: the logit of a row in a hard chart
    music: Music  # what the Planner reads
    sounds: np.ndarray  # beats by SOUND_WIDTH
    pitch: np.ndarray  # ticks by 2

    @property
    def nbytes(self) -> int:
        parts = (
            *(self.heard or ()),
            self.audible,
            self.playable,
            self.hard_rows,
            *self.music,
            self.sounds,
            self.pitch,
        )
        return sum(part.nbytes for part in parts)

    def window(self, first_bar: int, end_bar: int) -> Song:
        """Some of the bars, as a song of their own. Times stay as they are."""
        grid, heard = self.grid, self.heard
        first, end = np.searchsorted(grid.bar_of_beat, [first_bar, end_bar]).tolist()
        beats, steps, ticks = (
            slice(first * n, end * n) for n in (1, STEPS_PER_BEAT, TICKS_PER_BEAT)
        )
        return Song(
            replace(
                grid,
                start=grid.start[beats],
                length=grid.length[beats],
                beat_in_bar=grid.beat_in_bar[beats],
            ),
            heard and Heard(heard.steps[:, steps], heard.beats[:, beats]),
            self.audible[ticks],
            self.playable[ticks],
            self.hard_rows[ticks],
            self.music.window(np.arange(max(0, first_bar), min(end_bar, grid.bars))),
            self.sounds[beats],
            self.pitch[ticks],
        )


def song_without_audio(grid: BeatGrid) -> Song:
    """The networks then work from the grid, and from the notes that they are given."""
    sounds, pitch = np.zeros((grid.beats, SOUND_WIDTH), np.float32), np.zeros((grid.ticks, 2))
    return Song(
        grid,
        None,
        grid.usable,
        grid.usable,
        np.zeros(grid.ticks),
        no_music(grid.bars),
        sounds,
        pitch,
    )


def _sounding(
    samples: np.ndarray, spectrum: np.ndarray, times: np.ndarray, grid: BeatGrid
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A Song's `audible`, `playable` and `pitch`."""
    audible = grid.usable & is_audible(spectrum, times)
    playable = audible & has_attack(spectrum, times)
    part, pitch = np.arange(grid.ticks) % TICKS_PER_BEAT, np.zeros((grid.ticks, 2), np.float32)
    tuneful = playable & ((part % 6 == 0) | (part % 8 == 0))  # finer rows carry no tune
    pitch[tuneful] = onset_pitches(samples, times[tuneful])
    return audible, playable, pitch


@torch.no_grad()
@one_thread()
def understand(
    model: RhythmModel, samples: np.ndarray, spectrum: np.ndarray, frames: Frames, grid: BeatGrid
) -> Song:
    """`frames` are from the model's encoder."""
    grid, times = align(spectrum, grid)
    with ThreadPoolExecutor(1) as helper, low_precision(model.device):
        sounding = helper.submit(_sounding, samples, spectrum, times, grid)
        heard = hear(model, frames, times, grid)
        # MPS can't be used from two threads, and CUDA would gain nothing.
        shares = model.device.type == "cpu" and grid.beats <= _MOST_BEATS_SHARED
        bars = survey(model, heard, spectrum, times, grid, helper if shares else None)
    (audible, playable, pitch), sounds = sounding.result(), beat_sounds(spectrum, times)
    return Song(
        grid,
        heard,
        audible,
        playable,
        bars.hard_rows,
        describe_music(bars, sounds, grid),
        sounds,
        pitch,
    )
