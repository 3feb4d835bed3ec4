import io
import os
import shutil
import sys
import zipfile

import numpy as np
import pytest
import soundfile

from lanesmith.demo_song import ARTIST, TITLE
from lanesmith.service.handlers.filling import fill_set
from lanesmith.service.library.labels import requested_stars
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.osz import pack_osz
from lanesmith_protocol.errors import BadInput, Cancelled, OutOfMemory
from lanesmith_protocol.values import Difficulty
from tests.helpers import HUMAN_CHART, SONG, human_chart, snapshot, song_bytes


def unpacked(archive):
    with zipfile.ZipFile(io.BytesIO(archive.read_bytes())) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def test_adds_to_the_set_in_the_order_asked_and_touches_nothing_else(ask, mapset):
    before = snapshot(mapset)
    asked = [{"keys": 7, "stars": 3, "style": {"ln": 0}}, {"keys": 4, "stars": 1.5}]
    made = ask("generate", source=mapset, difficulties=asked, seed=5).difficulties
    after = snapshot(mapset)
    assert after.keys() - before.keys() == {chart.path.name for chart in made}
    assert before.items() <= after.items()
    for chart, request in zip(made, asked, strict=True):
        written = Beatmap.read(chart.path)
        assert written.keys == chart.keys == request["keys"]
        assert written.stars == pytest.approx(chart.stars, abs=0.005)
        assert written.creator == "Lanesmith" and "Lanesmith" in written.version
        assert "seed=5" in written.tags and requested_stars(written.tags) == request["stars"]
        assert (written.fields["BeatmapID"], written.fields["BeatmapSetID"]) == ("0", "1234")
    assert "ln=0" in Beatmap.read(made[0].path).tags


def test_without_difficulties_the_settings_decide(ask, mapset, home):
    (home / "settings.toml").write_text("keys = [5]\nstars = [2.0]")
    assert [chart.keys for chart in ask("generate", source=mapset).difficulties] == [5]


def test_the_same_chart_is_no_new_file_and_an_edited_one_is_not_replaced(make, mapset):
    first = make(mapset)
    before = snapshot(mapset)
    assert make(mapset) == first and snapshot(mapset) == before
    first.write_bytes(edited := first.read_bytes() + b"64,192,19500,1,0,0:0:0:0:\r\n")
    second = make(mapset)
    assert second != first and first.read_bytes() == edited
    assert Beatmap.read(second).version != Beatmap.read(first).version


def test_out_is_a_playable_set_without_the_sources_charts(ask, make, mapset, tmp_path):
    before, out = snapshot(tmp_path), tmp_path / "a" / "b"
    path = make(mapset / HUMAN_CHART, out=out)
    assert snapshot(out).keys() == {path.name, "audio.mp3", "bg.jpg"}
    assert (out / "audio.mp3").read_bytes() == song_bytes()
    assert Beatmap.read(path).fields["BeatmapSetID"] == "-1"
    ask("undo")
    assert snapshot(tmp_path) == before


def test_files_already_in_out_are_kept(make, mapset, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "Audio.MP3").write_bytes(b"another song")
    chart = Beatmap.read(make(mapset, out=out))
    assert (out / "Audio.MP3").read_bytes() == b"another song"
    assert (out / chart.audio_filename).read_bytes() == song_bytes()


def test_undo_leaves_audio_that_a_later_chart_plays(ask, make, mapset, tmp_path):
    first, second = (make(mapset, keys, out=tmp_path / "out") for keys in (4, 5))
    assert ask("undo", path=first).removed == [first]
    assert snapshot(tmp_path / "out").keys() == {second.name, "audio.mp3", "bg.jpg"}


def test_an_archive_gives_a_new_one_that_cannot_replace_the_set(make, mapset, tmp_path):
    archive = tmp_path / "set.osz"
    archive.write_bytes(original := pack_osz(snapshot(mapset)))
    made = make(archive)
    assert made == tmp_path / "Test Artist - Test Song (Lanesmith).osz"
    files = unpacked(made)
    chart = Beatmap.parse(files.pop(next(name for name in files if name.endswith(".osu"))))
    assert files.keys() == {"audio.mp3", "bg.jpg"}
    assert (chart.fields["BeatmapID"], chart.fields["BeatmapSetID"]) == ("0", "-1")
    assert make(archive) == made and make(archive, seed=2) != made
    assert archive.read_bytes() == original


