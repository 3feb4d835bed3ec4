"""What the first release stored opens whole."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from lanesmith.service.history.file_store import FileStore
from lanesmith.settings import load_settings, update_settings
from lanesmith_osu.errors import StorageError
from tests.stored.charts import AUDIO, chart, name

STORED = Path(__file__).parent / "version_1"


def test_settings(home):
    path = Path(shutil.copy(STORED / "settings.toml", home))
    text, settings = path.read_text(), load_settings()
    assert settings.model_dump(exclude_defaults=True) == {
        "songs": "~/osu!/Songs",
        "keys": [4, 7],
        "stars": [2, 3.5],
        "preset": "ln",
        "style": {"jack": 0.1},
        "difficulties": [
            {
                "keys": 7,
                "stars": 3,
                "preset": "stream",
                "style": {"ln": 0.2},
                "blend": [{"preset": "ln", "weight": 2}],
                "fade": {"start_ms": 0, "end_ms": 9000, "to": {"preset": "chordjack"}},
            }
        ],
        "auto_fill": True,
        "model": "mine",
        "device": "cpu",
        "port": 24999,
        "allowed_origins": ["https://tool.example"],
        "tosu": "",
    }
    update_settings(port=25000)
    assert path.read_text() == text.replace("24999", "25000")


@pytest.fixture
def folder(home, tmp_path):
    """A set and its history, as they were left."""
    files = {
        f"Songs/Set/{name('Hard', 'Mapper')}": chart("Hard", "Mapper"),
        f"Songs/Set/{name('Asked')}": chart("Asked", notes=2),
        f"Songs/Set/{name('Auto')}": chart("Auto"),
        "Songs/Set/audio.mp3": AUDIO,
        f"Out/{name('Out')}": chart("Out"),
        "Out/audio.mp3": AUDIO,
    }
    for place, data in files.items():
        (tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / place).write_bytes(data)
    dump = (STORED / "history.sql").read_text("utf-8")
    with closing(sqlite3.connect(home / "history.sqlite3")) as database:
        database.executescript(dump.replace(b"/ROOT".hex().upper(), bytes(tmp_path).hex()))
    return tmp_path / "Songs" / "Set"


def test_the_history_keeps_its_entries_and_owners(folder, tmp_path):
    files = FileStore()
    assert [(change.id, change.label, change.files) for change in files.history(9)] == [
        (6, "Generate for A - 曲", 2),
        (5, "Clean Songs", 1),
        (4, "Fill the library", 1),
        (2, "Edit 曲 [Asked]", 1),
        (1, "Generate for A - 曲", 1),
    ]
    charts = folder / name("Asked"), folder / name("Auto"), tmp_path / "Out" / name("Out")
    assert [*map(files.owner, charts)] == ["edited", "auto_filled", "generated"]


def test_every_entry_can_be_undone(folder, tmp_path):
    files, asked, filled = FileStore(), folder / name("Asked"), folder / name("Filled")
    assert tmp_path / "Out" / name("Out") in files.undo().removed
    files.undo()
    assert filled.read_bytes() == chart("Filled")
    assert files.undo().removed == [filled]
    files.undo()
    assert asked.read_bytes() == chart("Asked") and files.owner(asked) == "generated"
    assert files.undo().removed == [asked]


def test_audio_of_unknown_origin_is_left(folder, tmp_path):
    assert FileStore().undo().only_copies == [tmp_path / "Out" / "audio.mp3"]


@pytest.mark.parametrize("before_the_upgrade", [True, False])
def test_a_renamed_set_is_followed(folder, before_the_upgrade):
    files = FileStore()
    if not before_the_upgrade:
        files.check()
    renamed = folder.rename(folder.with_name("Renamed"))
    assert files.owner(renamed / name("Auto")) == "auto_filled"
    assert files.undo(2).restored == [renamed / name("Asked")]
    assert files.undo(5).restored == [renamed / name("Filled")]


def test_a_migration_that_fails_leaves_the_history_as_it_was(folder, home, monkeypatch):
    def fail(*_):
        raise sqlite3.OperationalError("database or disk is full")

    with monkeypatch.context() as patch, pytest.raises(StorageError, match="disk is full"):
        patch.setattr("lanesmith.service.history.schema.add_place", fail)
        FileStore().check()
    assert len(FileStore().history(9)) == 5
