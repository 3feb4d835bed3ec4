from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import star_rating
from lanesmith_osu.timing import RedLine, Timing
from lanesmith_osu.writing import (
    Presentation,
    SongInfo,
    choose_name,
    derived_difficulty,
    new_difficulty,
    with_notes,
)
from tests.osu.maps import any_notes, beatmap, seeded, stream

SONG = SongInfo("Artist", "Title", "audio.mp3", Timing.steady(173.3, 12.5))
NOTES = beatmap().notes
ONE_MORE = Notes.of(4, [1125], [1200], [3])


@seeded
@given(any_notes())
def test_a_new_file_reads_back_with_the_same_notes_timing_and_stars(notes):
    made = new_difficulty(notes, SONG, seed=1).beatmap
    assert (made.notes, made.timing, made.stars) == (notes, SONG.timing, star_rating(notes))


@seeded
@given(st.text() | st.just("x\r\n[HitObjects]\n1,1,1,1,0\u2028Mode: 0"))
def test_users_text_stays_in_its_field(text):
    song = replace(SONG, title=text, artist=text, tags=text, source=text)
    draft = new_difficulty(
        NOTES, song, seed=1, settings={"like": text}, presentation=Presentation(text, text)
    )
    plain = new_difficulty(NOTES, SONG, seed=1)
    assert len(draft.data.decode().splitlines()) == len(plain.data.decode().splitlines())
    assert draft.beatmap.is_generated and draft.beatmap.notes == NOTES


def test_what_is_inherited_and_what_is_not():
    source = beatmap(
        format_version=4,
        points=["1000,500", "3000,-25,4,1,0,9,0,1", "4000,6", "4100,500,4,1,0,9,1,0"],
        events=['0,0,"sb\\bg.jpg"', 'Sample,0,0,"a.wav"'],
        objects=stream(step=125, sample=lambda _: "kick.wav"),
    )
    draft = new_difficulty(
        source.notes, SongInfo.of(source, in_set=True), seed=7, settings={"ln": 0.3}
    )
    made = draft.beatmap
    assert draft.data.startswith(b"osu file format v14\r\n")
    assert made.lines("TimingPoints") == [
        "1024,500,4,2,0,20,1,0",
        "3024,-100,4,2,0,20,0,1",
        "4024,-100,4,2,0,20,0,0",
    ]
    assert made.lines("Events") == ['0,0,"sb/bg.jpg",0,0']
    assert made.lines("HitObjects")[0] == "64,192,1024,1,0,0:0:0:0:"
    assert (made.preview_ms, made.creator) == (5024, "Lanesmith")
    assert made.version == "Lanesmith 4K Easy 1.6"
    assert made.tags == "pop lanesmith-generated keys=4 ln=0.3 seed=7"
    assert (made.fields["BeatmapID"], made.fields["BeatmapSetID"]) == ("0", "42")
    assert SongInfo.of(made, in_set=True) == SongInfo.of(source, in_set=True)


def test_a_set_of_its_own_has_no_id_and_plain_file_names(tmp_path):
    song = SongInfo.of(
        beatmap(), in_set=False, audio=tmp_path / "a?.ogg", background=tmp_path / "b,c.png"
    )
    assert (song.set_id, song.audio_filename, song.background) == (-1, "a.ogg", "bc.png")


def test_green_lines_cancel_tempo_changes_also_at_kiai():
    timing = Timing((RedLine(1000, 250), RedLine(3000, 500), RedLine(90_000, 400)))
    song = replace(SONG, timing=timing, kiai=((-5, 2000),))
    assert new_difficulty(NOTES, song, seed=1).beatmap.lines("TimingPoints") == [
        "1000,250,4,2,0,20,1,1",
        "1000,-200,4,2,0,20,0,1",
        "2000,-200,4,2,0,20,0,0",
        "3000,500,4,2,0,20,1,0",
        "90000,400,4,2,0,20,1,0",
        "90000,-125,4,2,0,20,0,0",
    ]


