"""Jobs that belong to no connection, and whose answers wait until a client has seen them."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakSet

from lanesmith.service.server.connection import Connection
from lanesmith.service.server.jobs import Job, JobQueue
from lanesmith_osu.errors import InputError
from lanesmith_protocol import jobs as messages
from lanesmith_protocol.daemon import Clean, Fill
from lanesmith_protocol.errors import Cancelled, InvalidParams
from lanesmith_protocol.messages import parse_request
from lanesmith_protocol.values import Empty, Result

MAX_ANSWERS = 32
JobRequest = messages.StartJob | messages.WatchJobs | messages.JobResult | messages.ForgetJob


@dataclass(frozen=True)
class _Kept:
    job: Job
    about: dict[str, Any]

    @property
    def was_cancelled(self) -> bool:
        return self.job.outcome.done() and isinstance(self.job.outcome.exception(), Cancelled)


class KeptJobs:
    """Lives on the event loop. `handle(request, progress)` does a job's work."""

    def __init__(self, queue: JobQueue, handle: Callable[..., Result]) -> None:
        self._queue, self._handle = queue, handle
        self._loop = asyncio.get_running_loop()
        self._kept: dict[int, _Kept] = {}
        self._watchers: WeakSet[Connection] = WeakSet()
        queue.on_change = self._tell_from_thread

    def answer(self, request: JobRequest, client: Connection) -> Result:
        match request:
            case messages.StartJob():
                return self._start(request)
            case messages.WatchJobs():
                self._watchers.add(client)
                return messages.JobList(jobs=self._list())
            case messages.JobResult():
                kept = self._kept.get(request.job)
                if kept is None or not kept.job.outcome.done():
                    raise InputError(f"Job {request.job} has no answer to give.")
                return messages.JobAnswer(result=kept.job.outcome.result().model_dump())
            case messages.ForgetJob():
                if self._kept.pop(request.job, None):
                    self._queue.cancel(request.job)
                    self._tell()
                return Empty()

    def _start(self, start: messages.StartJob) -> messages.Started:
        request = parse_request(start.request, start.params)
        if not request.is_job or isinstance(request, Fill | Clean):
            raise InvalidParams(f"request: {start.request} can't be started as a kept job")
        job = self._queue.submit(start.label, partial(self._handle, request))
        self._kept[job.number] = _Kept(job, start.about)
        return messages.Started(job=job.number)

    def _list(self) -> list[messages.WatchedJob]:
        """Also drops the cancelled jobs, and the oldest answers past the limit."""
        states = {state.job: state for state in self._queue.states()}
        ended = [kept for number, kept in self._kept.items() if number not in states]
        answered = [kept for kept in ended if not kept.was_cancelled][-MAX_ANSWERS:]
        for number in {kept.job.number for kept in ended} - {kept.job.number for kept in answered}:
            del self._kept[number]
        about = {number: kept.about for number, kept in self._kept.items()}
        return [
            *(messages.WatchedJob(**dict(k.job.state), about=k.about, done=True) for k in answered),
            *(messages.WatchedJob(**dict(s), about=about.get(s.job)) for s in states.values()),
        ]

    def _tell_from_thread(self) -> None:
        with suppress(RuntimeError):  # the loop has closed, as the daemon is ending
            self._loop.call_soon_threadsafe(self._tell)

    def _tell(self) -> None:
        changed = messages.JobsChanged(jobs=self._list())
        for watcher in self._watchers:
            watcher.notify(changed)
