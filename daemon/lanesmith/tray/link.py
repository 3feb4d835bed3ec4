"""The tray's line to the daemon: starts it, follows its state, and makes quick requests."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from lanesmith.instance import is_locked
from lanesmith.launching import ensure_daemon
from lanesmith.settings import load_settings
from lanesmith.tray.jobs import EXPECTED_ERRORS
from lanesmith_osu import lazer, tosu
from lanesmith_osu.errors import InputError
from lanesmith_protocol.charts import Change, History
from lanesmith_protocol.client import Client, OnNotification
from lanesmith_protocol.daemon import (
    AutoFilled,
    DaemonState,
    GetSettings,
    Library,
    LibrarySet,
    Shutdown,
    Status,
    WarmUp,
)
from lanesmith_protocol.errors import DaemonUnavailable
from lanesmith_protocol.settings import Settings

T = TypeVar("T")
POLL_S = 2.0
RECENT_SETS = 8


@dataclass(frozen=True)
class Snapshot:
    """What the menu and the window show."""

    state: DaemonState | None = None  # None while no daemon answers
    settings: Settings | None = None
    recent: list[LibrarySet] = field(default_factory=list)
    last_change: Change | None = None
    game: tosu.Game | None = None
    external_edits: list[Path] = field(default_factory=list)
    trouble: str = "Starting…"  # why there is no state

    @property
    def device(self) -> str:
        if self.state is None:
            return self.trouble
        if self.state.device is None:
            return "The models aren't loaded" if self.state.problems else "Loading the models…"
        names = {"cpu": "CPU", "cuda": "GPU (CUDA)", "mps": "GPU (Apple)"}
        return f"Device: {names.get(self.state.device.partition(':')[0], self.state.device)}"


class Link(QObject):
    changed = Signal(object)  # a Snapshot
    auto_filled = Signal(object)
    failed = Signal(str)
    _delivery = Signal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self.snapshot = Snapshot()
        self.watched = False  # whether the window shows the snapshot
        self._started_pid: int | None = None
        self._starting = threading.Lock()
        self._stale = threading.Event()
        self._closed = False
        self._delivery.connect(self._deliver)

    def start(self) -> None:
        threading.Thread(target=self._follow, daemon=True).start()
        self.ask(lambda _: None)

    def open_client(self) -> Client:
        """Blocks, and starts the daemon if none runs."""
        with self._starting:
            was_running = is_locked()
            client = Client(ensure_daemon())
            if not was_running:
                self._started_pid = client.request(Status()).pid
                self.refresh()
            return client

    def ask(
        self,
        question: Callable[[Client], T],
        then: Callable[[T], object] = lambda _: None,
        otherwise: Callable[[str], object] | None = None,
    ) -> None:
        """Runs `question` in a thread, then one of the others in the interface's thread."""

        def work() -> None:
            try:
                with self.open_client() as client:
                    self._delivery.emit(then, question(client))
            except EXPECTED_ERRORS as error:
                self._delivery.emit(otherwise or self.failed.emit, str(error))

        threading.Thread(target=work, daemon=True).start()

    def refresh(self) -> None:
        self._stale.set()

    def warm_up(self) -> None:
        """Has the models load while the player chooses. A daemon that was stopped stays so."""

        def work() -> None:
            with contextlib.suppress(*EXPECTED_ERRORS), _join() as client:
                client.request(WarmUp())

        threading.Thread(target=work, daemon=True).start()

    def close(self) -> None:
        """Ends the daemon too, unless it is someone else's."""
        self._closed = True
        self.refresh()
        with contextlib.suppress(*EXPECTED_ERRORS), self._starting, _join() as client:
            if client.request(Status()).pid == self._started_pid:
                client.request(Shutdown())

    def _follow(self) -> None:
        while not self._closed:
            try:
                with _join(self._notified) as client:
                    self._poll(client)
            except EXPECTED_ERRORS as error:
                if not self._starting.locked() and not self._closed:
                    stopped = isinstance(error, DaemonUnavailable)
                    trouble = "Stopped; starts when needed" if stopped else str(error)
                    self._delivery.emit(self._publish, Snapshot(trouble=trouble))
            self._stale.wait(POLL_S)
            self._stale.clear()

    def _poll(self, client: Client) -> None:
        """Notifications arrive during calls. Unwatched, only `status` is asked, not the game."""
        last = None
        while not self._closed:
            state = client.request(Status())
            if self._stale.is_set() or self.watched or state != last:
                self._stale.clear()
                self._delivery.emit(self._publish, _take_snapshot(client, state))
            last = state
            self._stale.wait(POLL_S)

    def _notified(self, name: str, params: dict[str, Any]) -> None:
        if name == AutoFilled.method:
            self._delivery.emit(self.auto_filled.emit, AutoFilled.model_validate(params))
        self.refresh()

    def _deliver(self, receiver: Callable[[object], object], value: object) -> None:
        if not self._closed:
            receiver(value)

    def _publish(self, snapshot: Snapshot) -> None:
        if snapshot != self.snapshot:
            self.snapshot = snapshot
            self.changed.emit(snapshot)


def _join(on_notification: OnNotification | None = None) -> Client:
    """Connects without starting a daemon. A killed one's port may be someone else's by now."""
    if not is_locked():
        raise DaemonUnavailable
    return Client(on_notification=on_notification)


def _take_snapshot(client: Client, state: DaemonState) -> Snapshot:
    try:
        game = tosu.read_game(load_settings().tosu_address())
    except InputError:
        game = None
    return Snapshot(
        state=state,
        settings=client.request(GetSettings()).settings,
        recent=client.request(Library(order="recent", limit=RECENT_SETS)).sets,
        last_change=next(iter(client.request(History(limit=1)).changes), None),
        game=game,
        external_edits=lazer.external_edits(),
    )
