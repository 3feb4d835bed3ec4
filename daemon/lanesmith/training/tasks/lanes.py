"""Training the lane stream."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from lanesmith.noter.lanes import (
    BEFORE,
    WINDOW,
    LaneModel,
    RowWindows,
    habit_patches,
    patterns,
    row_windows,
)
from lanesmith.representation.plan import Origin
from lanesmith.training.data.corpus import Corpus, Draw
from lanesmith.training.data.examples import Entry
from lanesmith.training.tasks.masks import visible_neighbours
from lanesmith.training.tasks.task import Task

KEY_SHARES = {4: 0.62, 5: 0.04, 6: 0.05, 7: 0.2, 8: 0.04, 9: 0.05}
# How much each game's charts can teach about hands on a keyboard.
KEYBOARD_WEIGHT = {
    Origin.MANIA: 2.5,
    Origin.KEYBOARD: 1.6,
    Origin.ROBEATS: 1.4,
    Origin.BMS: 0.35,
    Origin.STEPMANIA: 0.25,
    Origin.OTHER_MODE: 0,
}
_CHARTS, _ROWS_PER_CHART, _PATCHES = 24, 40, 160


def keyboard_weight(entry: Entry) -> float:
    # Longer charts have more to teach, but easy charts are short and must not be drowned out.
    length = min(entry.rows, 2000) ** 0.5
    return KEYBOARD_WEIGHT[Origin(entry.origin)] * length * (0.5 if entry.derived else 1)


class LaneTask(Task):
    build = LaneModel
    weight_decay = 0.03

    def __init__(self, model: LaneModel, corpus: Corpus, folder: Path) -> None:
        super().__init__(model, corpus, folder)
        self.draws = [
            Draw(corpus, corpus.split(held_out), keyboard_weight, KEY_SHARES)
            for held_out in (False, True)
        ]
        self._waiting: dict[int, list[Any]] = {}

    def has_data(self, held_out: bool) -> bool:
        return bool(self.draws[held_out])

    def _chart(self, rng: np.random.Generator, held_out: bool) -> tuple[int, list[Tensor]]:
        example = self.draws[held_out](rng)
        rows = example.rows.mirrored() if rng.random() < 0.5 else example.rows
        chosen = rng.integers(len(rows), size=_ROWS_PER_CHART)
        counts, conditions = np.c_[rows.size, rows.holds], example.noisy_conditions(rng)
        fixed, index = row_windows(rows.tick, counts, example.grid, conditions, chosen)
        pressed = rows.pressed[index]
        visible = visible_neighbours(WINDOW, len(chosen), rng) & (index >= 0)
        arrays = (
            (2 * pressed.astype(np.float32) - 1) * visible[..., None],
            pressed[:, BEFORE] @ (1 << np.arange(rows.keys)),
            habit_patches(rows, example.grid, _PATCHES, rng)[None],
            np.array([rng.random() < 0.4]),
        )
        return rows.keys, [*fixed, *map(torch.from_numpy, arrays)]

    def batch(self, rng: np.random.Generator, held_out: bool) -> Any:
        """Groups of charts of one key count. Charts wait until their group is worth a pass."""
        waiting, groups = {} if held_out else self._waiting, list[tuple[int, list[Any]]]()
        while len(groups) < 3:
            keys, chart = self._chart(rng, held_out)
            waiting.setdefault(keys, []).append(chart)
            if len(waiting[keys]) == _CHARTS // 3:
                groups.append((keys, waiting.pop(keys)))
        return [
            [
                torch.cat(part)
                for part in zip(*(c for k, g in groups if k == keys for c in g), strict=True)
            ]
            for keys in sorted({keys for keys, _ in groups})
        ]

    def forward(self, batch: Any) -> dict[str, Tensor]:
        losses = []
        for row, window, signs, answer, patches, with_habits in batch:
            choices = torch.tensor(patterns(signs.shape[-1]), dtype=row.dtype, device=row.device)
            habits = self.model.habits(patches) * with_habits[:, None]
            habits = habits.repeat_interleave(_ROWS_PER_CHART, 0)
            logits = self.model(RowWindows(row, window), signs, habits, choices)
            size = choices.sum(1)
            logits = logits.masked_fill(size != size[answer, None], -1e4)
            losses.append(F.cross_entropy(logits, answer, reduction="none"))
        return {"pattern": torch.cat(losses).mean()}
