"""Atomic writing, and finding files as Windows would."""

from __future__ import annotations

import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from lanesmith_osu.errors import InputError
from lanesmith_osu.names import folded
from lanesmith_protocol.errors import error_from_os

# On Windows, the game and virus scanners hold files open for moments.
LOCK_WAITS_S = (0.02, 0.05, 0.1, 0.3, 0.5) if os.name == "nt" else ()

T = TypeVar("T")


def patiently(action: Callable[[], T]) -> T:
    """Acts once another program lets go of the file, or has finished replacing it."""
    for wait in LOCK_WAITS_S:
        with suppress(PermissionError):
            return action()
        time.sleep(wait)
    return action()


@contextmanager
def explained(path: Path, action: str) -> Iterator[None]:
    """Turns what the system says about a file into one line for the user."""
    try:
        yield
    except OSError as error:
        raise error_from_os(error, f"{path}: can't be {action}") from error


def read_file(path: Path, limit: int) -> bytes:
    with explained(path, "read"):
        if path.stat().st_size > limit:
            raise InputError(f"{path}: larger than the limit of {limit / 2**20:g} MB")
        if not path.is_file():
            raise InputError(f"{path}: not a file")
        return patiently(path.read_bytes)


@contextmanager
def _staged(path: Path, data: bytes, mode: int = 0o666) -> Iterator[Path]:
    """The data on disk beside `path`, under a short name that the game ignores."""
    staged = path.with_name(f".lanesmith-{secrets.token_hex(4)}.tmp")
    try:
        with open(staged, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield staged
    finally:
        with suppress(OSError):
            patiently(staged.unlink)


def replace_file(
    path: Path, data: bytes, *, private: bool = False, make_folder: bool = True
) -> None:
    """Readers see the old content or the new, never a part."""
    if make_folder:
        with explained(path, "written"):
            path.parent.mkdir(parents=True, exist_ok=True)
    with explained(path, "written"), _staged(path, data, 0o600 if private else 0o666) as staged:
        patiently(lambda: staged.replace(path))


def delete_file(path: Path) -> None:
    """A file that is gone already is no error."""
    patiently(lambda: path.unlink(missing_ok=True))


def create_file(path: Path, data: bytes) -> bool:
    """False, with nothing written, if the name is taken in any letter case."""
    if _entry(path.parent, path.name):
        return False
    with explained(path, "written"), _staged(path, data) as staged:
        try:
            patiently(lambda: _publish(staged, path))
        except FileExistsError:
            return False
    return True


def _publish(staged: Path, path: Path) -> None:
    if os.name == "nt":
        staged.rename(path)  # never overwrites there
        return
    try:
        path.hardlink_to(staged)
    except OSError:  # FAT drives have no links, so claim the name first
        path.touch(exist_ok=False)
        staged.replace(path)


def names_in(folder: Path) -> list[str]:
    """Sorted. Empty if the folder can't be listed."""
    with suppress(OSError, ValueError):
        return sorted(os.listdir(folder))  # noqa: PTH208 (a Path for each is ten times slower)
    return []


def _entry(folder: Path, name: str) -> Path | None:
    names, wanted = names_in(folder), folded(name)
    if name in names:
        return folder / name
    return next((folder / other for other in names if folded(other) == wanted), None)


def confined_parts(name: str) -> list[str] | None:
    """The steps of a path inside a set, with either slash. None if it leads out of the set."""
    parts = name.replace("\\", "/").split("/")
    is_absolute = not parts[0] or (len(parts[0]) == 2 and parts[0].endswith(":"))
    if is_absolute or any(part.strip() == ".." for part in parts):
        return None
    return [part for part in parts if part not in ("", ".")] or None


def find_file(folder: Path, name: str) -> Path | None:
    """The file that a .osu in `folder` means by `name`, whatever the letter case."""
    parts = confined_parts(name)
    if parts is None:
        return None
    found: Path | None = folder
    for part in parts:
        found = found and _entry(found, part)
    with suppress(OSError):
        return found if found and found.is_file() else None
    return None
