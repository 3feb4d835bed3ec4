"""Training the choice of releases."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor
from torch.nn import functional as F

from lanesmith.noter.holds import (
    LENGTHS,
    HoldModel,
    NoteWindows,
    hold_tokens,
    note_windows,
    notes_to_decide,
)
from lanesmith.noter.passes import joined, seen_in_turn
from lanesmith.noter.sampling import Sampling
from lanesmith.training.data.corpus import Corpus, Draw
from lanesmith.training.data.examples import Entry
from lanesmith.training.data.listening import SongFeatures
from lanesmith.training.tasks.draws import keyboard_weight
from lanesmith.training.tasks.masks import random_order
from lanesmith.training.tasks.task import Task

_CHARTS, _NOTES_PER_CHART = 12, 80


class _Notes(NamedTuple):
    windows: NoteWindows
    answer: Any  # notes: which of LENGTHS, or -1


def _weight(entry: Entry) -> float:
    holds = entry.style["ln"] * entry.rows
    return keyboard_weight(entry) * entry.style["ln"] ** 0.5 if holds >= 10 else 0


class HoldTask(Task):
    build = HoldModel

    def __init__(self, model: HoldModel, corpus: Corpus, folder: Path) -> None:
        super().__init__(model, corpus, folder)
        self.draws = [Draw(corpus, corpus.split(held_out), _weight) for held_out in (False, True)]
        self.songs = SongFeatures(corpus)

    def has_data(self, held_out: bool) -> bool:
        return bool(self.draws[held_out])

    def _chart(self, rng: np.random.Generator, held_out: bool) -> tuple[_Notes, np.ndarray]:
        example = self.draws[held_out](rng)
        rows = example.rows.mirrored() if rng.random() < 0.5 else example.rows
        lengths = rows.cells[notes_to_decide(rows, rows.holds)]
        if not len(lengths):  # its holds were all shorter than a tick
            return self._chart(rng, held_out)
        order, chosen = random_order(len(lengths), Sampling.hold_stride, _NOTES_PER_CHART, rng)
        windows = note_windows(self.songs.inputs(example, rng), rows, rows.holds, order, chosen)
        # A length that has no token teaches nothing, but must not read as a tap.
        matches = (lengths[chosen, None] == LENGTHS) & windows.allowed
        answer = np.where(matches.any(1), matches.argmax(1), -1)
        return _Notes(seen_in_turn(windows, order, chosen), answer), hold_tokens(lengths)

    def batch(self, rng: np.random.Generator, held_out: bool) -> tuple[_Notes, Tensor]:
        return joined([self._chart(rng, held_out) for _ in range(_CHARTS)])

    def forward(self, batch: tuple[_Notes, Tensor]) -> dict[str, Tensor]:
        (windows, answer), state = batch
        loss = F.cross_entropy(
            self.model(windows, state), answer, ignore_index=-1, reduction="none"
        )
        return {"release": loss.mean()}
