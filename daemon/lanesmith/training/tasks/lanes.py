"""Training the choice of lanes."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from lanesmith.noter.lanes import LaneModel, RowWindows, habit_patches, lane_tokens, row_windows
from lanesmith.noter.passes import joined, seen_in_turn
from lanesmith.noter.sampling import Sampling
from lanesmith.representation.rows import cell_counts
from lanesmith.training.data.corpus import Corpus
from lanesmith.training.data.listening import SongFeatures
from lanesmith.training.tasks.draws import keyboard_draw
from lanesmith.training.tasks.masks import random_order
from lanesmith.training.tasks.task import Task

_GROUPS, _CHARTS_PER_GROUP, _ROWS_PER_CHART, _PATCHES = 3, 5, 64, 160


class _Rows(NamedTuple):
    windows: RowWindows
    answer: Any  # rows: the token
    patches: Any  # charts, _PATCHES, features
    with_habits: Any  # charts


class _Group(NamedTuple):
    keys: int
    rows: _Rows
    state: Tensor


class LaneTask(Task):
    build = LaneModel
    weight_decay = 0.05

    def __init__(self, model: LaneModel, corpus: Corpus, folder: Path) -> None:
        super().__init__(model, corpus, folder)
        self.draws = [keyboard_draw(corpus, held_out) for held_out in (False, True)]
        self.songs = SongFeatures(corpus)
        self._waiting: dict[int, list[tuple[_Rows, np.ndarray]]] = {}

    def has_data(self, held_out: bool) -> bool:
        return bool(self.draws[held_out])

    def _chart(self, rng: np.random.Generator, held_out: bool) -> tuple[int, _Rows, np.ndarray]:
        example = self.draws[held_out](rng)
        rows, chart = example.rows, self.songs.inputs(example, rng)
        if rng.random() < 0.5:  # the tune is turned upside down with it
            rows, chart = rows.mirrored(), replace(chart, pitch=chart.pitch * [-1, 1])
        order, chosen = random_order(len(rows), Sampling.lane_stride, _ROWS_PER_CHART, rng)
        windows = row_windows(chart, rows.tick, cell_counts(rows.cells), order, chosen)
        tokens, patches = lane_tokens(rows.pressed), habit_patches(rows, chart.grid, _PATCHES, rng)
        seen = seen_in_turn(windows, order, chosen)
        return rows.keys, _Rows(seen, tokens[chosen], patches[None], rng.random(1) < 0.3), tokens

    def batch(self, rng: np.random.Generator, held_out: bool) -> list[_Group]:
        """Groups of charts of one key count. Charts wait until their group is worth a pass."""
        waiting, ready = {} if held_out else self._waiting, dict[int, list[Any]]()
        while sum(map(len, ready.values())) < _GROUPS * _CHARTS_PER_GROUP:
            keys, rows, tokens = self._chart(rng, held_out)
            waiting.setdefault(keys, []).append((rows, tokens))
            if len(waiting[keys]) == _CHARTS_PER_GROUP:
                ready.setdefault(keys, []).extend(waiting.pop(keys))
        return [_Group(keys, *joined(charts)) for keys, charts in ready.items()]

    def forward(self, batch: list[_Group]) -> dict[str, Tensor]:
        losses = []
        for keys, rows, state in batch:
            habits = self.model.habits(rows.patches) * rows.with_habits[:, None]
            habits = habits.repeat_interleave(_ROWS_PER_CHART, 0)
            logits = self.model(rows.windows, state, habits, keys)
            losses.append(F.cross_entropy(logits, rows.answer, reduction="none"))
        return {"pattern": torch.cat(losses).mean()}
