"""The job queue: one thread for people's requests, and a low one for background work.

A person's job starts at once. The background job is interrupted at its next progress report,
and run again when its turn comes, so it must be safe to repeat.
"""

from __future__ import annotations

import itertools
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from typing import Any

from lanesmith.charting.targets import Progress
from lanesmith.service import priority
from lanesmith.service.failures import as_protocol_error
from lanesmith_protocol.daemon import JobState
from lanesmith_protocol.errors import Busy, Cancelled, LanesmithError

log = logging.getLogger(__name__)

MAX_JOBS = 256
REST_AFTER_PERSON_S = 1.0  # people's requests come in bursts
WAKE_EVERY_S = 0.25  # only while background work is held back
PAUSED = "Waiting while a map is played"
Work = Callable[[Progress], Any]


class Rank(IntEnum):
    """Lower goes first."""

    PERSON = 0
    SHORT = 1  # background work that someone waits for: a new set, or the list for `fill`
    LONG = 2


class Interrupted(Cancelled):
    """Raised into a background job that has to give way."""


@dataclass(eq=False)
class Job:
    number: int
    label: str  # empty for the daemon's own upkeep, which is not listed and holds nothing back
    rank: Rank
    work: Work
    on_progress: Progress | None
    outcome: Future[Any] = field(default_factory=Future)
    running: bool = False
    cancelled: bool = False
    fraction: float = 0.0
    message: str = ""

    @property
    def state(self) -> JobState:
        return JobState(
            job=self.number,
            label=self.label,
            background=self.rank > Rank.PERSON,
            running=self.running,
            fraction=self.fraction,
            message=self.message,
        )

    def show(self, fraction: float, message: str) -> None:
        self.fraction, self.message = fraction, message
        if on_progress := self.on_progress:
            on_progress(fraction, message)


class JobQueue:
    def __init__(self, is_playing: Callable[[], bool]) -> None:
        self.on_change: Callable[[], None] = lambda: None  # called from any thread
        self.on_background_done: Callable[[], None] = lambda: None
        self._is_playing = is_playing
        self._playing = False
        self._jobs: list[Job] = []  # waiting and running, in the order of arrival
        self._numbers = itertools.count(1)
        self._changed = threading.Condition()
        self._person_left_at = -REST_AFTER_PERSON_S
        self._closed = False
        for name, lane in (("jobs", self._serve_people), ("background", self._serve_background)):
            threading.Thread(target=lane, name=name, daemon=True).start()

    def submit(
        self, label: str, work: Work, rank: Rank = Rank.PERSON, on_progress: Progress | None = None
    ) -> Job:
        with self._changed:
            if self._closed:
                raise Cancelled("Lanesmith is shutting down.")
            if len(self._jobs) >= MAX_JOBS:
                raise Busy(f"{MAX_JOBS} jobs are waiting already. Try again when some are done.")
            job = Job(next(self._numbers), label, rank, work, on_progress)
            job.outcome.set_running_or_notify_cancel()  # from here on only `cancel` ends it
            self._jobs.append(job)
            self._changed.notify_all()
        self.on_change()
        return job

    def cancel(self, number: int) -> bool:
        """A running job stops at its next progress report, unless it has begun to write."""
        with self._changed:
            job = next((job for job in self._jobs if job.number == number), None)
            if job is None:
                return False
            job.cancelled = True
            if not job.running:
                self._finish(job, error=Cancelled("Cancelled."))
        return True

    def states(self) -> list[JobState]:
        with self._changed:
            return [job.state for job in sorted(self._jobs, key=lambda job: job.rank) if job.label]

    @property
    def paused(self) -> bool:
        """Whether background jobs are waiting for a play to end."""
        with self._changed:
            return self._playing and self._next(background=True) is not None

    def is_quiet(self) -> bool:
        """Whether work outside the queue, such as indexing, would be in nobody's way."""
        with self._changed:
            if self._person_waits():
                return False
        return not self._is_playing()

    def close(self, wait_s: float = 10.0) -> None:
        """Cancels every job, and lets one that has begun to write finish."""
        with self._changed:
            self._closed = True
            for job in list(self._jobs):
                self.cancel(job.number)
            self._changed.notify_all()
            self._changed.wait_for(lambda: not any(job.label for job in self._jobs), wait_s)

    def _serve_people(self) -> None:
        while self._wait_for_job(background=False):
            self._run_next(background=False)

    def _serve_background(self) -> None:
        priority.lower_this_thread()
        while self._wait_for_job(background=True):
            if self._must_give_way():
                self._tell_of_pause()
                time.sleep(WAKE_EVERY_S)
            else:
                self._run_next(background=True)
            with self._changed:
                is_done = self._next(background=True) is None
            if is_done:
                self.on_background_done()

    def _tell_of_pause(self) -> None:
        with self._changed:
            job = self._next(background=True)
        if job and self._playing and job.message != PAUSED:
            job.show(job.fraction, PAUSED)
            self.on_change()

    def _wait_for_job(self, background: bool) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._next(background))
            return not self._closed

    def _next(self, background: bool) -> Job | None:
        lane = (job for job in self._jobs if (job.rank > Rank.PERSON) == background)
        return min(lane, key=lambda job: job.rank, default=None)

    def _person_waits(self) -> bool:
        return any(job.rank == Rank.PERSON and job.label for job in self._jobs)

    def _must_give_way(self) -> bool:
        with self._changed:
            resting = time.monotonic() - self._person_left_at < REST_AFTER_PERSON_S
            if resting or self._person_waits():
                return True
        self._playing = self._is_playing()
        return self._playing

    def _run_next(self, background: bool) -> None:
        with self._changed:
            job = self._next(background)
            if job is None:
                return
            job.running = True
        try:
            result = job.work(partial(self._report, job))
        except Interrupted:
            with self._changed:
                job.running = False
                if job.cancelled:
                    self._finish(job, error=Cancelled("Cancelled."))
        except Exception as error:  # noqa: BLE001 - a job's failure ends only that job
            self._finish(job, error=as_protocol_error(error))
        else:
            self._finish(job, result=result)

    def _report(self, job: Job, fraction: float, message: str) -> None:
        if job.cancelled:
            raise Cancelled("Cancelled.")
        if job.rank > Rank.PERSON:
            with self._changed:
                overtaken = self._next(background=True) is not job
            if overtaken or self._must_give_way():
                raise Interrupted
        job.show(float(fraction), message)
        self.on_change()

    def _finish(self, job: Job, result: object = None, error: LanesmithError | None = None) -> None:
        if job.label:
            log.info("Job %d, %r: %s", job.number, job.label, error or "done")
        with self._changed:
            self._jobs.remove(job)
            if job.rank == Rank.PERSON and job.label:
                self._person_left_at = time.monotonic()
            if error:
                job.outcome.set_exception(error)
            else:
                job.outcome.set_result(result)
            self._changed.notify_all()
        self.on_change()
