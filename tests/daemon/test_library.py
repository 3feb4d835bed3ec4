import os
import shutil
import sys
from contextlib import closing

import pytest

from lanesmith.service.library import index as library_module
from lanesmith.service.library.index import Library
from lanesmith_protocol import daemon, home
from tests.osu.maps import osu_text, write_set


@pytest.fixture
def songs(tmp_path):
    songs = tmp_path / "Songs"
    write_set(songs / "1 b", {"Hard": {"title": "Bänd 100%"}, "Oni": {"mode": 1, "title": "Bänd"}})
    write_set(songs / "2 a", {"Easy": {"title": "Ａpple 林檎", "keys": 7, "tags": "fruit"}})
    write_set(songs / "Pack/3 c", {"Easy": {"title": "Cherry"}})
    (songs / "Failed").mkdir()
    (songs / "stray.osz").touch()
    return songs


@pytest.fixture
def library(songs):
    with closing(Library(songs)) as library:
        list(library.catch_up())
        yield library


def found(library, query="", **options):
    sets, _ = library.search(daemon.Library(query=query, **options))
    return [each.folder.name for each in sets]


def test_lists_sets_by_title_also_inside_packs(library):
    sets, total = library.search(daemon.Library(limit=2))
    assert [(each.folder.name, each.charts, each.keys) for each in sets] == [
        ("2 a", 1, [7]),
        ("1 b", 2, [4]),
    ]
    assert total == library.count() == 3
    assert found(library, offset=2) == ["3 c"]


@pytest.mark.parametrize(
    ("query", "folders"),
    [
        ("APPLE", ["2 a"]),
        ("林", ["2 a"]),
        ("mapper fruit", ["2 a"]),
        ("band oni", ["1 b"]),
        ("%", ["1 b"]),
        ("' OR 1", []),
    ],
)
def test_search(library, query, folders):
    assert found(library, query) == folders


def test_a_restart_reads_only_what_changed_meanwhile(library, songs, monkeypatch):
    library.close()
    shutil.rmtree(songs / "Pack")
    write_set(songs / "4 d", {"Easy": {"title": "Date"}})
    (songs / "2 a/Easy.osu").write_text(osu_text(title="Zest"))  # the folder's time stays
    read, summarise = [], library_module.summarise
    monkeypatch.setattr(
        library_module, "summarise", lambda f, rate: read.append(f.name) or summarise(f, rate)
    )
    with closing(Library(songs)) as again:
        assert again.count() == 3
        list(again.catch_up())
        assert (found(again), sorted(read)) == (["1 b", "4 d", "2 a"], ["2 a", "4 d"])
        assert found(again, order="recent")[0] == "4 d"


def test_only_sets_after_the_first_listing_are_new(songs):
    with closing(Library(songs)) as interrupted:
        next(interrupted.catch_up())
    write_set(songs / "New pack/5 e", {"Easy": {}})
    with closing(Library(songs)) as library:
        list(library.catch_up())
        (songs / "1 b").rename(songs / "renamed")
        write_set(songs / "Pack/6 f", {"Easy": {}})
        list(library.catch_up())
        new = [name for name in library.names() if library.arrived_at(name)]
        assert (sorted(new), library.count()) == (["New pack/5 e", "Pack/6 f"], 5)


def test_an_unplugged_drive_keeps_its_index(library, songs):
    songs.rename(songs.with_name("away"))
    list(library.catch_up())
    songs.with_name("away").rename(songs)
    list(library.catch_up())
    assert (library.count(), library.arrivals()) == (3, [])


def test_a_damaged_index_is_built_again(library, songs):
    library.close()
    for file in home.cache_dir().glob("library-*.sqlite"):
        file.write_bytes(b"not a database" * 100)
    with closing(Library(songs)) as again:
        list(again.catch_up())
        assert (again.count(), again.arrivals()) == (3, [])


def test_stars_are_kept_until_the_set_changes(library, songs):
    before = library.rated("2 a")
    (songs / "2 a/Easy.osu").write_text(osu_text(keys=4, objects=["64,192,1000,1,0"]))
    assert library.rated("2 a") == before
    library.refresh("2 a")
    assert library.rated("2 a").charts[0].stars < before.charts[0].stars


def test_a_set_of_junk_is_listed(library, songs):
    (write_set(songs / "junk", {}) / "junk.osu").write_bytes(b"\0\1\2")
    list(library.catch_up())
    assert found(library, "junk") == ["junk"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such names")
def test_odd_folders(library, songs):
    latin = write_set(songs / os.fsdecode(b"caf\xe9"), {"Easy": {"title": "Coffee"}})
    (songs / "Pack/loop").symlink_to(songs / "Pack/loop")
    list(library.catch_up())
    assert found(library, "coffee") == [latin.name]


def test_stars_are_listed_when_asked_for(library):
    (rated,), _ = library.search(daemon.Library(query="apple", stars=True))
    assert rated.stars == {7: [library.rated("2 a").charts[0].stars]}
    assert library.search(daemon.Library(query="apple"))[0][0].stars == {}


def empty_for_a_while(songs, library):
    away = songs.rename(songs.with_name("away"))
    songs.mkdir()
    list(library.catch_up())
    assert library.count() == 0
    for folder in away.iterdir():
        folder.rename(songs / folder.name)


def move_files_one_by_one(songs, _):
    (songs / "Other").mkdir()
    for file in list((songs / "2 a").iterdir()):
        file.rename(songs / "Other" / file.name)


def notice_the_arrival_first(songs, library):
    (songs / "1 b").rename(songs / "Pack/1 b")
    for name in library.refresh("Pack"):
        library.refresh(name)


@pytest.mark.parametrize(
    "move",
    [
        lambda songs, _: (songs / "Pack").rename(songs / "Renamed pack"),
        lambda songs, _: (songs / "2 a").rename(songs / "Failed/2 a"),
        lambda songs, _: (songs / "Pack/3 c").rename(songs / "3 c"),
        empty_for_a_while,
        move_files_one_by_one,
        notice_the_arrival_first,
    ],
)
def test_a_set_is_no_newer_for_having_moved(library, songs, move):
    write_set(songs / "Pack/new", {"Easy": {"title": "New"}})
    list(library.catch_up())
    move(songs, library)
    list(library.catch_up())
    new = [name.rpartition("/")[2] for name in library.names() if library.arrived_at(name)]
    assert (new, library.count()) == (["new"], 4)
