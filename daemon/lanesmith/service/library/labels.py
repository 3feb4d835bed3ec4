"""Reads back what our charts' tags say."""

from __future__ import annotations

import re


def requested_stars(tags: str) -> float | None:
    """What was asked for, which a song may not have been able to carry."""
    asked = re.findall(r"(?<!\S)stars=(\d+(?:\.\d+)?)(?!\S)", tags)
    return float(asked[-1]) if asked else None
