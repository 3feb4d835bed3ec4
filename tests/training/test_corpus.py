import shutil

import pytest
import torch

from lanesmith.training.data import library as reading
from lanesmith.training.data import preparing
from lanesmith.training.data.corpus import Corpus
from lanesmith.training.data.dedupe import plain_title
from lanesmith_osu.errors import InputError
from tests.helpers import snapshot
from tests.training.libraries import add_set, chart, make_library


@pytest.fixture
def read(songs, tmp_path):
    return lambda: Corpus(songs, tmp_path / "cache", lambda *_: None)


def test_what_would_mislead_is_skipped_and_counted(songs, read):
    add_set(
        songs,
        "a",
        [
            chart(1),
            chart(1, Version="Hard (copy)", offset=30),
            chart(1, Version="Hard but faster", rate=1.15),
            chart(2, Version="Another 1.2x", rate=1.2),
            chart(3, Tags="lanesmith-generated"),
            chart(4, CircleSize=12),
            chart(5, rows=10),
            chart(6, jitter=9),
            chart(7, Mode=0, holds=False),
            chart(8).replace("[TimingPoints]", "[Colours]"),
            "<html>404</html>",
            "",
        ],
    )
    add_set(songs, "b", [chart(1, Title="Reupload"), chart(1, Title="Nightcore", rate=0.9)])
    corpus = read()
    assert corpus.skipped == {
        "duplicates": 2,
        "rate edits": 3,
        "generated": 1,
        "of other key counts": 1,
        "too short or too long": 1,
        "off the beat grid": 1,
        "of other modes without audio": 1,
        "broken": 3,
    }
    (entry,) = corpus.entries
    assert corpus.example(entry.file).grid.timing.reds[0].beat_length == 400


def test_the_same_lanes_to_another_rhythm_are_another_chart(songs, read):
    slow_start = chart(1).replace(",192,400,128,0,500:", ",192,0,128,0,100:")
    add_set(songs, "a", [chart(1), slow_start])
    assert len(read().entries) == 2


def test_of_two_copies_the_one_with_audio_is_kept(songs, read):
    add_set(songs, "a", [chart(1)])
    add_set(songs, "b", [chart(1)], audio_seed=1)
    (entry,) = read().entries
    assert entry.audio


def test_a_real_songs_folder_is_read_and_left_as_it_was(songs, read):
    cased = add_set(songs, "nested/pack/曲", [chart(1, AudioFilename="AUDIO.WAV")], 1)
    (cased / "0.osu").rename(cased / "LOUD.OSU")
    (cased / "._LOUD.OSU").write_bytes(b"\0\5\26\7")
    (cased / "story.osb").write_text("[Events]")
    (cased / "video.mp4").write_bytes(b"video")
    (cased / "sb").mkdir()
    add_set(songs, "missing", [chart(2)])
    (add_set(songs, "damaged", [chart(3)]) / "audio.wav").write_bytes(b"no audio")
    keysounded = chart(4, AudioFilename="bgm.wav", sample=lambda row: f"key{row}.wav")
    backing = add_set(songs, "keysounded", [keysounded], 4)
    (backing / "audio.wav").rename(backing / "bgm.wav")
    before, corpus = snapshot(songs), read()
    heard = {entry.song: bool(entry.audio) for entry in corpus.entries}
    assert heard == {"曲": True, "missing": False, "damaged": False, "keysounded": False}
    assert not corpus.skipped
    assert snapshot(songs) == before


def test_folders_of_one_song_are_on_one_side_of_the_split(songs, read):
    add_set(songs, "a", [chart(1, Title="Night Sky")], audio_seed=1)
    add_set(songs, "same audio", [chart(2)], audio_seed=1)
    add_set(songs, "same title", [chart(3, Title="NIGHT SKY (TV Size)")])
    add_set(songs, "shares a chart", [chart(3, Title="Renamed"), chart(4, Title="Renamed")])
    add_set(songs, "other", [chart(5)], audio_seed=5)
    corpus = read()
    assert {entry.song for entry in corpus.entries} == {"a", "other"}
    assert sorted(len(corpus.split(side)) for side in (False, True)) == [1, 4]


@pytest.mark.parametrize(
    "title", ["Song (Cut Ver.)", "song -TV size-", "ＳＯＮＧ!", "Song [feat. X]"]
)
def test_editions_share_a_title(title):
    assert plain_title(title) == plain_title("Song") != plain_title("Song (Part 2)")


def test_the_only_mania_song_is_never_held_out(songs, read):
    add_set(songs, "mania", [chart(1)], audio_seed=1)
    add_set(songs, "standard", [chart(2, Mode=0, holds=False)], audio_seed=2)
    assert read().held_out == {"standard"}


def test_fewer_songs_can_be_heard_without_losing_charts(library, cache):
    corpus = Corpus(library, cache, lambda *_: None)
    fewer = corpus.with_fewer_heard(1)
    assert sorted(bool(entry.audio) for entry in fewer.split(False)) == [False, True]
    assert fewer.split(True) == corpus.split(True)
    assert all(entry.audio for entry in corpus.entries)


def test_only_changed_sets_and_lost_files_are_prepared_again(songs, read, tmp_path, monkeypatch):
    make_library(songs, audio=False)
    first, prepared = read(), []

    def noting(folder, cache):
        prepared.append(folder.name)
        return preparing.prepare_set(folder, cache)

    monkeypatch.setattr(reading, "prepare_set", noting)
    assert read().entries == first.entries
    (songs / "set 0" / "new.osu").write_text(chart(9))
    (tmp_path / "cache" / first.entries[-1].file).unlink()
    assert len(read().entries) == 4
    assert prepared == ["set 0", "set 2"]


def test_a_failed_write_is_an_error_and_not_a_broken_chart(songs, read, tmp_path):
    make_library(songs, 1, audio=False)
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "charts").touch()
    with pytest.raises(InputError, match="can't be written"):
        read()
    (tmp_path / "cache" / "charts").unlink()
    assert len(read().entries) == 1


def test_it_stops_before_the_disk_is_full(songs, read, monkeypatch):
    make_library(songs, 1, audio=False)
    usage = shutil.disk_usage(songs)._replace(free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(InputError, match="under 1 GB left"):
        read()


def test_workers_prepare_the_same_as_one_process(songs, read, tmp_path, monkeypatch):
    make_library(songs, 32, audio=False)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    alone = read()
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    monkeypatch.setattr(reading, "prepare_set", None)  # only the workers still have it
    together = Corpus(songs, tmp_path / "other cache", lambda *_: None)
    assert together.entries == alone.entries
    assert len(together.held_out) >= 3
