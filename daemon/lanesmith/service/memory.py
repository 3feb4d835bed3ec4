"""Keeps a process that runs all day as small as what it holds."""

from __future__ import annotations

import ctypes
import sys


def give_back() -> None:
    """glibc keeps freed memory for later, where the other systems' allocators return it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
