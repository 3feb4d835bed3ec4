"""A worker as its parent sees it: started on demand, and replaced after a fault."""

from __future__ import annotations

import logging
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from lanesmith.charting.targets import Progress
from lanesmith.service import priority
from lanesmith.service.environment import FOR_THE_MODELS
from lanesmith.service.handlers.dispatch import Handlers
from lanesmith.service.history.file_store import FileStore
from lanesmith.service.workers.channel import Channel, Outcome, Report, Taken
from lanesmith_protocol import home
from lanesmith_protocol.errors import Cancelled, InternalError, StorageError
from lanesmith_protocol.values import Request, Result

log = logging.getLogger(__name__)

T = TypeVar("T")
R = TypeVar("R", bound=Result)
END_WITHIN_S = 2.0
LAST_WORDS_BYTES = 4096
CRASHED = "The models' process ended unexpectedly, so this job failed. Try it again."
DEVICE_FAILED = "The GPU failed. Try again, or set the device to cpu in the settings."


class _Process:
    """One life of a worker."""

    def __init__(self, is_low: bool, game_runs: Callable[[], bool]) -> None:
        self._game_runs, self._is_confined = game_runs, False
        self._pid = 0  # known once it has taken a task
        self.tasks_taken = 0
        self._ending = threading.Lock()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - `end` closes it
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        # Not multiprocessing, which would import the caller's script and leave a tracker running.
        self._popen = subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", "-m", __package__, *["--low"] * is_low],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=home.environment() | FOR_THE_MODELS,
            process_group=None if sys.platform == "win32" else 0,  # Ctrl+C is for the parent
            creationflags=flags,
        )
        assert self._popen.stdout and self._popen.stdin
        self._incoming, self._outgoing = self._popen.stdout, self._popen.stdin
        self._channel = Channel(self._incoming, self._outgoing)

    @property
    def is_alive(self) -> bool:
        return self._popen.poll() is None

    def do(self, task: object, progress: Progress) -> tuple[Outcome, Exception | None]:
        """Also gives what `progress` raised, if it did. Raises EOFError if the process ends."""
        refusal = None
        self._channel.send(task)
        while True:
            match message := pickle.loads(self._channel.receive()):
                case Taken():
                    self._pid = message.pid
                    self.tasks_taken += 1
                case Report():
                    self._follow_game()
                    try:
                        if refusal is None:
                            progress(*message)
                    except Exception as error:  # noqa: BLE001 - raised once the worker has stopped
                        refusal = error
                    self._channel.send(refusal is None)
                case Outcome():
                    return message, refusal
                case logging.LogRecord():
                    logging.getLogger(message.name).handle(message)

    def _follow_game(self) -> None:
        if self._game_runs() != self._is_confined:
            self._is_confined = not self._is_confined
            priority.keep_to_one_core(self._pid, self._is_confined)

    def end(self) -> None:
        """From any thread. Returns once the process has gone."""
        with self._ending:
            if self._errors.closed:
                return
            with suppress(OSError):
                self._outgoing.close()
            try:
                if code := self._popen.wait(END_WITHIN_S):
                    self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - LAST_WORDS_BYTES))
                    last_words = self._errors.read().decode(errors="replace")
                    log.error("A worker ended with code %d. %s", code, last_words)
            except subprocess.TimeoutExpired:
                self._popen.kill()
                self._popen.wait()
            self._incoming.close()
            self._errors.close()


class Worker:
    """Runs one task at a time. It keeps to one core while `game_runs`."""

    def __init__(self, is_low: bool = False, game_runs: Callable[[], bool] = lambda: False) -> None:
        self.last_loaded: tuple[str, str] | None = None  # the device and the weights
        self._is_low, self._game_runs = is_low, game_runs
        self._process: _Process | None = None
        self._has_models = self._closed = False
        self._busy, self._starting = threading.Lock(), threading.Lock()
        self._used_at = 0.0

    @property
    def is_loaded(self) -> bool:
        process = self._process
        return bool(self._has_models and process and process.is_alive)

    def handle(self, request: Request[R], progress: Progress) -> R:
        return self.run(partial(Handlers.handle, request=request), progress)

    def run(self, task: Callable[..., T], progress: Progress) -> T:
        """Has `task(handlers, progress=...)` called over there, so it must pickle."""
        with self._busy:
            try:
                outcome = self._attempt(task, progress)
            finally:
                self._used_at = time.monotonic()
        if outcome.error:
            raise InternalError(DEVICE_FAILED) if outcome.device_failed else outcome.error
        return outcome.result

    def end_if_idle(self, for_s: float = 0) -> bool:
        """Whether it ended one. A process that has died is cleared away at once."""
        if not self._busy.acquire(blocking=False):
            return False
        try:
            process = self._process
            if not process or (process.is_alive and time.monotonic() - self._used_at < for_s):
                return False
            self._end()
            return True
        finally:
            self._busy.release()

    def close(self) -> None:
        """For good, and whatever it is doing."""
        with self._starting:
            self._closed = True
        self._end()

    def _attempt(self, task: object, progress: Progress) -> Outcome:
        process = self._running()
        taken_before = process.tasks_taken
        try:
            outcome, refusal = process.do(task, progress)
        except EOFError:
            self._end()
            if self._closed or 0 < taken_before == process.tasks_taken:  # it died between tasks
                return self._attempt(task, progress)
            with suppress(StorageError):  # the next change tidies up instead
                FileStore().recover()
            raise InternalError(CRASHED) from None
        except BaseException:  # the two sides are out of step
            self._end()
            raise
        self._has_models = outcome.loaded is not None
        self.last_loaded = outcome.loaded or self.last_loaded
        if isinstance(outcome.error, InternalError):  # CUDA's errors stick, and others may too
            self._end()
        if refusal and outcome.error:
            raise refusal
        # Sleep or a driver's reset spoils only the processes that were there. Nothing is written
        # before the models are done, so the task can be repeated.
        if outcome.device_failed and taken_before:
            return self._attempt(task, progress)
        return outcome

    def _running(self) -> _Process:
        with self._starting:
            if self._closed:
                raise Cancelled("Lanesmith is shutting down.")
            self._process = self._process or _Process(self._is_low, self._game_runs)
            return self._process

    def _end(self) -> None:
        self._has_models = False
        if process := self._process:
            process.end()
        self._process = None
