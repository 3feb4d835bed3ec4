"""What surrounds the notes: names, settings and hit sounds."""

import shutil

import pytest
import soundfile

from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.names import difficulty_name
from lanesmith_osu.sounds import additions_by_time
from tests.helpers import SONG, human_chart


def judgement(path):
    return tuple(map(Beatmap.read(path).fields.get, ("OverallDifficulty", "HPDrainRate")))


def claps(path):
    times, bits = additions_by_time(Beatmap.read(path))
    return set(times[bits == 8].tolist())


def has_the_claps_of(path, source):
    expected = claps(source) & set(Beatmap.read(path).notes.rows.tolist())
    return len(expected) > 5 and claps(path) == expected


def test_a_difficultys_own_od_overrides_the_requests(ask, mapset):
    levels = [{"keys": 4, "stars": 1.5}, {"keys": 4, "stars": 2.3, "od": 0}]
    made = ask("generate", source=mapset, difficulties=levels, od=9.5).difficulties
    assert [judgement(each.path) for each in made] == [("9.5", "6.5"), ("0", "7")]


def test_od_alone_keeps_the_notes(ask, human):
    (made,) = ask("translate", beatmap=human, hp=3).difficulties
    assert judgement(made.path) == (judgement(human)[0], "3")
    assert Beatmap.read(made.path).lines("HitObjects") == Beatmap.read(human).lines("HitObjects")


def test_each_chart_of_a_spread_has_its_own_name_and_judgement(ask, human):
    easy, hard = ask("translate", beatmap=human, stars=[1.3, 3], seed=1).difficulties
    assert easy.version == f"Lanesmith 4K Easy {easy.stars:.1f}"
    assert hard.version == f"Lanesmith 4K Hard {hard.stars:.1f}"
    assert [judgement(easy.path), judgement(hard.path)] == [("6.5", "6.5"), ("7.5", "7.5")]
    assert len(ask("history").changes) == 1


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("translate", {"keys": 7}),
        ("translate", {"preset": "chordjack"}),
        ("regenerate_section", {"start_ms": 4000, "end_ms": 16_000}),
        ("complete", {"from_ms": 4000}),
    ],
)
def test_hit_sounds_carry_over_by_time(ask, human, method, params):
    made = ask(method, beatmap=human, seed=1, **params)
    assert has_the_claps_of(
        made.difficulties[0].path if method == "translate" else made.path, human
    )


def test_candidates_bring_their_sounds(ask, human):
    span = {"start_ms": 0, "end_ms": 18_000}
    (take,) = ask("regenerate_section", beatmap=human, candidates=1, seed=1, **span).candidates
    sounded = {note[0] for note, sound in zip(take.notes, take.sounds, strict=True) if sound}
    assert sounded and sounded == claps(human) & {note[0] for note in take.notes}


def test_new_charts_have_the_sets_hit_sounds_unless_turned_off(mapset, human, make):
    assert has_the_claps_of(make(mapset), human)
    assert not additions_by_time(Beatmap.read(make(mapset, hit_sounds=False)))[1].any()


def test_a_bare_song_gets_kiai_a_preview_point_and_hit_sounds(songs, make):
    song = songs / "Кино - Звезда.wav"
    soundfile.write(song, SONG.samples(), 16_000)
    made, slow = (Beatmap.read(make(song, rate=rate)) for rate in (1, 0.75))
    for chart in (made, slow):
        assert chart.preview_ms in [int(start) for start, _ in chart.kiai]
        assert claps(chart.path)
    assert (made.artist, made.fields["TitleUnicode"]) == ("Kino", "Звезда")
    assert slow.path.parent.name == "Кино - Звезда 0.75x"


def test_a_mappers_choice_of_no_kiai_stands_and_missing_hit_sounds_are_learned(mapset, human, make):
    lines = human_chart().replace(",1,8,", ",1,0,").splitlines()
    human.write_text("\n".join(line for line in lines if ",-100," not in line))
    made = Beatmap.read(make(mapset))
    assert not made.kiai and claps(made.path)


def test_borrowed_samples_come_along_to_a_new_set(mapset, human, make, tmp_path):
    human.write_text(human_chart().replace("1,8,0:0:0:0:", "1,8,0:0:3:0:"))
    for name in ("soft-hitclap3.wav", "soft-hitclap4.wav"):
        (mapset / name).write_bytes(b"RIFF")
    made = make(mapset, out=tmp_path / "new")
    assert [file.name for file in made.parent.glob("*.wav")] == ["soft-hitclap3.wav"]


def test_names_say_the_preset_or_example_however_it_was_asked_for(ask, mapset, human):
    styles = [{"preset": "ln"}, {"blend": [{"preset": "ln"}]}, {"like": [human]}]
    levels = [{"keys": 4, "stars": 2.3, **style} for style in styles]
    preset, blend, like = ask("generate", source=mapset, difficulties=levels).difficulties
    assert preset.version.startswith("Lanesmith 4K ln ") and " ln " in blend.version
    assert like.version.endswith(" like Hard")


def test_names_say_their_song_in_a_pack(mapset, make):
    shutil.copy(mapset / "audio.mp3", mapset / "02.mp3")
    for level in ("Easy", "Hard"):
        text = human_chart(version=f"Second Song - {level}").replace("audio.mp3", "02.mp3")
        (mapset / f"{level}.osu").write_text(text)
    assert Beatmap.read(make(mapset / "Hard.osu")).version.endswith(" - Second Song")


def test_a_name_follows_an_edit_in_place(ask, mapset, make):
    path = make(mapset, stars=1.5)
    done = ask("regenerate_section", beatmap=path, start_ms=0, end_ms=20_000, stars=3.3, seed=1)
    stars = round(done.stars, 1)
    assert done.path == path and stars > 2.5
    assert Beatmap.read(path).version == f"Lanesmith 4K {difficulty_name(stars)} {stars}"
