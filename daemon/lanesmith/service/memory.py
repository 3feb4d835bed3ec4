"""Keeps a process that runs all day as small as what it holds."""

from __future__ import annotations

import ctypes
import sys

# oneDNN and torch each keep a thousand compiled bfloat16 kernels, and every song has new shapes.
WORKER_ENVIRONMENT = {
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64",
    "LRU_CACHE_CAPACITY": "64",
    "MALLOC_ARENA_MAX": "1",
}


def give_back() -> None:
    """glibc keeps freed memory for later, where the other systems' allocators return it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
