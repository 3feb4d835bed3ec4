"""Sets that are renamed, updated, linked or locked while we work on them."""

import errno
import os
import re
import shutil
from pathlib import Path

import pytest

from lanesmith.service.handlers.dispatch import Handlers
from lanesmith.service.handlers.filling import fill_set
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.errors import InputError
from lanesmith_protocol.values import Difficulty
from tests.handlers.changes import add
from tests.helpers import HUMAN_CHART, SONG, human_chart, make_mapset, snapshot, song_bytes

SECTION = {"start_ms": 6000, "end_ms": 11_000}


def ours(folder):
    return sorted(folder.glob("*Lanesmith*.osu"))


def job(method, human):
    return {
        "generate": {"source": human.parent, "difficulties": [{"keys": 4, "stars": 2}]},
        "translate": {"beatmap": human, "keys": 5},
        "regenerate_section": {"beatmap": human, **SECTION},
    }[method]


@pytest.mark.parametrize("method", ["generate", "translate", "regenerate_section"])
def test_a_set_renamed_during_a_job_is_not_made_again(ask, mapset, human, method):
    before, renamed = snapshot(mapset), mapset.with_name("Renamed")

    def rename(_, message):
        if message == "Saving":
            mapset.rename(renamed)

    with pytest.raises(InputError, match="renamed, moved or deleted"):
        ask(method, progress=rename, **job(method, human))
    assert not mapset.exists() and snapshot(renamed) == before and not ask("history").changes


def test_charts_for_audio_that_was_replaced_meanwhile_are_not_written(ask, mapset, human):
    def update(_, message):
        if message == "Saving":
            (mapset / "audio.mp3").write_bytes(song_bytes()[1000:])

    with pytest.raises(InputError, match="changed meanwhile"):
        ask("generate", progress=update, **job("generate", human))
    assert not ours(mapset)


def test_saving_into_a_deleted_set_does_not_make_it_again(ask, mapset, human):
    chart = ask("read_chart", beatmap=human)
    shutil.rmtree(mapset)
    with pytest.raises(InputError, match="renamed, moved or deleted"):
        ask("save_chart", beatmap=human, hash=chart.hash, notes=chart.notes[1:])
    assert not mapset.exists()


def test_a_read_only_chart_is_neither_overwritten_nor_removed(ask, handlers, mapset):
    (path,) = add(handlers.files, mapset)
    path.chmod(0o444)
    chart, data = ask("read_chart", beatmap=path), path.read_bytes()
    assert ask("save_chart", beatmap=path, hash=chart.hash, notes=chart.notes[1:]).copied
    for method, params in (("remove", {"beatmap": path}), ("undo", {"path": path})):
        with pytest.raises(InputError, match="read-only"):
            ask(method, **params)
    assert path.read_bytes() == data and len(ask("history").changes) == 2


def test_clean_goes_on_past_linked_and_read_only_sets(handlers, lanesmith, songs, monkeypatch):
    plain, linked, locked = (make_mapset(songs / name) for name in "abc")
    for folder in (plain, linked, locked):
        add(handlers.files, folder, auto=True)
    (songs / "link").symlink_to(linked)
    unlink = Path.unlink

    def unlink_unless_locked(path, **options):  # root ignores a folder's permissions
        if path.parent == locked:
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", unlink_unless_locked)
    out = lanesmith("clean", "--songs", songs, "--yes").out
    assert "Removed 2 difficulties" in out and f"Skipped {ours(locked)[0]}" in out
    assert not ours(plain) and not ours(linked)
    assert len(handlers.files.undo().restored) == 2


@pytest.mark.parametrize("original_set_is_gone", [False, True])
def test_clean_leaves_the_players_copy_in_another_set(
    handlers, songs, mapset, original_set_is_gone
):
    (filled,) = add(handlers.files, mapset, auto=True)
    other = make_mapset(songs / "Other", title="Another song")
    shutil.copy(filled, other)
    if original_set_is_gone:
        shutil.rmtree(mapset)
    assert handlers.files.removable(songs, True) == ([] if original_set_is_gone else [filled])


def test_two_fills_at_once_write_each_difficulty_once(handlers, mapset):
    wanted = [Difficulty(keys=5, stars=2), Difficulty(keys=5, stars=3)]

    def overtake(_, message):
        if message == "Saving":
            fill_set(Handlers(), mapset, wanted[:1], lambda *_: None)

    (made,) = fill_set(handlers, mapset, wanted, overtake)
    assert len(ours(mapset)) == 2 and "stars=3" in Beatmap.read(made).tags


def update_set(folder, shift_ms):
    """As a mapper's update does: the audio, the offset and the notes all move."""
    (red,) = SONG.timing.reds
    head, _, notes = human_chart().partition("[HitObjects]")
    head = head.replace(f"\n{red.time},", f"\n{red.time + shift_ms},")
    notes = re.sub(r"(?<=,)\d{4,}(?=[,:])", lambda time: str(int(time[0]) + shift_ms), notes)
    (folder / HUMAN_CHART).write_text(f"{head}[HitObjects]{notes}")
    (folder / "audio.mp3").write_bytes(song_bytes())


def is_out_of_sync(ask, path):
    return any(each.kind == "out_of_sync" for each in ask("read_chart", beatmap=path).problems)


@pytest.mark.parametrize("shift_ms", [300, 400], ids=["off the beat", "a whole beat"])
def test_an_updated_set_gets_new_charts_for_the_unedited(
    ask, make, handlers, lanesmith, songs, mapset, shift_ms
):
    def fill():
        return lanesmith("fill", "--songs", songs, "--keys", "5", "--stars", "2", "--yes").out

    fill()
    (filled,) = ours(mapset)
    asked, edited = make(mapset, keys=6), make(mapset, keys=7)
    retimed = make(mapset, keys=8, bpm=150, offset_ms=77)
    edited.write_bytes(edited.read_bytes() + b"\r\n")
    assert not any(is_out_of_sync(ask, path) for path in ours(mapset))

    update_set(mapset, shift_ms)
    assert f"{shift_ms} ms later" in lanesmith("inspect", filled).out
    assert [path for path in ours(mapset) if not is_out_of_sync(ask, path)] == [retimed]
    before = snapshot(mapset)
    assert "Removed 2 difficulties" in fill()
    new = [path for path in ours(mapset) if path not in (edited, retimed)]
    assert not {filled, asked} & set(new) and not any(is_out_of_sync(ask, path) for path in new)
    assert [handlers.files.owner(path) for path in new] == ["auto_filled", "generated"]
    assert "Nothing was added" in fill()
    assert lanesmith("undo").code == 0 and snapshot(mapset) == before


def test_a_red_line_moved_by_a_bar_over_the_same_audio_is_in_sync(ask, handlers, mapset, human):
    (path,) = add(handlers.files, mapset)
    os.utime(path, (path.stat().st_mtime + 60,) * 2)
    (red,) = SONG.timing.reds
    human.write_text(human_chart().replace(f"\n{red.time},", f"\n{red.time + 1600},"))
    assert Beatmap.read(human).reds != Beatmap.read(path).reds and not is_out_of_sync(ask, path)


@pytest.mark.parametrize("method", ["generate", "translate", "regenerate_section"])
def test_audio_that_ends_long_before_the_notes_is_refused(ask, mapset, human, method):
    human.write_text(human_chart(until_ms=40_000))
    with pytest.raises(InputError, match=r"ends at 00:20.*go on to 00:39"):
        ask(method, **job(method, human))
    assert not ours(mapset)
