"""Reads back what our charts' tags say."""

from __future__ import annotations

import re

from lanesmith_osu.beatmap import OUR_TAG
from lanesmith_protocol.values import Difficulty, Style


def requested_stars(tags: str) -> float | None:
    """What was asked for, which a song may not have been able to carry."""
    asked = re.findall(r"(?<!\S)stars=(\d+(?:\.\d+)?)(?!\S)", tags)
    return float(asked[-1]) if asked else None


def requested_difficulty(tags: str, keys: int, stars: float) -> Difficulty | None:
    """The request for another such chart, with the axes and preset that its tags state."""
    marks = dict(word.partition("=")[::2] for word in tags.partition(OUR_TAG)[2].split())
    try:
        axes = {axis: float(marks[axis]) for axis in Style.model_fields if axis in marks}
        level = requested_stars(tags) or min(max(round(stars, 1), 1), 10)
        style = {"style": axes or None, "preset": marks.get("preset")}
        return Difficulty.model_validate({"keys": keys, "stars": level, **style})
    except ValueError:
        return None
