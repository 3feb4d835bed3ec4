"""Which neighbours a masked token may see in training: the states that sampling goes through."""

from __future__ import annotations

import numpy as np


def visible_neighbours(offsets: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` masks over the neighbours at these offsets."""
    stride = rng.choice([8, 16, 32, 64], (count, 1), p=[0.1, 0.25, 0.45, 0.2])
    phase = rng.integers(stride)
    strided = (offsets + phase) % stride < phase
    # Refilling a short run: all is known but the rest of that run.
    refill = (offsets < 0) | (offsets >= rng.geometric(0.25, (count, 1)))
    scattered = rng.random((count, len(offsets))) < rng.random((count, 1))
    kind = rng.random((count, 1))
    return np.where(kind < 0.78, strided, np.where(kind < 0.95, refill, scattered)) & (offsets != 0)
