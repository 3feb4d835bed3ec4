import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lanesmith.checks.guidelines import describe
from lanesmith.checks.penalties import Penalties
from tests.checks.charts import EASY, HARD, NORMAL, TIMING, chart
from tests.osu.maps import seeded

AT_ZERO = np.zeros(1)
HOLD_KINDS = ("short_hold", "note_during_hold", "chord_size")


def penalties(stars, keys=4, **asked):
    return Penalties(TIMING, keys, stars, asked)


def test_rows_and_jacks_that_are_too_fast_unless_the_style_asks_for_them():
    spans = np.array([[50, 66, 100, 200]])
    assert penalties(NORMAL).gap(AT_ZERO, spans).tolist() == [[1, 1, 0, 0]]
    assert penalties(NORMAL).jack(AT_ZERO, spans).tolist() == [[1, 1, 1, 0]]
    assert not penalties(NORMAL, delay=0.1).gap(AT_ZERO, spans).any()
    assert not penalties(NORMAL, jack=0.1).jack(AT_ZERO, spans).any()
    assert penalties(NORMAL, jack=0).jack(AT_ZERO, spans).any()
    assert not penalties(4.5).gap(AT_ZERO, spans).any() | penalties(4.5).jack(AT_ZERO, spans).any()


def test_chords_that_are_too_big_or_inside_a_run():
    times = np.array([0, 100, 200])
    assert penalties(NORMAL).size(times).tolist() == [[0, 0, 1, 1], [0, 1, 2, 2], [0, 0, 1, 1]]
    assert not penalties(NORMAL, chords=0.8).size(times)[0].any()
    assert penalties(6, keys=8).size(AT_ZERO).tolist() == [[0, 0, 0, 0, 0, 0, 1, 1]]
    assert penalties(HARD).size(times[:0]).shape == (0, 4)


@seeded
@given(
    st.sampled_from([EASY, NORMAL, HARD]),
    st.dictionaries(st.integers(1, 20), st.integers(1, 2), max_size=5),
    st.integers(0, 24),
)
def test_a_holds_penalty_is_what_the_checks_then_find(stars, later_rows, end):
    sizes = {0: 1} | dict(sorted(later_rows.items()))
    taps = [(50 * row, 1 + lane) for row, size in later_rows.items() for lane in range(size)]
    found = {problem.kind for problem in describe(chart((0, 0, 50 * end), *taps), TIMING, stars)}
    option = (
        50 * np.array([*sizes]),
        np.array([*sizes.values()]),
        np.array([0]),
        np.array([[50 * end]]),
    )
    assert penalties(stars).hold(*option).item() == len(found.intersection(HOLD_KINDS))
    assert penalties(stars, ln=0.7).hold(*option).item() == 0
