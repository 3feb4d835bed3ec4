import errno
import os
import re
import zipfile
from itertools import count, islice
from pathlib import Path
from threading import Timer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lanesmith_osu import files, osz
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.errors import InputError, StorageError
from lanesmith_osu.files import create_file, delete_file, replace_file
from lanesmith_osu.names import chart_path, legal_name, numbered
from lanesmith_osu.timestamps import parse_start, parse_time, parse_timestamp
from tests.osu.maps import osu_text, seeded


def contents(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def failing(code):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    return fail


@pytest.mark.parametrize("has_links", [True, False])
def test_creating_never_overwrites(tmp_path, monkeypatch, has_links):
    if not has_links:
        monkeypatch.setattr(Path, "hardlink_to", failing(errno.EPERM))
    assert create_file(tmp_path / "a.osu", b"1")
    assert not create_file(tmp_path / "A.OSU", b"2")
    monkeypatch.setattr("lanesmith_osu.files.names_in", lambda _: [])  # as if it came just now
    assert not create_file(tmp_path / "a.osu", b"3")
    assert contents(tmp_path) == {"a.osu": b"1"}


def test_a_file_that_a_scanner_holds_for_a_moment_is_waited_for(tmp_path, monkeypatch):
    def held_twice(real):
        tries = count(1)
        return lambda *given, **named: (
            failing(errno.EACCES)() if next(tries) % 3 else real(*given, **named)
        )

    monkeypatch.setattr(files, "LOCK_WAITS_S", (0, 0))
    for owner, name in ((files, "_publish"), (Path, "replace"), (Path, "unlink")):
        monkeypatch.setattr(owner, name, held_twice(getattr(owner, name)))
    assert create_file(tmp_path / "a", b"1")
    replace_file(tmp_path / "a", b"2")
    assert contents(tmp_path) == {"a": b"2"}
    delete_file(tmp_path / "a")
    assert contents(tmp_path) == {}


@pytest.mark.skipif(os.name != "nt", reason="only Windows keeps an open file from being deleted")
def test_deleting_waits_for_a_reader(tmp_path):
    replace_file(tmp_path / "a", b"1")
    Timer(0.1, (tmp_path / "a").open("rb").close).start()
    delete_file(tmp_path / "a")
    assert contents(tmp_path) == {}


def test_numbered_names():
    assert [path.name for path in islice(numbered(Path("a.osz")), 2)] == ["a.osz", "a (2).osz"]


@pytest.mark.parametrize(
    "write", [replace_file, lambda path, data: create_file(path.with_name("b"), data)]
)
def test_a_full_disk_loses_and_leaves_nothing(tmp_path, monkeypatch, write):
    replace_file(tmp_path / "a", b"old")
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    with pytest.raises(StorageError, match="can't be written: No space"):
        write(tmp_path / "a", b"new")
    assert contents(tmp_path) == {"a": b"old"}


def test_a_file_in_the_folders_place_is_an_error(tmp_path):
    (tmp_path / "a").touch()
    with pytest.raises(InputError, match="can't be written"):
        create_file(tmp_path / "a" / "b", b"")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_private_files(tmp_path):
    replace_file(tmp_path / "token", b"", private=True)
    assert (tmp_path / "token").stat().st_mode & 0o777 == 0o600


@seeded
@given(st.integers(1, 200), st.lists(st.text() | st.just("勇:" * 200), min_size=4, max_size=4))
def test_chart_names_suit_windows_and_stay_apart(depth, words):
    folder = Path(Path.cwd().anchor, "f" * depth)
    one, two = (chart_path(folder, *words[:3], f"{words[3]} ({number})") for number in (2, 3))
    assert one != two and one.parent == folder and one.suffix == ".osu"
    assert len(str(one).encode("utf-16-le")) <= 2 * 259 and len(one.name.encode()) <= 255
    assert not re.search(r'["<>|:*?\\/\x00-\x1f]', one.name)


@pytest.mark.parametrize(
    ("text", "name"), [("CON", "_CON"), ("nul.mp3", "_nul.mp3"), ("a/b?. ", "ab"), ("..", "_")]
)
def test_legal_names(text, name):
    assert legal_name(text) == name


def extract(tmp_path, data):
    (tmp_path / "a.osz").write_bytes(data)
    osz.extract_osz(tmp_path / "a.osz", tmp_path / "out")
    return contents(tmp_path / "out")


def test_archives_round_trip_and_lose_a_wrapping_folder(tmp_path):
    packed = osz.pack_osz({"Set/勇者.osu": b"1", "Set\\sb\\a?.png": b"2", "__MACOSX/x": b""})
    assert extract(tmp_path, packed) == {"勇者.osu": b"1", "sb/a.png": b"2"}


def test_shift_jis_names(tmp_path):
    packed = osz.pack_osz({"XXXX.mp3": b"1"}).replace(b"XXXX", "勇者".encode("cp932"))
    assert extract(tmp_path, packed) == {"勇者.mp3": b"1"}


@pytest.mark.parametrize("name", ["../x", "a\\..\\..\\x", "{root}/x", "C:/x", "a/.. /x"])
def test_nothing_lands_outside(tmp_path, name):
    with pytest.raises(InputError, match="no path inside"):
        extract(tmp_path, osz.pack_osz({"fine.osu": b"", name.format(root=tmp_path): b""}))
    assert list(contents(tmp_path)) == ["a.osz"]


def test_size_is_capped(tmp_path, monkeypatch):
    monkeypatch.setattr(osz, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(InputError, match="more than 1 MB"):
        extract(tmp_path, osz.pack_osz({"a.osu": bytes(2**20 + 1)}))


def test_other_compression_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "b.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.osu", "x")
    with pytest.raises(InputError, match="compressed"):
        extract(tmp_path, (tmp_path / "b.zip").read_bytes())


def test_any_damaged_byte_gives_the_content_or_our_error(tmp_path):
    packed = osz.pack_osz({"a.osu": b"content " * 9})
    for at in range(len(packed)):
        (tmp_path / str(at)).mkdir()
        try:
            found = extract(tmp_path / str(at), packed[:at] + b"\xff" + packed[at + 1 :])
        except InputError:
            continue
        assert set(found.values()) <= {b"content " * 9}


@pytest.mark.parametrize(
    ("text", "ms"),
    [
        ("0:30", 30_000),
        (" 1:02.5 ", 62_500),
        ("90", 90_000),
        ("1,5s", 1500),
        ("1500ms", 1500),
        ("1:02:03", 3_723_000),
        ("01:23:456", 83_456),
        ("01:23:456 (1,2) - too hard", 83_456),
        ("osu://edit/01:23:456%20(83456|2)", 83_456),
    ],
)
def test_times(text, ms):
    assert parse_time(text) == ms


@pytest.mark.parametrize("text", ["", "-1", "1:75", "1:234", "nan", "soon", "1:2:3:4"])
def test_what_is_no_time(text):
    with pytest.raises(InputError, match="not a time"):
        parse_time(text)


@pytest.mark.parametrize(
    "text",
    [
        "00:04:076 (4076|0,8076|3) - ",
        "00:04:076 (4076.0588|0,8076.41|3) - ",
        "00:04:076 (4076,0588|0,8076,41|3) - ",
        "osu://edit/00:04:076%20(8076,41%7C3,4076%7C0)",
    ],
)
def test_copied_notes(text):
    assert sorted(parse_timestamp(text).notes) == [(4076, 0), (8076, 3)]


def test_a_note_that_was_copied_rounded_up_is_within_its_range():
    (note,) = Beatmap.parse(osu_text(objects=["64,192,1000.6,1,0"]).encode()).notes.start
    text = "00:01:001 (1001|0) - "
    start, end = parse_timestamp(text).span
    assert parse_start(text) == start <= note < end
