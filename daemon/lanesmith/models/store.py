"""Where models are kept. A model is a folder with one weights file for each part."""

from __future__ import annotations

from pathlib import Path

from lanesmith_osu.errors import InputError

SHIPPED = Path(__file__).resolve().parent.parent / "weights"
PARTS = ("rhythm", "lanes", "holds", "planner")


def part_file(model: Path, part: str) -> Path:
    return model / f"{part}.safetensors"


def missing_parts(model: Path) -> list[str]:
    return [part for part in PARTS if not part_file(model, part).is_file()]


def list_models(models_dir: Path) -> list[Path]:
    """The complete models that the user has trained."""
    return sorted(folder for folder in models_dir.glob("*") if not missing_parts(folder))


def find_model(name_or_path: str, models_dir: Path) -> Path:
    """A model by its name in `models_dir` or by its folder; "default" is the shipped one."""
    if name_or_path == "default":
        return SHIPPED
    for folder in (models_dir / name_or_path, Path(name_or_path)):
        if folder.is_dir():
            if missing := missing_parts(folder):
                raise InputError(f"{folder}: not a model, as it has no {missing[0]}.safetensors")
            return folder.resolve()
    names = ", ".join(["default", *(folder.name for folder in list_models(models_dir))])
    raise InputError(f"{name_or_path}: no such model or folder (models: {names})")
