from itertools import combinations

import pytest
from hypothesis import given

from lanesmith.checks.guidelines import describe
from lanesmith.checks.problems import find_problems
from lanesmith_osu.notes import Notes
from lanesmith_osu.timing import Timing
from tests.checks.charts import EASY, HARD, NORMAL, TIMING, chart, run
from tests.osu.maps import any_notes, seeded


@pytest.mark.parametrize(
    ("extra", "found"),
    [
        ([(4000, 0, 4100), (4133, 0)], []),
        ([(4000, 1), (4000, 1)], [("overlap", 4000, 1)]),
        ([(4000, 1, 4800), (4100, 1), (4400, 1)], [("overlap", 4100, 1), ("overlap", 4400, 1)]),
        ([(4000, 2, 4100), (4125, 2)], [("too_close", 4125, 2)]),
        ([(4000, 2), (4050, 2)], [("fast_jack", 4050, 2)]),
        ([(4000, 2), (4025, 2)], [("too_close", 4025, 2)]),
        ([(4000, 2), (4057, 2)], []),
        ([(4000, 3, 4025)], [("short_hold", 4000, 3)]),
        ([(4010, 0, 4410)], [("unsnapped", 4010, 0), ("unsnapped", 4410, 0)]),
        ([(-400, 0)], [("before_zero", -400, 0)]),
    ],
)
def test_problems_have_a_time_and_a_lane(extra, found):
    assert [p[:3] for p in find_problems(run(400, "0123") + chart(*extra), TIMING)] == found


def test_lanes_unused_and_uneven():
    assert [p[:3] for p in find_problems(run(400, "013"), None)] == [("unused_lane", 0, 2)]
    (uneven,) = find_problems(run(400, "0123" * 30 + "0" * 12), None)
    assert (uneven.lane, uneven.severity) == (0, "warning")


def test_seven_keys_at_once_are_for_experts():
    chord = chart(*((0, lane) for lane in range(7)), keys=7)
    assert [problem.kind for problem in find_problems(chord, TIMING)] == ["big_chord"]
    assert find_problems(chord, TIMING, stars=5.3) == []


@seeded
@given(any_notes(last_ms=2000))
def test_crowding_is_found_just_where_a_plain_search_finds_it(notes):
    expected = {
        (later[0], later[2])
        for earlier, later in combinations(notes.columns.T.tolist(), 2)
        if earlier[2] == later[2] and later[0] - earlier[1] < 30
    }
    problems = find_problems(notes, None)
    assert {p[1:3] for p in problems if p.kind in ("overlap", "too_close")} == expected


def breaches(notes, stars, timing=TIMING):
    found = {}
    for problem in describe(notes, timing, stars):
        found.setdefault(problem.kind, []).append(problem.time_ms)
    return found


@pytest.mark.parametrize(
    ("stars", "notes", "found"),
    [
        (EASY, run(200, "01230"), {}),
        (EASY, run(200, "012301"), {"long_run": [1000]}),
        (EASY, run(100, "01"), {"too_fast": [100]}),
        (EASY, chart((0, 0, 800), (400, 1), (400, 2)), {"chord_size": [400]}),
        (EASY, chart((0, 0, 400), (400, 1), (400, 2)), {}),
        (EASY, chart((0, 0, 400), (200, 1)), {"note_during_hold": [200]}),
        (EASY, chart((0, 0, 200)), {"short_hold": [0]}),
        (EASY, chart((0, 0, 800), (0, 1, 1000)), {"release_spacing": [1000]}),
        (NORMAL, run(100, "012") + chart((100, 3)), {"chord_in_run": [100]}),
        (NORMAL, run(200, "000"), {"anchor": [400]}),
        (NORMAL, run(100, "00"), {"jack": [100]}),
        (NORMAL, run(200, "0123" * 9), {"no_rest": [6600]}),
        (HARD, run(50, "012"), {}),
        (HARD, run(50, "0123"), {"too_fast": [150]}),
        (HARD, run(100, "0101010101"), {"long_trill": [900], "anchor": [800, 900]}),
        (HARD, run(100, "0120") + chart((0, 3), (200, 3)), {"dense_stream_chords": [200]}),
        (4.5, run(50, "0000"), {}),
    ],
)
def test_guidelines(stars, notes, found):
    assert breaches(notes, stars) == found


def test_permitted_snaps_double_at_90_bpm_and_halve_at_240():
    assert breaches(run(167, "01"), EASY, Timing.steady(90)) == {}
    assert breaches(run(125, "01"), EASY, Timing.steady(240)) == {"too_fast": [125]}


@seeded
@given(any_notes(last_ms=3000))
def test_breaches_fall_on_notes_and_ignore_mirroring(notes):
    mirrored = Notes.of(notes.keys, notes.start, notes.end, notes.keys - 1 - notes.lane)
    for stars in (EASY, NORMAL, HARD):
        found = describe(notes, TIMING, stars)
        assert found == describe(mirrored, TIMING, stars)
        assert {problem.time_ms for problem in found} <= {*notes.start, *notes.end}
