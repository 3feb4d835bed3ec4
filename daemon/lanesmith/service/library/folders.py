"""A quick look at one folder of the library, enough to tell whether it has changed."""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

OUR_TEMPORARY_FILES = ".lanesmith-"


class Listing(NamedTuple):
    stamp: int  # the folder's own time, which moves when an entry is added, removed or renamed
    signature: bytes  # of every file's name, size and time
    has_charts: bool
    subfolders: list[str]


def list_folder(folder: Path | str) -> Listing | None:
    """None if it is gone or can't be read."""
    seen, subfolders, has_charts = [], [], False
    stamp = stamp_of(folder)
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return None
    for entry in entries:
        if entry.name.startswith(OUR_TEMPORARY_FILES):
            continue
        with suppress(OSError):  # a broken link, or just deleted
            if entry.is_dir():
                subfolders.append(entry.name)
                seen.append(entry.name)
            else:
                stat = entry.stat()
                seen.append(f"{entry.name}/{stat.st_size}/{stat.st_mtime_ns}")
                has_charts = has_charts or entry.name.lower().endswith(".osu")
    signature = hashlib.blake2b(os.fsencode("\0".join(sorted(seen))), digest_size=12).digest()
    return Listing(stamp, signature, has_charts, subfolders)


def signature_of(folder: Path | str) -> bytes | None:
    listing = list_folder(folder)
    return listing.signature if listing else None


def stamp_of(folder: Path | str) -> int:
    try:
        return os.stat(folder).st_mtime_ns  # noqa: PTH116 - a Path costs more than the call
    except OSError:
        return 0
