"""`fill`, `clean` and auto-fill, with the real models."""

import io
import json
import re
import threading
from contextlib import closing

import psutil
import pytest
from websockets.sync.client import connect

from lanesmith.service import priority
from lanesmith.service.handlers.dispatch import Handlers
from lanesmith.service.handlers.needs import lacking
from lanesmith.service.history.file_store import FileStore
from lanesmith.service.server import game_monitor
from lanesmith.service.server.fill_run import FillRun
from lanesmith.service.workers.crew import Crew
from lanesmith.settings import Settings, update_settings
from lanesmith_osu.summary import ChartSummary, SetSummary
from lanesmith_protocol.client import Client
from lanesmith_protocol.daemon import Fill
from lanesmith_protocol.errors import Cancelled
from tests.daemon.crews import CrewInThisProcess
from tests.daemon.waiting import wait_until
from tests.helpers import (
    HUMAN_CHART,
    human_chart,
    make_mapset,
    running_daemon,
    snapshot,
    workers_of,
)
from tests.tray.tosu_stand_in import TosuStandIn


def chart(stars, keys=4, mode=3, asked=None):
    return ChartSummary("a.osu", "A", mode, keys, stars, bool(asked), f"stars={asked}")


@pytest.mark.parametrize(
    ("charts", "missing"),
    [
        ([], [2, 2.6, 5]),
        ([chart(None, keys=1, mode=0), chart(2, keys=7)], [2, 2.6, 5]),
        ([chart(2.2)], [2.6, 5]),
        ([chart(1.5), chart(3.2), chart(5.4)], [2.6]),
        ([chart(3.9, asked=5)], [2, 2.6]),
    ],
)
def test_what_a_set_lacks(charts, missing):
    wanted = Settings(stars=[2, 2.6, 5]).default_difficulties()
    assert [each.stars for each in lacking(SetSummary(charts=tuple(charts)), wanted)] == missing


def ours(folder):
    return sorted(folder.glob("*Lanesmith*.osu"))


def test_fill_and_clean_without_a_daemon(lanesmith, songs, mapset, monkeypatch):
    update_settings(songs=str(songs), stars=[3])
    standard, packed = make_mapset(songs / "standard", mode=0), make_mapset(songs / "pack/set")
    virtual = make_mapset(songs / "keysounded")
    (virtual / HUMAN_CHART).write_text(human_chart().replace("audio.mp3", "virtual"))
    (make_mapset(songs / "damaged") / "audio.mp3").write_text("not audio")
    original = snapshot(songs)

    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    asked = lanesmith("fill")
    assert "standard: 4K 3\n" in asked.out and "Add 4 difficulties to 4 mapsets?" in asked.out
    assert snapshot(songs) == original

    filled = lanesmith("fill", "--yes")
    assert filled.code == 0 and "Added 3 difficulties" in filled.out
    assert not workers_of(psutil.Process())
    assert "keysounds" in filled.out and "damaged" in filled.out
    assert [len(ours(folder)) for folder in (mapset, standard, packed, virtual)] == [1, 1, 1, 0]
    assert "Nothing was added" in lanesmith("fill", "--yes").out

    assert lanesmith("generate", mapset, "--stars", "2").code == 0
    (edited,) = ours(standard)
    edited.write_bytes(edited.read_bytes().replace(b"[Metadata]", b"// mine\n[Metadata]"))
    before = snapshot(songs)
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    assert "Remove 2 difficulties?" in lanesmith("clean").out and snapshot(songs) == before
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    assert "Removed 2 difficulties" in lanesmith("clean").out
    assert [len(ours(folder)) for folder in (mapset, standard, packed)] == [1, 1, 0]
    assert original.items() <= snapshot(songs).items()
    assert lanesmith("undo").code == 0 and snapshot(songs) == before


@pytest.mark.parametrize("same_run", [True, False])
def test_a_stopped_fill_carries_on(songs, same_run):
    folders = [make_mapset(songs / name) for name in "ab"]

    def stop_at_the_second(_, message):
        if message.startswith("2 of 2"):
            raise Cancelled

    def new_run():
        handlers = Handlers()
        crew = CrewInThisProcess(handlers)
        return FillRun(Fill(songs=songs, stars=[3]), handlers.files, crew)

    run = new_run()
    with pytest.raises(Cancelled):
        run(stop_at_the_second)
    assert sorted(len(ours(folder)) for folder in folders) == [0, 1]
    assert (run if same_run else new_run())(lambda *_: None).written == (2 if same_run else 1)
    assert [len(ours(folder)) for folder in folders] == [1, 1]


@pytest.fixture
def game():
    return threading.Event()


@pytest.fixture
def crew(monkeypatch, game):
    monkeypatch.setattr(priority, "core_count", lambda: 2)
    monkeypatch.setattr("lanesmith.service.workers.crew.BYTES_FOR_A_WORKER", 1)
    with closing(Crew(game.is_set)) as crew:
        yield crew


