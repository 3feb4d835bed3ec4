"""Paths as people give them, made fit for a request."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_PATH_FIELDS = ("source", "beatmap", "path", "out", "into", "audio", "background", "like")


def absolute(path: os.PathLike[str] | str) -> Path:
    """With `~` and `..` worked out, since not every shell does that, and links left alone."""
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111


def model_choice(model: str | None) -> str | None:
    """A model's name as it is, and its folder as a path that the daemon can follow."""
    if not model or (Path(model).name == model and not any(Path(model).glob("*.safetensors"))):
        return model
    return str(absolute(model))


def with_absolute_paths(value: Any, name: str = "") -> Any:
    """A request's fields, at any depth. One example chart may be given without its list."""
    if isinstance(value, Mapping):
        fields = dict(value)
        if name != "blend" and isinstance(fields.get("like"), str | os.PathLike):
            fields["like"] = [fields["like"]]
        return {key: with_absolute_paths(each, key) for key, each in fields.items()}
    if isinstance(value, list | tuple):
        return [with_absolute_paths(each, name) for each in value]
    is_path = name in _PATH_FIELDS and isinstance(value, str | os.PathLike) and value
    return absolute(value) if is_path else value
