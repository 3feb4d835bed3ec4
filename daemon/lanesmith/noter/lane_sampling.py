"""Filling masked rows with lane patterns."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from lanesmith.checks.limits import FASTEST_JACK_MS
from lanesmith.networks.tracing import traced
from lanesmith.noter.lanes import BEFORE, LaneModel, RowWindows, lane_tokens, patterns, row_windows
from lanesmith.noter.masked_chart import NOTES, MaskedChart
from lanesmith.noter.passes import Passes, decoding_order
from lanesmith.noter.sampling import Sampling
from lanesmith.noter.steering import Control, Draws, Steering, draw
from lanesmith.representation.rows import EMPTY
from lanesmith.representation.style_axes import JACK_MS, is_bracket

_NEAR = slice(BEFORE - 6, BEFORE + 7)  # the rows that can be close enough for a jack to matter
_NEXT_TO = slice(5, 8, 2)  # of those, the two on either side
_LAST_FOUR = slice(2, 6)
_TIRING_MS = 520  # for those four; slower rows tire less
_FEWEST_TO_BALANCE = 25  # notes a lane
_UNEVEN = 0.07  # past this share, the push back grows steeply
_CENTRE_PULL = 5.0  # logits against a pattern a whole keyboard away from where it should lie


class _Rows(NamedTuple):
    windows: RowWindows
    draws: Draws
    habits: Any  # rows, HABITS
    preference: Any  # rows, patterns
    clash: Any  # rows, near rows: logits against sharing a lane with each
    jackable: Any  # rows, 2: whether that would be a jack, with the row before and after
    fatigue: Any  # rows, 1
    chart: Any  # rows, charts: which one it is in


class _Use(NamedTuple):
    """New notes, as a share of those that a lane will end up with."""

    so_far: Tensor  # charts by lanes
    step: Tensor  # charts by 1: one note


@cache
@torch.inference_mode(False)
def _tables(keys: int, device: torch.device) -> list[Tensor]:
    """Each pattern's lanes, the pairs of patterns that are brackets, and of lanes in one hand."""
    lanes, side = patterns(keys) > 0, np.sign(2 * np.arange(keys) - (keys - 1))
    tables = lanes, is_bracket(lanes[:, None], lanes), side[:, None] == side
    return [torch.from_numpy(table).float().to(device) for table in tables]


def _preference(chart: MaskedChart, tick: np.ndarray, choices: np.ndarray) -> np.ndarray:
    """Rows by patterns: logits that rule out what doesn't fit, and draw towards `centre`."""
    kept = chart.cells[tick] != EMPTY
    wrong = (~chart.free[tick] & ~kept) @ choices.T + kept @ (1 - choices).T
    # Steering can outweigh the network's own mask on sizes, even as far as an empty row.
    size, bounds = choices.sum(1), chart.bounds
    wrong += (size < bounds.fewest[tick, NOTES, None].clip(1)) | (
        size > bounds.most[tick, NOTES, None]
    )
    centres = choices @ np.linspace(0, 1, choices.shape[1], dtype=np.float32)
    away = np.abs(centres / choices.sum(1).clip(1) - chart.bounds.centre[tick, None])
    return -1e3 * wrong - _CENTRE_PULL * np.nan_to_num(away)


