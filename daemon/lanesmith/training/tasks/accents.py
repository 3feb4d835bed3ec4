"""Training the choice of each row's chord and holds."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from torch import Tensor
from torch.nn import functional as F

from lanesmith.noter.accents import AccentModel, AccentWindows, accent_tokens, accent_windows
from lanesmith.noter.passes import joined, seen_in_turn
from lanesmith.noter.sampling import Sampling
from lanesmith.representation.rows import cell_counts
from lanesmith.training.data.corpus import Draw
from lanesmith.training.data.examples import Example
from lanesmith.training.tasks.draws import KEYBOARD_WEIGHT, listening_draw
from lanesmith.training.tasks.listening_task import ListeningTask
from lanesmith.training.tasks.masks import random_order

_HEARD, _SILENT, _ROWS_PER_CHART = 5, 7, 128


class _Rows(NamedTuple):
    windows: AccentWindows
    answer: Any  # rows: the token


class AccentTask(ListeningTask):
    build = AccentModel
    weight_decay = 0.1

    def heard_draw(self, held_out: bool) -> Draw:
        return listening_draw(self.corpus, held_out, KEYBOARD_WEIGHT)

    def _chart(self, example: Example, rng: np.random.Generator) -> tuple[_Rows, np.ndarray]:
        tick, tokens = example.rows.tick, accent_tokens(cell_counts(example.rows.cells))
        order, chosen = random_order(len(tick), Sampling.accent_stride, _ROWS_PER_CHART, rng)
        windows = accent_windows(self.inputs(example, rng), tick, order, chosen)
        return _Rows(seen_in_turn(windows, order, chosen), tokens[chosen]), tokens

    def batch(self, rng: np.random.Generator, held_out: bool) -> tuple[_Rows, Tensor]:
        examples = self.examples(_HEARD, _SILENT, rng, held_out)
        return joined([self._chart(example, rng) for example in examples])

    def forward(self, batch: tuple[_Rows, Tensor]) -> dict[str, Tensor]:
        (windows, answer), state = batch
        return {"accent": F.cross_entropy(self.model(windows, state), answer)}
