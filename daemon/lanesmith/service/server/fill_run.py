"""`fill`: finds what a library lacks, and shares its sets among the workers."""

from __future__ import annotations

import shutil
import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import cast
from uuid import uuid4

from lanesmith.charting.targets import Progress
from lanesmith.service.failures import as_protocol_error
from lanesmith.service.handlers.dispatch import Handlers
from lanesmith.service.handlers.filling import existing_songs, fill_set
from lanesmith.service.handlers.needs import needs_of
from lanesmith.service.history.file_store import FileStore
from lanesmith.service.library.index import Library
from lanesmith.service.server.game_monitor import GameMonitor
from lanesmith.service.server.jobs import JobQueue, Rank
from lanesmith.service.workers.crew import Crew
from lanesmith.service.workers.worker import Worker
from lanesmith.settings import load_settings
from lanesmith_protocol.daemon import Fill, Filled, Lack, Skipped
from lanesmith_protocol.errors import Cancelled, StorageError

LEAST_FREE_BYTES = 16 * 2**20
LOOK_FOR_GAME_EVERY_S = 0.5


class _StandBack(Cancelled):
    """Stops one worker, whose set goes back to the head of the line."""


class FillRun:
    """One `fill`, as a background job. Called again after an interruption, it carries on."""

    def __init__(self, request: Fill, files: FileStore, crew: Crew) -> None:
        self.rank = Rank.SHORT if request.dry_run else Rank.LONG
        self._request, self._files, self._crew = request, files, crew
        self._songs = existing_songs(request.songs)
        settings = load_settings()
        self._wanted = settings.default_difficulties(request.keys, request.stars)
        self._model = request.model or settings.model or None
        self._run = uuid4().hex  # lets one undo take back the whole fill
        self._sets: list[str] | None = None
        self._examined = self._written = self._replaced = 0
        self._lacking: list[Lack] = []
        self._skipped: list[Skipped] = []
        self._done: set[Path] = set()
        self._waiting: deque[Lack] = deque()
        self._under_way: dict[Path, float] = {}  # to the share that is done
        self._ending: Exception | None = None  # what stopped one worker, and so stops all
        self._changed = threading.Condition()

    def __call__(self, progress: Progress) -> Filled:
        self._files.check()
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
            if summary and (needs := needs_of(folder, summary, self._wanted, self._files)):
                if summary.problem:
                    self._skipped.append(Skipped(folder=folder, reason=summary.problem))
                else:
                    pairs = [(need.difficulty.keys, need.difficulty.stars) for need in needs]
                    stale = [need.replaces for need in needs if need.replaces]
                    self._lacking.append(Lack(folder=folder, difficulties=pairs, replacing=stale))
                    self._waiting.append(self._lacking[-1])
            self._examined += 1

    def _fill(self, progress: Progress) -> None:
        self._ending, workers = None, self._crew.affordable()
        with ThreadPoolExecutor(len(workers)) as threads:
            for worker in workers[: len(self._waiting)]:
                threads.submit(self._keep_busy, worker, worker is not workers[0], progress)
        if self._ending:
            raise self._ending

    def _keep_busy(self, worker: Worker, is_extra: bool, progress: Progress) -> None:
        def report(fraction: float, _: str, lack: Lack | None = None) -> None:
            if self._ending or (is_extra and self._crew.game_runs()):
                raise _StandBack
            with self._changed:
                if lack:
                    self._under_way[lack.folder] = fraction
                    self._show(progress)

        try:
            while lack := self._take(worker, is_extra):
                try:
                    # What would fail every set ends the run.
                    worker.run(partial(Handlers.load, model=self._model), report)
                    self._fill_set(worker, lack, partial(report, lack=lack))
                except _StandBack:
                    pass
                finally:
                    with self._changed:
                        del self._under_way[lack.folder]
                        if lack.folder not in self._done:
                            self._waiting.appendleft(lack)
                        self._changed.notify_all()
        except Exception as error:  # noqa: BLE001 - `_fill` raises it
            with self._changed:
                self._ending = self._ending or error
                self._changed.notify_all()

    def _take(self, worker: Worker, is_extra: bool) -> Lack | None:
        """Waits while another worker may yet hand its set back, or the game keeps this one out."""
        while True:
            if is_kept_out := is_extra and self._crew.game_runs():
                worker.end_if_idle()
            with self._changed:
                if self._ending or not (self._waiting or self._under_way):
                    return None
                if self._waiting and not is_kept_out:
                    lack = self._waiting.popleft()
                    self._under_way[lack.folder] = 0
                    return lack
                self._changed.wait(LOOK_FOR_GAME_EVERY_S)

    def _show(self, progress: Progress) -> None:
        done, total, oldest = len(self._done), len(self._lacking), next(iter(self._under_way))
        fraction = (done + sum(self._under_way.values())) / total
        progress(fraction, f"{done + 1} of {total}: {oldest.name}")

    def _fill_set(self, worker: Worker, lack: Lack, progress: Progress) -> None:
        if shutil.disk_usage(self._songs).free < LEAST_FREE_BYTES:
            raise StorageError(f"{self._songs}: the disk is full. Fill again to carry on.")
        task = partial(
            fill_set, folder=lack.folder, wanted=self._wanted, model=self._model, run=self._run
        )
        made: list[Path] = []
        try:
            progress(0, "")
            made = worker.run(task, progress)
        except (Cancelled, StorageError):
            raise
        except Exception as error:  # noqa: BLE001 - each set is a job of its own
            self._skipped.append(Skipped(folder=lack.folder, reason=str(as_protocol_error(error))))
        with self._changed:
            self._written += len(made)
            self._replaced += sum(not path.exists() for path in lack.replacing) if made else 0
            self._under_way[lack.folder] = 0
            self._done.add(lack.folder)


def fill_without_daemon(request: Fill, progress: Progress) -> Filled:
    """It still goes through a queue, for its low priority and its pause during play."""
    game = GameMonitor(load_settings().tosu_address)
    with closing(Crew(game.is_running)) as crew, closing(JobQueue(game.is_playing)) as jobs:
        run = FillRun(request, FileStore(), crew)
        job = jobs.submit("Fill the library", run, run.rank, progress)
        while not wait([job.outcome], timeout=0.5).done:  # Ctrl+C can't end a wait on Windows
            pass
        return cast("Filled", job.outcome.result())
