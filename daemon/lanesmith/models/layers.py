"""The building blocks of every model."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_QUERIES_AT_ONCE = 128
_HEAD_WIDTH = 32


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


class FeedForward(nn.Module):
    """A residual layer that treats each position alone."""

    def __init__(self, width: int, dropout: float = 0, expansion: int = 3) -> None:
        super().__init__()
        self.norm, self.drop = nn.LayerNorm(width), nn.Dropout(dropout)
        self.layers = mlp(width, expansion * width, width)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.drop(self.layers(self.norm(x)))


class Block(nn.Module):
    """A transformer layer that sees `reach` positions each way, so its cost is linear in length."""

    def __init__(self, width: int, reach: int, dropout: float = 0) -> None:
        super().__init__()
        self.heads, self.reach = width // _HEAD_WIDTH, reach
        self.norm, self.drop = nn.LayerNorm(width), nn.Dropout(dropout)
        self.project, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
        # Heads start out with different ranges of interest.
        slopes = 2.0 ** -torch.linspace(0, 6, self.heads)[:, None]
        self.offset_bias = nn.Parameter(-slopes * torch.arange(-reach, reach + 1).abs() / 8)
        self.feed_forward = FeedForward(width, dropout)

    def _attend(self, query: Tensor, key: Tensor, value: Tensor, at: int) -> Tensor:
        end = min(at + _QUERIES_AT_ONCE, query.shape[2])
        low, high = max(0, at - self.reach), min(key.shape[2], end + self.reach)
        places = torch.arange(low, high, device=query.device)
        offset = places - places[at - low : end - low, None]
        # Scaled up so that it learns as fast as the weights around it.
        bias = 8 * self.offset_bias[:, offset.clamp(-self.reach, self.reach) + self.reach]
        bias = bias.masked_fill(offset.abs() > self.reach, -1e4)
        return F.scaled_dot_product_attention(
            query[:, :, at:end], key[:, :, low:high], value[:, :, low:high], bias.to(query.dtype)
        )

    def forward(self, x: Tensor) -> Tensor:
        batch, length, width = x.shape
        parts = self.project(self.norm(x)).view(batch, length, 3, self.heads, _HEAD_WIDTH)
        query, key, value = parts.permute(2, 0, 3, 1, 4)
        seen = [self._attend(query, key, value, at) for at in range(0, length, _QUERIES_AT_ONCE)]
        mixed = torch.cat(seen, 2).transpose(1, 2).reshape(batch, length, width)
        return self.feed_forward(x + self.drop(self.merge(mixed)))


def transformer(width: int, depth: int, reach: int, dropout: float = 0) -> nn.Sequential:
    return nn.Sequential(*(Block(width, reach, dropout) for _ in range(depth)), nn.LayerNorm(width))


class NeighbourMix(nn.Module):
    """A residual convolution over each step and the two that are `distance` away."""

    def __init__(self, width: int, distance: int) -> None:
        super().__init__()
        self.distance, self.norm = distance, nn.LayerNorm(width)
        self.layers = mlp(3 * width, width, width)

    def forward(self, x: Tensor) -> Tensor:
        here, gap = self.norm(x), self.distance
        padded = F.pad(here, (0, 0, gap, gap))
        return x + self.layers(torch.cat([padded[:, : -2 * gap], here, padded[:, 2 * gap :]], -1))
