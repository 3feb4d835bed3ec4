"""What the training loop needs to know about one part of the model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from lanesmith.charting.targets import Progress
from lanesmith.training.data.corpus import Corpus

Fields = TypeVar("Fields", bound=tuple)


def stacked(items: Sequence[Fields], join: Callable[..., np.ndarray] = np.stack) -> Fields:
    """Named tuples of arrays, however nested, as one of tensors."""
    columns = [
        stacked(column, join) if isinstance(column[0], tuple) else torch.from_numpy(join(column))
        for column in zip(*items, strict=True)
    ]
    return type(items[0])(*columns)


class Task(nn.Module):
    """A model, its batches and its losses. `forward(batch)` gives named losses, to be summed."""

    build: ClassVar[Callable[..., nn.Module]]
    learning_rate: ClassVar[float] = 2e-3
    weight_decay: ClassVar[float] = 0.05

    def __init__(self, model: Any, corpus: Corpus, folder: Path) -> None:
        """`folder` holds the parts that were trained before this one."""
        super().__init__()
        self.model, self.corpus = model, corpus

    def begin_anew(self) -> None:
        """Sets whatever an untrained model takes from the data."""

    def prepare(self, progress: Progress) -> None:
        """Does slow work that would otherwise eat the time given for training."""

    def has_data(self, held_out: bool) -> bool:
        raise NotImplementedError

    def batch(self, rng: np.random.Generator, held_out: bool) -> Any:
        """Tensors, in tuples or lists."""
        raise NotImplementedError

    def forward(self, batch: Any) -> dict[str, Tensor]:
        raise NotImplementedError
