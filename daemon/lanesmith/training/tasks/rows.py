"""Training the choice of each beat's rows."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from lanesmith.noter.passes import joined, seen_in_turn
from lanesmith.noter.rows import FIGURES, BeatWindows, RowModel, beat_tokens, beat_windows, slots_of
from lanesmith.noter.sampling import Sampling
from lanesmith.training.data.examples import Example
from lanesmith.training.data.warps import Warp, random_swing
from lanesmith.training.tasks.listening_task import ListeningTask
from lanesmith.training.tasks.masks import random_order

_HEARD, _SILENT, _BEATS_PER_CHART = 10, 2, 96


class _Beats(NamedTuple):
    windows: BeatWindows
    answer: Any  # beats: the token


def _swung_tokens(example: Example, swing: Warp) -> np.ndarray:
    return beat_tokens(swing.counts(example.rows.counts(example.grid))[:, 0] > 0)


class RowTask(ListeningTask):
    build = RowModel
    weight_decay = 0.1

    def begin_anew(self) -> None:
        rng, seen = np.random.default_rng(0), Counter[int]()
        for draw in filter(None, [self.heard[0], self.silent[0]] * 1000):
            example = draw(rng)
            seen.update(set(_swung_tokens(example, random_swing(example.grid.ticks, rng)).tolist()))
        commonest = np.resize([token for token, _ in seen.most_common(FIGURES)], FIGURES)
        self.model.figures.copy_(torch.from_numpy(slots_of(commonest)))

    def _chart(self, example: Example, rng: np.random.Generator) -> tuple[_Beats, np.ndarray]:
        chart, swing = self.inputs(example, rng), random_swing(example.grid.ticks, rng)
        tokens = _swung_tokens(example, swing)
        chart = replace(chart, scores=swing.scores(chart.scores))
        order, chosen = random_order(len(tokens), Sampling.beat_stride, _BEATS_PER_CHART, rng)
        windows = seen_in_turn(beat_windows(chart, order, chosen), order, chosen)
        return _Beats(windows, tokens[chosen]), tokens

    def batch(self, rng: np.random.Generator, held_out: bool) -> tuple[_Beats, Tensor]:
        examples = self.examples(_HEARD, _SILENT, rng, held_out)
        return joined([self._chart(example, rng) for example in examples])

    def forward(self, batch: tuple[_Beats, Tensor]) -> dict[str, Tensor]:
        (windows, answer), state = batch
        # A rare figure has no token, and teaches nothing.
        has_token, figure = (answer[:, None] == self.model.figure_tokens()).max(1)
        loss = F.cross_entropy(self.model(windows, state), figure, reduction="none")
        return {"figure": (loss * has_token).mean()}
