import sys
import tempfile
import time

import pytest

from lanesmith_osu import lazer
from lanesmith_osu.errors import InputError

HASH = "ab" * 32


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA", "XDG_DATA_HOME", "PATH"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("APPDATA", raising=False)


def test_a_moved_store_is_found_and_refused(tmp_path):
    moved = tmp_path / "other disk"
    (moved / "files").mkdir(parents=True)
    (tmp_path / "osu").mkdir()
    (tmp_path / "osu/storage.ini").write_bytes(f"\ufeffFullPath = {moved}\r\n".encode())
    assert lazer.data_folders() == [moved]
    with pytest.raises(InputError, match="lazer's own store"):
        lazer.refuse_store(moved / "exports/../files/a/new.osu")
    assert not lazer.in_store(moved / "exports/set.osz")


def test_an_unknown_store_is_known_by_its_shape(tmp_path):
    assert lazer.in_store(tmp_path / "portable/files/a/ab" / HASH)
    assert not lazer.in_store(tmp_path / "portable/files/song")
    (tmp_path / "portable").mkdir()
    (tmp_path / "portable/client.realm").touch()
    assert lazer.in_store(tmp_path / "portable/files/song")


def test_external_edits_are_hash_folders_with_charts(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for name in (HASH, "cd" * 32, "x" * 64):
        (tmp_path / name).mkdir()
    for name in (HASH, "x" * 64):
        (tmp_path / name / "a.osu").touch()
    assert lazer.external_edits() == [tmp_path / HASH]


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-in for the game is a script")
def test_hand_over_starts_the_game_with_the_archive(tmp_path):
    game, told = tmp_path / "osu-lazer", tmp_path / "told"
    game.write_text(f'#!/bin/sh\necho "$1" > "{told}"')
    game.chmod(0o755)
    assert lazer.hand_over(tmp_path / "a set.osz")
    deadline = time.monotonic() + 10
    while not (told.exists() and told.read_text()) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert told.read_text().strip() == str(tmp_path / "a set.osz")
