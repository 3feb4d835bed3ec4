"""The models' processes: alone, and under a real daemon."""

import os
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import psutil
import pytest

from lanesmith.launching import stop_daemon
from lanesmith.service import priority
from lanesmith.service.history.file_store import FileStore
from lanesmith.service.workers.worker import Worker
from lanesmith.settings import update_settings
from lanesmith_protocol.client import Client
from lanesmith_protocol.errors import Cancelled, InputError, InternalError
from tests.daemon import worker_tasks as tasks
from tests.daemon.waiting import wait_until
from tests.helpers import has_ended, snapshot, workers_of


def quietly(*_):
    pass


@pytest.fixture(autouse=True)
def importable_tasks(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)


@pytest.fixture
def worker():
    with closing(Worker()) as worker:
        yield worker


def test_progress_is_passed_on_and_may_stop_a_task_before_it_writes(worker, tmp_path):
    mark, told = tmp_path / "mark", []
    task, first = partial(tasks.count, mark=mark), worker.run(tasks.pid, quietly)

    class Enough(Cancelled):
        pass

    def stop_at_the_last(fraction, _):
        if fraction == 1:
            raise Enough

    with pytest.raises(Enough):
        worker.run(task, stop_at_the_last)
    assert not mark.exists()
    with pytest.raises(InputError, match=r"x\.osu: bad"):
        worker.run(tasks.refuse, quietly)
    worker.run(task, lambda *said: told.append(said))
    assert told == [(0, "step 0"), (0.5, "step 1"), (1, "step 2")] and mark.exists()
    assert worker.run(tasks.pid, quietly) == first != os.getpid()


@pytest.mark.parametrize(
    ("task", "logged"), [(tasks.crash, "last words"), (tasks.divide, "ZeroDivisionError")]
)
def test_a_fault_fails_its_task_alone_and_is_logged(worker, caplog, task, logged):
    first = worker.run(tasks.pid, quietly)
    with pytest.raises(InternalError):
        worker.run(task, quietly)
    assert logged in caplog.text
    assert worker.run(tasks.pid, quietly) != first


def test_a_crash_while_writing_leaves_whole_files_that_undo_takes_back(worker, songs):
    with pytest.raises(InternalError):
        worker.run(partial(tasks.crash_while_writing, folder=songs), quietly)
    assert snapshot(songs) == {"a": b"whole"}
    FileStore().undo()
    assert snapshot(songs) == {}


def test_a_death_between_tasks_fails_none(worker):
    first = worker.run(tasks.pid, quietly)
    psutil.Process(first).kill()
    assert worker.run(tasks.pid, quietly) != first


def test_a_gpu_lost_in_sleep_fails_no_task_and_a_broken_one_only_its_own(worker):
    first = worker.run(tasks.use_gpu, quietly)
    worker.run(tasks.sleep_the_machine, quietly)
    assert worker.run(tasks.use_gpu, quietly) != first
    with pytest.raises(InternalError, match="set the device to cpu"):
        worker.run(partial(tasks.use_gpu, is_broken=True), quietly)
    assert worker.run(tasks.use_gpu, quietly)


def test_a_worker_ends_only_when_it_has_been_idle(worker, tmp_path):
    process, ended = psutil.Process(worker.run(tasks.pid, quietly)), []
    task = partial(tasks.count, mark=tmp_path / "mark")
    worker.run(task, lambda *_: ended.append(worker.end_if_idle()))
    assert not any(ended) and not worker.end_if_idle(3600)
    assert worker.end_if_idle() and has_ended(process)
    worker.close()
    with pytest.raises(Cancelled):
        worker.run(tasks.pid, quietly)


def test_only_a_low_worker_has_low_priority(worker):
    low = priority.WINDOWS_BELOW_NORMAL_CLASS if sys.platform == "win32" else priority.NICENESS
    with closing(Worker(is_low=True)) as background:
        assert background.run(tasks.niceness, quietly) >= low
    assert worker.run(tasks.niceness, quietly) == psutil.Process().nice()


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has no affinity")
def test_a_worker_keeps_to_one_core_while_the_game_runs():
    game = [True]
    with closing(Worker(game_runs=lambda: game[-1])) as worker:
        assert len(worker.run(tasks.cores, quietly)) == 1
        game.append(False)
        assert worker.run(tasks.cores, quietly) == psutil.Process().cpu_affinity()


def test_the_daemon_unloads_wakes_and_outlives_its_worker(daemon, client, mapset):
    def status():
        return client.call("status")

    def kill_the_worker(*_):
        for process in first:
            if not has_ended(process):
                process.kill()

    wait_until(lambda: status()["loaded"])
    first, before = workers_of(daemon.process), snapshot(mapset)
    asked = {"source": str(mapset), "difficulties": [{"keys": 9, "stars": 3}] * 8}
    with pytest.raises(InternalError, match="ended unexpectedly"):
        client.call("generate", asked, kill_the_worker)
    assert snapshot(mapset) == before

    update_settings(idle_minutes=0.001)
    made = client.call("generate", asked | {"difficulties": [{"keys": 4, "stars": 2}]})
    wait_until(lambda: not workers_of(daemon.process))
    assert not status()["loaded"] and status()["device"]
    chart = {"beatmap": made["difficulties"][0]["path"]}
    client.call("measure", chart | {"notes": client.call("read_chart", chart)["notes"]})
    client.call("export_osz", chart | {"out": str(mapset.parent)})
    if sys.platform == "linux":
        libraries = [Path(each.path) for each in psutil.Process(status()["pid"]).memory_maps()]
        assert not [path for path in libraries if {"torch", "scipy"} & {*path.parts}]

    client.call("set_settings", {"changes": {"idle_minutes": 0}})
    client.call("warm_up")
    wait_until(lambda: status()["loaded"])


def test_the_worker_has_gone_once_the_daemon_is_stopped(daemon):
    workers = wait_until(lambda: workers_of(daemon.process))
    assert stop_daemon() and all(map(has_ended, workers))


def test_the_worker_dies_with_a_killed_daemon(daemon):
    workers = wait_until(lambda: workers_of(daemon.process))
    with Client() as client:
        psutil.Process(client.call("status")["pid"]).kill()
    wait_until(lambda: all(map(has_ended, workers)))
