import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from lanesmith.charting.engine import Engine
from lanesmith.charting.presets import PRESETS
from lanesmith.charting.targets import Fade, Style, StyleExample, Target
from lanesmith.checks.problems import find_problems
from lanesmith.listening.decoding import SAMPLE_RATE
from lanesmith.representation.style_axes import AXES, measure_style
from lanesmith_osu.errors import InputError
from lanesmith_osu.timing import RedLine, Timing
from tests.osu.maps import seeded


def faults(notes, timing):
    found = find_problems(notes, timing)
    return [p for p in found if p.severity == "problem" or p.kind == "short_hold"]


def mean_style(charts):
    return {axis: np.mean([made.style[axis] for made in charts]) for axis in AXES}


def make(engine, song, keys=4, stars=4.5, seed=1, **style):
    return engine.generate(song, [Target(keys, stars, Style(style))], seed)[0]


@pytest.mark.parametrize("keys", range(4, 10))
def test_every_key_count_meets_its_stars_without_faults(engine, song, demo, keys):
    ladder = (1, 3, 6, 10)
    charts = engine.generate(song, [Target(keys, stars) for stars in ladder], seed=keys)
    for stars, made in zip(ladder, charts, strict=True):
        assert (made.notes.keys, made.remarks) == (keys, ())
        assert made.stars == pytest.approx(stars, abs=0.1)
        assert faults(made.notes, demo.timing) == []


@settings(seeded, max_examples=12)
@given(
    keys=st.integers(4, 9),
    stars=st.floats(1, 10),
    style=st.dictionaries(st.sampled_from(AXES), st.sampled_from([0, 0.1, 0.5, 1])),
)
def test_any_request_gives_a_playable_chart_that_admits_its_misses(
    engine, song, demo, keys, stars, style
):
    made = make(engine, song, keys, stars, **style)
    assert faults(made.notes, demo.timing) == []
    said = " ".join(made.remarks)
    assert abs(made.stars - stars) <= 0.1 or "stars" in said
    for axis, share in style.items():
        assert abs(made.style[axis] - share) <= 0.0501 or f"{axis} {share:.2f}" in said


@pytest.mark.parametrize("keys", [4, 7])
@pytest.mark.parametrize(
    ("axis", "share"),
    [
        ("ln", 0.6),
        ("inverse", 0.7),
        ("short_ln", 0.6),
        ("jack", 0.25),
        ("delay", 0.3),
        ("chords", 0.7),
    ],
)
def test_an_axis_is_met_while_the_stars_hold(engine, song, keys, axis, share):
    charts = engine.generate(song, [Target(keys, 4.5, Style({axis: share}))] * 3, 1)
    assert mean_style(charts)[axis] == pytest.approx(share, abs=0.05)
    assert np.median([made.stars for made in charts]) == pytest.approx(4.5, abs=0.1)


def test_ln_zero_gives_no_holds(engine, song):
    assert not make(engine, song, ln=0, inverse=0.5).notes.is_hold.any()


def test_a_seed_gives_one_chart_and_another_seed_another(engine, song):
    one, again, other = (make(engine, song, seed=seed).notes for seed in (1, 1, 2))
    assert one == again
    shared = np.intersect1d(one.start * 4 + one.lane, other.start * 4 + other.lane)
    assert len(shared) < 0.6 * len(one)


def test_a_set_is_a_family(engine, song):
    easy, hard = (m.notes for m in engine.generate(song, [Target(4, 2), Target(7, 4)], 1))
    assert np.isin(easy.rows, hard.rows).mean() > 0.9


def test_silence_gets_no_notes(engine, demo):
    samples = demo.samples()
    samples[15 * SAMPLE_RATE : 22 * SAMPLE_RATE] = 0
    rows = make(engine, engine.listen(samples, demo.timing), stars=8).notes.rows
    assert not ((rows > 15_100) & (rows < 21_900)).any()
    assert rows[0] < 5000 and rows[-1] > 30_000


def test_notes_follow_a_change_of_tempo(engine, demo):
    timing = Timing((*demo.timing.reds, RedLine(20_130.4, 60_000 / 187.3, 3)))
    made = make(engine, engine.listen(demo.samples(), timing), ln=0.4)
    assert faults(made.notes, timing) == []


def test_an_example_gives_its_style(engine, song, demo):
    shown = make(engine, song, ln=0.4, jack=0.2, chords=0.6)
    look = Style(like=[StyleExample(shown.notes, demo.timing)])
    charts = engine.generate(song, [Target(4, 4.5, look)] * 3, 2)
    assert mean_style(charts) == pytest.approx(shown.style, abs=0.05)


def test_a_blend_lies_between_and_a_fade_goes_from_one_to_the_other(engine, song, demo):
    stream, chordjack = Style(presets={"stream": 1}), Style(presets={"chordjack": 1})
    half = Style(presets={"stream": 1, "chordjack": 1})
    targets = [Target(4, 4, half), Target(4, 4, stream, Fade(chordjack, 15_000, 25_000))]
    blend, fade = engine.generate(song, targets, 1)
    few, many = (PRESETS[name]["chords"] for name in ("stream", "chordjack"))
    assert blend.style["chords"] == pytest.approx((few + many) / 2, abs=0.05)
    for part, share in ((fade.notes.start < 15_000, few), (fade.notes.start > 25_000, many)):
        assert measure_style(fade.notes[part], demo.timing)["chords"] == pytest.approx(
            share, abs=0.1
        )


@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_a_device_that_is_not_there_is_named(monkeypatch, device):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.raises(InputError, match=f"device {device}"):
        Engine.load(device=device)


@pytest.mark.parametrize("early_ms", [-50, 50])
def test_notes_land_on_the_sound_when_the_red_lines_miss_it(engine, demo, early_ms):
    (red,) = demo.timing.reds
    lines = (red._replace(time=red.time - early_ms + beats * red.beat_length) for beats in (0, 48))
    timing = Timing(tuple(lines))
    notes = make(engine, engine.listen(demo.samples(), timing), stars=2.5).notes
    assert (demo.timing.unsnap(notes.rows, (4,)) < 2).mean() > 0.95
    assert faults(notes, timing) == []
