"""Reads back what our charts' tags say."""

from __future__ import annotations

import re

from lanesmith_osu.beatmap import marks_in
from lanesmith_protocol.values import Difficulty, Style


def requested_stars(tags: str) -> float | None:
    """What was asked for, which a song may not have been able to carry."""
    asked = re.findall(r"(?<!\S)stars=(\d+(?:\.\d+)?)(?!\S)", tags)
    return float(asked[-1]) if asked else None


def has_rate(tags: str) -> bool:
    return "rate" in marks_in(tags)


def requested_difficulty(tags: str, keys: int, stars: float) -> Difficulty | None:
    """The request for another such chart, with the style and rules that its tags state."""
    marks = marks_in(tags)
    try:
        axes = {axis: float(marks[axis]) for axis in Style.model_fields if axis in marks}
        level = requested_stars(tags) or min(max(round(stars, 1), 1), 10)
        style = {
            "style": axes or None,
            "preset": marks.get("preset"),
            "follow": marks.get("follow"),
        }
        rules = {name: float(marks[name]) for name in ("od", "hp") if name in marks}
        fields = {"keys": keys, "stars": level, "strict": "strict" in marks or None}
        return Difficulty.model_validate({**fields, **style, **rules})
    except ValueError:
        return None
