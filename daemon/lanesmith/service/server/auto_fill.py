"""Fills the mapsets that arrive while auto-fill is on, one background job at a time."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path

from lanesmith.charting.targets import Progress
from lanesmith.service.handlers.filling import fill_set
from lanesmith.service.handlers.needs import needs_of
from lanesmith.service.history.file_store import FileStore
from lanesmith.service.library.folders import signature_of
from lanesmith.service.library.index import Library
from lanesmith.service.server.jobs import JobQueue, Rank
from lanesmith.service.workers.worker import Worker
from lanesmith.settings import load_settings
from lanesmith_osu.errors import InputError
from lanesmith_protocol import home
from lanesmith_protocol.daemon import AutoFilled
from lanesmith_protocol.errors import Busy, Cancelled, StorageError

ON_SINCE = "auto_fill_since"
GIVE_UP_AFTER_S = 24 * 3600  # until then a failed set is tried again whenever it changes


class AutoFill:
    def __init__(
        self,
        library: Library,
        files: FileStore,
        worker: Worker,
        jobs: JobQueue,
        on_filled: Callable[[AutoFilled], None],
    ) -> None:
        self._library, self._files, self._worker, self._jobs = library, files, worker, jobs
        self._on_filled = on_filled
        self._lock = threading.Lock()
        self._waiting: dict[str, bytes | None] = {}  # to the signature that it settled with
        self._busy = False
        self._stopped = False

    def note_setting(self, is_on: bool) -> None:
        """Remembers since when it is on. That may have been set while the daemon was off."""
        if is_on != (self._library.note(ON_SINCE) is not None):
            since = home.settings_file().stat().st_mtime if is_on else None
            self._library.set_note(ON_SINCE, since)

    def consider(self, name: str) -> None:
        """For a folder that has settled. Our own writes end here: their sets aren't new."""
        if self._is_wanted(name):
            signature = signature_of(self._library.songs / name)
            with self._lock:
                self._waiting[name] = signature
            self._start_next()

    def stop(self) -> None:
        self._stopped = True

    def _is_wanted(self, name: str) -> bool:
        arrived_at = self._library.arrived_at(name)
        if arrived_at is None or self._stopped:
            return False
        since = self._library.note(ON_SINCE)
        if since is None or arrived_at < since:
            self._library.dismiss_arrival(name)
            return False
        return True

    def _start_next(self) -> None:
        # A pack of hundreds of sets must not use up the queue.
        with self._lock:
            if self._busy or not self._waiting:
                return
            name = next(iter(self._waiting))
            work = partial(self._fill, name, self._waiting.pop(name))
            self._busy = True
        try:
            job = self._jobs.submit(f"Auto-fill {name}", work, Rank.SHORT)
        except (Busy, Cancelled):
            self._busy = False  # it is still marked as new, for the next start
        else:
            job.outcome.add_done_callback(self._after_job)

    def _after_job(self, _: Future[None]) -> None:
        self._busy = False
        self._start_next()

    def _fill(self, name: str, signature: bytes | None, progress: Progress) -> None:
        if not self._is_wanted(name):
            return
        folder = self._library.songs / name

        def report(fraction: float, message: str) -> None:
            progress(fraction, message)
            if signature_of(folder) != signature:
                raise Cancelled("The mapset is still changing.")  # it will settle again
            if not self._is_wanted(name):
                raise Cancelled("Auto-fill was turned off.")

        try:
            paths = self._fill_unless_ours(name, report)
        except InputError:
            if time.time() - (self._library.arrived_at(name) or 0) > GIVE_UP_AFTER_S:
                self._library.dismiss_arrival(name)
            raise
        if paths:
            self._on_filled(AutoFilled(folder=folder, paths=paths))
        with suppress(StorageError):  # if the index can't note it, the set still lacks nothing
            self._library.dismiss_arrival(name)

    def _fill_unless_ours(self, name: str, progress: Progress) -> list[Path]:
        summary = self._library.rated(name)
        if summary and summary.problem:
            raise InputError(summary.problem)
        # A set that `generate` made has just the difficulties that the user asked for.
        if summary is None or all(chart.generated for chart in summary.charts):
            return []
        wanted = load_settings().default_difficulties()
        folder = self._library.songs / name
        if not needs_of(folder, summary, wanted, self._files):
            return []  # without starting a worker
        return self._worker.run(partial(fill_set, folder=folder, wanted=wanted), progress)
