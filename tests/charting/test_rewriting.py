import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lanesmith.charting.goals import within
from lanesmith.charting.targets import Rewrite, Stroke, Style, Target
from lanesmith.charting.validation import playable
from lanesmith.demo_song import DemoSong
from lanesmith.representation.style_axes import measure_style
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import local_stars, star_rating
from tests.charting.test_generating import faults
from tests.osu.maps import any_notes, seeded

SECTION = [(15_000, 30_000)]


@pytest.fixture(scope="module")
def chart(engine, song):
    return engine.generate(song, [Target(4, 3.5, Style({"ln": 0.3}))], 1)[0].notes


def as_set(notes):
    return set(map(tuple, notes.columns.T.tolist()))


def section(engine, song, chart, **changes):
    notes = engine.rewrite(song, chart, Rewrite(SECTION, **changes), 1)[0].notes
    return notes[within(notes.start, SECTION)]


@settings(seeded, max_examples=15)
@given(
    start=st.integers(3000, 30_000),
    length=st.integers(600, 9000),
    lanes=st.none() | st.lists(st.integers(0, 3), min_size=1, unique=True),
    harder=st.sampled_from([-1, 0, 2]),
)
def test_only_what_is_open_changes(engine, song, demo, chart, start, length, lanes, harder):
    ranges = [(start, start + length)]
    locked = chart[np.arange(len(chart)) % 7 == 0]
    pairs = list(zip(locked.start.tolist(), locked.lane.tolist(), strict=True))
    new = engine.rewrite(song, chart, Rewrite(ranges, lanes, pairs, harder), 1)[0].notes

    def closed(notes):
        return notes[~(within(notes.start, ranges) & np.isin(notes.lane, lanes or range(4)))]

    assert closed(new) == closed(chart)
    assert as_set(locked) <= as_set(new)
    assert faults(new, demo.timing) == []


def test_harder_and_easier_move_the_section(engine, song, chart):
    easier, same, harder = (star_rating(section(engine, song, chart, harder=h)) for h in (-1, 0, 1))
    assert easier + 0.5 < same < harder - 0.5


def test_a_drawn_curve_is_followed(engine, song, demo, chart):
    notes = section(
        engine, song, chart, strokes=[Stroke("ln", *SECTION[0], [(20_000, 0), (25_000, 0.9)])]
    )
    early, late = notes[notes.start < 19_000], notes[notes.start > 25_000]
    assert (
        measure_style(early, demo.timing)["ln"]
        < 0.2
        < 0.65
        < measure_style(late, demo.timing)["ln"]
    )


def test_a_ramp_of_stars_is_met_in_each_quarter(engine):
    demo = DemoSong(seconds=70)
    song = engine.listen(demo.samples(), demo.timing)
    (before,) = engine.generate(song, [Target(4, 3)], 1)
    ramp = Stroke("stars", 4000, 64_000, [(4000, 1.2), (64_000, 4)])
    (made,) = engine.rewrite(song, before.notes, Rewrite([(4000, 64_000)], strokes=[ramp]), 1)
    times, stars = local_stars(made.notes)
    quarters = [stars[(times - 4000) // 15_000 == n].mean() for n in range(4)]
    assert np.abs(np.array(quarters) - [1.55, 2.25, 2.95, 3.65]).mean() < 0.25


def test_a_stroke_acts_only_on_the_bars_that_it_covers(engine, song, demo, chart):
    notes = section(engine, song, chart, strokes=[Stroke("ln", 15_000, 21_000, [(0, 1)])])
    assert notes[notes.start < 20_000].is_hold.mean() > 0.9
    assert notes[notes.start > 23_000].is_hold.mean() < 0.6


def test_candidates_differ(engine, song, chart):
    one, other = engine.rewrite(song, chart, Rewrite(SECTION), 1, candidates=2)
    assert len({frozenset(as_set(notes)) for notes in (chart, one.notes, other.notes)}) == 3


def test_a_gap_is_found_and_filled_in_the_charts_manner(engine, song, demo, chart):
    rest = chart[~within(chart.start, SECTION)]
    ((start, end),) = engine.gaps(song, rest)
    assert (start, end) == pytest.approx(SECTION[0], abs=1500)
    (made,) = engine.rewrite(song, rest, Rewrite([(start, end)]), 1)
    assert engine.gaps(song, made.notes) == []
    assert made.style["ln"] == pytest.approx(measure_style(rest, demo.timing)["ln"], abs=0.05)


@seeded
@given(any_notes(last_ms=3000))
def test_validation_leaves_no_clash_and_changes_no_kept_note(notes):
    nothing = Notes.of(notes.keys, [], [], [])
    kept = playable(notes[::2], nothing)
    both = playable(notes[1::2], kept)
    assert as_set(kept) <= as_set(both)
    assert (both.next_in_lane - both.end >= 30).all()
    assert ((both.end - both.start)[both.is_hold] >= 30).all()


def test_a_missed_style_is_remarked_on(engine, song, chart):
    (made,) = engine.rewrite(song, chart, Rewrite(SECTION, [0], style=Style({"jack": 0.9})), 1)
    assert any(remark.startswith("jack 0.90 doesn't fit") for remark in made.remarks)


def test_strokes_work_past_the_last_note_each_by_itself_and_with_a_style(engine, song, chart):
    opening, ranges = chart[chart.end < 12_000], [(16_000, 23_000), (29_000, 37_000)]
    strokes = [
        Stroke("ln", *span, [(0, share)]) for span, share in zip(ranges, (1, 0), strict=True)
    ]
    rewrite = Rewrite(ranges, style=Style({"chords": 0}), strokes=strokes)
    notes = engine.rewrite(song, opening, rewrite, 1)[0].notes
    held, tapped = (notes[within(notes.start, [span])] for span in ranges)
    assert len(opening) + len(held) + len(tapped) == len(notes)
    assert held.is_hold.mean() > 0.85 and tapped.is_hold.mean() < 0.05
    assert len(held) == len(held.rows) > 10 and len(tapped) == len(tapped.rows) > 10
