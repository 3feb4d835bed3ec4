"""Lanesmith makes osu!mania difficulties for any song. These names are its Python API."""

from lanesmith.api import (
    MadeChart,
    complete,
    generate,
    inspect,
    redo,
    regenerate,
    remove,
    translate,
    undo,
)

__all__ = [
    "MadeChart",
    "complete",
    "generate",
    "inspect",
    "redo",
    "regenerate",
    "remove",
    "translate",
    "undo",
]
