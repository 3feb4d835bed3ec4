"""The running daemon: its jobs, library and settings, and which of them answers each method."""

from __future__ import annotations

import asyncio
import logging
import math
import os
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from websockets.asyncio.server import ServerConnection

from lanesmith.charting.targets import Progress
from lanesmith.service import memory
from lanesmith.service.failures import as_protocol_error
from lanesmith.service.handlers import filling
from lanesmith.service.handlers.dispatch import Handlers
from lanesmith.service.library.index import Library
from lanesmith.service.library.watcher import Watcher
from lanesmith.service.server.auto_fill import AutoFill
from lanesmith.service.server.connection import Connection
from lanesmith.service.server.fill_run import FillRun
from lanesmith.service.server.game_monitor import GameMonitor
from lanesmith.service.server.jobs import Job, JobQueue, Rank
from lanesmith.service.server.kept_jobs import JobRequest, KeptJobs
from lanesmith.service.server.web import is_token
from lanesmith.service.workers.crew import Crew
from lanesmith.service.workers.worker import Worker
from lanesmith.settings import ensure_settings_file, load_settings, update_settings
from lanesmith_osu.lazer import refuse_store
from lanesmith_protocol import PROTOCOL_VERSION
from lanesmith_protocol import daemon as messages
from lanesmith_protocol.errors import Busy, Cancelled, LanesmithError, Unauthorized, VersionMismatch
from lanesmith_protocol.tickets import TicketDesk
from lanesmith_protocol.values import Empty, Request, Result

log = logging.getLogger(__name__)

READ_SETTINGS_EVERY_S = 1.0
REST_EVERY_S = 1.0
SEEK_SONGS_EVERY = 30  # readings of the settings, while osu! hasn't been found


