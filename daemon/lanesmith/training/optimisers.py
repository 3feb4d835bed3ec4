"""Muon for the large matrices, where it learns in far fewer steps, and AdamW for the rest."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from lanesmith.networks.device import has_fast_bfloat16

_NARROWEST_MATRIX = 48


class Float32Muon(torch.optim.Muon):
    """torch's Muon always works in bfloat16, which many processors lack or emulate slowly."""

    def _orthogonal(self, matrix: Tensor) -> Tensor:
        if len(matrix) > matrix.shape[1]:
            return self._orthogonal(matrix.T).T
        linear, cubic, quintic = self.defaults["ns_coefficients"]
        matrix = matrix / matrix.norm().clamp(min=self.defaults["eps"])
        for _ in range(self.defaults["ns_steps"]):
            gram = matrix @ matrix.T
            matrix = linear * matrix + (cubic * gram + quintic * gram @ gram) @ matrix
        return matrix

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            if weight.grad is not None:
                average = self.state[weight].setdefault("momentum_buffer", torch.zeros_like(weight))
                average.lerp_(weight.grad, 1 - group["momentum"])
                update = self._orthogonal(weight.grad.lerp(average, group["momentum"]))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(update, alpha=group["lr"] * 0.2 * max(weight.shape) ** 0.5)


def optimisers_for(
    model: nn.Module, weight_decay: float, device: torch.device
) -> list[torch.optim.Optimizer]:
    matrices = {
        layer.weight: None
        for layer in model.modules()
        if isinstance(layer, nn.Linear) and min(layer.weight.shape) >= _NARROWEST_MATRIX
    }
    others = [weight for weight in model.parameters() if weight not in matrices]
    adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    if not matrices:
        return [adam]
    muon = torch.optim.Muon if has_fast_bfloat16(device) else Float32Muon
    return [adam, muon(list(matrices), weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw")]
