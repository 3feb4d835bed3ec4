"""Fits the weights of an older format to today's networks."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_FORMAT_1_TICK_SCORES = 12  # for each tick of a pair; the second scored whole-beat tokens
_PLAN_INPUTS = slice(20, 31)


def from_format_1(
    tensors: dict[str, Tensor], network: nn.Module, shipped: dict[str, Tensor]
) -> dict[str, Tensor]:
    """Networks have only gained inputs and side branches since, and those start with no effect.
    A branch that reads none of its network's own state is taken from the `shipped` weights.

    The rhythm part has lost its whole-beat tokens and its view of the plan, which are now the
    rows part's. It scores a song exactly as it did with the plan hidden.
    """
    old = {name: value for name, value in tensors.items() if not name.startswith("token")}
    for name in [name for name in old if name.startswith("tick_scores.")]:
        old[name] = old[name][[n for n in range(len(old[name])) if n % _FORMAT_1_TICK_SCORES != 1]]
    if "condition.0.weight" in old:
        weight = old["condition.0.weight"]
        old["condition.0.weight"] = torch.cat(
            [weight[:, : _PLAN_INPUTS.start], weight[:, _PLAN_INPUTS.stop :]], 1
        )
    new = network.state_dict()
    for name, value in old.items():
        old[name] = F.pad(value, (0, max(0, new[name].shape[-1] - value.shape[-1])))
    added, lent = (getattr(network, kind, ()) for kind in ("added_in_format_2", "self_contained"))
    fresh = {name: value for name, value in new.items() if name.startswith(added)}
    return fresh | {name: value for name, value in shipped.items() if name.startswith(lent)} | old