class Daemon:
    """Lives on the event loop. Whatever takes time runs on other threads, and models in workers."""

    def __init__(self, token: str, songs: Path | None) -> None:
        self.settings = load_settings()
        self.stopping = asyncio.Event()
        self._token, self._tickets = token, TicketDesk(token)
        self._version = version("lanesmith")
        self._loop = asyncio.get_running_loop()
        self._connections: set[Connection] = set()
        self._handlers = Handlers()
        self._files = self._handlers.files
        self._game = GameMonitor(lambda: self.settings.tosu_address())
        self._worker, self._crew = Worker(), Crew(self._game.is_running)
        self._warming: Job | None = None
        self._jobs = JobQueue(self._game.is_playing)
        self._jobs.on_background_done = self._crew.end_if_idle
        self._kept_jobs = KeptJobs(self._jobs, self._worker.handle)
        self._problems: dict[str, str] = {}
        self._watcher: Watcher | None = None
        self._auto_fill: AutoFill | None = None
        self._given_songs = songs  # holds until the setting is changed
        self._follow_songs()

    async def run(self) -> None:
        """Until `stopping` is set."""
        self._jobs.submit("", lambda _: self._files.recover())
        self._wake()
        upkeep = [asyncio.create_task(each) for each in (self._follow_settings(), self._rest())]
        await self.stopping.wait()
        for task in upkeep:
            task.cancel()
        self._leave_songs()
        for part in (self._jobs, self._worker, self._crew):
            await asyncio.to_thread(part.close)
        await asyncio.gather(*(each.finish_answers() for each in self._connections))

    async def serve(self, socket: ServerConnection) -> None:
        connection = Connection(socket, self._dispatch, self._jobs)
        self._connections.add(connection)
        try:
            await connection.serve()
        finally:
            self._connections.remove(connection)

    async def _dispatch(self, request: Request[Any], client: Connection, id: object) -> Result:
        match request:
            case messages.Hello():
                return self._greet(request, client)
            case messages.Status():
                return self._status()
            case messages.Cancel():
                by_id = request.id is not None and client.cancel(request.id)
                by_number = request.job is not None and self._jobs.cancel(request.job)
                return messages.CancelOutcome(cancelled=by_id or by_number)
            case messages.Shutdown():
                self.stopping.set()
                return Empty()
            case messages.WarmUp():
                self._wake()
                return Empty()
            case messages.GetSettings():
                return await self._current_settings()
            case messages.SetSettings():
                await asyncio.to_thread(self._change_settings, request.changes)
                return await self._current_settings()
            case messages.Library():
                return await asyncio.to_thread(self._search, request)
            case messages.Fill():
                run = FillRun(self._in_our_songs(request), self._files, self._crew)
                return await client.run_job(id, "Fill the library", run, run.rank)
            case messages.Clean():
                work = partial(filling.clean, self._in_our_songs(request), self._files)
                return await client.run_job(id, "Clean the library", work, Rank.PERSON)
        if isinstance(request, JobRequest):
            return self._kept_jobs.answer(request, client)
        if request.is_job:
            handle = partial(self._worker.handle, request)
            return await client.run_job(id, _label(request), handle, Rank.PERSON)
        return await asyncio.to_thread(self._handlers.handle, request)

    def _greet(self, hello: messages.Hello, client: Connection) -> messages.Welcome:
        by_ticket = self._tickets.redeem(hello.token)
        if not (by_ticket or is_token(hello.token, self._token)):
            raise Unauthorized("The token is wrong. It is in Lanesmith's daemon.json.")
        if hello.protocol != PROTOCOL_VERSION:
            raise VersionMismatch(f"The daemon speaks version {PROTOCOL_VERSION} of the protocol.")
        client.greeted = True
        return messages.Welcome(version=self._version, token=self._token if by_ticket else None)

    def _status(self) -> messages.DaemonState:
        device, model = self._worker.last_loaded or (None, None)
        if loaded := self._worker.is_loaded:
            self._problems.pop("model", None)
        watcher = self._watcher
        problems = [*self._problems.values(), watcher.problem if watcher else None]
        return messages.DaemonState(
            version=self._version,
            pid=os.getpid(),
            device=device,
            model=model,
            loaded=loaded,
            songs=watcher.library.songs if watcher else None,
            sets=watcher.library.count() if watcher and not watcher.problem else 0,
            indexing=bool(watcher and watcher.indexing),
            auto_fill=self.settings.auto_fill,
            paused=self._jobs.paused,
            jobs=self._jobs.states(),
            problems=list(filter(None, problems)),
        )

    def _search(self, request: messages.Library) -> messages.LibraryPage:
        watcher = self._watcher
        indexing = bool(watcher and watcher.indexing)
        sets, total = watcher.library.search(request) if watcher else ([], 0)
        return messages.LibraryPage(sets=sets, total=total, indexing=indexing)

    def _in_our_songs(self, request: Any) -> Any:
        return request.model_copy(update={"songs": request.songs or self._given_songs})

    def _change_settings(self, changes: dict[str, Any]) -> None:
        songs = changes.get("songs")
        # A form sends the unchanged folder too, and its drive may be unplugged.
        if songs and isinstance(songs, str) and songs != self.settings.songs:
            filling.existing_songs(Path(os.path.expanduser(songs)))  # noqa: PTH111 - never raises
        update_settings(**changes)

    async def _current_settings(self) -> messages.CurrentSettings:
        path = await asyncio.to_thread(ensure_settings_file)
        self._apply_settings()
        return messages.CurrentSettings(settings=self.settings, path=path)

    async def _follow_settings(self) -> None:
        while True:
            for _ in range(SEEK_SONGS_EVERY):
                await asyncio.sleep(READ_SETTINGS_EVERY_S)
                try:
                    self._apply_settings()
                    self._problems.pop("settings", None)
                except (LanesmithError, OSError) as error:  # the last good settings stay
                    self._note_problem("settings", error)
            if self._watcher is None:
                self._follow_songs()

    def _apply_settings(self) -> None:
        before, now = self.settings, load_settings()
        if now == before:
            return
        if self._auto_fill:
            self._auto_fill.note_setting(now.auto_fill)
        self.settings = now
        if now.songs != before.songs:
            self._given_songs = None
            self._follow_songs()
        if (now.model, now.device) != (before.model, before.device):
            self._wake()
        self._broadcast(messages.SettingsChanged(settings=now))

    def _leave_songs(self) -> None:
        if self._watcher and self._auto_fill:
            self._watcher.stop()
            self._auto_fill.stop()
        self._watcher = self._auto_fill = None

    def _follow_songs(self) -> None:
        self._leave_songs()
        songs = self._given_songs or self.settings.songs_folder()
        if songs is None:
            return
        try:
            refuse_store(songs)
            library = Library(songs)
            worker = self._crew.workers[0]
            auto_fill = AutoFill(library, self._files, worker, self._jobs, self._broadcast)
            auto_fill.note_setting(self.settings.auto_fill)
        except (LanesmithError, OSError) as error:
            return self._note_problem("library", error)
        self._problems.pop("library", None)
        on_change = partial(self._broadcast, messages.LibraryChanged())
        self._auto_fill = auto_fill
        self._watcher = Watcher(library, self._jobs.is_quiet, on_change, auto_fill.consider)
        self._watcher.start()

    async def _rest(self) -> None:
        while True:
            await asyncio.sleep(REST_EVERY_S)
            await asyncio.to_thread(self._end_idle_workers)

    def _end_idle_workers(self) -> None:
        idle_s = self.settings.idle_minutes * 60 or math.inf
        self._crew.end_if_idle(idle_s)  # those of a fill that waits for play to end
        if self._worker.end_if_idle(idle_s):
            log.info("The models are unloaded")
        memory.give_back()

    def _wake(self) -> None:
        """Has the models loaded, and their idle time begin anew."""
        waiting = self._warming
        if not waiting or waiting.running or waiting.outcome.done():
            with suppress(Busy, Cancelled):  # other jobs will load them, or none needs them
                self._warming = self._jobs.submit("", self._warm_up)

    def _warm_up(self, progress: Progress) -> None:
        was_loaded = self._worker.is_loaded
        try:
            self._worker.run(Handlers.warm_up, progress)
        except Cancelled:
            raise
        except Exception as error:  # noqa: BLE001 - a job's boundary; `status` reports it
            self._loop.call_soon_threadsafe(self._note_problem, "model", as_protocol_error(error))
        else:
            self._loop.call_soon_threadsafe(self._problems.pop, "model", None)
            if not was_loaded:
                log.info("The models are ready: %s", self._worker.last_loaded)

    def _note_problem(self, topic: str, error: Exception) -> None:
        message = str(as_protocol_error(error))
        if self._problems.get(topic) != message:
            log.warning("%s", message)
        self._problems[topic] = message

    def _broadcast(self, notification: messages.Notification) -> None:
        """From any thread."""

        def send() -> None:
            for connection in self._connections:
                connection.notify(notification)

        if not self.stopping.is_set():
            self._loop.call_soon_threadsafe(send)


def _label(request: Request[Any]) -> str:
    action = request.method.replace("_", " ").capitalize()
    subject = getattr(request, "source", None) or getattr(request, "beatmap", None)
    return f"{action} {subject.name}" if subject else action
