"""Drawing tokens, tilted just enough to meet the style that was asked for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from lanesmith.representation.style_axes import STEERED_AXES

# A zone's surplus tilts its choices by one logit when it reaches this share of its tokens, plus a
# few. Any tighter, and a passage could not keep to its idea.
_LEEWAY_SHARE, _LEEWAY_TOKENS = 0.02, 1.5
_MEMORY = 3  # how often over a whole fill the tilt is added to the lasting bias
_STRONGEST = 14.0


@dataclass
class Shares:
    """What a chart's style should be."""

    asked: np.ndarray  # bars by STEERED_AXES; NaN for any
    due: np.ndarray  # the same, shared out among each zone's bars as the plan has it
    zone: np.ndarray  # for each bar: the shares are met within each zone
    bias: np.ndarray  # zones by STEERED_AXES: the tilt that was needed, to start the next fill with


class Draws(NamedTuple):
    """For each masked token."""

    own: Any  # its number
    luck: Any  # from 0 to 1
    group: Any  # its chart's zone
    due: Any  # by axis: its share
    is_steered: Any  # by axis
    limit: Any  # by axis: a fixed tilt, where none or all are asked for


class Control(NamedTuple):
    """A controller for each zone and axis. The plan gets most of the way; this closes the rest."""

    bias: Tensor  # zones by axes
    surplus: Tensor  # zones by axes
    tokens: Tensor  # zones by 1: how many are masked
    zones: Tensor  # zones by 1: their numbers
    gain: Tensor

    def choose(
        self, logits: Tensor, draws: Draws, counted: Tensor, possible: Tensor, adds: bool = False
    ) -> Tensor:
        """`counted` is tokens by choices by axes: what each choice adds, out of `possible`.

        With `adds`, a share is raised only by more that count, and not by fewer that don't.
        """
        excess, strongest = counted - draws.due[:, None] * possible, _STRONGEST * self.gain
        tilt = -self.surplus / (_LEEWAY_SHARE * self.tokens + _LEEWAY_TOKENS / self.gain)
        total = (self.bias + tilt).clamp(-strongest, strongest)[draws.group]
        total = total * draws.is_steered + draws.limit
        choice = draw(logits + ((counted if adds else excess) * total[:, None]).sum(2), draws.luck)
        taken = excess.take_along_dim(choice[:, None, None], 1)[:, 0] * draws.is_steered
        # A product, since indexed adding on a GPU differs from run to run.
        members = (draws.group == self.zones).float()
        self.surplus.add_(members @ taken)
        self.bias.add_(
            _MEMORY * self.gain * tilt * members.sum(1, keepdim=True) / (self.tokens + 1)
        )
        return choice


class Steering:
    """Sets up the `control` of one fill of several charts, and keeps what it learns."""

    def __init__(
        self,
        charts: Sequence[Shares],
        axes: Sequence[str],
        device: torch.device,
        gain: float = 1,
    ) -> None:
        """`gain` makes it firmer, for logits that are sharper than a network's own."""
        self._strongest = _STRONGEST * gain
        self._charts, self._axes = charts, [STEERED_AXES.index(axis) for axis in axes]
        self._starts = np.cumsum([0, *(len(chart.bias) for chart in charts)])
        bias = np.concatenate([chart.bias[:, self._axes] for chart in charts], dtype=np.float32)
        zones = np.arange(len(bias))[:, None]
        fields = bias, 0 * bias, np.zeros_like(zones, np.float32), zones, np.array(gain, np.float32)
        self.control = Control(*(torch.from_numpy(field).to(device) for field in fields))
        self.is_idle = all(np.isnan(chart.asked[:, self._axes]).all() for chart in charts)

    def draws(
        self, chart: int, tokens: np.ndarray, bar: np.ndarray, rng: np.random.Generator
    ) -> Draws:
        """For the masked `tokens` of one of the charts, which lie in these bars."""
        shares, masked = self._charts[chart], self.control.tokens
        asked, group = shares.asked[bar][:, self._axes], shares.zone[bar] + self._starts[chart]
        masked[:, 0] += masked.new_tensor(np.bincount(group, None, len(masked)))
        limit = 2 * self._strongest * ((asked == 1) * 1.0 - (asked == 0))
        due = np.nan_to_num(shares.due[bar][:, self._axes])
        return Draws(tokens + 1, rng.random(len(bar)), group, due, (asked > 0) & (asked < 1), limit)

    def remember(self) -> None:
        bias = self.control.bias.clamp(-self._strongest, self._strongest).cpu().numpy()
        for chart, start in zip(self._charts, self._starts, strict=False):
            chart.bias[:, self._axes] = bias[start : start + len(chart.bias)]


def draw(logits: Tensor, luck: Tensor) -> Tensor:
    totals = logits.softmax(1).cumsum(1)
    return (totals < totals[:, -1:] * luck.clamp(1e-6, 1 - 1e-6)[:, None]).sum(1)
