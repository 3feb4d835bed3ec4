import numpy as np
import pytest
from hypothesis import given

from lanesmith.evaluation import tells
from lanesmith.evaluation.agreement import agreement, onset_f1
from lanesmith.evaluation.melody import follows_melody
from lanesmith.listening.decoding import SAMPLE_RATE
from lanesmith_osu.notes import Notes
from tests.checks.charts import TIMING, chart, run
from tests.osu.maps import any_notes, seeded

TWO_BARS = run(400, "01230123")


def test_onset_f1_matches_each_row_once():
    assert onset_f1(np.array([0, 10, 500, 1021]), np.array([5, 520, 1000, 2000])) == 0.5


def test_agreement_is_on_shared_rows_and_unknown_where_the_mapper_does_not_vary():
    human = TWO_BARS + chart((0, 3), (1600, 3))
    same_chords = run(400, "32103210") + chart((0, 0), (1600, 0), (200, 1), (200, 2))
    assert agreement(same_chords, human) == pytest.approx((16 / 17, None, 1, None))
    assert agreement(TWO_BARS, human).chords == 0
    assert agreement(human[:0], human) == (0, None, None, None)


@pytest.mark.parametrize(
    ("tell", "notes", "count"),
    [
        ("chords_kept", TWO_BARS + chart((0, 3), (1600, 2)), (1, 1)),
        ("chords_kept", TWO_BARS + chart((0, 3), (2000, 2)), (0, 1)),
        ("chords_kept", TWO_BARS + chart((0, 3), (1800, 2)), (0, 0)),  # another rhythm
        ("holds_kept", TWO_BARS + chart((0, 3, 200), (1600, 2, 2000)), (1, 1)),
        ("holds_kept", TWO_BARS, (0, 0)),
        ("lone_holds", TWO_BARS + chart((0, 3, 200), (800, 3, 900), (2000, 3, 2100)), (1, 3)),
        ("ragged_releases", chart((0, 0, 200), (0, 1, 400), (800, 0, 900), (800, 1, 901)), (1, 2)),
        ("cramped_releases", chart((0, 0, 350), (400, 0, 700), (800, 0)), (1, 2)),
        ("motifs", run(200, "00123011" + "33210322"), (2, 9)),
        ("one_hand_trills", run(100, "0101012"), (6, 7)),
        ("one_hand_trills", run(100, "1212121"), (0, 7)),
        ("fast_jacks", run(75, "0010"), (1, 4)),
        ("long_jacks", run(200, "0" * 9 + "1" * 8), (9, 17)),
        ("repeated_chords", run(200, "000") + run(200, "112"), (1, 2)),
        ("wide_chords", run(200, "00") + run(200, "11") + chart((0, 2)), (1, 2)),
        ("streams", run(100, "0123" * 4) + chart((2000, 0)), (16, 17)),
    ],
)
def test_each_tell_counts_what_it_says(tell, notes, count):
    assert tells.own_tells(notes, TIMING)[tell] == count


def test_tells_beside_a_harder_chart():
    stopping = run(100, "0123" * 6)[np.r_[:9, 16:24]]
    found = tells.tells_beside(run(400, "01230"), stopping, TIMING)
    assert (found["stops_played_through"], found["filler"]) == ((1, 1), (1, 5))
    swung = chart((0, 0), (266, 1), (400, 2), (666, 3), (800, 0))
    assert tells.straight_in_swing(chart((0, 0), (200, 1), (400, 2)), swung, TIMING) == (1, 2)


@seeded
@given(any_notes(last_ms=3000))
def test_tells_are_shares_that_ignore_mirroring(notes):
    notes = notes[np.unique(notes.start * 10 + notes.lane, return_index=True)[1]]
    mirrored = Notes.of(notes.keys, notes.start, notes.end, notes.keys - 1 - notes.lane)
    found = tells.own_tells(notes, TIMING)
    assert found == tells.own_tells(mirrored, TIMING)
    assert all(0 <= count <= out_of for count, out_of in found.values())


def test_lanes_that_rise_with_the_tune_follow_it():
    lanes = np.random.default_rng(0).integers(4, size=300)
    time = np.arange(SAMPLE_RATE * 3 // 10) / SAMPLE_RATE
    tones = np.sin(2 * np.pi * np.outer(440 * 2 ** (lanes / 6), time)) * np.exp(-15 * time)
    samples = np.pad(tones.ravel(), (23 * SAMPLE_RATE // 1000, 0)).astype(np.float32)
    with_it, against = (follows_melody(run(300, each), samples) for each in (lanes, 3 - lanes))
    assert with_it.found == with_it.out_of == against.out_of > 3
    assert against.found == 0
