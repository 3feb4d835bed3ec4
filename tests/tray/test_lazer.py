import sys
import tempfile

import pytest

from lanesmith_osu import lazer
from lanesmith_osu.errors import InputError
from tests.daemon.waiting import wait_until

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


def test_the_game_is_found(tmp_path):
    game = tmp_path / ("osu-lazer" if sys.platform == "linux" else "osulazer/current/osu!.exe")
    game.parent.mkdir(parents=True, exist_ok=True)
    game.touch(0o755)
    assert lazer.find_executable() == game


def test_hand_over_starts_the_game_with_the_archive(tmp_path, monkeypatch):
    # Python stands in for the game, and so deletes the archive that it is given.
    monkeypatch.setattr(lazer, "find_executable", lambda: sys.executable)
    archive = tmp_path / "a set.osz"
    archive.write_text("import os; os.remove(__file__)")
    assert lazer.hand_over(archive)
    wait_until(lambda: not archive.exists())
