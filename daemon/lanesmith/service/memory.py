"""Keeps a process that runs all day as small as what it holds."""

from __future__ import annotations

import ctypes
import sys

_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def give_back() -> None:
    """glibc keeps freed memory for later, where the other systems' allocators return it."""
    if _TRIM:
        _TRIM(0)
