"""Weights files: safetensors that also record the sizes their model was built with."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from safetensors.torch import load_file, save
from torch import nn

from lanesmith.networks.migration import from_format_1
from lanesmith.networks.model_folder import FORMAT, SHIPPED, SONG_DIGITS, EncoderRecord, read_header
from lanesmith_osu.errors import InputError
from lanesmith_osu.files import replace_file

Model = TypeVar("Model", bound=nn.Module)


def save_weights(
    path: Path,
    model: nn.Module,
    config: Mapping[str, Any],
    encoder: EncoderRecord = None,
    songs: Iterable[str] | None = None,
) -> None:
    """`config` holds the arguments that build the model. Weights are stored in half precision."""
    tensors = {name: value.cpu().half().contiguous() for name, value in model.state_dict().items()}
    facts = {"lanesmith": FORMAT, "config": config, "encoder": encoder}
    metadata = {key: json.dumps(value) for key, value in facts.items()}
    if songs is not None:
        metadata["songs"] = " ".join(sorted({song[:SONG_DIGITS] for song in songs}))
    replace_file(path, save(tensors, metadata))


def load_weights(path: Path, build: Callable[..., Model]) -> Model:
    header = read_header(path)
    try:
        model = build(**header.config)
        tensors = load_file(path)
        if header.format == 1:
            tensors = from_format_1(tensors, model, load_file(SHIPPED / path.name))
        model.load_state_dict(tensors)
    except (TypeError, ValueError, KeyError, RuntimeError) as error:
        raise InputError(f"{path}: these weights don't fit this part of the model") from error
    if not all(tensor.float().sum().isfinite() for tensor in tensors.values()):
        raise InputError(f"{path}: these weights are damaged (they hold NaN or infinity)")
    return model.eval()
