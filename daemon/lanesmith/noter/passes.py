"""The order of unmasking, and the batching of several charts' tokens into passes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor

Fields = TypeVar("Fields", bound=tuple)
KNOWN = -1
_SHORT_STRETCH = 40  # a longer section is halved: each half has the chart beside it for ideas
# The fields, in any stream's windows, that hold the numbers of tokens.
_NUMBER_FIELDS = {"own", "near", "source", "here", "there"}


def decoding_order(masked: np.ndarray, stride: int) -> np.ndarray:
    """The pass of each token, or KNOWN. Masked runs are cut into stretches, each filled in order.

    Neighbours are never decided in one pass, and a stretch ends by meeting what comes after it.
    """
    order, tokens = np.full(len(masked), KNOWN), np.flatnonzero(masked)
    stride = min(stride, max(_SHORT_STRETCH, (len(tokens) + 1) // 2))
    starts = np.flatnonzero(np.diff(tokens, prepend=-2) > 1)
    lengths = np.diff(starts, append=len(tokens))
    stretch = np.ceil(lengths / np.ceil(lengths / stride)).astype(int)
    order[tokens] = (np.arange(len(tokens)) - starts.repeat(lengths)) % stretch.repeat(lengths)
    return order


def neighbours(chosen: np.ndarray, offsets: np.ndarray, count: int) -> np.ndarray:
    """The numbers, from 1, of the tokens at these offsets; 0 past either end."""
    near = chosen[:, None] + offsets
    return np.where((near >= 0) & (near < count), near + 1, 0)


def each_field(change: Callable[..., Any], *items: Fields) -> Fields:
    """Named tuples, however nested, as one of `change(name, *values)`."""
    fields = [
        each_field(change, *values) if isinstance(values[0], tuple) else change(name, *values)
        for name, *values in zip(items[0]._fields, *items, strict=True)  # type: ignore[attr-defined]
    ]
    return type(items[0])(*fields)


def seen_in_turn(windows: Fields, order: np.ndarray, chosen: np.ndarray) -> Fields:
    """Windows that lead only to the tokens that are decided before their own, as in sampling."""
    turns = np.r_[KNOWN, order]

    def hide(name: str, numbers: np.ndarray) -> np.ndarray:
        if name not in _NUMBER_FIELDS:
            return numbers
        return numbers * (order[chosen] > turns[numbers].T).T

    return each_field(hide, windows)


def joined(
    charts: Sequence[tuple[Fields, np.ndarray]], order: np.ndarray | slice = slice(None)
) -> tuple[Fields, Tensor]:
    """From each chart's windows and tokens: tensors, and one state that their numbers index."""
    windows, tokens = zip(*charts, strict=True)
    starts = np.cumsum([0, *map(len, tokens)])

    def join(name: str, *arrays: np.ndarray) -> Tensor:
        if name in _NUMBER_FIELDS:
            arrays = tuple(x + start * (x > 0) for x, start in zip(arrays, starts, strict=False))
        kind = np.float32 if arrays[0].dtype.kind == "f" else None
        return torch.from_numpy(np.concatenate(arrays, dtype=kind)[order])

    return each_field(join, *windows), torch.from_numpy(np.concatenate([[0], *tokens]))


class Passes(Generic[Fields]):
    """The masked tokens of several charts, on the device. Iterating gives each pass's windows."""

    def __init__(
        self,
        windows: Sequence[Fields],
        tokens: Sequence[np.ndarray],
        orders: Sequence[np.ndarray],
        device: torch.device,
        with_pointers: bool = True,
    ) -> None:
        """For each chart: its masked tokens' windows, then all of its tokens and their order."""
        passes = np.concatenate([order[order != KNOWN] for order in orders])
        known = [part * (order == KNOWN) for part, order in zip(tokens, orders, strict=True)]
        fields, state = joined(
            list(zip(windows, known, strict=True)), np.argsort(passes, kind="stable")
        )
        self._sizes, self._lengths = np.bincount(passes).tolist(), list(map(len, tokens))
        if not with_pointers:
            fields = each_field(lambda name, x: 0 * x if name == "source" else x, fields)
        self.windows: Fields = each_field(lambda _, x: x.to(device), fields)
        self.state = state.to(device)

    def __iter__(self) -> Iterator[Fields]:
        return self._split(self.windows)

    def _split(self, fields: Any) -> Iterator[Any]:
        if not isinstance(fields, tuple):
            return iter(fields.split(self._sizes))
        return map(type(fields), *map(self._split, fields))

    def tokens(self) -> list[np.ndarray]:
        """Each chart's."""
        state = self.state.cpu().numpy()
        return [state[a:b] for a, b in pairwise(np.cumsum([1, *self._lengths]))]
