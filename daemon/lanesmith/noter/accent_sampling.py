"""Giving masked rows their chords and holds."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from lanesmith.checks.limits import FASTEST_JACK_MS, MOST_PRESSES
from lanesmith.networks.tracing import traced
from lanesmith.noter.accents import (
    ACCENTS,
    NEIGHBOURS,
    AccentModel,
    AccentWindows,
    accent_tokens,
    accent_windows,
)
from lanesmith.noter.masked_chart import HOLDS, MOST_PUSH, NOTES, MaskedChart
from lanesmith.noter.pacing import Pacing, sizes_due
from lanesmith.noter.passes import Passes, decoding_order
from lanesmith.noter.sampling import Sampling
from lanesmith.noter.steering import Control, Draws, Steering
from lanesmith.representation.style_axes import JACK_MS, STEERED_AXES
from lanesmith_osu.grid import TICKS_PER_BEAT

_SIZE, _HOLDS = ACCENTS.T
_HAS_HOLDS = np.sign(_HOLDS - 0.5)
_NEXT_TO = slice((NEIGHBOURS < 0).sum() - 1, (NEIGHBOURS < 0).sum() + 1)
# Two chords that fill more than the lanes must share one. Shares of jacks, and the logits against.
_FORCED_JACK = (0.03, 0.2), (9, 0)


class _Tables(NamedTuple):
    """Each has a row for each accent."""

    counts: Tensor  # its notes and holds
    counted: Tensor  # by steered axis
    possible: Tensor
    alike: Tensor  # for each other accent: has its size; also agrees on holds; differs in that


@cache
@torch.inference_mode(False)
def _tables(device: torch.device) -> _Tables:
    same_size, same_kind = _SIZE[:, None] == _SIZE, _HAS_HOLDS[:, None] == _HAS_HOLDS
    tables = (
        ACCENTS,
        np.c_[_SIZE > 1, _SIZE > 2, _HOLDS],
        np.c_[_SIZE > 0, _SIZE > 0, _SIZE],
        np.stack([same_size, same_size & same_kind, same_size & ~same_kind]),
    )
    return _Tables(*(torch.from_numpy(table.astype(np.float32)).to(device) for table in tables))


class _Rows(NamedTuple):
    windows: AccentWindows
    draws: Draws
    preference: Any  # rows, ACCENTS
    leanings: Any  # rows, 2, ACCENTS
    due: Any  # rows: its notes
    pace: Any  # rows, ACCENTS: logits against each size, for each note that its passage is ahead
    too_close: Any  # rows, 2, NEIGHBOURS: earlier and later rows that it can't share a lane with
    jack_cost: Any  # rows, 2: logits for each jack that it would force, before and after it
    keys: Any  # rows, 1
    temperature: Any  # rows, 1: of the size


def _preference(
    chart: MaskedChart, tick: np.ndarray, rows: np.ndarray, sampling: Sampling
) -> np.ndarray:
    own = tick[rows]
    added, held = (ACCENTS - chart.counts[own, None]).transpose(2, 0, 1)
    fits = (
        (_SIZE > 0)
        & (np.maximum(MOST_PRESSES, chart.counts[own, :1]) >= _SIZE)
        & (held >= 0)
        & (held <= added)
        & (added <= chart.free[own].sum(1)[:, None])
    )
    allowed = fits & chart.bounds.allows(own, ACCENTS)
    fits = np.where(allowed.any(1, keepdims=True), allowed, fits)
    breaches = chart.penalties.size(chart.inputs.grid.time_of(tick))[rows]
    return np.where(
        fits, -sampling.breach * breaches[:, (_SIZE - 1).clip(0, chart.inputs.keys - 1)], -1e4
    )


def _leanings(
    chart: MaskedChart, tick: np.ndarray, heard: np.ndarray, sampling: Sampling
) -> np.ndarray:
    """Rows by 2 by ACCENTS: logits for its size, and for having holds or not."""
    beat, part = np.divmod(tick, TICKS_PER_BEAT)
    place = part + TICKS_PER_BEAT * (chart.inputs.grid.beat_in_bar[beat] % 2)
    chord, hold = heard.T
    # The network knows that chords fall on the beat. Told so twice, it would put them nowhere else.
    usual = np.bincount(place, chord) / (np.bincount(place) + 2)
    chord = sampling.chord_hearing * (chord - sampling.chord_centring * usual[place])
    company = np.convolve(hold, [0.25, 0.25, 0, 0.25, 0.25])[2:-2]
    hold = sampling.hold_hearing * (hold + sampling.hold_company * company)
    push = chart.by_level(sampling.chord_push) * chart.push.clip(max=MOST_PUSH)
    push = (push * ~chart.has_set_chords)[chart.inputs.bar_of(tick)]
    # A stronger sound gets a wider chord, up to half of the lanes.
    width = (_SIZE.clip(1, chart.inputs.keys // 2) - 1) ** 0.7
    size = np.outer(chord, width) + np.outer(push, _SIZE)
    return np.stack([size, np.outer(hold, _HAS_HOLDS)], 1)


def _tempered(logits: Tensor, rows: _Rows, alike: Tensor, sampling: Sampling) -> Tensor:
    """Three draws in one: the size, whether to hold, and how many. The last is left as it is."""
    own = logits.log_softmax(1)
    size, kind, rival = (own.exp() @ alike).clamp(min=1e-30).log().unbind()
    whether = F.logsigmoid((kind - rival + rows.leanings[:, 1]) / sampling.hold_temperature)
    return (size + rows.leanings[:, 0]) / rows.temperature + whether + own - kind


@traced
def _decide(
    model: AccentModel,
    part: _Rows,
    state: Tensor,
    control: Control,
    pacing: Pacing,
    sampling: Sampling,
) -> Tensor:
    tables, near = _tables(state.device), part.windows.near
    logits = model(part.windows, state) + part.preference
    logits = _tempered(logits, part, tables.alike, sampling) - part.pace * pacing.ahead(near)
    size = tables.counts[:, NOTES]
    logits = logits + sampling.joint_holds * (tables.counts[:, HOLDS] > 1)
    theirs = size.clamp(min=1)[state[near]]
    room = part.keys - (part.too_close * theirs[:, None]).sum(2).amax(1, keepdim=True)
    forced = (size + theirs[:, _NEXT_TO, None] - part.keys[:, None]).clamp(min=0)
    logits = logits - 1e3 * (size - room).clamp(min=0)
    logits = logits - (part.jack_cost[..., None] * forced).sum(1)
    chosen = control.choose(logits, part.draws, tables.counted, tables.possible)
    state.index_copy_(0, part.draws.own, chosen)
    pacing.record(part.draws.own, size[chosen] - part.due)
    return chosen


def sample_accents(model: AccentModel, charts: Sequence[MaskedChart], sampling: Sampling) -> None:
    """Sets `counts`."""
    charts = [chart for chart in charts if chart.free[chart.has_row].any()]
    if not charts:
        return
    device, ticks = model.traits.device, [np.flatnonzero(chart.has_row) for chart in charts]
    steering = Steering(
        [chart.shares for chart in charts],
        ["chords", "triples", "ln"],
        device,
        1 / sampling.hold_temperature,
    )
    windows, orders = [], []
    for number, (chart, tick) in enumerate(zip(charts, ticks, strict=True)):
        masked, time = chart.free[tick].any(1), chart.inputs.grid.time_of(tick)
        orders.append(decoding_order(masked, sampling.accent_stride))
        rows = np.flatnonzero(masked)
        fixed = accent_windows(chart.inputs, tick, orders[-1], rows)
        apart = np.abs(np.r_[np.inf, time][fixed.near] - time[rows, None])
        bar = chart.inputs.bar_of(tick[rows])
        jack = np.nan_to_num(chart.shares.asked[bar, STEERED_AXES.index("jack")], nan=1)
        # Chords up to half of the lanes can keep the pace, unless their share is asked for.
        pace = np.outer(~chart.has_set_chords[bar], _SIZE.clip(max=chart.inputs.keys // 2))
        windows.append(
            _Rows(
                fixed,
                steering.draws(number, rows, bar, chart.rng),
                _preference(chart, tick, rows, sampling),
                _leanings(chart, tick[rows], fixed.logits, sampling),
                sizes_due(chart, tick)[rows],
                sampling.note_pace * pace,
                (apart < FASTEST_JACK_MS)[:, None] & (np.sign(NEIGHBOURS) == [[-1], [1]]),
                np.interp(jack, *_FORCED_JACK)[:, None] * (apart[:, _NEXT_TO] <= JACK_MS),
                np.full((len(rows), 1), chart.inputs.keys),
                np.full(
                    (len(rows), 1), np.interp(chart.inputs.keys, (4, 7), sampling.size_temperature)
                ),
            )
        )
    tokens = [accent_tokens(chart.counts[tick]) for chart, tick in zip(charts, ticks, strict=True)]
    passes = Passes(windows, tokens, orders, device, sampling.pointers)
    pacing = Pacing.of(passes.state)
    for part in passes:
        _decide(model, part, passes.state, steering.control, pacing, sampling=sampling)
    steering.remember()
    for chart, tick, filled in zip(charts, ticks, passes.tokens(), strict=True):
        chart.counts[tick] = ACCENTS[filled]
