"""Runs actions one after another off the interface's thread, with progress and cancel."""

from __future__ import annotations

import contextlib
import threading
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from lanesmith.tray.actions import DaemonCalls, Outcome, R, without_folders
from lanesmith_osu.errors import InputError
from lanesmith_protocol.client import Client, OnProgress
from lanesmith_protocol.errors import Cancelled, DaemonUnavailable, LanesmithError
from lanesmith_protocol.values import Request

EXPECTED_ERRORS = (InputError, LanesmithError, OSError)


@dataclass(frozen=True)
class Job:
    label: str
    action: Callable[[DaemonCalls], Outcome]
    failure: str  # the title if it fails
    folder: Path | None = None  # needn't be spelt out in an error


@dataclass(frozen=True)
class Activity:
    label: str
    fraction: float
    message: str
    waiting: int


class _Session:
    """A job's connection, which can be cancelled from another thread at any moment."""

    def __init__(self, on_progress: OnProgress) -> None:
        self.client: Client | None = None
        self.cancelled = False
        self._on_progress = on_progress

    def request(self, request: Request[R]) -> R:
        assert self.client
        if self.cancelled:
            raise Cancelled
        return self.client.request(request, self._progress)

    def cancel(self) -> None:
        self.cancelled = True
        if self.client:
            with contextlib.suppress(DaemonUnavailable):
                self.client.cancel()

    def _progress(self, fraction: float, message: str) -> None:
        if self.cancelled:  # the first cancel may have overtaken the request
            self.cancel()
        self._on_progress(fraction, message)


class Jobs(QObject):
    changed = Signal(object)  # an Activity, or None when idle
    finished = Signal(object)  # an Outcome
    _progressed = Signal(float, str)
    _ended = Signal(object)

    def __init__(self, connect: Callable[[], Client]) -> None:
        super().__init__()
        self._connect = connect
        self._queue: deque[Job] = deque()  # the first is running
        self._session: _Session | None = None
        self._progressed.connect(self._show_progress)
        self._ended.connect(self._end)

    def add(self, job: Job) -> None:
        self._queue.append(job)
        if len(self._queue) == 1:
            self._start()

    def cancel(self) -> None:
        """Stops the running job and drops the waiting ones."""
        while len(self._queue) > 1:
            self._queue.pop()
        if self._session:
            self._session.cancel()

    def _start(self) -> None:
        self._session = _Session(self._progressed.emit)
        self._show_progress(0, "Starting")
        arguments = (self._queue[0], self._session)
        threading.Thread(target=self._run, args=arguments, daemon=True).start()

    def _run(self, job: Job, session: _Session) -> None:
        try:
            with self._connect() as session.client:
                outcome = job.action(session)
        except Cancelled:
            outcome = Outcome("Cancelled", "Nothing was written.")
        except EXPECTED_ERRORS as error:
            outcome = Outcome(job.failure, without_folders(str(error), job.folder), failed=True)
        except Exception as error:  # noqa: BLE001 - the job boundary: the queue must go on
            traceback.print_exc()
            outcome = Outcome(job.failure, f"This is a fault in Lanesmith: {error!r}", failed=True)
        self._ended.emit(outcome)

    def _show_progress(self, fraction: float, message: str) -> None:
        self.changed.emit(Activity(self._queue[0].label, fraction, message, len(self._queue) - 1))

    def _end(self, outcome: Outcome) -> None:
        self._queue.popleft()
        self._session = None
        if self._queue:
            self._start()
        else:
            self.changed.emit(None)
        self.finished.emit(outcome)
