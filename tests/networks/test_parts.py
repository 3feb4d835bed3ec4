import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lanesmith.networks.layers import transformer
from lanesmith.noter.passes import KNOWN, decoding_order
from lanesmith.planner.model import REQUEST_FEATURES, Planner
from lanesmith.planner.music import no_music
from lanesmith.planner.sampling import sample_plans
from lanesmith.representation.plan import CHANNELS
from lanesmith.representation.rows import Rows
from lanesmith.representation.style_axes import measure_style
from lanesmith_osu.grid import BeatGrid
from lanesmith_osu.notes import Notes
from lanesmith_osu.timing import RedLine, Timing
from tests.osu.maps import seeded


@st.composite
def timings(draw):
    times = draw(st.lists(st.integers(-20, 150), min_size=1, max_size=4, unique=True))
    bpm, meter = st.floats(40, 480), st.integers(1, 9)
    return Timing(tuple(RedLine(100.3 * t, 60_000 / draw(bpm), draw(meter)) for t in sorted(times)))


@seeded
@given(timings())
def test_every_usable_tick_is_snapped_and_survives_being_written(timing):
    grid = BeatGrid.over(timing, 20_000)
    ticks = np.flatnonzero(grid.usable)
    times = grid.written_time_of(ticks)
    assert times[0] >= 0 and times[-1] < 20_000 and (np.diff(times) > 0).all()
    assert timing.unsnap(times).max() < 2
    rows = Rows.from_notes(Notes.of(4, times, times, ticks % 4), grid)
    assert np.array_equal(rows.tick, ticks)


@pytest.mark.parametrize("bpm", [45, 90, 180, 360])
def test_octaves_of_a_tempo_share_one_grid(bpm):
    assert BeatGrid.over(Timing.steady(bpm), 10_000).length == pytest.approx(60_000 / 180)


def test_the_axes_count_what_they_say():
    # At 150 BPM: a short hold that fills its gap, a long hold, a chord, a jack and a grace note.
    notes = Notes.of(4, [0, 0, 200, 250, 1000], [100, 600, 200, 250, 1000], [0, 1, 0, 2, 3])
    assert measure_style(notes, Timing.steady(150)) == pytest.approx(
        {"ln": 0.4, "inverse": 0.5, "short_ln": 0.5, "jack": 0.2, "delay": 0.25, "chords": 0.25}
    )


@seeded
@given(st.sets(st.integers(0, 200), min_size=1), st.integers(2, 32))
def test_neighbours_are_never_decided_in_one_pass(masked, stride):
    masked = np.isin(np.arange(201), list(masked))
    order = decoding_order(masked, stride)
    assert order.max() < stride and np.array_equal(order != KNOWN, masked)
    assert not (masked[1:] & (np.diff(order) == 0)).any()


@torch.no_grad()
def test_attention_sees_only_its_window_wherever_it_is_cut():
    torch.manual_seed(0)
    layers, song = transformer(64, depth=2, reach=8), torch.randn(1, 300, 64)
    assert torch.allclose(layers(song)[:, 116:184], layers(song[:, 100:200])[:, 16:84], atol=1e-5)


@torch.no_grad()
def test_inpainting_keeps_what_is_given_and_listens_to_it():
    torch.manual_seed(0)
    planner, shape = Planner().eval(), (2, 12, len(CHANNELS))
    given = np.full(shape, np.nan)
    given[0, :6], given[1, :6] = -1, 1
    inputs = no_music(12), np.zeros((2, 12, REQUEST_FEATURES))
    plans = sample_plans(planner, *inputs, given, np.zeros(shape))
    assert np.array_equal(plans[:, :6], given[:, :6])
    assert np.abs(plans[0, 6:] - plans[1, 6:]).max() > 0.01
