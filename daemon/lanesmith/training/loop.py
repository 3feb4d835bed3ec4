"""The training loop: runs one lesson for a given time, and can be killed and resumed."""

from __future__ import annotations

import io
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from torch import nn

from lanesmith.charting.targets import Progress
from lanesmith.models.device import low_precision, moved
from lanesmith.training.lesson import Lesson
from lanesmith_osu.files import replace_file

_WARM_UP_STEPS = 60
_DECAY_SHARE = 0.75  # of the time, over which the learning rate falls to nothing
_CHECKPOINT_SECONDS = 180
_HELD_OUT_BATCHES = 12
_NARROWEST_MATRIX = 48


def held_out_losses(lesson: Lesson, device: torch.device) -> dict[str, float]:
    """Mean losses on songs that are never trained on; always the same batches."""
    totals, rng = Counter[str](), np.random.default_rng(0)
    lesson.eval()
    with torch.no_grad(), low_precision(device):
        for _ in range(_HELD_OUT_BATCHES if lesson.has_data(True) else 0):
            losses = lesson(moved(lesson.batch(rng, True), device))
            totals.update({name: loss.item() / _HELD_OUT_BATCHES for name, loss in losses.items()})
    lesson.train()
    return dict(totals)


def _optimisers(lesson: Lesson) -> list[torch.optim.Optimizer]:
    """Muon for the large matrices, where it learns in far fewer steps, and AdamW for the rest."""
    matrices = {
        layer.weight: None
        for layer in lesson.model.modules()
        if isinstance(layer, nn.Linear) and min(layer.weight.shape) >= _NARROWEST_MATRIX
    }
    others = [weight for weight in lesson.model.parameters() if weight not in matrices]
    optimisers: list[torch.optim.Optimizer] = [
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    ]
    if matrices:
        muon = torch.optim.Muon(
            list(matrices), weight_decay=lesson.weight_decay, adjust_lr_fn="match_rms_adamw"
        )
        optimisers.append(muon)
    return optimisers


def run_lesson(
    lesson: Lesson,
    accelerator: Accelerator,
    seconds: float,
    learning_rate: float,
    checkpoint: Path,
    progress: Progress,
    on_checkpoint: Callable[[int, dict[str, float]], None],
) -> int:
    """Trains until `seconds` are spent, counting those in `checkpoint`. Returns the steps taken."""
    device = accelerator.device
    lesson.to(device).train()
    optimisers = _optimisers(lesson)
    step, spent = 0, 0.0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        lesson.model.load_state_dict(saved["model"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        step, spent = saved["step"], saved["spent"]
    shared = accelerator.prepare(lesson)
    rng = np.random.default_rng([step, accelerator.process_index])
    began, saved_at, recent = time.monotonic() - spent, spent, dict[str, float]()
    while spent < seconds:
        step += 1
        schedule = min(1, step / _WARM_UP_STEPS, (1 - spent / seconds) / _DECAY_SHARE + 0.01)
        with low_precision(device):
            losses = shared(moved(lesson.batch(rng, False), device))
        accelerator.backward(sum(losses.values()))
        is_finite = nn.utils.clip_grad_norm_(lesson.model.parameters(), 1.0).isfinite()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = learning_rate * schedule
            if is_finite:
                optimiser.step()
            optimiser.zero_grad()
        for name, loss in losses.items():
            recent[name] = 0.98 * recent.get(name, loss.item()) + 0.02 * loss.item()
        # Every process must stop at the same step.
        now = torch.tensor(time.monotonic() - began, device=device)
        spent = accelerator.reduce(now, "mean").item()
        progress(min(1, spent / seconds), f"step {step}, loss {sum(recent.values()):.3f}")
        if spent - saved_at > min(_CHECKPOINT_SECONDS, seconds / 4) and accelerator.is_main_process:
            saved_at, buffer = spent, io.BytesIO()
            states = [optimiser.state_dict() for optimiser in optimisers]
            state = {"model": lesson.model.state_dict(), "optimisers": states}
            torch.save({**state, "step": step, "spent": spent}, buffer)
            replace_file(checkpoint, buffer.getvalue())
            on_checkpoint(step, recent)
    return step
