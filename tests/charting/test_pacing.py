"""Passages keep to their plan, and the first draft to its stars."""

import numpy as np
import pytest

from lanesmith.charting import star_search
from lanesmith.charting.draft import Draft
from lanesmith.charting.engine import Engine
from lanesmith.charting.targets import Target
from lanesmith.demo_song import DemoSong
from lanesmith.noter.sampling import Sampling
from lanesmith.representation.plan import RATE, SIZE

TARGETS = [Target(keys, stars) for keys in (4, 7) for stars in (2, 3, 4)]


@pytest.fixture
def first_drafts(monkeypatch):
    charts, masked = [], Draft.masked
    monkeypatch.setattr(star_search, "MOST_ROUNDS", 1)
    monkeypatch.setattr(Draft, "masked", lambda *given: charts.append(x := masked(*given)) or x)
    return charts


def drift(chart):
    """How far its passages' shares of the notes are from those planned."""
    grid = chart.inputs.grid
    planned = chart.plan[:, RATE] * chart.plan[:, SIZE] * np.diff(grid.bar_edges)
    made = np.bincount(chart.inputs.bar_of(np.arange(grid.ticks)), chart.counts[:, 0])
    return np.abs(np.convolve(planned / planned.sum() - made / made.sum(), np.ones(4) / 4)).sum()


def test_paced_passages_drift_less_from_their_plan(engine, song, first_drafts):
    drifts = []
    for sampling in (Sampling(), Sampling(row_pace=0, note_pace=0)):
        first_drafts.clear()
        for seed in range(3):
            Engine(engine.model, "", sampling).generate(song, TARGETS, seed)
        drifts.append(np.mean([drift(chart) for chart in first_drafts]))
    assert drifts[0] < drifts[1]


def test_a_slow_song_is_pushed_from_its_first_draft_on(engine, first_drafts, monkeypatch):
    slow = DemoSong(40, bpm=104)
    song, hard = engine.listen(slow.samples(), slow.timing), [Target(4, 5.5)]
    (foretold,) = engine.generate(song, hard, 1)
    monkeypatch.setattr(star_search, "_UNSURE", np.inf)
    (plain,) = engine.generate(song, hard, 1)
    assert abs(foretold.stars - 5.5) < abs(plain.stars - 5.5) - 0.2
