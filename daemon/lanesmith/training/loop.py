"""The training loop: runs one task for a given time, and can be killed and resumed."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import nn

from lanesmith.charting.targets import Progress
from lanesmith.networks.device import low_precision, moved
from lanesmith.training.optimisers import optimisers_for
from lanesmith.training.tasks.task import Task
from lanesmith_osu.errors import InputError
from lanesmith_osu.files import replace_file

_WARM_UP_STEPS = 60
_DECAY_SHARE = 0.75  # of the time, over which the learning rate falls to nothing
_CHECKPOINT_SECONDS = 120
_LONGEST_STEP_SECONDS = 300  # any more, and the computer was asleep


def _save_checkpoint(
    path: Path, model: nn.Module, optimisers: Sequence[Any], step: int, spent: float
) -> None:
    tensors = {f"model/{name}": value for name, value in model.state_dict().items()}
    for number, optimiser in enumerate(optimisers):
        for weight, state in optimiser.state_dict()["state"].items():
            tensors.update({f"{number}/{weight}/{name}": value for name, value in state.items()})
    tensors |= {"loop/step": torch.tensor(step), "loop/spent": torch.tensor(spent)}
    replace_file(path, save({name: value.cpu().contiguous() for name, value in tensors.items()}))


def _load_checkpoint(path: Path, model: nn.Module, optimisers: Sequence[Any]) -> tuple[int, float]:
    """Restores the model and the optimisers. Gives the steps taken and the seconds spent."""
    groups: dict[str, dict[str, torch.Tensor]] = defaultdict(dict)
    try:
        # Not mapped into memory: Windows could not replace the file afterwards.
        for key, value in load(path.read_bytes()).items():
            group, _, name = key.rpartition("/")
            groups[group][name] = value.clone()
        model.load_state_dict(groups["model"])
        for number, optimiser in enumerate(optimisers):
            saved = optimiser.state_dict()
            keys = {weight: f"{number}/{weight}" for weight in saved["param_groups"][0]["params"]}
            saved["state"] = {weight: groups[key] for weight, key in keys.items() if key in groups}
            optimiser.load_state_dict(saved)
        return int(groups["loop"]["step"]), float(groups["loop"]["spent"])
    except (SafetensorError, RuntimeError, KeyError) as error:
        raise InputError(f"{path}: can't be resumed; delete it to train this part again") from error


def held_out_losses(task: Task, device: torch.device) -> dict[str, float]:
    """Mean losses on songs that are never trained on; always the same batches."""
    totals, rng = Counter[str](), np.random.default_rng(0)
    batches = min(12, 2 * len(task.corpus.held_out)) if task.has_data(True) else 0
    task.to(device).eval()
    with torch.no_grad(), low_precision(device):
        for _ in range(batches):
            losses = task(moved(task.batch(rng, True), device))
            totals.update({name: loss.item() / batches for name, loss in losses.items()})
    task.train()
    return dict(totals)


def run_task(
    task: Task,
    accelerator: Accelerator,
    seconds: float,
    learning_rate: float,
    checkpoint: Path,
    progress: Progress,
    on_resume: Callable[[int], None],
    on_checkpoint: Callable[[int, dict[str, float]], None],
) -> int:
    """Trains until `seconds` are spent, counting those in `checkpoint`. Returns the steps taken."""
    device = accelerator.device
    task.to(device).train()
    optimisers = optimisers_for(task.model, task.weight_decay, device)
    step, spent = 0, 0.0
    if checkpoint.exists():
        step, spent = _load_checkpoint(checkpoint, task.model, optimisers)
        on_resume(step)
    shared = accelerator.prepare(task)
    rng = np.random.default_rng([step, accelerator.process_index])
    clock, saved_at, recent = time.monotonic(), spent, dict[str, float]()
    while spent < seconds:
        step += 1
        schedule = min(1, step / _WARM_UP_STEPS, (1 - spent / seconds) / _DECAY_SHARE + 0.01)
        with low_precision(device):
            losses = shared(moved(task.batch(rng, False), device))
        accelerator.backward(sum(losses.values()))
        is_finite = nn.utils.clip_grad_norm_(task.model.parameters(), 1.0).isfinite()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = learning_rate * schedule
            if is_finite:
                optimiser.step()
            optimiser.zero_grad()
        for name, loss in losses.items() if is_finite else ():
            recent[name] = 0.98 * recent.get(name, loss.item()) + 0.02 * loss.item()
        began, clock = clock, time.monotonic()
        taken = torch.tensor(min(clock - began, float(_LONGEST_STEP_SECONDS)), device=device)
        spent += accelerator.reduce(taken, "mean").item()  # every process stops at the same step
        progress(min(1, spent / seconds), f"step {step:,}, loss {sum(recent.values()):.3f}")
        is_due = min(_CHECKPOINT_SECONDS, seconds / 4) < spent - saved_at and spent < seconds
        if is_due and accelerator.is_main_process:
            saved_at = spent
            _save_checkpoint(checkpoint, task.model, optimisers, step, spent)
            on_checkpoint(step, recent)
    accelerator.free_memory()
    return step
