"""Training the hold stream."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from lanesmith.noter.holds import LENGTHS, MASKED, NEIGHBOURS, HoldModel, NoteWindows, note_windows
from lanesmith.training.data.corpus import Corpus, Draw
from lanesmith.training.data.examples import Entry
from lanesmith.training.tasks.lanes import keyboard_weight
from lanesmith.training.tasks.masks import visible_neighbours
from lanesmith.training.tasks.task import Task

_CHARTS, _NOTES_PER_CHART = 16, 64


def _weight(entry: Entry) -> float:
    holds = entry.style["ln"] * entry.rows
    return keyboard_weight(entry) * entry.style["ln"] ** 0.5 if holds >= 10 else 0


class HoldTask(Task):
    build = HoldModel

    def __init__(self, model: HoldModel, corpus: Corpus, folder: Path) -> None:
        super().__init__(model, corpus, folder)
        self.draws = [Draw(corpus, corpus.split(held_out), _weight) for held_out in (False, True)]

    def has_data(self, held_out: bool) -> bool:
        return bool(self.draws[held_out])

    def _chart(self, rng: np.random.Generator, held_out: bool) -> list[Tensor]:
        example = self.draws[held_out](rng)
        rows = example.rows.mirrored() if rng.random() < 0.5 else example.rows
        holds = rows.holds
        row, lane = np.nonzero(rows.pressed & (holds > 0)[:, None])
        if not len(row):  # its holds were all shorter than a tick
            return self._chart(rng, held_out)
        chosen = rng.integers(len(row), size=_NOTES_PER_CHART)
        conditions = example.noisy_conditions(rng)
        fixed, index = note_windows(rows, holds, example.grid, conditions, (row, lane), chosen)
        lengths = rows.cells[row, lane]
        visible = visible_neighbours(NEIGHBOURS, len(chosen), rng)
        neighbours = np.where(visible & (index >= 0), lengths[index], MASKED).astype(np.float32)
        # A length that has no token teaches nothing, but must not read as a tap.
        matches = (lengths[chosen, None] == LENGTHS) & fixed.allowed.numpy()
        answer = np.where(matches.any(1), matches.argmax(1), -1)
        return [*fixed, torch.from_numpy(neighbours), torch.from_numpy(answer)]

    def batch(self, rng: np.random.Generator, held_out: bool) -> Any:
        charts = [self._chart(rng, held_out) for _ in range(_CHARTS)]
        return [torch.cat(part) for part in zip(*charts, strict=True)]

    def forward(self, batch: Any) -> dict[str, Tensor]:
        *fixed, neighbours, answer = batch
        logits = self.model(NoteWindows(*fixed), neighbours)
        loss = F.cross_entropy(logits, answer, ignore_index=-1, reduction="none")
        return {"release": loss.mean()}
