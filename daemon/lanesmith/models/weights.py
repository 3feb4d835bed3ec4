"""Weights files: safetensors that also record the sizes their model was built with."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import nn

from lanesmith_osu.errors import InputError
from lanesmith_osu.files import replace_file

FORMAT = "1"
Model = TypeVar("Model", bound=nn.Module)


def save_weights(path: Path, model: nn.Module, config: Mapping[str, Any]) -> None:
    """`config` holds the arguments that build the model. Weights are stored in half precision."""
    tensors = {name: value.cpu().half().contiguous() for name, value in model.state_dict().items()}
    replace_file(path, save(tensors, {"lanesmith": FORMAT, "config": json.dumps(config)}))


def read_config(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
    except (SafetensorError, OSError) as error:
        raise InputError(f"{path}: not a readable weights file ({error})") from error
    if "lanesmith" not in metadata:
        raise InputError(f"{path}: these weights were not made by Lanesmith")
    if metadata["lanesmith"] != FORMAT:
        raise InputError(f"{path}: made by a newer Lanesmith; upgrade to use it")
    return json.loads(metadata["config"])


def load_weights(path: Path, build: Callable[..., Model]) -> Model:
    try:
        model = build(**read_config(path))
        tensors = load_file(path)
        model.load_state_dict(tensors)
    except (TypeError, ValueError, KeyError, RuntimeError) as error:
        raise InputError(f"{path}: these weights don't fit this part of the model") from error
    if not all(tensor.float().sum().isfinite() for tensor in tensors.values()):
        raise InputError(f"{path}: these weights are damaged (they hold NaN or infinity)")
    return model.eval()
