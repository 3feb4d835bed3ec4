"""Keeps the index in step with the Songs folder, and says when a changed folder has settled.

The system's notifications make it prompt. They can't be relied on: watches run out, and network
drives send none. So it also polls, as often as a small share of one core allows.
"""

from __future__ import annotations

import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from lanesmith.service import priority
from lanesmith.service.library.folders import OUR_TEMPORARY_FILES, signature_of, stamp_of
from lanesmith.service.library.index import ROOT, Library
from lanesmith_protocol.errors import InputError, LanesmithError

log = logging.getLogger(__name__)

TICK_S = 0.5
SETTLE_S = 3.0  # a folder unchanged for this long counts as completely extracted
OPEN_FILE_PATIENCE_S = 120.0
RETRY_AFTER_FAILURE_S = 10.0
POLL_SHARE_OF_CORE = 0.002  # for each of the two polls
SHORTEST_POLL_S = 2.0
SHORTEST_WATCHED_POLL_S = 60.0
SETS_PER_THOROUGH_POLL = 500  # a large library is gone through a part at a time
TELLS_OF_CLOSING = sys.platform == "linux"
# Listing them keeps the game's own reading of its files from waking us.
WANTED_EVENTS: list[type[events.FileSystemEvent]] = [
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.FileModifiedEvent,
    events.FileClosedEvent,
    events.EventsLostEvent,
]


def _new_observer() -> BaseObserver:
    if sys.platform != "win32":
        return Observer()
    from watchdog.observers import winapi
    from watchdog.observers.read_directory_changes import WindowsApiObserver

    # watchdog's default includes access times, so each file that the game read would wake us.
    return WindowsApiObserver(
        notify_filter=winapi.FILE_NOTIFY_CHANGE_FILE_NAME
        | winapi.FILE_NOTIFY_CHANGE_DIR_NAME
        | winapi.FILE_NOTIFY_CHANGE_SIZE
        | winapi.FILE_NOTIFY_CHANGE_LAST_WRITE
    )


class _Stopped(Exception):
    pass


@dataclass
class _Unsettled:
    signature: bytes | None
    due: float


