import numpy as np
import pytest

from lanesmith_osu.musical import musical_reds
from lanesmith_osu.timing import RedLine

BASE = RedLine(0, 400)
STREAM = np.arange(0, 60_000, 100)
NO_NOTES = np.zeros(0)


def reds(*pairs):
    return tuple(RedLine(*pair) for pair in pairs)


EFFECTS = {
    "teleport and stop": reds((8000, 6), (8001, 60000), (8100, 400)),
    "stutter": reds(
        *(pair for at in range(8000, 20_000, 200) for pair in ((at, 250), (at + 50, 500))),
        (20_000, 400),
    ),
    "slowdown that returns off the beat": reds((8000, 700), (8900, 400)),
    "smooth ramp": reds(*((8000 + 10 * step, 399 - step) for step in range(200)), (10_000, 400)),
    "drawing with bar lines": reds(*((8000 + 5 * step, 400) for step in range(21))),
}


@pytest.mark.parametrize("effect", EFFECTS)
def test_scroll_effects_leave_the_grid_alone(effect):
    assert musical_reds((BASE, *EFFECTS[effect]), STREAM) == (BASE,)


@pytest.mark.parametrize("effect", list(EFFECTS)[:4])
def test_a_return_in_phase_shows_effects_without_any_notes(effect):
    assert musical_reds((BASE, *EFFECTS[effect]), NO_NOTES) == (BASE,)


def test_a_long_slow_scroll_is_no_tempo():
    assert musical_reds((BASE, *reds((8000, 400 / 0.7), (16_000, 400))), STREAM) == (BASE,)


def test_a_tempo_change_among_effects_stays():
    rows = np.r_[0:20_000:100, 20_000:40_000:85]
    lines = (BASE, *reds((8000, 6), (8100, 400), (20_000, 340), (23_400, 170), (23_570, 340)))
    assert musical_reds(lines, rows) == (BASE, RedLine(20_000, 340))


@pytest.mark.parametrize("rows", [STREAM, NO_NOTES])
def test_double_time_and_odd_bars_stay(rows):
    lines = (BASE, *reds((8000, 200), (16_000, 400), (24_000, 400, 3), (25_200, 400)))
    assert musical_reds(lines, rows) == lines


def test_live_music_keeps_a_line_on_every_beat():
    beats = np.random.default_rng(1).normal(430, 12, 500).round(1)
    starts = np.cumsum(beats) - beats
    lines = reds(*zip(starts, beats, strict=True))
    assert musical_reds(lines, np.sort(np.r_[starts, starts + beats / 2]).astype(int)) == lines
    assert musical_reds(lines, NO_NOTES) == lines


def test_an_effect_that_corrects_the_offset_leaves_the_bars_in_place():
    lines = (BASE, *reds((8458, 400), (8508, 800), (8608, 400)))
    rows = np.r_[0:8400:100, 8408:60_000:100]
    assert musical_reds(lines, rows) == (BASE, RedLine(8008, 400))


@pytest.mark.parametrize("resumes", [8825, 8900])
def test_a_real_pause_moves_the_beat_even_if_it_ends_on_a_tick(resumes):
    lines = (BASE, *reds((8000, resumes - 8000), (resumes, 400)))
    rows = np.r_[0:8001:200, resumes:60_000:200]
    assert musical_reds(lines, rows)[-1] == lines[-1]


def test_drift_that_effects_leave_is_followed():
    lines = (BASE, *reds((8000, 6), (8003, 800), (8203, 400)))
    rows = np.r_[0:8001:100, 8203:60_000:100]
    assert musical_reds(lines, rows) == (BASE, RedLine(8003, 400))


def test_extratone_gets_a_slower_octave():
    assert musical_reds(reds((0, 50)), STREAM) == reds((0, 200))