@traced
def _decide(
    model: LaneModel,
    part: _Rows,
    state: Tensor,
    control: Control,
    use: _Use,
    keys: int,
    is_steered: bool,
    sampling: Sampling,
) -> Tensor:
    choices, brackets, same_hand = _tables(keys, state.device)
    logits = model(part.windows, state, part.habits, keys, sampling.melody, sampling.recall)
    near = state[part.windows.near[:, _NEAR]]
    uneven = (use.so_far - use.so_far.mean(1, keepdim=True)).clamp(-3 * _UNEVEN, 3 * _UNEVEN)
    balance = sampling.balance * keys / 4  # more lanes have fewer notes each to even out with
    crowded = part.chart @ (balance * uneven * (1 + (uneven / _UNEVEN).square()))
    clash = (part.clash[:, None] @ choices[near])[:, 0]
    # A lane is tired after two turns of a jack, or of a trill within its hand.
    fourth, third, second, last = choices[near[:, _LAST_FOUR]].unbind(1)
    tired = part.fatigue * second * fourth * ((last * third) @ same_hand)
    logits = logits + part.preference - (crowded + clash + tired) @ choices.T
    if is_steered:
        beside = near[:, _NEXT_TO]
        jacks = (choices[beside] * part.jackable[..., None]).sum(1) @ choices.T
        bracketed = (brackets[beside] * part.jackable[..., None]).sum(1)
        pairs = (beside > 0).sum(1)
        possible = torch.stack([part.windows.size * pairs, pairs], 1)[:, None]
        chosen = control.choose(logits, part.draws, torch.stack([jacks, bracketed], 2), possible)
    else:
        chosen = draw(logits, part.draws.luck)
    state.index_copy_(0, part.draws.own, chosen)
    use.so_far.add_(use.step * (part.chart.T @ choices[chosen]))
    return chosen


def sample_lanes(model: LaneModel, charts: Sequence[MaskedChart], sampling: Sampling) -> None:
    """Puts the new notes in `cells`, as taps. Charts of one key count share their passes."""
    charts = [chart for chart in charts if chart.free[chart.has_row].any()]
    for keys in sorted({chart.inputs.keys for chart in charts}):
        _fill(model, [chart for chart in charts if chart.inputs.keys == keys], keys, sampling)


def _fill(model: LaneModel, charts: Sequence[MaskedChart], keys: int, sampling: Sampling) -> None:
    device, table = model.place.device, patterns(keys).astype(np.float32)
    steering = Steering([chart.shares for chart in charts], ["jack", "brackets"], device)
    before, windows, orders, uses, steps = [chart.rows for chart in charts], [], [], [], []
    for number, (chart, known) in enumerate(zip(charts, before, strict=True)):
        tick, time = known.tick, chart.inputs.grid.time_of(known.tick)
        masked = chart.free[tick].any(1)
        orders.append(decoding_order(masked, sampling.lane_stride))
        rows, counts = np.flatnonzero(masked), chart.counts[tick].astype(int)
        fixed = row_windows(chart.inputs, tick, counts, orders[-1], rows)
        apart = np.abs(np.r_[np.inf, time][fixed.near[:, _NEAR]] - time[rows, None])
        bar = chart.inputs.bar_of(tick[rows])
        breaches = chart.penalties.jack(time[rows], apart)
        windows.append(
            _Rows(
                fixed,
                steering.draws(number, rows, bar, chart.rng),
                chart.habits[bar],
                _preference(chart, tick[rows], table),
                200.0 * (apart < FASTEST_JACK_MS) + sampling.breach * breaches,
                apart[:, _NEXT_TO] <= JACK_MS,
                sampling.fatigue * (_TIRING_MS / apart[:, [_LAST_FOUR.start]]).clip(max=1) ** 2,
                np.tile(np.eye(len(charts))[number], (len(rows), 1)),
            )
        )
        new = known.pressed & (chart.bounds.kept[tick] == EMPTY)
        steps.append([1 / max((new.sum() + counts[rows, 0].sum()) / keys, _FEWEST_TO_BALANCE)])
        uses.append(steps[-1] * new.sum(0))
    tokens = [lane_tokens(known.pressed) for known in before]
    passes = Passes(windows, tokens, orders, device, sampling.pointers)
    use = _Use(*(torch.tensor(np.array(x)).float().to(device) for x in (uses, steps)))
    decide = partial(_decide, keys=keys, is_steered=not steering.is_idle, sampling=sampling)
    for part in passes:
        decide(model, part, passes.state, steering.control, use)
    steering.remember()
    for chart, known, filled in zip(charts, before, passes.tokens(), strict=True):
        chart.press(known.tick, table[filled] > 0)
