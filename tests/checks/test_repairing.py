import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lanesmith.checks.guidelines import describe
from lanesmith.checks.problems import find_problems
from lanesmith.checks.repairing import repaired
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import star_rating
from lanesmith_osu.timing import RedLine, Timing
from tests.checks.charts import EASY, HARD, NORMAL, TIMING, chart, run
from tests.osu.maps import any_notes, seeded

LEVELS = st.sampled_from([EASY, NORMAL, HARD, 4.5])
TIMINGS = st.sampled_from([TIMING, Timing((RedLine(0, 500), RedLine(1000, 260)))])


@st.composite
def snapped_notes(draw):
    notes = draw(any_notes(last_ms=4000))
    return Notes.of(notes.keys, notes.start // 50 * 50, notes.end // 50 * 50, notes.lane)


def as_set(notes):
    return set(map(tuple, notes.columns.T.tolist()))


@seeded
@given(snapped_notes(), LEVELS, TIMINGS)
def test_any_chart_comes_out_clean_with_no_new_times(notes, stars, timing):
    mended = repaired(notes, timing, stars)
    assert describe(mended, timing, stars) == []
    assert {problem.kind for problem in find_problems(mended, None, stars)} <= {"unused_lane"}
    assert set(mended.rows) <= set(notes.rows) and set(mended.end) <= {*notes.start, *notes.end}
    assert repaired(mended, timing, stars) == mended


@pytest.mark.parametrize("stars", [EASY, NORMAL, HARD])
def test_a_chart_that_is_mended_in_pieces_is_clean_where_they_meet(monkeypatch, stars):
    monkeypatch.setattr("lanesmith.checks.repairing._PIECE_NOTES", 11)
    chance = np.random.default_rng(0)
    start = np.cumsum(chance.choice([0, 100, 100, 200], 150))
    notes = Notes.of(
        4, start, start + chance.choice([0, 0, 400], 150), chance.integers(4, size=150)
    )
    mended = repaired(notes, TIMING, stars)
    assert describe(mended, TIMING, stars) == [] == find_problems(mended, None, stars)
    assert set(mended.rows) <= set(notes.rows) and len(mended) > 20


@seeded
@given(snapped_notes(), LEVELS, st.integers(0, 4000))
def test_fixed_notes_stay_and_only_their_own_breaches_do(notes, stars, split):
    fixed = repaired(notes[notes.end < split], TIMING, stars)
    mended = repaired(fixed + notes[notes.start >= split + 50], TIMING, stars, fixed)
    assert as_set(fixed) <= as_set(mended)
    assert describe(mended, TIMING, stars) == []
    assert repaired(notes, TIMING, stars, notes) == notes


@seeded
@given(snapped_notes())
def test_without_stars_it_meets_the_level_that_it_ends_up_in(notes):
    mended = repaired(notes, TIMING, None)
    assert describe(mended, TIMING, star_rating(mended)) == []


@pytest.mark.parametrize(
    ("stars", "notes", "notes_left", "holds_left", "changed"),
    [
        (NORMAL, run(200, "0001231"), 7, 0, 1),  # an anchor: one note moves
        (HARD, run(100, "010101010123"), 12, 0, 2),
        (NORMAL, run(200, "0123" * 9), 35, 0, 0),  # a phrase gets its rest
        (NORMAL, run(100, "0123") + chart((100, 3)), 4, 0, 0),
        (EASY, run(400, "123") + chart((1200, 0, 1400)), 4, 0, 1),  # a short hold becomes a tap
        (EASY, chart((0, 0, 800), (0, 1, 1000), (1600, 2), (2000, 3)), 4, 2, 1),
        (EASY, chart((0, 0, 1600), (800, 1), (800, 2), (2000, 3)), 4, 1, 1),  # it ends at the chord
    ],
)
def test_the_change_is_small(stars, notes, notes_left, holds_left, changed):
    mended = repaired(notes, TIMING, stars)
    assert describe(notes, TIMING, stars) and not describe(mended, TIMING, stars)
    assert (len(mended), mended.is_hold.sum()) == (notes_left, holds_left)
    assert len(as_set(mended) - as_set(notes)) == changed


def test_lanes_are_evened_out_by_moving_notes():
    lanes = np.random.default_rng(0).choice(4, 200, p=[0.45, 0.3, 0.25, 0])
    notes = run(400, lanes)
    mended = repaired(notes, TIMING, EASY)
    assert find_problems(mended, TIMING) == [] and np.array_equal(mended.start, notes.start)
