import numpy as np
import pytest
from hypothesis import given

from lanesmith.charting.source_notes import on_source_rows
from lanesmith.charting.targets import Style, Target
from lanesmith.checks.guidelines import describe
from lanesmith.checks.problems import find_problems
from lanesmith_osu.names import level_of
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import star_rating
from lanesmith_osu.timing import RedLine, Timing
from tests.charting.test_generating import faults
from tests.osu.maps import any_notes, seeded


@pytest.fixture(scope="module")
def chart(engine, song):
    return engine.generate(song, [Target(4, 3.5, Style({"ln": 0.5}))], 1)[0].notes


def holds(notes):
    return {(start, end) for start, end, _ in notes[notes.is_hold].triples}


@pytest.mark.parametrize("keys", [4, 7, 9])
def test_a_translation_keeps_the_rows_chords_and_holds(engine, song, demo, chart, keys):
    made = engine.translate(song, chart, keys, 1)
    assert np.array_equal(made.notes.rows, chart.rows)
    assert (made.notes.pressed.sum(1) == chart.pressed.sum(1)).mean() > 0.97
    assert len(holds(made.notes) ^ holds(chart)) <= 0.03 * len(holds(chart))
    assert (made.notes.keys, faults(made.notes, demo.timing)) == (keys, [])


def test_a_style_that_is_asked_for_replaces_the_sources(engine, song, chart):
    made = engine.translate(song, chart, 7, 1, Style({"ln": 0}))
    assert np.array_equal(made.notes.rows, chart.rows) and made.style["ln"] == 0


def test_rows_off_the_grid_and_at_red_lines_are_kept(engine):
    timing = Timing((RedLine(0, 400), RedLine(4010, 333)))
    fifths, sevenths = np.arange(0, 4000, 80), 4010 + np.arange(70) * 333 / 7
    times = np.r_[-30, fifths, 3998, sevenths, 8000, 8002, 8004, 10_500].astype(int)
    source = Notes.of(7, times, times, np.arange(len(times)) % 7)
    made = engine.translate(engine.listen(None, timing, 10_000), source, 5, 1)
    assert np.array_equal(made.notes.rows, source.rows)


def test_an_easier_version_takes_rows_away_and_a_harder_one_adds(engine, song, chart):
    easier, harder = (engine.translate(song, chart, 4, 1, stars=stars) for stars in (2, 4.6))
    assert (easier.stars, harder.stars) == pytest.approx((2, 4.6), abs=0.1)
    assert set(easier.notes.rows) < set(chart.rows) <= set(harder.notes.rows)
    assert len(holds(easier.notes) - holds(chart)) <= 0.05 * len(holds(easier.notes))
    assert (easier.style["ln"], harder.style["ln"]) == pytest.approx((0.5, 0.5), abs=0.1)


@pytest.mark.parametrize("share", [0, 0.25, 0.75, 1])
def test_changing_only_the_holds_keeps_every_note_in_its_lane(engine, song, demo, chart, share):
    made = engine.translate(song, chart, 4, 1, Style({"ln": share}))
    assert np.array_equal(made.notes.columns[::2], chart.columns[::2])
    assert made.style["ln"] == pytest.approx(share, abs=0.05)
    fewer, more = sorted((holds(made.notes), holds(chart)), key=len)
    assert fewer <= more and faults(made.notes, demo.timing) == []


def test_a_translation_that_is_harder_than_its_source_says_so(engine, demo):
    (red,) = demo.timing.reds
    times = (red.time + np.arange(16, 400) * red.beat_length / 8).astype(int)
    roll = Notes.of(9, times, times, np.arange(len(times)) % 9)
    made = engine.translate(engine.listen(None, demo.timing, 30_000), roll, 4, 1)
    assert np.array_equal(made.notes.rows, roll.rows) and made.stars > star_rating(roll) + 0.1
    assert "harder than its source" in made.remarks[0]


@seeded
@given(any_notes(last_ms=3000))
def test_no_hold_of_the_source_ever_covers_a_note(notes):
    taps = Notes.of(notes.keys, notes.start, notes.start, notes.lane)
    placed = on_source_rows(taps[::2], notes, notes)
    assert (placed.next_in_lane - placed.end >= 30).all() and set(placed.rows) <= set(notes.rows)


@pytest.mark.parametrize(("keys", "stars"), [(4, 1.5), (4, 2), (7, 2.4), (4, 3.5)])
def test_a_strict_chart_has_no_warnings_and_keeps_its_stars(engine, song, demo, keys, stars):
    (made,) = engine.generate(song, [Target(keys, stars, strict=True)], 1)
    assert describe(made.notes, demo.timing, made.stars) == []
    assert find_problems(made.notes, demo.timing, made.stars) == []
    assert made.stars == pytest.approx(stars, abs=0.15) and level_of(made.stars) == level_of(stars)


def test_a_strict_translation_has_no_warnings(engine, song, demo, chart):
    made = engine.translate(song, chart, 4, 1, stars=1.6, strict=True)
    assert describe(made.notes, demo.timing, made.stars) == [] and made.stars < 2
