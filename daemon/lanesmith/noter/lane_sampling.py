"""Filling masked rows with lane patterns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from lanesmith.noter.lanes import BEFORE, LaneModel, patterns, row_windows
from lanesmith.noter.passes import Batch, Steering, offsets, sliced, strided_passes
from lanesmith.noter.picking import FASTEST_JACK_MS
from lanesmith.representation.style_axes import JACK_MS
from lanesmith_osu.grid import BeatGrid

TEMPERATURE = 0.9
_FAST_JACK = 0.8  # logits
_BALANCE = 6.0  # logits against a lane that is used twice as much as the rest
_TOO_UNEVEN, _WIDEST_UNEVEN = 0.12, 0.3  # between these, the push back grows steeply
_MOST_MADE_UP = 0.3  # jacks a row, for what earlier rounds missed
_FEWEST_TO_BALANCE = 25  # notes a lane
_PULL = 2.5


@dataclass
class LaneTask:
    """One chart's rows. `pressed` is filled in where `masked`."""

    grid: BeatGrid
    tick: np.ndarray
    counts: np.ndarray  # notes and holds
    pressed: np.ndarray
    masked: np.ndarray
    required: np.ndarray  # rows by lanes: must have a note
    closed: np.ndarray  # rows by lanes: may not get a new one
    centre: np.ndarray  # where from 0 to 1 the row should lie; NaN for anywhere
    fast_jack_ms: np.ndarray  # the row should avoid the lanes of rows this close
    # For each bar:
    conditions: np.ndarray
    habits: np.ndarray
    jack: np.ndarray  # NaN for any share
    zone: np.ndarray
    rng: np.random.Generator


def preferences(task: LaneTask, rows: np.ndarray, choices: np.ndarray) -> np.ndarray:
    """Rows by patterns: logits that rule out what doesn't fit, and draw towards `centre`."""
    size, required = choices.sum(1), task.required[rows]
    wrong = (task.closed[rows] & ~required) @ choices.T + required @ (1 - choices).T
    wrong += size != task.counts[rows, :1]
    centres = choices @ np.linspace(0, 1, choices.shape[1], dtype=np.float32) / size.clip(1)
    away = np.nan_to_num(np.abs(centres - task.centre[rows, None]))
    return -1e4 * wrong - _PULL * 2 * away


def _use(task: LaneTask) -> tuple[np.ndarray, np.ndarray]:
    """Each lane's new notes so far, and one note, as shares of what a lane will end up with."""
    to_place = task.counts[:, 0].sum() - task.required.sum()
    step = 1 / max(to_place / task.pressed.shape[1], _FEWEST_TO_BALANCE)
    return step * (task.pressed & ~task.required)[~task.masked].sum(0), np.array([step])


def _surplus(task: LaneTask, zones: int) -> np.ndarray:
    """For each zone: the jacks above their share, among new rows that are not masked."""
    times, stands = task.grid.time_of(task.tick), ~task.masked & ~task.required.any(1)
    bar = task.grid.bar_at(times)
    jacks = (task.pressed[1:] & task.pressed[:-1]).sum(1) * (np.diff(times) <= JACK_MS)
    excess = np.nan_to_num(jacks - (task.jack[bar] * task.counts[:, 0])[1:])
    surplus = np.bincount(task.zone[bar[1:]], excess * (stands[1:] & stands[:-1]), zones)
    most = _MOST_MADE_UP * np.bincount(task.zone[bar], task.masked, zones)
    return surplus.clip(-most, most)


def sample_lanes(model: LaneModel, tasks: Sequence[LaneTask], stride: int) -> None:
    """Fills the masked rows of charts that have one key count, all in the same passes."""
    tasks = [task for task in tasks if task.masked.any()]
    if not tasks:
        return
    device, keys = model.place.device, tasks[0].pressed.shape[1]
    masked = [np.flatnonzero(task.masked) for task in tasks]
    starts = offsets([len(task.tick) for task in tasks])
    batch = Batch([strided_passes(rows, stride) for rows in masked], device)
    most = max(task.counts[rows, 0].max() for task, rows in zip(tasks, masked, strict=True))
    table = patterns(keys)[patterns(keys).sum(1) <= most].astype(np.float32)
    zones = max(int(task.zone.max()) for task in tasks) + 1
    windows, columns = [], []
    for number, (task, rows) in enumerate(zip(tasks, masked, strict=True)):
        fixed, near = row_windows(task.tick, task.counts, task.grid, task.conditions, rows)
        times = task.grid.time_of(task.tick)
        bar, apart = task.grid.bar_at(times[rows]), np.abs(times[near] - times[rows, None])
        windows.append(fixed)
        columns.append(
            (
                np.where(near >= 0, near + starts[number], 0),
                task.habits[bar],
                preferences(task, rows, table),
                task.rng.gumbel(size=(len(rows), len(table))),
                100.0 * (apart < FASTEST_JACK_MS)
                + _FAST_JACK * (apart <= task.fast_jack_ms[rows, None]),
                apart[:, [BEFORE - 1, BEFORE + 1]] <= JACK_MS,
                task.jack[bar] * task.counts[rows, 0],
                task.zone[bar] + number * zones,
                np.arange(len(tasks)) == np.full((len(rows), 1), number),
            )
        )
    fixed = batch.gather_windows(windows)
    index, habits, preference, noise, too_fast, jackable, jacks, group, chart = map(
        batch.gather, zip(*columns, strict=True)
    )
    known = [(2 * task.pressed - 1) * ~task.masked[:, None] for task in tasks]
    state = torch.from_numpy(np.vstack([np.zeros(keys), *known])).float().to(device)
    use, step = (
        torch.tensor(np.stack(c)).float().to(device) for c in zip(*map(_use, tasks), strict=True)
    )
    choices, steering = torch.from_numpy(table).to(device), Steering(group, len(tasks) * zones, 1)
    is_steered = any(not np.isnan(task.jack).all() for task in tasks)
    if is_steered:
        surplus = np.concatenate([_surplus(task, zones) for task in tasks])
        steering.surplus = torch.from_numpy(surplus[:, None]).float().to(device)
    for part in batch.passes:
        signs = state[index[part]]
        logits = model(sliced(fixed, part), signs, habits[part], choices) / TEMPERATURE
        with torch.autocast(device.type, enabled=False):
            pressed, whose = signs.clamp(min=0), chart[part].float()
            uneven = (use - use.mean(1, keepdim=True)).clamp(-_WIDEST_UNEVEN, _WIDEST_UNEVEN)
            crowded = whose @ (_BALANCE * uneven * (1 + (uneven / _TOO_UNEVEN).square()))
            clash = (pressed * too_fast[part, :, None]).sum(1)
            logits = logits + preference[part] - (crowded + clash) @ choices.T
            if is_steered:
                beside = slice(BEFORE - 1, BEFORE + 2, 2)
                repeats = (pressed[:, beside] * jackable[part, :, None]).sum(1) @ choices.T
                due = jacks[part] * signs[:, beside, 0].abs().sum(1)
                excess = (repeats - due[:, None]).nan_to_num()[..., None]
                chosen = choices[steering.choose(logits, excess, noise[part], part)]
            else:
                chosen = choices[(logits + noise[part]).argmax(1)]
            state[index[part, BEFORE]] = 2 * chosen - 1
            use += step * (whose.T @ chosen)
    result = (state > 0).cpu().numpy()
    for task, start in zip(tasks, starts, strict=False):
        task.pressed[:] = result[start : start + len(task.tick)]
