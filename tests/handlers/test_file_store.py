import errno
import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from lanesmith.service.history import journal
from lanesmith.service.history.file_store import FileStore
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.errors import InputError, StorageError
from tests.handlers.changes import add, edit
from tests.helpers import make_mapset, snapshot


@pytest.fixture
def files():
    return FileStore()


def test_owners(files, mapset, human):
    (generated,), (filled,) = add(files, mapset), add(files, mapset, [2], auto=True)
    assert [*map(files.owner, (human, generated, filled))] == ["human", "generated", "auto_filled"]
    filled.write_bytes(filled.read_bytes() + b"\r\n")
    assert files.owner(filled) == "edited"
    filled.write_bytes(filled.read_bytes().replace(b"Creator:Lanesmith", b"Creator:Mapper"))
    assert files.owner(filled) == "human"


def test_only_unedited_auto_filled_charts_are_removable(files, songs, mapset):
    packed = make_mapset(songs / "Pack" / "Set")
    (generated,) = add(files, mapset)
    untouched, edited, asked_for = add(files, mapset, [2, 3, 4], auto=True)
    (in_pack,) = add(files, packed, [5], auto=True)
    edit(files, edited)
    assert add(files, mapset, [4]) == [asked_for]
    shutil.copy(untouched, mapset / "my copy.osu")
    assert set(files.removable(songs)) == {untouched, in_pack}
    assert set(files.removable(songs, True)) == {untouched, in_pack, generated, asked_for}


def test_a_moved_library_keeps_its_owners(files, songs, mapset):
    (filled,) = add(files, mapset, auto=True)
    moved = songs.rename(songs.with_name("Moved"))
    assert files.removable(moved) == [moved / mapset.name / filled.name]


def test_removing_checks_again_and_is_one_change(files, mapset, human, monkeypatch):
    monkeypatch.setattr("lanesmith.service.history.file_store.REMOVALS_AT_ONCE", 1)
    first, second, edited = add(files, mapset, [1, 2, 3], auto=True)
    edited.write_bytes(edited.read_bytes() + b"\r\n")
    before = snapshot(mapset)
    assert files.remove([first, second, edited, human], "Clean") == ([first, second], {})
    assert set(files.undo().restored) == {first, second}
    assert snapshot(mapset) == before
    assert files.owner(first) == "auto_filled"


def test_undo_walks_back_and_skips_background_work(files, mapset):
    start = snapshot(mapset)
    (path,) = add(files, mapset)
    original = edit(files, path)
    (filled,) = add(files, mapset, [2], auto=True)
    assert [change.label for change in files.history(9)] == ["Edit", "Add"]
    assert files.undo().restored == [path]
    assert path.read_bytes() == original
    assert FileStore().undo().removed == [path]
    assert set(snapshot(mapset)) == {*start, filled.name}
    with pytest.raises(InputError, match="nothing to undo"):
        files.undo()


def test_undo_by_path_tells_a_folder_from_its_namesake(files, songs):
    short, long = (make_mapset(songs / name) for name in ("Set", "Set 2"))
    (first,), (second,) = add(files, short), add(files, long)
    assert files.undo(path=short).removed == [first]
    assert second.exists()


def test_undo_keeps_a_later_edit_and_puts_the_old_version_beside_it(files, mapset):
    (path,) = add(files, mapset)
    original = Beatmap.parse(edit(files, path))
    path.write_bytes(later := path.read_bytes() + b"192,192,19400,1,0,0:0:0:0:\r\n")
    undone = files.undo()
    assert undone.kept == [path]
    assert Beatmap.read(undone.restored[0]).notes == original.notes
    assert files.undo().kept == [path]
    assert path.read_bytes() == later


@pytest.mark.parametrize("room_for", [0, 1, 2])
def test_a_full_disk_leaves_nothing_and_keeps_the_history(files, songs, mapset, room_for):
    (path,) = add(files, mapset)
    before, writes = snapshot(songs), iter(range(room_for))

    def fsync(_):
        if next(writes, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.MonkeyPatch.context() as patch, pytest.raises(StorageError, match="No space"):
        patch.setattr(os, "fsync", fsync)
        with files.change("Too much") as change:
            change.make_folder(songs / "new" / "set")
            for name in "abc":
                change.create(songs / "new" / "set" / name, b"data")
    assert snapshot(songs) == before
    assert files.undo().removed == [path]


def test_an_undo_that_fills_the_disk_is_reported_once(files, mapset, monkeypatch):
    (first,), (second,) = add(files, mapset), add(files, mapset, [2])
    settle = journal.Journal.settle

    def settle_until_the_file_is_gone(self, forget):
        if not second.exists():
            raise sqlite3.OperationalError("database or disk is full")
        settle(self, forget)

    with monkeypatch.context() as patch:
        patch.setattr(journal.Journal, "settle", settle_until_the_file_is_gone)
        assert files.undo().removed == [second]
    assert len(files.history(9)) == 1 and first.exists()


KILLED = """
import os, sys
from pathlib import Path
from lanesmith.service.history.file_store import FileStore
path, left = Path(sys.argv[1]), int(sys.argv[2])
def die_in_time(event, arguments):
    global left
    if event in ("os.rename", "os.link", "os.remove") and str(path.parent) in str(arguments[0]):
        left -= 1
        if left < 0:
            os._exit(9)
sys.addaudithook(die_in_time)
files, old = FileStore(), path.read_bytes()
with files.change("Killed") as change:
    change.replace(path, old, old + b"new")
    change.create(path.with_name("new.osu"), b"new")
files.undo()
"""


def test_a_kill_at_any_step_of_a_change_or_its_undoing_loses_nothing(files, mapset):
    (path,) = add(files, mapset)
    before = snapshot(mapset)
    for steps in range(20):
        code = subprocess.run([sys.executable, "-c", KILLED, path, str(steps)]).returncode
        assert code in (0, 9)
        assert path.read_bytes() in (before[path.name], before[path.name] + b"new")
        files.recover()
        if files.history(1)[0].label == "Killed":
            files.undo()
        assert snapshot(mapset) == before
        assert [change.label for change in files.history(9)] == ["Add"]
        if code == 0:
            break
    assert 4 <= steps < 19


def test_writers_at_once_each_get_a_name(mapset):
    with ThreadPoolExecutor(4) as pool:
        paths = list(pool.map(lambda seed: add(FileStore(), mapset, [seed])[0], range(8)))
    assert [Beatmap.read(path).tags.split()[-1] for path in paths] == [
        f"seed={seed}" for seed in range(8)
    ]


def test_the_history_is_bounded(files, mapset, monkeypatch):
    monkeypatch.setattr(journal, "MAX_CHANGES", 2)
    paths = [add(files, mapset, [seed])[0] for seed in range(3)]
    assert len(files.history(9)) == 2
    assert files.owner(paths[0]) == "generated"


def test_a_newer_releases_history_is_left_alone(files, mapset, home):
    add(files, mapset)
    with closing(sqlite3.connect(home / "history.sqlite3")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(StorageError, match="newer Lanesmith"):
        files.undo()
