"""Which processor the models run on, and in what precision."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import torch

from lanesmith_osu.errors import InputError

Tensors = TypeVar("Tensors")


def best_device(wanted: str | None = None) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if not present.get(wanted or "", True):
        raise InputError(f"device {wanted}: torch can't use it here; `lanesmith doctor` says why")
    return torch.device(wanted or next((kind for kind in present if present[kind]), "cpu"))


def has_fast_bfloat16(device: torch.device) -> bool:
    if os.environ.get("LANESMITH_PRECISION") == "fp32":
        return False
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def low_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware gains from it. Elsewhere it is emulated, and far slower.

    It is for training and for passes over a whole song. The Noter's small ones are quicker without.
    """
    return torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device))


@contextmanager
def one_thread() -> Iterator[None]:
    """For many small steps, each of which would wait for a core that the game may be using."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def moved(tensors: Tensors, device: torch.device) -> Tensors:
    """A tensor, or a tuple or list of them however nested, on the device."""
    if isinstance(tensors, tuple | list):
        parts = [moved(part, device) for part in tensors]
        return getattr(tensors, "_make", type(tensors))(parts)
    return tensors.to(device) if isinstance(tensors, torch.Tensor) else tensors  # type: ignore[return-value]
