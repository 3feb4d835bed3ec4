import ctypes
import os
import sys
import threading
import time

import pytest

from lanesmith.service import priority
from lanesmith.service.server import game_monitor, jobs
from lanesmith.service.server.jobs import JobQueue, Rank
from lanesmith_osu.errors import InputError
from lanesmith_protocol.errors import BadInput, Busy, Cancelled, InternalError, OutOfMemory
from tests.daemon.waiting import wait_until
from tests.tray.tosu_stand_in import TosuStandIn

PATIENCE_S = 20


@pytest.fixture
def playing():
    return threading.Event()


@pytest.fixture
def queue(playing, monkeypatch):
    monkeypatch.setattr(jobs, "REST_AFTER_PERSON_S", 0)
    monkeypatch.setattr(jobs, "WAKE_EVERY_S", 0.01)
    queue = JobQueue(playing.is_set)
    yield queue
    queue.close()


class Endless:
    """Reports progress until it is released, and counts its starts."""

    def __init__(self):
        self.starts, self.released = 0, threading.Event()

    def __call__(self, progress):
        self.starts += 1
        while not self.released.wait(0.005):
            progress(0.5, "working")
        return "finished"


def result(job):
    return job.outcome.result(PATIENCE_S)


def test_a_person_does_not_wait_for_background_work_that_never_reports(queue):
    started, release = threading.Event(), threading.Event()
    stuck = queue.submit("stuck", lambda _: started.set() or release.wait(PATIENCE_S), Rank.LONG)
    started.wait(PATIENCE_S)
    assert result(queue.submit("person", lambda _: 7)) == 7
    assert not stuck.outcome.done()
    release.set()


@pytest.mark.parametrize("rank", [Rank.PERSON, Rank.SHORT])
def test_long_work_gives_way_and_then_finishes(queue, rank):
    long_work, urgent_work = Endless(), Endless()
    long = queue.submit("long", long_work, Rank.LONG)
    wait_until(lambda: long_work.starts)
    urgent = queue.submit("urgent", urgent_work, rank)
    wait_until(lambda: urgent.running and not long.running)
    assert [state.label for state in queue.states()] == ["urgent", "long"]
    long_work.released.set()
    urgent_work.released.set()
    assert (result(urgent), result(long), long_work.starts) == ("finished", "finished", 2)


def test_play_holds_back_background_work_but_not_people(queue, playing):
    work = Endless()
    job = queue.submit("fill", work, Rank.LONG)
    wait_until(lambda: work.starts)
    playing.set()
    wait_until(lambda: queue.paused and job.message == jobs.PAUSED)
    work.released.set()
    assert result(queue.submit("person", lambda _: 7)) == 7
    assert not job.outcome.done() and not queue.is_quiet()
    playing.clear()
    assert result(job) == "finished"
    assert not queue.paused


def test_play_is_what_tosu_reports(monkeypatch, tmp_path):
    monkeypatch.setattr(game_monitor, "ASK_EVERY_S", 0)
    with TosuStandIn() as tosu:
        tosu.select(tmp_path, "set", "chart.osu")
        monitor = game_monitor.GameMonitor(lambda: tosu.address)
        assert monitor.is_running() and not monitor.is_playing()
        tosu.state = 2
        wait_until(monitor.is_playing)


def test_cancel_stops_a_running_job_and_skips_a_waiting_one(queue):
    first, second = Endless(), Endless()
    running, waiting = queue.submit("first", first), queue.submit("second", second)
    wait_until(lambda: first.starts)
    assert queue.cancel(waiting.number) and queue.cancel(running.number)
    for job in (waiting, running):
        with pytest.raises(Cancelled):
            result(job)
    assert second.starts == 0
    assert not queue.cancel(running.number)


@pytest.mark.parametrize(
    ("raised", "answered"),
    [
        (InputError("x.osu: bad"), BadInput),
        (PermissionError(13, "Permission denied", "x.osu"), BadInput),
        (MemoryError(), OutOfMemory),
        (OutOfMemory("The GPU is full."), OutOfMemory),
        (ZeroDivisionError(), InternalError),
    ],
)
@pytest.mark.parametrize("rank", [Rank.PERSON, Rank.LONG])
def test_a_failure_ends_only_its_job(queue, raised, answered, rank):
    def fail(_):
        raise raised

    with pytest.raises(answered):
        result(queue.submit("failing", fail, rank))
    assert result(queue.submit("next", lambda _: 7, rank)) == 7


def test_the_queue_is_bounded(queue):
    for _ in range(jobs.MAX_JOBS):
        queue.submit("waiting", Endless())
    with pytest.raises(Busy):
        queue.submit("one more", Endless())


def test_closing_lets_a_job_that_is_writing_finish(queue):
    job = queue.submit("writing", lambda _: time.sleep(0.2) or "written")
    wait_until(lambda: job.running)
    queue.close()
    assert job.outcome.result(0) == "written"


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has no niceness for a thread")
def test_only_background_work_has_low_priority(queue):
    def niceness(_):
        if sys.platform == "win32":
            level = ctypes.windll.kernel32.GetThreadPriority(ctypes.c_void_p(-2))
            return priority.NICENESS * level // priority.WINDOWS_THREAD_LOWEST
        return os.getpriority(os.PRIO_PROCESS, threading.get_native_id())

    assert result(queue.submit("background", niceness, Rank.LONG)) >= priority.NICENESS
    assert result(queue.submit("person", niceness)) == niceness(None)
