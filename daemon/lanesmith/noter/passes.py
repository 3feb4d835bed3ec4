"""What the lane and hold samplers share: the order of unmasking, and steering towards a style."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

Windows = TypeVar("Windows", bound=tuple)
_STRONGEST_BIAS = 14.0


def strided_passes(masked: np.ndarray, stride: int) -> np.ndarray:
    """The pass for each masked position. Neighbours are never decided in the same one."""
    count = np.arange(len(masked))
    run_start = np.maximum.accumulate(np.where(np.diff(masked, prepend=-2) > 1, count, 0))
    return (count - run_start) % stride


class Batch:
    """The masked tokens of several charts, sorted into passes on the device."""

    def __init__(self, passes: Sequence[np.ndarray], device: torch.device) -> None:
        joined = np.concatenate(passes)
        self.order, self.device = np.argsort(joined, kind="stable"), device
        edges = np.r_[0, np.cumsum(np.bincount(joined))].tolist()
        self.passes = [slice(a, b) for a, b in pairwise(edges)]

    def gather(self, parts: Sequence[np.ndarray | Tensor]) -> Tensor:
        """One value a masked token, from each chart in turn."""
        joined = torch.cat([torch.as_tensor(part) for part in parts])[torch.from_numpy(self.order)]
        return (joined.float() if joined.is_floating_point() else joined).to(self.device)

    def gather_windows(self, parts: Sequence[Windows]) -> Windows:
        return type(parts[0])(*map(self.gather, zip(*parts, strict=True)))


def sliced(windows: Windows, part: slice) -> Windows:
    return type(windows)(*(column[part] for column in windows))


def offsets(lengths: Sequence[int]) -> list[int]:
    """Where each chart's tokens start in the joined state. Place 0 is for what lies past an end."""
    return np.cumsum([1, *lengths]).tolist()


class Steering:
    """Tilts the model's choices just enough that each group meets the shares it was asked for.

    The plan gets most of the way; this closes the rest. A pass is a sample of the whole song, so
    what one pass misses by chance, the later ones make up.
    """

    def __init__(self, group: Tensor, groups: int, axes: int) -> None:
        self.group = group
        self.bias = torch.zeros(groups, axes, device=group.device)
        self.surplus = torch.zeros_like(self.bias)
        self.left = self._sum(torch.ones(len(group), 1, device=group.device), slice(None))

    def _sum(self, values: Tensor, part: slice) -> Tensor:
        # A product, since indexed adding on a GPU differs from run to run.
        members = self.group[part] == torch.arange(len(self.bias), device=values.device)[:, None]
        return (members[..., None] * values).sum(1)

    def choose(self, logits: Tensor, excess: Tensor, noise: Tensor, part: slice) -> Tensor:
        """`excess` is tokens by choices by axes: how far each choice is above the share asked."""
        group = self.group[part]
        here = self._sum(torch.ones_like(logits[:, :1]), part)
        wanted = -self.surplus * here / self.left.clamp(min=1)
        for _ in range(6 if part.start == 0 else 2):  # later passes start from the last one's bias
            chance = (logits + (excess * self.bias[group, None]).sum(2)).softmax(1)[..., None]
            mean = (chance * excess).sum(1)
            spread = self._sum((chance * excess.square()).sum(1) - mean.square(), part)
            step = (wanted - self._sum(mean, part)) / (spread + 0.2)
            self.bias = (self.bias + step.clamp(-1.5, 1.5)).clamp(-_STRONGEST_BIAS, _STRONGEST_BIAS)
        choice = (logits + (excess * self.bias[group, None]).sum(2) + noise).argmax(1)
        taken = excess[torch.arange(len(choice), device=choice.device), choice]
        self.surplus, self.left = self.surplus + self._sum(taken, part), self.left - here
        return choice
