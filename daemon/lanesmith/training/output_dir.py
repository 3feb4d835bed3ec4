"""The folder that a model is trained into. Its weights change only when a run has finished."""

from __future__ import annotations

import itertools
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from lanesmith.networks.model_folder import PARTS, SHIPPED, part_file, read_header
from lanesmith_osu.errors import InputError
from lanesmith_osu.files import create_file, explained, names_in, replace_file
from lanesmith_osu.names import legal_name

# Trained only when named; a model is complete without them.
EXTRA_PARTS = ("beats", "kiai", "hitsounds")
DEFAULT_NAME = "mine"
WORK = "lanesmith-training"
_RECORD_FORMAT = 1
_LEFT_BY_FILE_MANAGERS = {".DS_Store", "desktop.ini", "Thumbs.db"}


@dataclass(frozen=True)
class OutputDir:
    folder: Path

    @classmethod
    def named(cls, name: str, models_dir: Path) -> OutputDir:
        if name.casefold() == "default":
            raise InputError("--out default: that is the shipped model's name; choose another")
        if name != legal_name(name):
            raise InputError(f"--out {name}: not a name that a folder can have")
        return cls(models_dir / name)

    @classmethod
    def first_free(cls, models_dir: Path, settings: Mapping[str, Any]) -> OutputDir:
        """Among "mine", "mine-2" and so on: where this run was stopped, or else the first free."""
        names = (f"{DEFAULT_NAME}-{n}" if n > 1 else DEFAULT_NAME for n in itertools.count(1))
        begun = [cls(folder) for folder in sorted(models_dir.glob(f"{DEFAULT_NAME}*"))]
        for output_dir in begun:
            if any(
                output_dir.record(part).get("settings") == settings for part in settings["parts"]
            ):
                return output_dir
        return cls(models_dir / next(name for name in names if not names_in(models_dir / name)))

    @property
    def work(self) -> Path:
        """Holds checkpoints, the weights so far, and the reports."""
        return self.folder / WORK

    def checkpoint(self, part: str) -> Path:
        return self.work / f"{part}.checkpoint"

    def record(self, part: str) -> dict[str, Any]:
        """The settings of a run that has begun this part, and its steps once it has trained it."""
        with suppress(OSError, ValueError):
            saved = json.loads((self.work / f"{part}.json").read_bytes())
            return saved if saved.get("version") == _RECORD_FORMAT else {}
        return {}

    def write_record(self, part: str, **facts: object) -> None:
        record = {**self.record(part), **facts, "version": _RECORD_FORMAT}
        replace_file(self.work / f"{part}.json", json.dumps(record).encode())

    def unfinished_parts(self) -> list[str]:
        return [part for part in (*PARTS, *EXTRA_PARTS) if self.record(part)]

    def has_own(self, part: str) -> bool:
        file = part_file(self.folder, part)
        return file.exists() and not read_header(file).is_borrowed

    def check(self, parts: Sequence[str], settings: Mapping[str, Any], replace: bool) -> None:
        """Raises InputError if this run would cost the user anything that they didn't give up."""
        folder = self.folder
        if folder.resolve().is_relative_to(SHIPPED):
            raise InputError(f"{folder}: holds the shipped model; choose another --out")
        nearest = next((place for place in (folder, *folder.parents) if place.exists()), folder)
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise InputError(f"{nearest}: not a folder that the model can be written to")
        files = [part_file(folder, part) for part in (*PARTS, *EXTRA_PARTS)]
        ours = [read_header(file) for file in files if file.exists()]
        others = [name for name in names_in(folder) if name not in _LEFT_BY_FILE_MANAGERS]
        if others and not ours and WORK not in others:
            raise InputError(
                f"{folder}: holds other things than a model ({others[0]}); "
                "choose a new or empty folder"
            )
        for part in () if replace else parts:
            begun = self.record(part).get("settings")
            if begun and begun != settings:
                changed = next(key for key in settings if begun.get(key) != settings[key])
                raise InputError(
                    f"{folder}: holds a stopped run with other settings ({changed}: "
                    f"{begun.get(changed)}); repeat its command, or drop it with --replace"
                )
            if not begun and self.has_own(part):
                raise InputError(
                    f"{folder}: already holds a trained model (its {part} part); choose another "
                    "--out, or add --replace (with --base, to carry on from that model)"
                )

    @contextmanager
    def claimed(
        self, parts: Sequence[str], settings: Mapping[str, Any], replace: bool
    ) -> Iterator[None]:
        """Keeps other runs off these parts. Other parts may be trained at the same time."""
        with ExitStack() as locks:
            for part in parts:
                lock = FileLock(self.work / f"{part}.lock", blocking=False)
                with explained(self.folder, "written"):
                    self.work.mkdir(parents=True, exist_ok=True)
                    try:
                        locks.enter_context(lock)
                    except Timeout:
                        message = f"{self.folder}: another run is training its {part} part"
                        raise InputError(message) from None
            self.check(parts, settings, replace)
            for part in parts:
                if self.record(part).get("settings") != settings:
                    self._clear(part)
                    self.write_record(part, settings=settings)
            yield

    def _clear(self, part: str) -> None:
        for file in (self.work / f"{part}.json", self.checkpoint(part), part_file(self.work, part)):
            file.unlink(missing_ok=True)

    def publish(self, trained: Sequence[str], others: Mapping[str, Path]) -> list[str]:
        """Puts the new weights in place. Gives the parts that had to be copied from `others`."""
        borrowed = [
            part
            for part, source in others.items()
            if not part_file(self.folder, part).exists()
            and create_file(part_file(self.folder, part), _marked_as_borrowed(source))
        ]
        for part in trained:
            replace_file(part_file(self.folder, part), part_file(self.work, part).read_bytes())
        for part in trained:
            self._clear(part)
        return borrowed


def _marked_as_borrowed(source: Path) -> bytes:
    from safetensors import safe_open
    from safetensors.numpy import load_file, save

    with safe_open(source, "np") as file:
        return save(load_file(source), {**file.metadata(), "borrowed": "yes"})
