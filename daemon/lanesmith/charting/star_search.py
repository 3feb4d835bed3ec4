"""Moves a draft's intensity, round by round, until its rating meets its goal."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from lanesmith.charting.arrangement import MOST_STARS_ASKED
from lanesmith.charting.draft import Draft

_MOST_ROUNDS = 20
_EARLY_ROUNDS = 4  # in which a new plan may be drawn, and the tolerance is strict
_LATE_SLACK = 1.8
_REPLAN_BEYOND = 0.3  # an intensity past this no longer suits the plan it was applied to
_NEAR, _MOST_FINE_STEPS = 0.035, 6  # so near the goal, chords are a finer tool than rows
_WIDEST_STEP, _WIDEST_INTENSITY = 0.6, 1.6


@dataclass
class StarSearch:
    draft: Draft
    rounds: int = 0
    gain: float = 1.0
    last_miss: float = 0.0
    fine_steps: int = 0
    fine_gain: float = 10.0

    def step(self, rating: float) -> Literal["done", "refill", "replan"]:
        """Takes the last round's rating, and says what the draft needs next."""
        draft, spec, knobs = self.draft, self.draft.spec, self.draft.arrangement
        self.rounds += 1
        is_late = self.rounds >= _EARLY_ROUNDS
        miss = float(np.log((spec.goal + 0.1) / (rating + 0.1)))
        turn, self.last_miss = miss * self.last_miss, miss
        is_spent = (
            self.rounds == _MOST_ROUNDS or knobs.intensity * np.sign(miss) >= _WIDEST_INTENSITY
        )
        if is_spent or draft.best_error <= spec.tolerance * (_LATE_SLACK if is_late else 1):
            return "done"
        if is_late and abs(miss) < _NEAR and self.fine_steps < _MOST_FINE_STEPS:
            self.fine_steps += 1
            self.fine_gain *= 1.5 if turn >= 0 else 0.5
            knobs.accent += self.fine_gain * miss
            return "refill"
        if self.rounds > _EARLY_ROUNDS and miss < 0 and turn < 0 and draft.calm_peak():
            self.gain, self.last_miss = 0.5, 0.0
            return "refill"
        if turn:
            self.gain *= 1.5 if turn > 0 else 0.5
        intensity = knobs.intensity + np.clip(self.gain * miss, -_WIDEST_STEP, _WIDEST_STEP)
        knobs.intensity = float(np.clip(intensity, -_WIDEST_INTENSITY, _WIDEST_INTENSITY))
        is_at_top = miss > 0 and spec.stars * np.exp(knobs.lift) >= MOST_STARS_ASKED
        if is_late or is_at_top or abs(knobs.intensity) <= _REPLAN_BEYOND:
            return "refill"
        knobs.lift, knobs.intensity = knobs.lift + knobs.intensity, 0.0
        self.gain, self.last_miss = 1.0, 0.0
        return "replan"
