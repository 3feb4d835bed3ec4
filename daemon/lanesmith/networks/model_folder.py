"""Where models are kept. A model is a folder with one weights file for each part."""

from __future__ import annotations

import json
import math
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from lanesmith_osu.errors import InputError

SHIPPED = Path(__file__).resolve().parent.parent / "weights"
PARTS = ("rhythm", "rows", "accents", "lanes", "holds", "planner")
_ADDED_IN_FORMAT_2 = ("rows", "accents")
FORMAT = 2
SONG_DIGITS = 12
BUILT_IN_ENCODER = "spectrogram"
# A pretrained encoder's name, revision, width, frame_ms and fingerprint. None is the built-in one.
EncoderRecord = dict[str, Any] | None


class Header(NamedTuple):
    """What a weights file says about itself."""

    config: dict[str, Any]  # the arguments that build its model
    encoder: EncoderRecord  # what it has learned to listen through
    is_borrowed: bool  # copied from another model, to make this one complete
    parameters: int
    format: int
    songs: frozenset[str] | None  # the first SONG_DIGITS of each heard file's SHA-1, if known


def part_file(model: Path, part: str) -> Path:
    return model / f"{part}.safetensors"


def weights_file(model: Path, part: str) -> Path:
    """Where a part is read from. A model from before that part existed uses the shipped one."""
    file = part_file(model, part)
    if part in _ADDED_IN_FORMAT_2 and not file.is_file() and _is_format_1(model):
        return part_file(SHIPPED, part)
    return file


def _is_format_1(model: Path) -> bool:
    with suppress(InputError):
        return read_header(part_file(model, "rhythm")).format == 1
    return False


def missing_parts(model: Path) -> list[str]:
    return [part for part in PARTS if not weights_file(model, part).is_file()]


def read_header(path: Path) -> Header:
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "np") as file:
            metadata, names = file.metadata() or {}, file.keys()
            size = sum(math.prod(file.get_slice(name).get_shape()) for name in names)
        if "lanesmith" not in metadata:
            raise InputError(f"{path}: these weights were not made by Lanesmith")
        if metadata["lanesmith"] not in map(str, range(1, FORMAT + 1)):
            raise InputError(f"{path}: made by a newer Lanesmith; upgrade to use it")
        config, encoder = (json.loads(metadata.get(key, "null")) for key in ("config", "encoder"))
        return Header(
            config=dict(config),
            encoder=encoder and dict(encoder),
            is_borrowed="borrowed" in metadata,
            parameters=size,
            format=int(metadata["lanesmith"]),
            songs=frozenset(metadata["songs"].split()) if "songs" in metadata else None,
        )
    except (SafetensorError, OSError, json.JSONDecodeError, TypeError) as error:
        raise InputError(f"{path}: not a readable weights file ({error})") from error


def encoder_name(encoder: EncoderRecord) -> str:
    return str(encoder.get("name")) if encoder else BUILT_IN_ENCODER


def is_same_encoder(one: EncoderRecord, other: EncoderRecord) -> bool:
    return (one or {}).get("fingerprint") == (other or {}).get("fingerprint")


def check_model(folder: Path) -> dict[str, Header]:
    """Each part's header. Raises InputError unless all are there, readable, and belong together."""
    if part_file(folder, "rhythm").is_file():
        read_header(part_file(folder, "rhythm"))  # its damage would make other parts seem missing
    if missing := missing_parts(folder):
        raise InputError(f"{folder}: not a complete model, as it has no {missing[0]}.safetensors")
    headers = {part: read_header(weights_file(folder, part)) for part in PARTS}
    heard, expected = headers["rhythm"].encoder, headers["planner"].encoder
    if not is_same_encoder(heard, expected):
        raise InputError(
            f"{folder}: its parts don't belong together: the rhythm part listens through "
            f"{encoder_name(heard)}, but the planner was trained for another encoder "
            f"({encoder_name(expected)})"
        )
    return headers


def list_models(models_dir: Path) -> list[Path]:
    """The complete models that the user has trained."""
    return sorted(folder for folder in models_dir.glob("*") if not missing_parts(folder))


def find_model(name_or_path: str, models_dir: Path) -> Path:
    """A model by its name in `models_dir` or by its folder; "default" is the shipped one."""
    if name_or_path == "default":
        return SHIPPED
    for folder in (models_dir / name_or_path, Path(name_or_path)):
        if folder.is_dir():
            check_model(folder)
            return folder.resolve()
    if Path(name_or_path).is_file():
        raise InputError(f"{name_or_path}: a model is a folder of weights files, not one file")
    names = ", ".join(["default", *(folder.name for folder in list_models(models_dir))])
    raise InputError(f"{name_or_path}: no such model or folder (models: {names})")
