import numpy as np

from lanesmith_osu.carrying import borrowed_sounds, carried_sounds, hit_sound_source
from lanesmith_osu.notes import Notes
from tests.osu.maps import beatmap, stream

CLAP, FINISH = "8,0:0:0:0:", "4,0:0:0:0:"
SOURCE = beatmap(
    points=["1000,500,4,3,2,60,1,0", "2000,-100,4,1,0,90,0,0"],
    objects=[f"64,192,1000,1,{CLAP}", f"192,192,1000,1,{FINISH}", f"448,192,2000,1,{CLAP}"],
)


def taps(keys, *places):
    start, lane = zip(*places, strict=True)
    return Notes.of(keys, start, start, lane)


def test_a_note_that_stays_keeps_its_sound_and_the_others_follow_their_rows():
    notes = taps(4, (1000, 1), (1000, 3), (1500, 0), (2001, 0))
    assert carried_sounds(SOURCE, notes).sounds == [FINISH, CLAP, "", CLAP]


def test_a_smaller_chord_plays_all_of_the_rows_additions():
    assert carried_sounds(SOURCE, taps(4, (1000, 2))).sounds == ["12,0:0:0:0:"]


def test_notes_that_are_not_open_take_no_other_sounds():
    assert carried_sounds(SOURCE, taps(4, (1000, 1)), np.array([False])).sounds == [FINISH]


def test_on_other_keys_a_sound_brings_its_timing_points_sample_set_and_volume():
    notes = taps(7, (1000, 5), (2000, 6))
    expected = ["12,3:0:2:60:", "8,1:0:0:90:"]
    assert carried_sounds(SOURCE, notes).sounds == borrowed_sounds(SOURCE, notes) == expected


def test_keysounds_that_lose_their_notes_go_to_the_storyboard():
    source = beatmap(objects=stream(sample=lambda index: f"{index}.wav"))
    sounds, events = carried_sounds(source, source.notes[1:])
    assert all(sounds) and len(events) == 1
    assert events[0].startswith(f'Sample,{source.notes.start[0]},0,"0.wav",')


def test_the_chart_with_the_most_hit_sounds_lends_them_unless_it_is_taiko():
    objects = [f"64,192,{1000 + 250 * step},1,{CLAP}" for step in range(20)]
    rich, taiko = beatmap(objects=objects[:12]), beatmap(objects=objects, mode=1)
    assert hit_sound_source([SOURCE, taiko, rich]) is rich
    assert hit_sound_source([SOURCE, taiko]) is None