def test_a_fill_takes_every_core_until_the_game_starts_and_is_undone_as_one(songs, crew, game):
    folders = [make_mapset(songs / name) for name in "abcde"]
    first, extra = crew.workers[:2]
    before, seen = snapshot(songs), []

    def start_the_game_once_both_work(*_):
        seen.append(extra.is_loaded)
        if extra.is_loaded and first.is_loaded:
            game.set()
        elif first.is_loaded != extra.is_loaded and not game.is_set():
            wait_until(lambda: first.is_loaded and extra.is_loaded)

    run = FillRun(Fill(songs=songs, stars=[3]), FileStore(), crew)
    filled = run(start_the_game_once_both_work)
    assert game.is_set() and not seen[-1] and first.is_loaded
    assert (filled.written, filled.skipped) == (5, [])
    assert [len(ours(folder)) for folder in folders] == [1] * 5
    FileStore().undo()
    assert snapshot(songs) == before


def test_a_killed_worker_costs_a_fill_one_set(songs, crew, game):
    game.set()
    folders, killed = [make_mapset(songs / name) for name in "ab"], []

    def kill_within_the_first_set(fraction, message):
        if fraction and message.startswith("1 of 2") and not killed:
            killed.extend(workers_of(psutil.Process()))
            for process in killed:
                process.kill()

    run = FillRun(Fill(songs=songs, stars=[3]), FileStore(), crew)
    (skipped,) = run(kill_within_the_first_set).skipped
    assert "ended unexpectedly" in skipped.reason
    assert [len(ours(each)) for each in folders] == [each != skipped.folder for each in folders]


def test_the_game_is_seen_without_tosu(monkeypatch):
    this_program = psutil.Process().name().lower()
    for name, is_seen in ((this_program, True), ("no such program", False)):
        monkeypatch.setattr(game_monitor, "GAME_PROGRAMS", (name,))
        assert game_monitor.GameMonitor(lambda: "").is_running() == is_seen


def test_without_a_songs_folder_the_commands_say_so(lanesmith, tmp_path):
    for command in ("fill", "clean", "serve"):
        refused = lanesmith(command, "--songs", tmp_path / "nowhere")
        assert refused.code == 1 and re.search("there is no such folder.*nowhere", refused.err)


def test_auto_fill_takes_only_new_sets_and_waits_for_play_to_end(home, songs, mapset, lanesmith):
    update_settings(stars=[3])
    with running_daemon(home, songs), Client() as client:
        wait_until(lambda: not client.call("status")["indexing"])
    while_off = make_mapset(songs / "came while auto-fill was off")
    wait_until(lambda: update_settings().auto_fill or was_saved_after(home, while_off))
    update_settings(auto_fill=True)
    caught_up = make_mapset(songs / "came while the daemon was off", mode=0)

    told = []
    with (
        TosuStandIn() as tosu,
        running_daemon(home, songs, tosu=tosu.address) as daemon,
        Client(on_notification=lambda *said: told.append(said)) as client,
    ):

        def status():
            return client.call("status")

        tosu.select(songs, mapset.name, HUMAN_CHART)
        wait_until(lambda: ours(caught_up) and not status()["jobs"])
        live = make_mapset(songs / "came just now")
        bare = client.call(
            "generate",
            {"source": str(mapset), "out": str(songs / "made by us")}
            | {"difficulties": [{"keys": 5, "stars": 2}]},
        )
        wait_until(lambda: status()["sets"] == 5 and ours(live) and not status()["jobs"])
        counts = [len(ours(each)) for each in (mapset, while_off, songs / "made by us", live)]
        assert counts == [0, 0, len(bare["difficulties"]), 1]
        wait_until(lambda: status() and sum(name == "auto_filled" for name, _ in told) == 2)

        assert "Removed 2 difficulties" in lanesmith("clean", "--yes").out
        tosu.state = 2
        with connect(f"ws://127.0.0.1:{daemon.port}/ws", proxy=None) as leaving:
            for method, params in (("hello", {"token": daemon.token}), ("fill", {})):
                message = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
                leaving.send(json.dumps(message))
            wait_until(lambda: status()["paused"])
        wait_until(lambda: not status()["jobs"])  # a dropped connection cancels its job
        tosu.state = 5
        assert lanesmith("fill", "--keys", "4", "--yes").code == 0
        assert [len(ours(each)) for each in (mapset, while_off, caught_up, live)] == [1, 1, 1, 1]
        wait_until(lambda: not workers_of(daemon.process, "--low"))


def was_saved_after(home, folder):
    """File times are coarse, so two steps in a row can share one."""
    return (home / "settings.toml").stat().st_mtime > folder.stat().st_ctime
