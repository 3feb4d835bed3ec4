"""`fill`, `clean` and auto-fill, with the real models."""

import io
import json
import re

import pytest
from websockets.sync.client import connect

from lanesmith.service.handlers.dispatch import Handlers
from lanesmith.service.handlers.filling import FillRun
from lanesmith.service.handlers.needs import lacking
from lanesmith.service.server.priority import Cores
from lanesmith.settings import Settings, update_settings
from lanesmith_osu.summary import ChartSummary, SetSummary
from lanesmith_protocol.client import Client
from lanesmith_protocol.daemon import Fill
from lanesmith_protocol.errors import Cancelled
from tests.daemon.waiting import wait_until
from tests.helpers import HUMAN_CHART, human_chart, make_mapset, running_daemon, snapshot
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
        return FillRun(Fill(songs=songs, stars=[3]), Handlers(), Cores())

    run = new_run()
    with pytest.raises(Cancelled):
        run(stop_at_the_second)
    assert sorted(len(ours(folder)) for folder in folders) == [0, 1]
    assert (run if same_run else new_run())(lambda *_: None).written == (2 if same_run else 1)
    assert [len(ours(folder)) for folder in folders] == [1, 1]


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


def was_saved_after(home, folder):
    """File times are coarse, so two steps in a row can share one."""
    return (home / "settings.toml").stat().st_mtime > folder.stat().st_ctime