class Watcher(events.FileSystemEventHandler):
    def __init__(
        self,
        library: Library,
        is_quiet: Callable[[], bool],
        on_change: Callable[[], None],
        on_settled: Callable[[str], None],
    ) -> None:
        self.library = library
        self.indexing = True
        self.problem: str | None = None
        self._is_quiet, self._on_change, self._on_settled = is_quiet, on_change, on_settled
        self._observer: BaseObserver | None = None
        self._root_stamp = 0
        self._unsettled: dict[str, _Unsettled] = {}
        self._poll_at = {False: 0.0, True: 0.0}
        self._part = 0
        self._missed_events = False
        self._stopped = threading.Event()
        self._heard_lock = threading.Lock()
        self._heard: set[str] = set()  # folders, from the Songs folder
        self._being_written: dict[str, float] = {}  # file to when it was last written
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self, wait_s: float = 0) -> None:
        self._stopped.set()
        self._thread.join(wait_s)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if isinstance(event, events.EventsLostEvent):
            self._missed_events = True
            return
        for given in filter(None, (event.src_path, event.dest_path)):
            path = Path(os.fsdecode(given))
            if path.name.startswith(OUR_TEMPORARY_FILES):
                continue
            if not path.is_relative_to(self.library.songs):
                continue
            name = path.relative_to(self.library.songs).as_posix()
            with self._heard_lock:
                self._heard.add(name.rpartition("/")[0])
                if TELLS_OF_CLOSING and isinstance(event, events.FileModifiedEvent):
                    self._being_written[name] = time.monotonic()
                else:
                    self._being_written.pop(name, None)

    def _run(self) -> None:
        priority.lower_this_thread()
        while not self._stopped.is_set():
            try:
                self._follow()
            except _Stopped:
                break
            except Exception as error:  # a job's boundary: a full disk must not end the watching
                if self.problem != str(error):
                    expected = isinstance(error, LanesmithError)
                    log.warning("Watching: %s", error, exc_info=not expected)
                self.problem, self.indexing = str(error), False
            finally:
                self.library.following = False
                self._stop_observer()
            self._stopped.wait(RETRY_AFTER_FAILURE_S if self._root_stamp else SHORTEST_POLL_S)
        self.library.close()

    def _follow(self) -> None:
        self._check_root()
        self.indexing, self.problem = True, None
        told_at = time.monotonic()
        for _ in self.library.catch_up(thorough=False):
            self._wait_for_quiet()
            if time.monotonic() - told_at > SHORTEST_POLL_S:
                told_at = time.monotonic()
                self._on_change()
        self.indexing = False
        self._on_change()
        # Watching, and then looking for files edited in place, takes seconds in a large library.
        self._start_observer()
        self.library.following = self._missed_events = True
        log.info("Following %d mapsets in %s", self.library.count(), self.library.songs)
        for name in self.library.arrivals():
            self._unsettle(name)
        while not self._stopped.wait(TICK_S):
            self._tick()

    def _tick(self) -> None:
        with self._heard_lock:
            heard, self._heard = self._heard, set()
        if self._check_root():
            heard.add(ROOT)
        for name in {self.library.holder_of(path) for path in heard}:
            self._unsettle(name)
        if self._missed_events:
            self._missed_events = False
            self._unsettle_all(self.library.changed(True, self._wait_for_quiet))
        for thorough, due in list(self._poll_at.items()):
            if time.monotonic() >= due:
                self._poll(thorough)
        for name, unsettled in list(self._unsettled.items()):
            if time.monotonic() >= unsettled.due:
                self._try_to_settle(name, unsettled)

    def _check_root(self) -> bool:
        before, self._root_stamp = self._root_stamp, stamp_of(self.library.songs)
        if not self._root_stamp:
            raise InputError(f"{self.library.songs}: the Songs folder is not there")
        return before != self._root_stamp

    def _poll(self, thorough: bool) -> None:
        started = time.thread_time()
        parts = self.library.count() // SETS_PER_THOROUGH_POLL + 1 if thorough else 1
        self._part += thorough
        changed = self.library.changed(thorough, self._wait_for_quiet, self._part, parts)
        shortest = SHORTEST_WATCHED_POLL_S if self._observer else SHORTEST_POLL_S
        affordable = (time.thread_time() - started) / POLL_SHARE_OF_CORE
        self._poll_at[thorough] = time.monotonic() + max(shortest, affordable)
        self._unsettle_all(changed)

    def _unsettle_all(self, names: list[str]) -> None:
        for name in names:
            if name not in self._unsettled:
                self._unsettle(name)

    def _unsettle(self, name: str) -> None:
        if name == ROOT:
            self._refresh(ROOT)
        else:
            signature = signature_of(self.library.songs / name)
            self._unsettled[name] = _Unsettled(signature, time.monotonic() + SETTLE_S)

    def _try_to_settle(self, name: str, unsettled: _Unsettled) -> None:
        self._wait_for_quiet()
        if signature_of(self.library.songs / name) != unsettled.signature or self._is_open(name):
            self._unsettle(name)
        else:
            del self._unsettled[name]
            self._refresh(name)
            self._on_settled(name)

    def _is_open(self, name: str) -> bool:
        """Whether an extraction has only stalled, with a file still open."""
        oldest = time.monotonic() - OPEN_FILE_PATIENCE_S
        with self._heard_lock:
            self._being_written = {f: at for f, at in self._being_written.items() if at > oldest}
            return any(file.startswith(f"{name}/") for file in self._being_written)

    def _refresh(self, name: str) -> None:
        unread = self.library.refresh(name)
        if unread is not None:
            self._on_change()
            for child in unread:
                self._unsettle(child)

    def _wait_for_quiet(self) -> None:
        while not self._stopped.is_set():
            if self._is_quiet():
                return
            self._stopped.wait(TICK_S / 5)
        raise _Stopped

    def _start_observer(self) -> None:
        self._observer = _new_observer()
        try:
            self._observer.start()
            songs = str(self.library.songs)
            self._observer.schedule(self, songs, recursive=True, event_filter=WANTED_EVENTS)
        except OSError as error:
            log.warning("Polling, since the system can't watch %s: %s", self.library.songs, error)
            self._stop_observer()  # gives the user's other programs their watches back

    def _stop_observer(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer = None
