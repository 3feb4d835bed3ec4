"""The `fill` and `clean` methods."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from concurrent.futures import wait
from contextlib import closing
from pathlib import Path
from typing import cast
from uuid import uuid4

from lanesmith.charting.targets import Progress
from lanesmith.service.handlers.dispatch import Handlers
from lanesmith.service.handlers.generating import Filling
from lanesmith.service.handlers.needs import Need, needs_of
from lanesmith.service.library.index import Library
from lanesmith.service.server.jobs import JobQueue, Rank, as_protocol_error
from lanesmith.service.server.priority import Cores, PlayMonitor
from lanesmith.settings import load_settings
from lanesmith_osu.errors import InputError
from lanesmith_osu.lazer import refuse_store
from lanesmith_osu.summary import summarise
from lanesmith_protocol.daemon import Clean, Cleaned, Fill, Filled, Lack, Skipped
from lanesmith_protocol.errors import Cancelled, StorageError
from lanesmith_protocol.making import Generate
from lanesmith_protocol.values import Difficulty

LEAST_FREE_BYTES = 16 * 2**20


def fill_set(
    folder: Path,
    wanted: Sequence[Difficulty],
    handlers: Handlers,
    cores: Cores,
    progress: Progress,
    model: str | None = None,
    run: str | None = None,
) -> list[Path]:
    """Goes by what is on disk now, so that doing it twice adds nothing twice."""

    def look() -> list[Need]:
        return needs_of(folder, summarise(folder), wanted, handlers.files)

    needs = look()
    if not needs:
        return []
    cores.leave_one_free()
    request = Generate(source=folder, difficulties=[n.difficulty for n in needs], model=model)
    made = handlers.auto_fill(request, Filling(needs, look, run), progress)
    return [written.path for written in made.difficulties if written.new]


def existing_songs(songs: Path | None) -> Path:
    songs = songs or load_settings().songs_folder()
    if songs is None:
        raise InputError(
            "osu!'s Songs folder wasn't found. Name it with --songs, "
            "or for good with `lanesmith settings songs FOLDER`."
        )
    if not songs.is_dir():
        raise InputError(f"{songs}: there is no such folder")
    refuse_store(songs)
    return songs


class FillRun:
    """One `fill`, as a background job. Called again after an interruption, it carries on."""

    def __init__(self, request: Fill, handlers: Handlers, cores: Cores) -> None:
        self.rank = Rank.SHORT if request.dry_run else Rank.LONG
        self._request, self._handlers, self._cores = request, handlers, cores
        self._songs = existing_songs(request.songs)
        settings = load_settings()
        self._wanted = settings.default_difficulties(request.keys, request.stars)
        self._model = request.model or settings.model or None
        self._run = uuid4().hex  # lets one undo take back the whole fill
        self._sets: list[str] | None = None
        self._examined = self._done = self._written = self._replaced = 0
        self._lacking: list[Lack] = []
        self._skipped: list[Skipped] = []

    def __call__(self, progress: Progress) -> Filled:
        self._handlers.files.check()
        if self._sets is None or self._examined < len(self._sets):
            with closing(Library(self._songs)) as library:
                self._examine(library, progress)
        if self._lacking and not self._request.dry_run:
            self._fill(progress)
        return Filled(
            songs=self._songs,
            sets=self._examined,
            lacking=self._lacking,
            written=self._written,
            replaced=self._replaced,
            skipped=self._skipped,
        )

    def _examine(self, library: Library, progress: Progress) -> None:
        if self._sets is None:
            for fraction in library.catch_up():
                progress(fraction, "Reading the library")
            self._sets = library.names()
        for name in self._sets[self._examined :]:
            progress(self._examined / len(self._sets), "Rating the library")
            summary, folder = library.rated(name), self._songs / name
            if summary and (needs := needs_of(folder, summary, self._wanted, self._handlers.files)):
                if summary.problem:
                    self._skipped.append(Skipped(folder=folder, reason=summary.problem))
                else:
                    pairs = [(need.difficulty.keys, need.difficulty.stars) for need in needs]
                    stale = [need.replaces for need in needs if need.replaces]
                    self._lacking.append(Lack(folder=folder, difficulties=pairs, replacing=stale))
            self._examined += 1

    def _fill(self, progress: Progress) -> None:
        self._handlers.warm_up(self._model)  # what would fail every set ends the run
        total = len(self._lacking)
        for lack in self._lacking[self._done :]:
            if shutil.disk_usage(self._songs).free < LEAST_FREE_BYTES:
                raise StorageError(f"{self._songs}: the disk is full. Fill again to carry on.")

            def report(fraction: float, _: str, name: str = lack.folder.name) -> None:
                progress((self._done + fraction) / total, f"{self._done + 1} of {total}: {name}")

            try:
                report(0, "")
                made = fill_set(
                    lack.folder,
                    self._wanted,
                    self._handlers,
                    self._cores,
                    report,
                    self._model,
                    self._run,
                )
                self._written += len(made)
                self._replaced += sum(not path.exists() for path in lack.replacing) if made else 0
            except (Cancelled, StorageError):
                raise
            except Exception as error:  # noqa: BLE001 - each set is a job of its own
                reason = str(as_protocol_error(error))
                self._skipped.append(Skipped(folder=lack.folder, reason=reason))
            self._done += 1


def clean(request: Clean, handlers: Handlers, progress: Progress) -> Cleaned:
    songs = existing_songs(request.songs)
    handlers.files.check()
    paths = handlers.files.removable(songs, request.everything)
    if request.dry_run or not paths:
        return Cleaned(songs=songs, paths=paths)
    progress(0.5, "Removing")
    paths, refused = handlers.files.remove(paths, f"Clean {songs.name}")
    skipped = [Skipped(folder=path.parent, reason=reason) for path, reason in refused.items()]
    return Cleaned(songs=songs, paths=paths, skipped=skipped)


def run_without_daemon(request: Fill | Clean, progress: Progress) -> Filled | Cleaned:
    """`fill` still goes through a queue, for its low priority and its pause during play."""
    if isinstance(request, Clean):
        return clean(request, Handlers(), progress)
    jobs = JobQueue(PlayMonitor(load_settings().tosu_address).is_playing)
    try:
        run = FillRun(request, Handlers(), jobs.cores)
        job = jobs.submit("Fill the library", run, run.rank, progress)
        while not wait([job.outcome], timeout=0.5).done:  # Ctrl+C can't end a wait on Windows
            pass
        return cast("Filled", job.outcome.result())
    finally:
        jobs.close()
