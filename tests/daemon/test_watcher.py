import shutil
import sys
import time

import pytest

from lanesmith.service.library import watcher as module
from lanesmith.service.library.index import Library
from lanesmith.service.library.watcher import Watcher
from lanesmith_protocol import daemon
from tests.daemon.waiting import wait_until
from tests.daemon.watch_limit import limited_watches
from tests.osu.maps import osu_text, write_set

SETTLE_S = 0.4
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="about inotify")


@pytest.fixture
def songs(tmp_path):
    for number in range(3):
        write_set(tmp_path / f"Songs/old {number}", {"Easy": {"title": "Old"}})
    return tmp_path / "Songs"


@pytest.fixture
def watch(songs, monkeypatch):
    for name, value in {"TICK_S": 0.02, "SETTLE_S": SETTLE_S, "SHORTEST_POLL_S": 0.05}.items():
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr(module, "POLL_SHARE_OF_CORE", 0.05)
    started = []

    def watch():
        settled = []
        watcher = Watcher(Library(songs), lambda: True, lambda: None, settled.append)
        started.append(watcher)
        watcher.start()
        wait_until(lambda: watcher.library.following or watcher.problem)
        return watcher, settled

    yield watch
    for watcher in started:
        watcher.stop(wait_s=10)


def titles(watcher):
    return [each.title for each in watcher.library.search(daemon.Library())[0]]


@pytest.mark.parametrize(
    "limit", [None, pytest.param(0, marks=linux_only), pytest.param(2, marks=linux_only)]
)
def test_follows_changes_with_or_without_watches(watch, songs, monkeypatch, caplog, limit):
    if limit is not None:
        monkeypatch.setattr(
            "watchdog.observers.inotify_c.inotify_add_watch", limited_watches(limit)
        )
    watcher, _ = watch()
    write_set(songs / "new", {"Easy": {"title": "New"}})
    shutil.rmtree(songs / "old 0")
    (songs / "old 2/Easy.osu").write_text(osu_text(title="Edited"))
    wait_until(lambda: titles(watcher) == ["Edited", "New", "Old"], 20)
    assert ("Polling" in caplog.text) == (limit is not None)


def test_waits_until_a_set_is_completely_extracted(watch, songs):
    watcher, settled = watch()
    folder = write_set(songs / "new", {"Easy": {}})
    for number in range(12):
        time.sleep(SETTLE_S / 8)
        (folder / f"hit{number}.wav").write_bytes(b"x")
    assert (settled, watcher.library.count()) == ([], 3)
    wait_until(lambda: settled == ["new"])


@linux_only
def test_waits_for_a_stalled_file_to_be_closed(watch, songs):
    _, settled = watch()
    folder = write_set(songs / "new", {"Easy": {}})
    with (folder / "audio.mp3").open("wb", buffering=0) as audio:
        time.sleep(SETTLE_S / 4)
        audio.write(b"half")
        time.sleep(3 * SETTLE_S)
        assert settled == []
    wait_until(lambda: settled == ["new"])


@pytest.mark.skipif(sys.platform != "win32", reason="about Windows' notifications")
def test_windows_is_not_asked_to_report_reads(watch):
    from watchdog.observers.winapi import FILE_NOTIFY_CHANGE_LAST_ACCESS

    (emitter,) = watch()[0]._observer.emitters
    assert not emitter.notify_filter & FILE_NOTIFY_CHANGE_LAST_ACCESS


def test_catches_up_on_sets_that_came_while_it_was_off(watch, songs):
    watch()[0].stop(wait_s=10)
    write_set(songs / "new", {"Easy": {}})
    watcher, settled = watch()
    assert watcher.library.count() == 4
    wait_until(lambda: settled == ["new"])


def test_waits_for_a_songs_folder_that_is_away(watch, songs):
    away = songs.rename(songs.with_name("away"))
    watcher, _ = watch()
    assert "not there" in watcher.problem
    away.rename(songs)
    wait_until(lambda: watcher.library.count() == 3 and watcher.problem is None)
