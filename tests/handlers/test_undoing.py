"""Undo, redo and remove, while the user renames, moves and deletes."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from lanesmith.service.history.file_store import FileStore
from lanesmith.settings import update_settings
from lanesmith_osu.errors import InputError, StorageError
from tests.handlers.changes import add, edit
from tests.helpers import HUMAN_CHART, make_mapset, snapshot, song_bytes


@pytest.fixture
def files():
    return FileStore()


def renamed(folder):
    return folder.rename(folder.with_name("Renamed"))


def into_a_pack(folder):
    (folder.parent / "Pack").mkdir()
    return folder.rename(folder.parent / "Pack" / "Set")


def with_songs(folder):
    return folder.parent.rename(folder.parent.with_name("Moved")) / folder.name


def to_another_drive(folder):
    songs = shutil.copytree(folder.parent, folder.parent.with_name("Drive") / "Songs")
    shutil.rmtree(folder.parent)
    update_settings(songs=str(songs))
    return songs / folder.name


def copied_then_renamed(folder):
    shutil.copytree(folder, folder.with_name("A copy"))
    return renamed(folder)


def replaced_by_another_set(folder):
    moved = renamed(folder)
    (make_mapset(folder) / HUMAN_CHART).rename(folder / "Other song.osu")
    return moved


MOVES = [
    renamed,
    into_a_pack,
    with_songs,
    to_another_drive,
    copied_then_renamed,
    replaced_by_another_set,
]


@pytest.mark.parametrize("move", MOVES)
def test_undo_and_redo_follow_a_set(files, mapset, move):
    (path,), (filled,) = add(files, mapset), add(files, mapset, [2], auto=True)
    path.write_bytes(path.read_bytes() + b"// mine\r\n")
    before = snapshot(mapset)
    edit(files, path)
    files.remove([filled], "Clean")
    after, folder = snapshot(mapset), move(mapset)
    assert files.undo().restored == [folder / filled.name]
    assert files.undo().restored == [folder / path.name]
    assert snapshot(folder) == before and files.owner(folder / filled.name) == "auto_filled"
    files.redo(), files.redo()
    assert snapshot(folder) == after


def test_work_on_a_copy_leaves_the_renamed_original_its_history(files, songs, mapset):
    (path,) = add(files, mapset)
    copy, folder = shutil.copytree(mapset, songs / "A copy"), renamed(mapset)
    add(files, copy, [2])
    assert [files.undo().removed[0].parent for _ in range(2)] == [copy, folder]
    assert (copy / path.name).exists()


def test_a_set_that_cannot_be_found_keeps_its_entry_until_it_is_named(files, mapset, tmp_path):
    (path,) = add(files, mapset)
    original = edit(files, path)
    far = shutil.copytree(mapset, tmp_path / "far" / "away")
    shutil.rmtree(mapset)
    with pytest.raises(InputError, match="lanesmith undo FOLDER"):
        files.undo()
    assert len(files.history(9)) == 2 and not mapset.exists()
    assert files.undo(path=far).restored == [far / path.name]
    assert (far / path.name).read_bytes() == original


def test_undo_waits_for_an_unplugged_drive_and_leaves_a_backup_alone(files, tmp_path):
    folder = make_mapset(tmp_path / "drive" / "Songs" / "Set")
    (path,) = add(files, folder, auto=True)
    files.remove([path], "Clean")
    shutil.copytree(tmp_path / "drive", tmp_path / "backup")
    away = (tmp_path / "drive").rename(tmp_path / ".unplugged")
    with pytest.raises(InputError, match="drive connected"):
        files.undo()
    away.rename(tmp_path / "drive")
    assert files.undo().restored == [path]


def test_one_missing_set_stays_in_the_history_and_the_rest_is_undone(files, songs, lanesmith):
    folders = [make_mapset(songs / name) for name in "ab"]
    first, second = (add(files, folder, auto=True)[0] for folder in folders)
    files.remove([first, second], "Clean")
    away = folders[0].rename(songs / ".Trash")
    undone = lanesmith("undo")
    assert undone.code == 1 and "Undone in part" in undone.out and second.exists()
    away.rename(folders[0])
    assert files.undo().restored == [first]


def test_undoing_one_file_leaves_the_rest_of_its_run(files, songs, lanesmith):
    folders = [make_mapset(songs / name) for name in "ab"]
    made = [path for each in folders for path in add(files, each, [1, 2], auto=True, run="fill")]
    whole = snapshot(songs)
    assert lanesmith("undo", made[0]).code == 0
    assert [path.exists() for path in made] == [False, True, True, True]
    assert set(files.undo(path=folders[1]).removed) == set(made[2:])
    assert [change.files for change in files.history(9)] == [1] and files.next_redo().files == 2
    assert [lanesmith("redo").code for _ in range(3)] == [0, 0, 1]
    assert snapshot(songs) == whole


def test_redo_outlives_later_changes_and_keeps_later_work(files, mapset):
    (path,) = add(files, mapset)
    edit(files, path)
    edited = path.read_bytes()
    files.undo()
    add(files, mapset, [2])
    path.write_bytes(mine := path.read_bytes() + b"// mine\r\n")
    redone = files.redo()
    assert redone.kept == [path] and path.read_bytes() == mine
    assert redone.restored[0].read_bytes().endswith(edited[-200:])


@pytest.mark.parametrize("out", ["new/set", "set.osz"])
def test_the_only_copy_of_a_song_is_kept(ask, make, tmp_path, out):
    (download := tmp_path / "song.mp3").write_bytes(song_bytes())
    start = snapshot(tmp_path)
    make(download, out=tmp_path / out, bpm=150)
    made = snapshot(tmp_path)
    assert ask("undo").only_copies == [] and snapshot(tmp_path) == start
    ask("redo")
    assert snapshot(tmp_path) == made
    download.unlink()
    (kept,) = ask("undo").only_copies
    assert song_bytes() in kept.read_bytes() and not list(tmp_path.rglob("*.osu"))


def test_the_same_seed_again_says_that_it_wrote_nothing(lanesmith, human):
    command = "regenerate", human, "--from", "6", "--to", "11", "--seed", "1"
    assert "undo" in lanesmith(*command).out
    again = lanesmith(*command).out
    assert "Nothing" in again and "undo" not in again


def test_remove_takes_only_ours_and_can_be_undone(files, lanesmith, mapset, human):
    (path,) = add(files, mapset)
    edit(files, path)
    before = snapshot(mapset)
    refused = lanesmith("remove", human)
    assert refused.code == 1 and "didn't make" in refused.err
    assert lanesmith("remove", path).code == 0 and set(before) - set(snapshot(mapset)) == {
        path.name
    }
    assert lanesmith("undo").code == 0 and snapshot(mapset) == before


@pytest.mark.parametrize("damage", ["cut", "overwritten"])
@pytest.mark.parametrize("command", ["fill", "clean", "generate"])
def test_a_damaged_history_stops_the_work_before_it_starts(
    files, lanesmith, home, songs, mapset, monkeypatch, command, damage
):
    add(files, mapset)
    data, before = (home / "history.sqlite3").read_bytes(), snapshot(songs)
    rest = b"" if damage == "cut" else b"\xff" * 4096
    (home / "history.sqlite3").write_bytes(data[:-4096] + rest)
    monkeypatch.delattr("lanesmith.service.handlers.engines.Engines.engine")
    done = lanesmith(command, *([mapset] if command == "generate" else ["--songs", songs, "-y"]))
    assert done.code == 1 and "damaged" in done.err and "move it away" in done.err
    assert snapshot(songs) == before


def test_a_damaged_stored_chart_stops_the_undo_before_it_starts(files, home, mapset):
    files.remove(add(files, mapset, [1, 2], auto=True), "Clean")
    with closing(sqlite3.connect(home / "history.sqlite3")) as database, database:
        database.execute(
            "UPDATE steps SET content_before = x'00' WHERE id = (SELECT min(id) FROM steps)"
        )
    before = snapshot(mapset)
    with pytest.raises(StorageError, match=r"is damaged.*--id"):
        files.undo()
    assert snapshot(mapset) == before and len(files.history(9)) == 1
