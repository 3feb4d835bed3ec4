"""Giving masked rows their chords and holds.

A row's size is drawn first, and then its holds, so that steering the holds can't change the chords.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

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
from lanesmith.noter.masked_chart import MOST_PUSH, MaskedChart
from lanesmith.noter.pacing import Pacing, sizes_due
from lanesmith.noter.passes import Passes, decoding_order
from lanesmith.noter.sampling import Sampling
from lanesmith.noter.steering import Control, Draws, Steering
from lanesmith.representation.style_axes import JACK_MS, STEERED_AXES
from lanesmith_osu.grid import TICKS_PER_BEAT

_SIZE, _HOLDS = ACCENTS.T
_SIZES = np.unique(_SIZE)
_NEXT_TO = slice((NEIGHBOURS < 0).sum() - 1, (NEIGHBOURS < 0).sum() + 1)
# Two chords that fill more than the lanes must share one. Shares of jacks, and the logits against.
_FORCED_JACK = (0.03, 0.2), (9, 0)
_RULED_OUT = 1e4


class _Tables(NamedTuple):
    size: Tensor  # ACCENTS
    holds: Tensor  # ACCENTS
    of_size: Tensor  # ACCENTS, _SIZES: whether it has that size
    sizes: Tensor  # _SIZES
    chords: Tensor  # _SIZES, 2: whether it is a chord, and a triple or more


@cache
@torch.inference_mode(False)
def _tables(device: torch.device) -> _Tables:
    tables = _SIZE, _HOLDS, _SIZE[:, None] == _SIZES, _SIZES, _SIZES[:, None] > [1, 2]
    return _Tables(*(torch.from_numpy(table.astype(np.float32)).to(device) for table in tables))


class _Sizes(NamedTuple):
    draws: Draws
    leanings: Any  # rows, _SIZES
    temperature: Any  # rows, 1
    due: Any  # rows: its notes
    pace: Any  # rows, _SIZES: logits against each, for each note that its passage is ahead
    too_close: Any  # rows, 2, NEIGHBOURS: earlier and later rows that it can't share a lane with
    jack_cost: Any  # rows, 2: logits for each jack that it would force, before and after it
    keys: Any  # rows, 1


class _Holds(NamedTuple):
    draws: Draws
    leaning: Any  # rows, 1: logits for having any


class _Rows(NamedTuple):
    windows: AccentWindows
    preference: Any  # rows, ACCENTS
    sizes: _Sizes
    holds: _Holds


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
    breaches = breaches[:, (_SIZE - 1).clip(0, chart.inputs.keys - 1)]
    return np.where(fits, -sampling.breach * breaches, -_RULED_OUT)


def _size_leanings(
    chart: MaskedChart, tick: np.ndarray, heard: np.ndarray, sampling: Sampling
) -> np.ndarray:
    beat, part = np.divmod(tick, TICKS_PER_BEAT)
    place = part + TICKS_PER_BEAT * (chart.inputs.grid.beat_in_bar[beat] % 2)
    # The network knows that chords fall on the beat. Told so twice, it would put them nowhere else.
    usual = np.bincount(place, heard) / (np.bincount(place) + 2)
    chord = sampling.chord_hearing * (heard - sampling.chord_centring * usual[place])
    push = chart.by_level(sampling.chord_push) * chart.push.clip(max=MOST_PUSH)
    push = (push * ~chart.has_set_chords)[chart.inputs.bar_of(tick)]
    # A stronger sound gets a wider chord, up to half of the lanes.
    width = (_SIZES.clip(1, chart.inputs.keys // 2) - 1) ** 0.7
    return np.outer(chord, width) + np.outer(push, _SIZES)


def _sizes(
    chart: MaskedChart,
    tick: np.ndarray,
    rows: np.ndarray,
    fixed: AccentWindows,
    draws: Draws,
    sampling: Sampling,
) -> _Sizes:
    keys, time = chart.inputs.keys, chart.inputs.grid.time_of(tick)
    apart = np.abs(np.r_[np.inf, time][fixed.near] - time[rows, None])
    bar = chart.inputs.bar_of(tick[rows])
    jack = np.nan_to_num(chart.shares.asked[bar, STEERED_AXES.index("jack")], nan=1)
    return _Sizes(
        draws,
        _size_leanings(chart, tick[rows], fixed.logits[:, 0], sampling),
        np.full((len(rows), 1), np.interp(keys, (4, 7), sampling.size_temperature)),
        sizes_due(chart, tick)[rows],
        sampling.note_pace * np.outer(~chart.has_set_chords[bar], _SIZES.clip(max=keys // 2)),
        (apart < FASTEST_JACK_MS)[:, None] & (np.sign(NEIGHBOURS) == [[-1], [1]]),
        np.interp(jack, *_FORCED_JACK)[:, None] * (apart[:, _NEXT_TO] <= JACK_MS),
        np.full((len(rows), 1), keys),
    )


def _hold_leaning(heard: np.ndarray, sampling: Sampling) -> np.ndarray:
    company = np.convolve(heard, [0.25, 0.25, 0, 0.25, 0.25])[2:-2]
    return sampling.hold_hearing * (heard + sampling.hold_company * company)[:, None]


def _log_of_total(logits: Tensor, groups: Tensor) -> Tensor:
    """Rows by groups. `groups` is ACCENTS by groups, and a group that is ruled out stays so."""
    return (logits[..., None] + _RULED_OUT * (groups - 1)).logsumexp(1)


def _choose_size(
    logits: Tensor, rows: _Sizes, theirs: Tensor, ahead: Tensor, control: Control
) -> Tensor:
    """`theirs` has the neighbours' sizes."""
    tables = _tables(logits.device)
    logits = (_log_of_total(logits, tables.of_size) + rows.leanings) / rows.temperature
    room = rows.keys - (rows.too_close * theirs[:, None]).sum(2).amax(1, keepdim=True)
    jacks = (tables.sizes + theirs[:, _NEXT_TO, None] - rows.keys[:, None]).clamp(min=0)
    logits = logits - 1e3 * (tables.sizes - room).clamp(min=0) - rows.pace * ahead
    logits = logits - (rows.jack_cost[..., None] * jacks).sum(1)
    return control.choose(logits, rows.draws, tables.chords, tables.sizes[:, None].sign())


