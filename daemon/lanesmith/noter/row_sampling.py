"""Filling masked beats with rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from lanesmith.networks.tracing import traced
from lanesmith.noter.inputs import ROW
from lanesmith.noter.masked_chart import MaskedChart
from lanesmith.noter.pacing import Pacing, rows_due
from lanesmith.noter.passes import Passes, decoding_order
from lanesmith.noter.rows import SLOTS, BeatWindows, RowModel, beat_tokens, beat_windows, slots_of
from lanesmith.noter.sampling import Sampling
from lanesmith.noter.steering import Control, Draws, Steering
from lanesmith.representation.style_axes import FEW_DELAYS, STEERED_AXES, is_delay
from lanesmith_osu.grid import TICKS_PER_BEAT

_OUT_OF_BOUNDS = 500.0  # logits against each row that a figure may not have, or lacks
_DELAY = STEERED_AXES.index("delay")
_GAPS = np.arange(TICKS_PER_BEAT + 1)


class _Beats(NamedTuple):
    windows: BeatWindows
    draws: Draws
    preference: Any  # beats, figures
    delays: Any  # beats, figures
    due: Any  # beats: its rows
    pace: Any  # beats, 1: logits against a row, for each that its passage is ahead
    free: Any  # beats: the slots that may be filled, as bits
    forced: Any  # beats: a token with the rows that it has anyway


def _gap_counts(figures: np.ndarray) -> np.ndarray:
    """Lengths in ticks by figures: how many such gaps each has, if a row follows on the beat."""
    figure, slot = np.nonzero(np.c_[figures, np.ones(len(figures))])
    inside, counts = np.diff(figure) == 0, np.zeros((len(_GAPS), len(figures)), np.float32)
    np.add.at(counts, (np.diff(np.r_[SLOTS, TICKS_PER_BEAT][slot])[inside], figure[1:][inside]), 1)
    return counts


def _breaks_chords(chart: MaskedChart) -> np.ndarray:
    """For each bar."""
    return chart.shares.asked[:, _DELAY] > FEW_DELAYS


def _leanings(chart: MaskedChart, beats: np.ndarray, sampling: Sampling) -> np.ndarray:
    """Beats by SLOTS: logits for a row, from what is heard and from how hard the bar should be."""
    inputs, ticks = chart.inputs, beats[:, None] * TICKS_PER_BEAT + SLOTS
    gain = chart.by_level(sampling.row_push) * np.where(
        chart.has_set_chords, sampling.row_push_alone, 1
    )
    push = (gain * chart.push)[inputs.bar_of(ticks)]
    if not inputs.has_audio:
        return push
    own = inputs.scores[ticks, ROW].clip(-12, 8)
    # A row that not even a hard chart would have is filler, unless it is of a broken chord.
    veto = sampling.hard_chart_veto * ~_breaks_chords(chart)[inputs.bar_of(ticks)]
    in_hard_chart = -np.logaddexp(0, -np.maximum(own, chart.hard_rows[ticks]))
    heard = own + veto * in_hard_chart
    return push + sampling.row_bias + sampling.row_hearing * heard


@traced
def _decide(
    model: RowModel,
    part: _Beats,
    state: Tensor,
    control: Control,
    pacing: Pacing,
    sampling: Sampling,
) -> Tensor:
    rows = model.figures.sum(1, keepdim=True)
    logits = (model(part.windows, state) + part.preference) / sampling.row_temperature
    logits = logits - part.pace * pacing.ahead(part.windows.near) * rows.T
    figure = control.choose(logits, part.draws, part.delays[..., None], rows, adds=True)
    state.index_copy_(0, part.draws.own, model.figure_tokens()[figure] & part.free | part.forced)
    pacing.record(part.draws.own, rows[figure, 0] - part.due)
    return figure


def sample_rows(model: RowModel, charts: Sequence[MaskedChart], sampling: Sampling) -> None:
    """Sets `has_row`."""
    for chart in charts:
        chart.has_row |= chart.bounds.required & chart.free.any(1)
    frees = [chart.bounds.open & chart.free.any(1) & ~chart.has_row for chart in charts]
    charts = [chart for chart, free in zip(charts, frees, strict=True) if free.any()]
    if not charts:
        return
    device, figures = model.figures.device, model.figures.cpu().numpy()
    steering = Steering(
        [chart.shares for chart in charts],
        ["delay"],
        device,
        1 + 2 * sampling.row_hearing,
    )
    gaps, windows, orders = _gap_counts(figures), [], []
    tokens = [beat_tokens(chart.has_row) for chart in charts]
    for number, (chart, free) in enumerate(zip(charts, filter(np.any, frees), strict=True)):
        grid, masked = chart.inputs.grid, chart.masked.reshape(-1, TICKS_PER_BEAT).max(1)
        orders.append(decoding_order(masked, sampling.beat_stride))
        beats = np.flatnonzero(masked)
        bar, start = grid.bar_of_beat[beats], grid.start[beats]
        allowed, forced = beat_tokens(free)[beats], tokens[number][beats]
        wrong = (~slots_of(allowed | forced) * 1.0 - slots_of(forced)) @ figures.T
        gap_ms = grid.length[beats, None] * _GAPS / TICKS_PER_BEAT
        breaches = sampling.breach * chart.penalties.gap(start, gap_ms) @ gaps
        # What is heard says little about the rows of a stream, or of broken chords.
        is_paced = ~chart.has_set_chords & ~_breaks_chords(chart)
        windows.append(
            _Beats(
                beat_windows(chart.inputs, orders[-1], beats),
                steering.draws(number, beats, bar, chart.rng),
                _leanings(chart, beats, sampling) @ figures.T - breaches - _OUT_OF_BOUNDS * wrong,
                is_delay(gap_ms, grid.timing.beat_length_at(start)[:, None]) @ gaps,
                rows_due(chart)[beats],
                sampling.row_pace * is_paced[bar, None],
                allowed,
                forced,
            )
        )
    passes = Passes(windows, tokens, orders, device, sampling.pointers)
    pacing = Pacing.of(passes.state)
    for part in passes:
        _decide(model, part, passes.state, steering.control, pacing, sampling=sampling)
    steering.remember()
    for chart, chosen in zip(charts, passes.tokens(), strict=True):
        chart.has_row.reshape(-1, TICKS_PER_BEAT)[:, SLOTS] = slots_of(chosen)
