"""Tells the red lines that follow the music from those that are scroll effects."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from lanesmith_osu.timing import RedLine

SLOWEST_BPM, FASTEST_BPM = 15, 1000


def musical_reds(reds: Sequence[RedLine], rows: np.ndarray) -> tuple[RedLine, ...]:
    return tuple(r for r in reds if 60000 / FASTEST_BPM <= r.beat_length <= 60000 / SLOWEST_BPM)