def test_an_error_inside_an_archive_names_the_archive(make, tmp_path):
    archive = tmp_path / "set.osz"
    archive.write_bytes(pack_osz({"a.osu": human_chart().encode()}))
    with pytest.raises(BadInput, match=r"set\.osz.a\.osu: its audio file 'audio.mp3' is missing"):
        make(archive)


def test_a_bare_song_gets_one_folder_with_audio_that_the_game_plays(make, tmp_path):
    (song := tmp_path / "曲 [it's].flac").write_bytes(song_bytes(".flac"))
    first, second = make(song), make(song, keys=6)
    assert first.parent == second.parent == tmp_path / f"{ARTIST} - {TITLE}"
    assert snapshot(first.parent).keys() == {first.name, second.name, "audio.ogg"}
    chart = Beatmap.read(first)
    assert (chart.artist, chart.title, chart.audio_filename) == (ARTIST, TITLE, "audio.ogg")
    assert chart.reds[0].beat_length == pytest.approx(60_000 / SONG.bpm)


@pytest.mark.parametrize("section", ["[TimingPoints]", "[Nothing]"])
def test_bpm_and_offset_replace_a_sets_timing_or_its_lack(make, mapset, human, section):
    human.write_text(human_chart().replace("[TimingPoints]", section))
    (red,) = Beatmap.read(make(mapset, bpm=120, offset_ms=700)).reds
    assert (red.time, red.beat_length) == (700, 500)


def test_a_sets_own_audio_file_makes_a_set_beside_it(make, songs, mapset):
    assert make(mapset / "audio.mp3").parent == songs / "Test Artist - Test Song"


def test_lazers_store_is_read_but_never_written(make, mapset, tmp_path):
    (tmp_path / "client.realm").touch()
    (store := tmp_path / "files" / "a" / "ab").mkdir(parents=True)
    chart, audio, background = (
        shutil.copy(mapset / name, store / f"ab{digit * 62}")
        for digit, name in zip("123", (HUMAN_CHART, "audio.mp3", "bg.jpg"), strict=True)
    )
    before = snapshot(store)
    with pytest.raises(BadInput, match="store"):
        make(chart, audio=audio)
    files = unpacked(make(chart, audio=audio, background=background, osz=True, into=tmp_path))
    assert {"audio.mp3", "background.jpg"} < files.keys()
    assert snapshot(store) == before


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow neither")
def test_a_name_that_is_not_unicode_and_a_link_to_itself(ask, make, mapset):
    odd = mapset.rename(mapset.with_name(os.fsdecode(b"caf\xe9")))
    assert ask("undo", path=make(str(odd))).removed[0].parent == odd
    (odd / "loop").symlink_to("loop")
    with pytest.raises(BadInput, match="loop: can't be written"):
        make(odd, out=odd / "loop")


def no_work(fraction, message):
    raise AssertionError(f"got as far as {message!r}")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: (folder / "audio.mp3").unlink(), "audio.mp3' is missing"),
        (
            lambda folder: (folder / "audio.mp3").write_text("words " * 999),
            "audio.mp3: the file is not audio",
        ),
        (lambda folder: (folder.parent / "out").touch(), "out is a file"),
        (lambda folder: shutil.rmtree(folder), "Test Song: can't be read"),
        (
            lambda folder: (folder / HUMAN_CHART).write_text(
                human_chart().replace("[TimingPoints]", "[Nothing]")
            ),
            "no usable timing",
        ),
    ],
)
def test_bad_input_is_refused_before_the_slow_work(make, songs, mapset, spoil, cause):
    spoil(mapset)
    before = snapshot(songs)
    with pytest.raises(BadInput, match=cause):
        make(mapset, out=songs / "out", progress=no_work)
    assert snapshot(songs) == before


@pytest.mark.parametrize(
    ("error", "raised"),
    [(Cancelled(), Cancelled), (RuntimeError("CUDA out of memory"), OutOfMemory)],
)
def test_a_job_that_ends_early_writes_nothing(make, songs, mapset, error, raised):
    def fail_at_the_last_moment(fraction, message):
        if message == "Saving":
            raise error

    before = snapshot(songs)
    with pytest.raises(raised):
        make(mapset, out=songs / "out", progress=fail_at_the_last_moment)
    assert snapshot(songs) == before


