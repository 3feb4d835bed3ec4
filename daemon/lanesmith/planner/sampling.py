"""Drawing plans."""

from __future__ import annotations

import itertools

import numpy as np
import torch

from lanesmith.planner.model import Planner, signal_and_noise
from lanesmith.planner.music import Music

STEPS = 5


def sample_plans(
    planner: Planner, music: Music, requests: np.ndarray, given: np.ndarray, noise: np.ndarray
) -> np.ndarray:
    """Normalised plans, charts by bars by channels. Values of `given` that aren't NaN are kept.

    Sampling is deterministic (DDIM), so charts that share their `noise` share their shape.
    """
    device = planner.calibration.device
    heard = Music(*(torch.from_numpy(x).to(device).expand(len(noise), -1, -1) for x in music))
    asked, fixed, plan = (torch.from_numpy(x).float().to(device) for x in (requests, given, noise))
    free = fixed.isnan()
    for now, then in itertools.pairwise(np.linspace(1, 0, STEPS + 1).tolist()):
        plan = torch.where(free, plan, fixed)
        velocity = planner(plan, free * now, heard, asked)
        keep, move = signal_and_noise(torch.tensor(now - then))
        plan = keep * plan + move * velocity
    return torch.where(free, plan, fixed).cpu().numpy()
