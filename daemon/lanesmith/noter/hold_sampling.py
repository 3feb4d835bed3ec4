"""Choosing which of a row's notes are holds, and when they are released."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from lanesmith.networks.tracing import traced
from lanesmith.noter.holds import (
    LENGTHS,
    STEERED,
    HoldModel,
    NoteWindows,
    hold_tokens,
    note_windows,
    notes_to_decide,
)
from lanesmith.noter.masked_chart import MaskedChart
from lanesmith.noter.passes import Passes, decoding_order
from lanesmith.noter.sampling import Sampling
from lanesmith.noter.steering import Control, Draws, Steering, draw
from lanesmith.representation.rows import TAP

_STEERING_GAIN = 2.5  # a chart may have few holds to meet its shares with


class _Notes(NamedTuple):
    windows: NoteWindows
    draws: Draws
    preference: Any  # notes, LENGTHS


@traced
def _decide(
    model: HoldModel,
    part: _Notes,
    state: Tensor,
    control: Control,
    is_steered: bool,
) -> Tensor:
    logits = model(part.windows, state) + part.preference
    if is_steered:
        is_hold = (model.lengths > TAP)[:, None]
        chosen = control.choose(logits, part.draws, part.windows.length[..., STEERED], is_hold)
    else:
        chosen = draw(logits, part.draws.luck)
    state.index_copy_(0, part.draws.own, (model.lengths.long() + 1)[chosen])
    return chosen


def sample_holds(model: HoldModel, charts: Sequence[MaskedChart], sampling: Sampling) -> None:
    """Turns new taps in `cells` into holds, as many as `counts` has where there is room."""
    charts = [c for c in charts if (c.free & (c.cells == TAP))[c.counts[:, 1] > 0].any()]
    if not charts:
        return
    device = model.lengths.device
    steering = Steering(
        [chart.shares for chart in charts], ["inverse", "short_ln"], device, _STEERING_GAIN
    )
    windows, orders, places = [], [], []
    for number, chart in enumerate(charts):
        grid, rows = chart.inputs.grid, chart.rows
        row_holds = chart.counts[rows.tick, 1]
        row, lane = notes_to_decide(rows, row_holds)
        masked = chart.free[rows.tick[row], lane]
        places.append((rows.tick[row], lane))
        orders.append(decoding_order(masked, sampling.hold_stride))
        notes = np.flatnonzero(masked)
        own = rows.tick[row[notes]]
        ends = grid.time_of((own[:, None] + LENGTHS).clip(max=grid.ticks - 1))
        breaches = chart.penalties.hold(grid.time_of(rows.tick), rows.size, row[notes], ends)
        windows.append(
            _Notes(
                note_windows(chart.inputs, rows, row_holds, orders[-1], notes),
                steering.draws(number, notes, chart.inputs.bar_of(own), chart.rng),
                -sampling.breach * breaches,
            )
        )
    tokens = [hold_tokens(chart.cells[place]) for chart, place in zip(charts, places, strict=True)]
    passes = Passes(windows, tokens, orders, device, sampling.pointers)
    for part in passes:
        _decide(model, part, passes.state, steering.control, is_steered=not steering.is_idle)
    steering.remember()
    for chart, place, filled in zip(charts, places, passes.tokens(), strict=True):
        chart.cells[place] = filled - 1