def test_breaks_come_in_long_rests_and_go_when_filled():
    notes = Notes.of(4, [0, 100, 9000, 20_000], [8000, 100, 9000, 20_000], [0, 1, 2, 3])
    made = new_difficulty(notes, SONG, seed=1).beatmap
    assert made.lines("Events") == ["2,9500,18500"]
    filled = with_notes(made, notes + Notes.of(4, [12_000], [12_000], [0]))
    assert Beatmap.parse(filled).lines("Events") == []


@pytest.mark.parametrize("format_version", [4, 14])
def test_unchanged_notes_keep_their_lines(format_version):
    objects = [f"{line} // mine" for line in stream(sample=lambda index: f"{index}.wav")]
    source = beatmap(objects=objects, format_version=format_version)
    notes = source.notes[1:] + ONE_MORE
    changed = Beatmap.parse(with_notes(source, notes))
    assert changed.notes == notes and changed.fields == source.fields
    assert changed.lines("HitObjects")[1:] == objects[1:]
    assert changed.lines("TimingPoints") == source.lines("TimingPoints")


def test_derived_difficulties_credit_the_mapper_once():
    edit = derived_difficulty(beatmap(), NOTES + ONE_MORE, seed=3).beatmap
    again = derived_difficulty(edit, NOTES, seed=4).beatmap
    wider = derived_difficulty(again, Notes.of(7, *NOTES.columns)).beatmap
    assert edit.version == again.version == "Hard (Lanesmith edit)"
    assert (wider.version, wider.keys) == ("Hard (Lanesmith 7K)", 7)
    assert {chart.creator for chart in (edit, again, wider)} == {"Mapper + Lanesmith"}
    assert again.tags == "pop lanesmith-generated keys=4 source_stars=1.08 seed=4"
    assert edit.fields["BeatmapID"] == "0"


def test_a_derived_difficulty_moves_without_its_storyboard(tmp_path):
    source = beatmap(events=['0,0,"bg.jpg"', 'Video,0,"v.mp4"', "2,30000,40000"])
    song = SongInfo.of(source, in_set=False, audio=tmp_path / "song.ogg")
    moved = derived_difficulty(source, NOTES, song=song).beatmap
    assert (moved.audio_filename, moved.fields["BeatmapSetID"]) == ("song.ogg", "-1")
    assert moved.lines("Events") == ["2,30000,40000"]
    same = Beatmap.parse(with_notes(source, NOTES, song))
    assert (same.audio_filename, same.version, same.tags) == ("song.ogg", "Hard", "pop")


def test_given_timing_stands_in_for_none():
    assert SongInfo.of(beatmap(points=[]), in_set=True, timing=SONG.timing).timing == SONG.timing


def save(draft, folder):
    chosen = choose_name(draft, folder)
    chosen.path.write_bytes(chosen.data)
    return chosen


def test_saving_never_replaces_and_never_repeats(tmp_path):
    one, other = (new_difficulty(NOTES, SONG, seed=seed) for seed in (1, 2))
    first, second = save(one, tmp_path), save(other, tmp_path)
    assert first.path.name == "Artist - Title (Lanesmith) [Lanesmith 4K Easy 1.1].osu"
    assert Beatmap.read(second.path).version == "Lanesmith 4K Easy 1.1 (2)"
    assert first.path.read_bytes() == one.data
    assert save(other, tmp_path) == second._replace(is_new=False)
    assert len(list(tmp_path.iterdir())) == 2


def test_names_are_taken_in_any_case_and_by_planned_files(tmp_path):
    draft = new_difficulty(NOTES, SONG, seed=1)
    (tmp_path / draft.path_in(tmp_path).name.upper()).write_text("no beatmap")
    planned = choose_name(new_difficulty(NOTES, SONG, seed=2), tmp_path)
    assert choose_name(draft, tmp_path, {planned.path: planned.data}).path.name.endswith("(3)].osu")


def test_other_keys_keep_the_effect_lines_that_notes_are_snapped_to():
    objects = [*stream(step=125), "64,192,3011,1,0"]
    source = beatmap(points=["1000,500", "3011,6", "3017,6", "3125,500"], objects=objects)
    assert len(source.timing.reds) == 1
    wider = derived_difficulty(source, Notes.of(7, *source.notes.columns)).beatmap
    assert wider.reds == source.reds