def _choose_holds(
    logits: Tensor, rows: _Holds, size: Tensor, control: Control, sampling: Sampling
) -> Tensor:
    """Gives the accent. Whether to hold is drawn sharply, and how many as the network has it."""
    tables = _tables(logits.device)
    logits = logits.masked_fill(tables.size != size[:, None], -torch.inf)
    any_held = tables.holds.sign()
    tap, held = _log_of_total(logits, torch.stack([1 - any_held, any_held], 1)).chunk(2, 1)
    whether = (held - tap + rows.leaning) / sampling.hold_temperature
    logits = logits - tap + any_held * (tap - held + whether)
    logits = logits + sampling.joint_holds * (tables.holds > 1)
    return control.choose(logits, rows.draws, tables.holds[:, None], tables.size[:, None])


@traced
def _decide(
    model: AccentModel,
    part: _Rows,
    state: Tensor,
    controls: tuple[Control, Control],
    pacing: Pacing,
    sampling: Sampling,
) -> Tensor:
    logits, near = model(part.windows, state) + part.preference, part.windows.near
    theirs = _tables(state.device).size.clamp(min=1)[state[near]]
    size = _choose_size(logits, part.sizes, theirs, pacing.ahead(near), controls[0])
    chosen = _choose_holds(logits, part.holds, size, controls[1], sampling)
    state.index_copy_(0, part.sizes.draws.own, chosen)
    pacing.record(part.sizes.draws.own, size - part.sizes.due)
    return chosen


def sample_accents(model: AccentModel, charts: Sequence[MaskedChart], sampling: Sampling) -> None:
    """Sets `counts`."""
    charts = [chart for chart in charts if chart.free[chart.has_row].any()]
    if not charts:
        return
    device, ticks = model.traits.device, [np.flatnonzero(chart.has_row) for chart in charts]
    chords, holds = (
        Steering([chart.shares for chart in charts], axes, device, 1 / sampling.hold_temperature)
        for axes in (["chords", "triples"], ["ln"])
    )
    windows, orders = [], []
    for number, (chart, tick) in enumerate(zip(charts, ticks, strict=True)):
        masked = chart.free[tick].any(1)
        orders.append(decoding_order(masked, sampling.accent_stride))
        rows = np.flatnonzero(masked)
        fixed = accent_windows(chart.inputs, tick, orders[-1], rows)
        where = number, rows, chart.inputs.bar_of(tick[rows]), chart.rng
        windows.append(
            _Rows(
                fixed,
                _preference(chart, tick, rows, sampling),
                _sizes(chart, tick, rows, fixed, chords.draws(*where), sampling),
                _Holds(holds.draws(*where), _hold_leaning(fixed.logits[:, 1], sampling)),
            )
        )
    tokens = [accent_tokens(chart.counts[tick]) for chart, tick in zip(charts, ticks, strict=True)]
    passes = Passes(windows, tokens, orders, device, sampling.pointers)
    pacing, controls = Pacing.of(passes.state), (chords.control, holds.control)
    for part in passes:
        _decide(model, part, passes.state, controls, pacing, sampling=sampling)
    chords.remember()
    holds.remember()
    for chart, tick, filled in zip(charts, ticks, passes.tokens(), strict=True):
        chart.counts[tick] = ACCENTS[filled]
