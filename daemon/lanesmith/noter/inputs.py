"""What every part of the Noter reads about the chart that it is writing."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lanesmith.representation.plan import CHANNELS, CHART_FEATURES, CONDITION_FEATURES
from lanesmith_osu.grid import TICKS_PER_BEAT, BeatGrid

# The rhythm part's logits for a tick: a row, two and three notes, one and two holds.
SCORES = ROW, TWO_NOTES, THREE_NOTES, ONE_HOLD, TWO_HOLDS = range(5)
OUTLOOK_FEATURES = CONDITION_FEATURES + 3 * len(CHANNELS) + 1
_PASSAGE_BARS = 8


@dataclass(frozen=True, eq=False)
class ChartInputs:
    """Without audio, `scores`, `sounds` and `pitch` are zeros."""

    grid: BeatGrid
    keys: int
    conditions: np.ndarray  # bars by CONDITION_FEATURES
    scores: np.ndarray  # ticks by SCORES
    sounds: np.ndarray  # beats by SOUND_WIDTH
    pitch: np.ndarray  # ticks by 2: the note that sets in, and how clearly
    has_audio: bool

    def bar_of(self, ticks: np.ndarray) -> np.ndarray:
        return self.grid.bar_of_beat[ticks // TICKS_PER_BEAT]

    @cached_property
    def outlook(self) -> np.ndarray:
        """Bars by OUTLOOK_FEATURES: `conditions`, and the plan before, after and all around."""
        plan = self.conditions[:, CHART_FEATURES : CHART_FEATURES + len(CHANNELS)]
        padded = np.concatenate([plan[:1], plan, plan[-1:]])
        totals = np.cumsum(np.concatenate([0 * plan[:1], plan]), 0)
        first, end = (np.arange(len(plan)) + np.c_[[-_PASSAGE_BARS, _PASSAGE_BARS + 1]]).clip(
            0, len(plan)
        )
        around = (totals[end] - totals[first]) / (end - first)[:, None]
        heard = np.full((len(plan), 1), self.has_audio)
        columns = [self.conditions, padded[:-2], padded[2:], around, heard]
        return np.concatenate(columns, 1, dtype=np.float32)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def place_in_bar(ticks: np.ndarray, grid: BeatGrid) -> np.ndarray:
    """Ticks by 9: which snaps each lies on, and which of the first four beats."""
    beat, part = np.divmod(ticks, TICKS_PER_BEAT)
    snaps = part[:, None] % np.array([24, 12, 6, 8, 4]) == 0
    return np.concatenate([snaps, grid.beat_in_bar[beat, None] == np.arange(4)], 1)
