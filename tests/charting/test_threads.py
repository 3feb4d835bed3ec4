"""Graphs and threads only make the work faster."""

import threading

import pytest

from lanesmith.charting import pipeline
from lanesmith.charting.engine import Engine
from lanesmith.charting.targets import Rewrite, Style, Target
from lanesmith.noter import accent_sampling, hold_sampling, lane_sampling, row_sampling

STEERED = Style({"ln": 0.4, "jack": 0.1, "inverse": 0.5})
TARGETS = [Target(4, 2), Target(4, 3, STEERED), Target(7, 4, STEERED), Target(4, 3.5)]


def cells(charts):
    return [[x.tolist() for x in (c.notes.start, c.notes.end, c.notes.lane)] for c in charts]


def test_graphs_traced_on_one_token_choose_as_python_does(engine, song, monkeypatch):
    fresh, made = Engine.load(device="cpu"), engine.generate(song, TARGETS, 1)
    for target, chart in zip(TARGETS, made, strict=True):
        fresh.rewrite(song, chart.notes, Rewrite([(9000, 11000)], style=target.style), 1)
    by_graphs = fresh.generate(song, TARGETS, 2)
    for stream in (row_sampling, accent_sampling, lane_sampling, hold_sampling):
        monkeypatch.setattr(stream, "_decide", stream._decide.__wrapped__)
    assert cells(by_graphs) == cells(fresh.generate(song, TARGETS, 2))


def test_charts_come_back_in_order_from_any_number_of_batches(engine, song, monkeypatch):
    monkeypatch.setattr(pipeline, "_BEATS_AT_ONCE", 1)
    shares = []
    made = engine.generate(song, TARGETS, 1, progress=lambda share, _: shares.append(share))
    assert [chart.notes.keys for chart in made] == [4, 4, 7, 4]
    assert [chart.stars for chart in made] == pytest.approx([2, 3, 4, 3.5], abs=0.2)
    assert shares == sorted(shares)


def test_a_failure_in_one_batch_is_the_one_raised_and_no_thread_is_left(engine, song):
    before, reports = threading.active_count(), []

    def fail_once(share, doing):
        reports.append(doing)
        if len(reports) == 3:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        engine.generate(song, TARGETS, 1, progress=fail_once)
    assert threading.active_count() == before
