"""Giving masked rows their chords and holds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from lanesmith.checks.limits import FASTEST_JACK_MS, MOST_PRESSES
from lanesmith.noter.accents import (
    ACCENTS,
    NEIGHBOURS,
    AccentModel,
    AccentWindows,
    accent_tokens,
    accent_windows,
)
from lanesmith.noter.masked_chart import MOST_PUSH, MaskedChart
from lanesmith.noter.passes import Passes, decoding_order
from lanesmith.noter.sampling import Sampling
from lanesmith.noter.steering import Draws, Steering
from lanesmith.representation.plan import MOST_KEYS
from lanesmith_osu.grid import TICKS_PER_BEAT

_SIZE, _HOLDS = ACCENTS.T


class _Rows(NamedTuple):
    windows: AccentWindows
    draws: Draws
    preference: Any  # rows, ACCENTS
    leanings: Any  # rows, 2, ACCENTS
    too_close: Any  # rows, 2, NEIGHBOURS: earlier and later rows that it can't share a lane with
    keys: Any  # rows, 1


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
    """Rows by 2 by ACCENTS: logits for its size, and for its holds."""
    beat, part = np.divmod(tick, TICKS_PER_BEAT)
    place = part + TICKS_PER_BEAT * (chart.inputs.grid.beat_in_bar[beat] % 2)
    chord, hold = heard.T
    # The network knows that chords fall on the beat. Told so twice, it would put them nowhere else.
    chord = (
        chord
        - sampling.chord_centre * (np.bincount(place, chord) / (np.bincount(place) + 2))[place]
    )
    push = (sampling.chord_push * chart.push.clip(max=MOST_PUSH) * ~chart.has_set_chords)[
        chart.inputs.bar_of(tick)
    ]
    size = np.outer(sampling.chord_hearing * chord, _SIZE > 1) + np.outer(push, _SIZE)
    return np.stack([size, np.outer(sampling.hold_hearing * hold, _HOLDS > 0)], 1)


def _tempered(logits: Tensor, leanings: Tensor, by_size: Tensor, sampling: Sampling) -> Tensor:
    """The size at one temperature, and the holds, given the size, at another."""

    def of_size(logits: Tensor) -> Tensor:
        return torch.where(by_size, logits[:, None], -1e5).logsumexp(2) @ by_size.float()

    holds = (logits - of_size(logits) + leanings[:, 1]) / sampling.hold_count_temperature
    return (of_size(logits) + leanings[:, 0]) / sampling.accent_temperature + holds - of_size(holds)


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
        1 / sampling.hold_count_temperature,
    )
    windows, orders = [], []
    for number, (chart, tick) in enumerate(zip(charts, ticks, strict=True)):
        masked, time = chart.free[tick].any(1), chart.inputs.grid.time_of(tick)
        orders.append(decoding_order(masked, sampling.accent_stride))
        rows = np.flatnonzero(masked)
        fixed = accent_windows(chart.inputs, tick, orders[-1], rows)
        is_close = np.abs(np.r_[np.inf, time][fixed.near] - time[rows, None]) < FASTEST_JACK_MS
        windows.append(
            _Rows(
                fixed,
                steering.draws(number, rows, chart.inputs.bar_of(tick[rows]), chart.rng),
                _preference(chart, tick, rows, sampling),
                _leanings(chart, tick[rows], fixed.logits, sampling),
                is_close[:, None] & (np.sign(NEIGHBOURS) == [[-1], [1]]),
                np.full((len(rows), 1), chart.inputs.keys),
            )
        )
    tokens = [accent_tokens(chart.counts[tick]) for chart, tick in zip(charts, ticks, strict=True)]
    passes = Passes(windows, tokens, orders, device, sampling.pointers)
    size, holds = torch.from_numpy(ACCENTS).to(device).T
    counted = torch.stack([size > 1, size > 2, holds], 1)
    possible = torch.stack([size > 0, size > 0, size], 1)
    at_least_one, by_size = (
        size.clamp(min=1),
        torch.arange(MOST_KEYS + 1, device=device)[:, None] == size,
    )
    for part in passes:
        logits = _tempered(
            model(part.windows, passes.state) + part.preference, part.leanings, by_size, sampling
        )
        theirs = at_least_one[passes.state[part.windows.near]]
        room = part.keys - (part.too_close * theirs[:, None]).sum(2).amax(1, keepdim=True)
        logits = logits - 1e3 * (size - room).clamp(min=0)
        passes.state[part.draws.own] = steering.choose(logits, part.draws, counted, possible)
    steering.remember()
    for chart, tick, chosen in zip(charts, ticks, passes.tokens(), strict=True):
        chart.counts[tick] = ACCENTS[chosen]
