"""`find_chart`: follows a chart that was renamed, or whose folder was renamed or moved."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from lanesmith.service.history.change import state_of
from lanesmith_osu.errors import InputError
from lanesmith_osu.media import chart_files
from lanesmith_protocol.charts import FindChart, Found

DEEPEST_SET = 3
MAX_FOLDERS = 100_000


def find_chart(request: FindChart) -> Found:
    path = request.beatmap
    if path.is_file():
        return Found(path=path, changed=state_of(path) != request.hash)
    beside = chart_files(path.parent)
    found = _last_moved(beside, request.hash)
    if not beside:
        far = _folders_in(request.songs, DEEPEST_SET) if request.songs else ()
        folders = islice(chain(_folders_in(path.parent.parent, 1), far), MAX_FOLDERS)
        found = _last_moved([folder / path.name for folder in folders], request.hash)
    return Found(path=found, changed=False)


def _last_moved(paths: list[Path], hash: str) -> Path | None:
    """Among twins, the one whose folder was touched last, as a rename does."""
    twins = []
    for path in paths:
        with suppress(InputError, OSError):
            if state_of(path) == hash:
                twins.append((path.parent.stat().st_ctime_ns, path))
    return max(twins)[1] if twins else None


def _folders_in(folder: Path, depth: int) -> Iterator[Path]:
    entries: list[os.DirEntry[str]] = []
    with suppress(OSError), os.scandir(folder) as listing:
        entries = [entry for entry in listing if entry.is_dir()]
    for entry in entries:
        yield Path(entry.path)
        if depth > 1:
            yield from _folders_in(Path(entry.path), depth - 1)
