"""Drawing plans."""

from __future__ import annotations

import itertools

import numpy as np
import torch

from lanesmith.planner.model import Planner, signal_and_noise
from lanesmith.representation.plan import CHANNELS

STEPS = 5
# The music mostly settles how busy a bar is, so those channels stay near their likeliest values.
# Habits of the hands are a mapper's choice, and get more of the noise.
TEMPERATURE = dict.fromkeys(CHANNELS, 0.3) | {"inverse": 0.7, "short_ln": 0.7, "jack": 0.7}


def sample_plans(
    planner: Planner, music: np.ndarray, requests: np.ndarray, given: np.ndarray, noise: np.ndarray
) -> np.ndarray:
    """Normalised plans, charts by bars by channels. Values of `given` that aren't NaN are kept.

    Sampling is deterministic (DDIM), so charts that share their `noise` share their shape.
    """
    device = planner.calibration.device
    scaled = noise * np.array(list(TEMPERATURE.values()))
    heard, asked, fixed, plan = (
        torch.from_numpy(part).float().to(device) for part in (music, requests, given, scaled)
    )
    free = fixed.isnan()
    for now, then in itertools.pairwise(np.linspace(1, 0, STEPS + 1).tolist()):
        plan = torch.where(free, plan, fixed)
        velocity = planner(plan, free * now, heard, asked)
        keep, move = signal_and_noise(torch.tensor(now - then))
        plan = keep * plan + move * velocity
    return torch.where(free, plan, fixed).cpu().numpy()
