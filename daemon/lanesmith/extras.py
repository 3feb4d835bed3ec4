"""Packages that only some users need."""

from __future__ import annotations

import sys
from importlib.util import find_spec

from lanesmith_osu.errors import InputError


def require(package: str, extra: str, what: str) -> None:
    if find_spec(package) is None:
        raise InputError(
            f"{what} needs Lanesmith's `{extra}` extra. "
            f'Add it with: "{sys.executable}" -m pip install {package}'
        )
