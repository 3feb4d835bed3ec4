"""Every constant that shapes how the Noter draws. docs/benchmarks.md has what each one does."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Sampling:
    plan: bool = True  # off: every bar gets the chart's average
    pointers: bool = True  # off: no choice sees where the music repeats
    plan_temperature: float = 0.3
    jack_plan_temperature: float = 1.0
    row_slope: float = 0.4
    chord_centre: float = 0.7
    plan_doubt: float = 0.9
    row_temperature: float = 1.0
    row_bias: float = 1.2
    agreement: float = 1.5
    row_hearing: float = 2.0
    row_push: float = 8.0
    rows_alone: float = 3.0
    chord_push: float = 5.0
    accent_temperature: float = 0.6
    hold_count_temperature: float = 0.4
    first_push: float = 0.12
    chord_hearing: float = 1.7
    hold_hearing: float = 2.5
    lane_temperature: float = 1.0
    melody: float = 10.0
    recall: float = 2.3
    balance: float = 2.0
    hold_temperature: float = 0.85
    breach: float = 0.5
    follow: float = 3.0
    beat_stride: int = 64
    accent_stride: int = 192
    lane_stride: int = 128
    hold_stride: int = 64
