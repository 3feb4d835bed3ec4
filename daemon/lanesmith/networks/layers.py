"""The building blocks of every model."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_QUERIES_AT_ONCE = 128
_HEAD_WIDTH = 32


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


def silent_linear(inputs: int, outputs: int) -> nn.Linear:
    """A layer that gives zeros until it is trained, and so can be added to a trained network."""
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.zeros_(layer.weight)
    return layer


class FeedForward(nn.Module):
    """A residual layer that treats each position alone."""

    def __init__(self, width: int, dropout: float = 0, expansion: int = 3) -> None:
        super().__init__()
        self.norm, self.dropout = nn.LayerNorm(width), dropout
        self.layers = mlp(width, expansion * width, width)

    def forward(self, x: Tensor) -> Tensor:
        return x + F.dropout(self.layers(self.norm(x)), self.dropout, self.training)


def residual_mlp(width: int, depth: int, dropout: float) -> nn.Sequential:
    layers = (FeedForward(width, dropout, expansion=2) for _ in range(depth))
    return nn.Sequential(*layers, nn.LayerNorm(width))


class Block(nn.Module):
    """A transformer layer that sees `reach` positions each way, so its cost is linear in length."""

    def __init__(self, width: int, reach: int, dropout: float = 0) -> None:
        super().__init__()
        self.heads, self.reach = width // _HEAD_WIDTH, reach
        self.norm, self.dropout = nn.LayerNorm(width), dropout
        self.project, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
        # Heads start out with different ranges of interest.
        slopes = 2.0 ** -torch.linspace(0, 6, self.heads)[:, None]
        self.offset_bias = nn.Parameter(-slopes * torch.arange(-reach, reach + 1).abs() / 8)
        self.feed_forward = FeedForward(width, dropout)

    def _bias(self, queries: int, before: int, keys: int) -> Tensor:
        """Heads by queries by keys, where `before` keys come before the first query."""
        ends = before + queries - 1 - self.reach, keys - 1 - before - self.reach
        # Scaled up so that it learns as fast as the weights around it.
        return F.pad(8 * self.offset_bias, ends, value=-1e4).unfold(1, keys, 1).flip(1)

    def _attend(self, query: Tensor, key: Tensor, value: Tensor, before: int) -> Tensor:
        # As plain numbers, so that a traced graph works the bias out only once.
        bias = self._bias(int(query.shape[2]), before, int(key.shape[2]))[None].to(query.dtype)
        return F.scaled_dot_product_attention(query, key, value, bias.contiguous())

    def forward(self, x: Tensor) -> Tensor:
        batch, length, width = x.shape
        parts = self.project(self.norm(x)).view(batch, length, 3, self.heads, _HEAD_WIDTH)
        query, key, value = parts.permute(2, 0, 3, 1, 4).unbind()
        if length <= _QUERIES_AT_ONCE:
            seen = self._attend(query, key, value, 0)
        else:
            pieces = []
            for at in range(0, length, _QUERIES_AT_ONCE):
                near = slice(max(0, at - self.reach), at + _QUERIES_AT_ONCE + self.reach)
                asking = query[:, :, at : at + _QUERIES_AT_ONCE]
                pieces.append(
                    self._attend(asking, key[:, :, near], value[:, :, near], at - near.start)
                )
            seen = torch.cat(pieces, 2)
        mixed = seen.transpose(1, 2).reshape(batch, length, width)
        return self.feed_forward(x + F.dropout(self.merge(mixed), self.dropout, self.training))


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
