import pytest

from lanesmith_osu.errors import InputError, KeysoundedError
from lanesmith_osu.mapset import Mapset
from lanesmith_osu.summary import summarise
from tests.osu.maps import stream, write_set

KEYSOUNDS = stream(count=120, sample=lambda index: f"{index}.wav")
PIANO = stream(count=120, sample=lambda index: f"{index % 40}.wav")


@pytest.mark.parametrize(
    ("written", "on_disk"),
    [
        ("AUDIO.MP3", "audio.mp3"),
        ("Music\\it's [1].mp3", "music/It's [1].mp3"),
        ("勇者.mp3", "勇者.ogg"),
        ("Vol. 2", "Vol. 2.mp3"),
        ("audio.mp3", "audio"),
        ("caf\u00e9.mp3", "cafe\u0301.mp3"),
    ],
)
def test_audio_is_found_as_players_have_it(tmp_path, written, on_disk):
    write_set(tmp_path, {"Hard": {"audio": written}}, [on_disk, "BG.png"])
    mapset = Mapset.open(tmp_path)
    assert (mapset.audio, mapset.background) == (tmp_path / on_disk, tmp_path / "BG.png")


@pytest.mark.parametrize("name", ["../audio.mp3", "..\\audio.mp3", "{root}/audio.mp3", "x.mp3"])
def test_audio_outside_the_set_is_missing(tmp_path, name):
    write_set(tmp_path, {})
    write_set(tmp_path / "set", {"Hard": {"audio": name.format(root=tmp_path)}}, ["bg.jpg"])
    with pytest.raises(InputError, match=r"Hard\.osu: its audio file .* is missing"):
        Mapset.open(tmp_path / "set")


def test_the_timing_that_fits_most_difficulties_wins(tmp_path):
    late = {"points": ["1033,500"], "objects": stream(1033, count=200)}
    mapset = Mapset.open(write_set(tmp_path, {"A": late, "B": {}, "C": {}, "D": {"points": []}}))
    assert mapset.timing.reds[0].time == 1000
    assert mapset.remarks == ("the difficulties disagree on timing; used [B]",)
    assert [guide.version for guide in mapset.guides] == ["B", "C", "D"]
    assert Mapset.open(tmp_path / "A.osu").timing.reds[0].time == 1033


def test_our_own_charts_are_neither_source_nor_guide_beside_a_persons(tmp_path):
    ours = {"tags": "lanesmith-generated", "points": ["1000,250"]}
    write_set(tmp_path, {"A": ours, "B": ours, "Taiko": {"mode": 1}})
    (tmp_path / "broken.osu").write_text("broken")
    mapset = Mapset.open(tmp_path)
    assert (mapset.source.version, mapset.guides, mapset.remarks) == ("Taiko", [], ())


@pytest.mark.parametrize(
    "rates",
    [
        {"0.9x": "a.mp3", "Hard": "b.mp3", "Hard x1.2": "c.mp3", "Easy x1.2": "c.mp3"},
        {"A": "a 1.1.mp3", "Hard": "song at length.mp3"},
        {"0.8x": "a.mp3", "Hard 1.0x": "b.mp3", "2x": "c.mp3"},
    ],
)
def test_a_rate_pack_gives_the_song_at_its_own_speed(tmp_path, rates):
    write_set(tmp_path, {name: {"audio": audio} for name, audio in rates.items()}, rates.values())
    mapset = Mapset.open(tmp_path)
    assert mapset.source.version in ("Hard", "Hard 1.0x") and mapset.guides == [mapset.source]
    assert summarise(tmp_path).audio == mapset.audio.name


@pytest.mark.parametrize(
    "parts",
    [
        {"audio": "virtual"},
        {"objects": KEYSOUNDS},
        {"objects": PIANO, "audio": "bgm.ogg"},
        {"objects": stream(step=5000, sample=lambda index: f"{index}.wav")},  # a stub for audio
    ],
)
def test_music_in_keysounds_is_refused(tmp_path, parts):
    with pytest.raises(KeysoundedError, match="lives in keysounds"):
        Mapset.open(write_set(tmp_path, {"Hard": parts}, ["audio.mp3", "bgm.ogg"]))


@pytest.mark.parametrize(
    "charts", [{"A": {"objects": PIANO}}, {"A": {"objects": KEYSOUNDS}, "Plain": {}}]
)
def test_keysounds_over_a_whole_song_are_fine(tmp_path, charts):
    assert Mapset.open(write_set(tmp_path, charts)).audio.name == "audio.mp3"


def test_a_source_needs_timing_but_no_notes(tmp_path):
    with pytest.raises(InputError, match=r"no \.osu"):
        Mapset.open(tmp_path)
    with pytest.raises(InputError, match="no usable timing"):
        Mapset.open(write_set(tmp_path, {"Hard": {"points": []}}))
    assert Mapset.open(write_set(tmp_path, {"Hard": {"objects": []}})).guides == []


def test_summary(tmp_path):
    assert "no .osu" in summarise(tmp_path).problem
    write_set(tmp_path, {"A": {"tags": "lanesmith-generated seed=1"}, "B": {"mode": 0}})
    summary = summarise(tmp_path)
    assert (summary.title, summary.background, summary.keywords) == ("Title", "bg.jpg", "pop")
    assert [(c.generated, c.stars is None) for c in summary.charts] == [
        (True, False),
        (False, True),
    ]
    (tmp_path / "audio.mp3").unlink()
    assert "missing" in summarise(tmp_path, rate=False).problem
