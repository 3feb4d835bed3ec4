"""A set of writes, planned in full before any of them happens."""

from __future__ import annotations

import hashlib
import stat
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lanesmith.service.history.journal import Step, hash_of
from lanesmith.service.history.schema import FOLDER
from lanesmith_osu.errors import InputError
from lanesmith_osu.files import create_file, explained, patiently, replace_file
from lanesmith_osu.lazer import refuse_store
from lanesmith_osu.writing import Saved, UnsavedChart, choose_name


def state_of(path: Path) -> str | None:
    """What a Step calls the present content of `path`."""
    with explained(path, "read"):
        if not path.exists():
            return None
        if not path.is_file():
            return FOLDER
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
    return digest.hexdigest()


def is_read_only(path: Path) -> bool:
    """By the file's own mark, which replacing or removing it would get around."""
    with explained(path, "read"):
        return not path.stat().st_mode & stat.S_IWUSR


def require_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise InputError(f"{folder}: was renamed, moved or deleted, so nothing was written")


def move(step: Step, data: bytes | None) -> None:
    """Takes a file from `step.before` to `step.after`, whose content is `data`."""
    path = step.path
    require_folder(path.parent)
    if step.before not in (None, FOLDER) and path.exists() and is_read_only(path):
        raise InputError(f"{path}: is read-only, so it was left alone")
    if state_of(path) != step.before:
        raise InputError(f"{path}: another program changed it meanwhile, so it was left alone")
    with explained(path, "removed" if step.after is None else "written"):
        if step.after == FOLDER:
            path.mkdir()
        elif step.before == FOLDER:
            patiently(path.rmdir)
        elif data is None:
            patiently(path.unlink)
        elif step.before is not None:
            replace_file(path, data, make_folder=False)
        elif not create_file(path, data):
            raise InputError(f"{path}: a file of that name is in the way")


class Write(NamedTuple):
    step: Step
    old: bytes | None
    new: bytes | None


@dataclass
class Change:
    """What FileStore.change is to do. Links are followed, so that a file has one path."""

    writes: list[Write] = field(default_factory=list)
    generated: list[tuple[Saved, Path]] = field(default_factory=list)
    asked_for: set[Path] = field(default_factory=set)  # within auto-fill, yet not its own
    origins: dict[Path, str | None] = field(default_factory=dict)  # of the audio that it copies
    _planned: dict[Path, bytes] = field(default_factory=dict)

    def create(self, path: Path, data: bytes) -> None:
        """In a folder that is there, or that `make_folder` has planned."""
        refuse_store(path.parent.resolve())
        self._planned[path] = data
        self._add(path, None, data)

    def replace(self, path: Path, old: bytes, new: bytes) -> None:
        if new != old:
            self._add(path, old, new)

    def remove(self, path: Path, old: bytes) -> None:
        self._add(path, old, None)

    def add_chart(self, chart: UnsavedChart, folder: Path, *, generated: bool) -> Saved:
        """Under a free name. A `generated` one stays ours until someone edits it."""
        saved = choose_name(chart, folder, self._planned)
        if saved.is_new:
            self.create(saved.path, saved.data)
        if generated:
            self.generated.append((saved, saved.path.resolve()))
        return saved

    def _add(self, path: Path, old: bytes | None, new: bytes | None) -> None:
        before, after = (None if data is None else hash_of(data) for data in (old, new))
        self.writes.append(Write(Step(path.resolve(), before, after), old, new))

    def make_folder(self, folder: Path) -> None:
        folder = folder.resolve()
        refuse_store(folder)
        if not folder.exists() and all(write.step.path != folder for write in self.writes):
            self.make_folder(folder.parent)
            self.writes.append(Write(Step(folder, None, FOLDER), None, None))
