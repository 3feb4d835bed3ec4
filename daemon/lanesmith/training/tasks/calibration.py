"""What styles real charts have, by key count and stars."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from lanesmith.planner.model import KEY_COUNTS, PERCENTILES, STAR_LEVELS
from lanesmith.representation.plan import Origin
from lanesmith.representation.style_axes import AXES
from lanesmith.training.data.examples import Entry

# BMS and StepMania are played on other hardware, and count only where nothing else exists.
_WEIGHT = {Origin.BMS: 0.02, Origin.STEPMANIA: 0.02, Origin.OTHER_MODE: 0}
_OTHER_KEY_COUNT, _STAR_SPREAD = 0.01, 0.8
_OF_HOLDS = np.isin(AXES, ("inverse", "short_ln"))


def calibrate(entries: Sequence[Entry]) -> np.ndarray:
    """Key counts by star levels by percentiles by axes. Similar charts fill in for missing ones."""
    styles = np.array([[entry.style[axis] for axis in AXES] for entry in entries])
    keys, stars = np.array([(entry.keys, entry.stars) for entry in entries]).T
    weight = np.array([_WEIGHT.get(Origin(entry.origin), 1) for entry in entries])
    counts = np.where(_OF_HOLDS, styles[:, [AXES.index("ln")]] > 0.01, True)

    def percentiles(key_count: int, level: int) -> np.ndarray:
        near = np.exp(-0.5 * ((stars - level) / _STAR_SPREAD) ** 2)
        alike = weight * near * np.where(keys == key_count, 1, _OTHER_KEY_COUNT)
        weights = alike[:, None] * counts + 1e-30
        return np.percentile(styles, PERCENTILES, 0, method="inverted_cdf", weights=weights)

    return np.array([[percentiles(k, level) for level in STAR_LEVELS] for k in KEY_COUNTS])
