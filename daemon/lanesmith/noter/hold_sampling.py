"""Choosing which of a row's notes are holds, and when they are released."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from lanesmith.noter.holds import LENGTHS, MASKED, STEERED, HoldModel, note_windows
from lanesmith.noter.passes import Batch, Steering, offsets, sliced, strided_passes
from lanesmith.representation.rows import TAP, Rows
from lanesmith_osu.grid import BeatGrid

TEMPERATURE = 0.85
_BREACH = 3.0  # logits against a length, for each guideline that it breaks
STRIDE = 12  # more than a row has notes, so those are decided one after another


@dataclass
class HoldTask:
    """One chart's rows. Their cells are filled in where `masked`."""

    grid: BeatGrid
    rows: Rows
    row_holds: np.ndarray
    masked: np.ndarray  # rows by lanes
    standing: np.ndarray  # rows by lanes: decided earlier, and part of the `shares`
    breaches: np.ndarray  # rows by lengths: the guidelines that such a hold would break
    # For each bar:
    conditions: np.ndarray
    shares: np.ndarray  # of inverse and of short holds; NaN for any
    zone: np.ndarray
    rng: np.random.Generator


def _surplus(task: HoldTask, zones: int) -> np.ndarray:
    """Zones by axes: how far the standing holds are above their shares."""
    row, lane = np.nonzero(task.standing & np.isin(task.rows.cells, LENGTHS[1:]))
    every = np.arange(len(row))
    fixed, _ = note_windows(
        task.rows, task.row_holds, task.grid, task.conditions, (row, lane), every
    )
    length = (task.rows.cells[row, lane, None] == LENGTHS).argmax(1)
    bar = task.grid.bar_at(task.grid.time_of(task.rows.tick[row]))
    excess = np.nan_to_num(fixed.length.numpy()[every, length, STEERED] - task.shares[bar])
    return np.stack([np.bincount(task.zone[bar], axis, zones) for axis in excess.T], 1)


def sample_holds(model: HoldModel, tasks: Sequence[HoldTask]) -> None:
    """Fills the masked cells of any number of charts, all in the same passes."""
    for task in tasks:
        task.rows.cells[task.masked] = TAP
    tasks = [task for task in tasks if task.masked[task.row_holds > 0].any()]
    if not tasks:
        return
    device, zones = model.lengths.device, max(int(task.zone.max()) for task in tasks) + 1
    notes = [np.nonzero(task.rows.pressed & (task.row_holds > 0)[:, None]) for task in tasks]
    starts = offsets([len(row) for row, _ in notes])
    windows, columns, passes, known = [], [], [], [np.array([MASKED])]
    for number, (task, (row, lane)) in enumerate(zip(tasks, notes, strict=True)):
        chosen = np.flatnonzero(task.masked[row, lane])
        fixed, near = note_windows(
            task.rows, task.row_holds, task.grid, task.conditions, (row, lane), chosen
        )
        # A note with no room for a hold is known to be a tap, so its row's holds go elsewhere.
        lengths = task.rows.cells[row, lane]
        lengths[chosen[fixed.allowed[:, 1:].any(1).numpy()]] = MASKED
        bar = task.grid.bar_at(task.grid.time_of(task.rows.tick[row[chosen]]))
        known.append(lengths)
        windows.append(fixed)
        passes.append(strided_passes(chosen, STRIDE))
        columns.append(
            (
                chosen + starts[number],
                np.where(near >= 0, near + starts[number], 0),
                task.shares[bar],
                task.rng.gumbel(size=(len(chosen), len(LENGTHS)))
                - _BREACH * task.breaches[row[chosen]],
                task.zone[bar] + number * zones,
            )
        )
    batch = Batch(passes, device)
    fixed = batch.gather_windows(windows)
    own, index, shares, noise, group = map(batch.gather, zip(*columns, strict=True))
    state = torch.from_numpy(np.concatenate(known)).float().to(device)
    steering = Steering(group, len(tasks) * zones, 2)
    is_steered = any(not np.isnan(task.shares).all() for task in tasks)
    if is_steered:
        surplus = np.vstack([_surplus(task, zones) for task in tasks])
        steering.surplus = torch.from_numpy(surplus).float().to(device)
    for part in batch.passes:
        logits = model(sliced(fixed, part), state[index[part]]) / TEMPERATURE
        if is_steered:
            due = shares[part, None] * (model.lengths > TAP)[:, None]
            excess = (fixed.length[part, :, STEERED] - due).nan_to_num()
            choice = steering.choose(logits, excess, noise[part], part)
        else:
            choice = (logits + noise[part]).argmax(1)
        state[own[part]] = model.lengths[choice]
    result = state.cpu().numpy()
    for task, (row, lane), start in zip(tasks, notes, starts, strict=False):
        task.rows.cells[row, lane] = result[start : start + len(row)]
