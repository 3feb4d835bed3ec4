"""Reads a Songs folder into the cache, preparing only the sets that are new or have changed."""

from __future__ import annotations

import json
import multiprocessing
import os
import shutil
import signal
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import torch

from lanesmith.charting.targets import Progress
from lanesmith.training.data.dedupe import Fingerprint
from lanesmith.training.data.examples import Entry
from lanesmith.training.data.preparing import (
    PreparedSet,
    digest,
    prepare_set,
    spectrum_file,
    tracks_file,
)
from lanesmith_osu.errors import InputError
from lanesmith_osu.files import explained, names_in, replace_file

_CACHE_FORMAT = 2
_MOST_WORKERS = 6  # each has its own torch, and a song in memory
_SETS_WORTH_A_WORKER = 16
_SPARE_DISK_BYTES = 2**30


def check_room(cache: Path) -> None:
    """Stops before the cache fills the disk that everything else lives on."""
    with explained(cache, "written"):
        cache.mkdir(parents=True, exist_ok=True)
        free = shutil.disk_usage(cache).free
    if free < _SPARE_DISK_BYTES:
        raise InputError(
            f"{cache}: its disk has under 1 GB left; make room, or choose another with --cache"
        )


def find_sets(songs: Path) -> Iterator[tuple[Path, str]]:
    """Each folder with charts, and a name for it that changes when any of its files does."""
    waiting, seen = [songs], set()
    while waiting:
        folder, files = waiting.pop(), []
        with suppress(OSError):
            if (real := folder.resolve()) in seen:  # links may lead in a circle
                continue
            seen.add(real)
            for entry in sorted(os.scandir(folder), key=lambda entry: entry.name, reverse=True):
                with suppress(OSError):
                    if entry.is_dir():
                        waiting.append(folder / entry.name)
                    else:
                        files.append((entry.name, entry.stat().st_size, entry.stat().st_mtime_ns))
        if any(name.lower().endswith(".osu") for name, _, _ in files):
            yield folder, digest(ascii((_CACHE_FORMAT, folder.name, files)).encode())


def index_file(cache: Path, name: str) -> Path:
    return cache / "sets" / f"{name}.json"


def write_index(path: Path, prepared: PreparedSet) -> None:
    charts = [
        [fingerprint, [asdict(e) for e in entries]] for fingerprint, entries in prepared.charts
    ]
    replace_file(path, json.dumps([charts, prepared.audio, prepared.skipped]).encode())


def _read_index(path: Path) -> PreparedSet:
    charts, audio, skipped = json.loads(path.read_bytes())
    found = [(Fingerprint(*alike), [Entry(**e) for e in entries]) for alike, entries in charts]
    return PreparedSet(found, audio, Counter(skipped))


def _prepare(folder: Path, index: Path) -> None:
    cache = index.parents[1]
    check_room(cache)
    write_index(index, prepare_set(folder, cache))


def _start_worker() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    torch.set_num_threads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _prepare_all(indexes: Mapping[Path, Path]) -> Iterator[None]:
    """Yields as each set is done."""
    workers = min(torch.get_num_threads(), _MOST_WORKERS, len(indexes) // _SETS_WORTH_A_WORKER)
    if workers < 2:
        yield from map(_prepare, indexes, indexes.values())
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield from pool.map(_prepare, indexes, indexes.values())
    except BrokenProcessPool as error:
        raise InputError(
            "a process that prepares mapsets died, perhaps for lack of memory; "
            "run the command again to go on"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def read_library(songs: Path, cache: Path, progress: Progress) -> dict[Path, PreparedSet]:
    # Anything in a cache may have been deleted.
    present = {name for kind in ("audio", "charts") for name in names_in(cache / kind)}

    def is_whole(prepared: PreparedSet) -> bool:
        files = [entry.file for _, entries in prepared.charts for entry in entries]
        needed = {file.rpartition("/")[2] for file in files}
        for file in (spectrum_file, tracks_file):
            needed |= {file(cache, name).name for name in prepared.audio}
        return present >= needed

    sets, unprepared = {}, {}
    for number, (folder, name) in enumerate(find_sets(songs), 1):
        progress(0, f"Looking through the library: {number:,} mapsets")
        with suppress(OSError, ValueError, TypeError):
            if is_whole(prepared := _read_index(index_file(cache, name))):
                sets[folder] = prepared
                continue
        unprepared[folder] = index_file(cache, name)
    for done, _ in enumerate(_prepare_all(unprepared), 1):
        progress(done / len(unprepared), f"Preparing mapsets: {done:,} of {len(unprepared):,}")
    sets.update({folder: _read_index(index) for folder, index in unprepared.items()})
    return dict(sorted(sets.items()))
