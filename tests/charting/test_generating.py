import re

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from lanesmith.charting.engine import Engine
from lanesmith.charting.presets import PRESETS
from lanesmith.charting.targets import Fade, Style, StyleExample, Target
from lanesmith.checks.problems import find_problems
from lanesmith.demo_song import DemoSong
from lanesmith.evaluation.tells import motifs
from lanesmith.listening.decoding import SAMPLE_RATE
from lanesmith.noter.sampling import Sampling
from lanesmith.representation.style_axes import AXES, is_bracket, measure_style
from lanesmith_osu.errors import InputError
from lanesmith_osu.timing import RedLine, Timing
from tests.charting.grooves import drums_and_tune, groove
from tests.osu.maps import seeded


def faults(notes, timing):
    found = find_problems(notes, timing)
    return [p for p in found if p.severity == "problem" or p.kind in ("short_hold", "fast_jack")]


def mean_style(charts):
    return {axis: np.mean([made.style[axis] for made in charts]) for axis in AXES}


def make(engine, song, keys=4, stars=4.5, seed=1, **style):
    return engine.generate(song, [Target(keys, stars, Style(style))], seed)[0]


@pytest.mark.parametrize("keys", range(4, 10))
def test_every_key_count_meets_its_stars_without_faults(engine, song, demo, keys):
    ladder = (1, 3, 6)
    charts = engine.generate(song, [Target(keys, stars) for stars in ladder], seed=keys)
    for stars, made in zip(ladder, charts, strict=True):
        assert (made.notes.keys, made.remarks) == (keys, ())
        assert made.stars == pytest.approx(stars, abs=0.1)
        assert faults(made.notes, demo.timing) == []


def test_a_song_too_slow_for_its_stars_gets_the_nearest_and_a_rate(engine):
    samples, timing, _ = groove(bpm=130)
    made = make(engine, engine.listen(samples, timing), stars=7.5)
    assert 3.75 < made.stars < 7 and faults(made.notes, timing) == []
    (remark,) = made.remarks
    rate = float(
        re.fullmatch(r".*the nearest is [\d.]+\. Try a rate (.*) times as high\.", remark)[1]
    )
    assert made.stars * rate == pytest.approx(7.5, abs=0.35)


@pytest.mark.parametrize("bpm", [110, 160])
@pytest.mark.parametrize("swing", [0.5, 0.55, 0.6, 0.66, 0.71, 0.75])
def test_no_note_comes_where_nothing_sounds(engine, bpm, swing):
    samples, timing, sounds = groove(bpm, swing, seconds=20, hat_ms=60, drone=0.05)
    for made in engine.generate(engine.listen(samples, timing), [Target(4, 2), Target(4, 3)], 1):
        miss = np.abs(made.notes.rows[:, None] - sounds).min(1)
        assert (miss > 20).mean() < 0.05 and len(miss) > 0.6 * len(sounds)


def test_presets_have_their_triples_and_brackets(engine, song):
    names = {"stream": 4, "handstream": 4, "chordjack": 4, "bracket": 7}
    targets = [Target(keys, 4, Style(presets={name: 1})) for name, keys in names.items()]
    stream, hands, jacks, brackets = (m.notes.pressed for m in engine.generate(song, targets, 1))
    triples = [(pressed.sum(1) > 2).mean() for pressed in (stream, hands, jacks)]
    assert triples == pytest.approx([0.01, 0.14, 0.36], abs=0.09)
    assert (jacks[1:] == jacks[:-1]).all(1).mean() < 0.2
    assert is_bracket(brackets[1:], brackets[:-1]).mean() == pytest.approx(0.33, abs=0.07)
    with pytest.raises(InputError, match="6K or more"):
        engine.generate(song, [Target(4, 4, Style(presets={"bracket": 1}))], 1)


def test_following_a_layer_moves_rows_to_it(engine):
    samples, timing, drums, tune = drums_and_tune(bpm=170)
    song = engine.listen(samples, timing)
    charts = engine.generate(song, [Target(4, 1, follow=f) for f in ("melody", "drums")], 1)
    on_tune = [(np.abs(made.notes.rows[:, None] - tune).min(1) < 20).mean() for made in charts]
    on_drums = [(np.abs(made.notes.rows[:, None] - drums).min(1) < 20).mean() for made in charts]
    assert on_tune[0] > on_tune[1] + 0.3 and on_drums[1] > on_drums[0] + 0.3


def test_a_legato_note_may_get_a_row(engine):
    samples, timing, _, tune = drums_and_tune()
    song = engine.listen(samples, timing)
    assert song.playable[song.grid.nearest_ticks(tune)].mean() > 0.8  # some repeat the last note


def test_repeated_music_brings_its_patterns_back_through_the_pointers(engine):
    demo = DemoSong(seconds=80)  # its form comes round after 24 bars
    song, recurring = engine.listen(demo.samples(), demo.timing), []
    for pointers in (True, False):
        varied = Engine(engine.model, "", Sampling(pointers=pointers))
        charts = varied.generate(song, [Target(7, 3)] * 3, 1)
        recurring.append(np.mean([np.divide(*motifs(made.notes)) for made in charts]))
    assert recurring[0] > recurring[1] + 0.1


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


def test_chords_make_way_for_a_low_share_of_jacks(engine, song):
    made = make(engine, song, stars=4, jack=0.03)
    assert made.style["jack"] == pytest.approx(0.03, abs=0.05)


@pytest.mark.parametrize("keys", [5, 7, 9])
def test_an_easy_chart_uses_its_lanes_evenly(engine, keys):
    demo = DemoSong(seconds=120)
    notes = make(engine, engine.listen(demo.samples(), demo.timing), keys, stars=1.5).notes
    assert np.abs(notes.pressed.sum(0) * keys / len(notes) - 1).max() < 0.3


def test_ln_zero_gives_no_holds(engine, song):
    assert not make(engine, song, ln=0, inverse=0.5).notes.is_hold.any()


def test_a_seed_gives_one_chart_and_another_seed_another(engine, song):
    one, again, other = (make(engine, song, seed=seed).notes for seed in (1, 1, 2))
    assert one == again
    _, mine, theirs = np.intersect1d(one.rows, other.rows, return_indices=True)
    assert (one.pressed[mine] == other.pressed[theirs]).all(1).mean() < 0.45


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
