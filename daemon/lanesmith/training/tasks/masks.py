"""The states that sampling goes through, for a network to be trained in."""

from __future__ import annotations

import numpy as np

from lanesmith.noter.passes import decoding_order


def random_order(
    tokens: int, stride: int, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A `decoding_order`, of a whole chart or of some passages, and `count` masked tokens."""
    masked = np.ones(tokens, bool)
    if rng.random() < 0.25:
        length = rng.integers(2, stride // 2)
        masked = (np.arange(tokens) + rng.integers(length)) % (length * rng.integers(2, 6)) < length
    order = decoding_order(masked, round(stride * rng.uniform(0.4, 1.5)))
    return order, np.sort(rng.choice(np.flatnonzero(masked), count))
