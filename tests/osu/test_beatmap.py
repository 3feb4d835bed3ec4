import contextlib
import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lanesmith.checks.guidelines import describe
from lanesmith.checks.problems import find_problems
from lanesmith.drawing import draw_chart
from lanesmith_osu.beatmap import MAX_BYTES, Beatmap
from lanesmith_osu.errors import InputError
from lanesmith_osu.timing import RedLine
from lanesmith_osu.writing import SongInfo, derived_difficulty, new_difficulty
from tests.osu.maps import beatmap, osu_text, seeded, stream


def reading(chart):
    notes = chart.notes.columns.tolist()
    return chart.fields, notes, chart.timing, chart.background_filename, chart.stars


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", " \t\n").encode(),
        lambda text: text.replace("\n", "\n// a comment\n").encode(),
        lambda text: ("\n\n" + text.rstrip()).encode(),
        lambda text: text.partition("\n")[2].encode(),
    ],
)
def test_ways_of_saving_read_the_same(save):
    text = osu_text(title="勇者 // Re: [x]")
    assert reading(Beatmap.parse(save(text))) == reading(Beatmap.parse(text.encode()))
    assert Beatmap.parse(save(text)).title == "勇者 // Re: [x]"


def test_lanes_holds_and_bad_lines():
    objects = [
        "600,0,900.7,1,0",
        "128,0,500,128,0,750:0:0:0:0:",
        "-5,0,500,128,0,400:",
        "1,0,5,1,0,up:0",
    ]
    chart = beatmap(objects=[*objects, "1,0,NaN,1,0", "1,0,3e10,1,0", "1,0,5,0,0"])
    assert chart.notes.columns.T.tolist() == [[500, 500, 0], [500, 750, 1], [900, 900, 3]]


def test_sliders_in_a_mania_chart_are_holds():
    objects = ["0,0,0,2,0,L|9:9,2,70", "0,0,1000,2,0,L|9:9,1,140"]
    chart = beatmap(points=["0,500", "1000,-50,4,1,0,9,0,0"], objects=objects)
    assert chart.notes.end.tolist() == [500, 1250]


def test_other_modes_give_starts_in_one_lane_without_spinners():
    chart = beatmap(mode=0, objects=["9,9,10,1,0", "400,9,20,2,0,L|5:5,1,70", "9,9,30,12,0,900"])
    assert chart.keys == 1
    assert chart.notes.columns.T.tolist() == [[10, 10, 0], [20, 20, 0]]


def test_formats_before_v5_are_24_ms_later():
    chart = beatmap(format_version=4)
    assert (chart.notes.start[0], chart.reds[0].time, chart.preview_ms) == (1024, 1024, 5024)


def test_red_lines_as_the_game_takes_them():
    points = ["90,-5,4,1,0,9,1,0", "-10.5,400", "-10.5,300", "20,NaN", "30,1e300", "40,7e4,0"]
    assert beatmap(points=[*points, "50,500,4,1,0,9,0,0", "60,5E+2,3"]).reds == [
        RedLine(-10.5, 400, 4),
        RedLine(40, 60000, 4),
        RedLine(60, 500, 3),
        RedLine(90, 6, 4),
    ]


def test_the_last_green_line_at_a_time_sets_kiai():
    points = ["0,500", "10,-100,4,1,0,9,0,1", "10,500,4,1,0,9,1,0", "20,NaN,4,1,0,9,0,0"]
    assert beatmap(points=[*points, "30,500,4,1,0,9,1,9"]).kiai == [(10, 20), (30, math.inf)]


@pytest.mark.parametrize(
    ("points", "cause"), [([], "no red line$"), (["0,1e-9", "5,9e8"], "musical tempo")]
)
def test_unusable_timing_names_its_cause(points, cause):
    with pytest.raises(InputError, match=cause):
        _ = beatmap(points=points).timing


def test_files_that_are_no_beatmaps(tmp_path):
    (tmp_path / "text.osu").write_text("hello")
    with (tmp_path / "huge.osu").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    for name, cause in [("text", "not an osu! beatmap"), ("huge", "32 MB"), ("gone", "be read")]:
        with pytest.raises(InputError, match=f"{name}.osu: .*{cause}"):
            Beatmap.read(tmp_path / f"{name}.osu")


def test_the_head_has_the_fields_however_long_they_are(tmp_path):
    for tags in ("short", "long " * 2000):
        (tmp_path / "a.osu").write_text(osu_text(tags=tags, objects=stream(count=500)))
        head, whole = Beatmap.read_head(tmp_path / "a.osu"), Beatmap.read(tmp_path / "a.osu")
        assert (head.fields, head.background_filename) == (whole.fields, "bg.jpg")


FUZZED = re.split(
    r"([,:\n])",
    osu_text(
        points=["0,500,4,1,0,9,1,0", "900,-50,4,1,0,9,0,1", "2000,250,3,1,0,9,1,0"],
        events=['0,0,"bg.jpg"', "2,3000,4000"],
        objects=[
            *stream(count=3),
            "9,9,2e3,2,0,B|5:5,1,70",
            "9,9,2500,8,0,2900",
            "9,9,5e3,128,0,6e3",
        ],
    ),
)
NASTY = st.sampled_from(
    [
        "",
        "0",
        "1",
        "2",
        "3",
        "-1",
        "128",
        "9000",
        "NaN",
        "inf",
        "1e-300",
        "2147483647",
        "-2147483647",
        "1e99",
        "1_0",
        "٣",
        "[Events]",
        "//",
    ]
)


@settings(seeded, max_examples=250)
@given(
    st.sampled_from("0123"),
    st.dictionaries(st.integers(0, len(FUZZED) - 1), NASTY | st.text(max_size=3), max_size=12),
    st.binary(max_size=4),
)
def test_fuzzed_files_give_a_result_or_our_error(mode, changes, tail):
    text = "".join(changes.get(at, part) for at, part in enumerate(FUZZED))
    with contextlib.suppress(InputError):
        chart = Beatmap.parse(text.replace("Mode: 3", f"Mode: {mode}").encode() + tail)
        notes, timing = chart.notes, chart.timing
        assert ((notes.lane >= 0) & (notes.lane < chart.keys) & (notes.end >= notes.start)).all()
        assert all(60 <= red.beat_length <= 4000 and red.meter > 0 for red in timing.reds)
        find_problems(notes, timing), describe(notes, timing, 3)
        if notes.end.max(initial=0) < 60_000 and notes.start.min(initial=0) > -60_000:
            made = new_difficulty(notes, SongInfo.of(chart, in_set=True), seed=0).beatmap
            assert made.notes == notes == derived_difficulty(chart, notes).beatmap.notes
            assert chart.stars >= 0


def test_endless_sliders_are_not_rated():
    with pytest.raises(InputError, match="can't be rated"):
        _ = beatmap(mode=0, objects=[f"9,9,{at},2,0,L|99999:9,9000,1e5" for at in range(999)]).stars


def test_notes_weeks_apart_can_be_drawn():
    chart = beatmap(objects=["9,9,-2147483647,1,0", "9,9,2147483647,1,0"])
    assert draw_chart(chart.notes, chart.timing).startswith(b"\x89PNG")


def test_too_many_notes_are_refused_before_any_is_read(monkeypatch):
    monkeypatch.delattr("lanesmith_osu.lines.HitObject.parse")
    Beatmap.parse(osu_text(objects=["64,192,1000,1,0"] * 200_000).encode())
    with pytest.raises(InputError, match="limit of 200,000 notes"):
        Beatmap.parse(osu_text(objects=["64,192,1000,1,0"] * 200_001).encode())