def test_a_song_is_heard_once_until_its_file_changes(make, mapset):
    def hears():
        messages = []
        make(mapset, progress=lambda _, message: messages.append(message))
        return "Listening" in messages

    assert (hears(), hears()) == (True, False)
    (mapset / "audio.mp3").write_bytes(song_bytes(".wav"))
    assert hears()


def test_one_undo_takes_back_a_whole_fill(ask, handlers, songs, mapset):
    other = shutil.copytree(mapset, songs / "other")
    before = snapshot(songs)
    for folder in (mapset, other):
        wanted = [Difficulty(keys=5, stars=2)]
        assert fill_set(handlers, folder, wanted, lambda *_: None, run="one")
    assert len(handlers.files.removable(songs)) == 2
    ask("undo")
    assert snapshot(songs) == before


def test_examples_are_named_in_the_tags_without_their_paths(ask, mapset, human):
    fade = {"to": {"preset": "chordjack"}, "start_ms": 5000, "end_ms": 9000}
    style = {"like": [human], "blend": [{"preset": "ln", "weight": 2}], "fade": fade}
    made = ask("generate", source=mapset, difficulties=[{"keys": 4, "stars": 3, **style}])
    tags = Beatmap.read(made.difficulties[0].path).tags.split()
    assert {"like=Hard", "blend=ln:2", "fade=5000-9000:chordjack"} < set(tags)


@pytest.mark.parametrize("with_audio", [True, False])
def test_translate_credits_the_mapper_and_leaves_the_source(ask, human, tmp_path, with_audio):
    if not with_audio:
        human.with_name("audio.mp3").unlink()
    before = snapshot(human.parent)
    made = ask("translate", beatmap=human, keys=7, out=tmp_path / "out")
    chart = Beatmap.read(made.difficulties[0].path)
    assert chart.keys == 7 and chart.creator == "Mapper + Lanesmith"
    assert (tmp_path / "out" / "audio.mp3").exists() == with_audio == (not made.remarks)
    assert snapshot(human.parent) == before


@pytest.mark.parametrize(
    "events",
    [
        'Video,0,"bg.jpg"',
        '1,0,"intro.mp4"\nSprite,Background,Centre,"bg.jpg",320,240\n4,0,1,"other.png",0,0',
        '0,0,"bg.jpg",0,0\nSprite,Foreground,Centre,"other.png",320,240',
    ],
)
def test_a_background_comes_along_however_it_is_given(make, human, tmp_path, events):
    human.write_text(human_chart().replace('0,0,"bg.jpg",0,0', events))
    made = make(human, out=tmp_path / "out")
    assert Beatmap.read(made).lines("Events")[0] == '0,0,"bg.jpg",0,0'
    assert (made.parent / "bg.jpg").read_bytes() == (human.parent / "bg.jpg").read_bytes()


def test_a_translation_takes_its_samples_out_of_the_set(ask, human, tmp_path):
    (human.parent / "sounds").mkdir()
    (human.parent / "sounds" / "intro.wav").write_bytes(b"a sample")
    event = 'Sample,0,0,"sounds/intro.wav",100'
    human.write_text(human_chart().replace("[Events]", f"[Events]\n{event}"))
    (made,) = ask("translate", beatmap=human, stars=2, out=tmp_path / "out").difficulties
    assert event in Beatmap.read(made.path).lines("Events")
    assert (tmp_path / "out" / "sounds" / "intro.wav").read_bytes() == b"a sample"
    ask("undo")
    assert not (tmp_path / "out").exists()


def test_new_notes_keep_to_the_mappers_grid_when_the_audio_is_late(ask, mapset, human):
    samples, rate = soundfile.read(mapset / "audio.mp3")
    late = np.concatenate([np.zeros_like(samples[: int(0.038 * rate)]), samples])
    (mapset / "audio.mp3").unlink()
    soundfile.write(mapset / "audio.wav", late, rate)
    made = ask("generate", source=mapset, difficulties=[{"keys": 4, "stars": 2}], seed=1)
    rows = Beatmap.read(made.difficulties[0].path).notes.rows
    assert np.mean(Beatmap.read(human).timing.unsnap(rows, (4, 3)) < 2) > 0.9
