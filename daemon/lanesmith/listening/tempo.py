"""The one steady tempo that best fits a stretch of music."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lanesmith.listening.pulse import Pulse, at

MIN_BPM, MAX_BPM = 60, 400
_SPECTRUM_STEP_MS = 20
_SPECTRUM_PEAKS = 4
_PHASE_STEP_MS = 8
# A BPM is rounded to the first of these that fits almost as well as the measured one.
_ROUND_TO = (1, 0.5, 0.1, 0.01, 0.001)
_ROUNDING_SLIP_MS = 5
_ROUNDING_KEEPS = 0.97


class Steady(NamedTuple):
    """Beats at origin + n * period, from start until end. All in ms."""

    origin: float
    period: float
    start: float
    end: float

    @property
    def bpm(self) -> float:
        return 60_000 / self.period

    @property
    def beats(self) -> np.ndarray:
        first, stop = np.ceil((np.array([self.start, self.end]) - self.origin) / self.period)
        return self.origin + np.arange(first, stop) * self.period

    def nearest_beat(self, time: float) -> float:
        return self.origin + round((time - self.origin) / self.period) * self.period

    def misses(self, times: np.ndarray, divisor: int = 1) -> np.ndarray:
        """Milliseconds from each time to the nearest beat, or to this part of one."""
        step = self.period / divisor
        return np.abs((times - self.origin + step / 2) % step - step / 2)

    def over(self, start: float, end: float) -> Steady:
        return self._replace(start=start, end=end)

    def score(self, curve: np.ndarray) -> float:
        return float(at(curve, self.beats).sum())


def best_phase(curve: np.ndarray, period: float, start: float, end: float) -> Steady:
    origins = np.arange(start, start + period, _PHASE_STEP_MS)
    beats = origins[:, None] + np.arange(0, end - start, period)
    scores = (at(curve, beats) * (beats < end)).sum(1)
    return Steady(float(origins[scores.argmax()]), period, start, end)


def _likely_periods(curve: np.ndarray) -> list[float]:
    """The strongest repetitions may be the beat or a half, third or quarter of it."""
    coarse = curve[::_SPECTRUM_STEP_MS]
    size = 1 << (4 * len(coarse)).bit_length()
    level = np.abs(np.fft.rfft(coarse, size))
    below, here, above = level[:-2], level[1:-1], level[2:]
    peaks = np.flatnonzero((here > below) & (here >= above))
    peaks = peaks[np.argsort(-here[peaks])[:_SPECTRUM_PEAKS]]
    below, here, above = below[peaks], here[peaks], above[peaks]
    bins = peaks + 1 + (above - below) / (2 * ((here - below) + (here - above)))
    return np.outer(size * _SPECTRUM_STEP_MS / bins, (0.5, 1, 2, 3, 4)).ravel().tolist()


def candidates(pulse: Pulse, start: float, end: float, bpms: tuple[float, float]) -> list[Steady]:
    # The margin lets a tempo at the very limit through.
    shortest, longest = 60_000 / bpms[1] * 0.995, 60_000 / bpms[0] * 1.005
    periods = _likely_periods(pulse.salience[int(start) : int(end)])
    periods = [period for period in periods if shortest <= period <= longest]
    usual = (shortest * longest) ** 0.5
    return [best_phase(pulse.salience, period, start, end) for period in periods or [usual]]


def refine(steady: Steady, curve: np.ndarray, step: float, keep_tempo: bool = False) -> Steady:
    """Moves the first and the last beat by up to four steps each, to where they score best."""
    beats = steady.beats
    if len(beats) < 2:
        return steady
    steps = step * np.array([0, -1, 1, -2, 2, -3, 3, -4, 4])  # ties go to the smallest move
    first, last = (steps, steps) if keep_tempo else (steps.repeat(9), np.tile(steps, 9))
    moves = first[:, None] + np.outer(last - first, np.linspace(0, 1, len(beats)))
    best = at(curve, beats + moves).sum(1).argmax()
    period = steady.period + (last[best] - first[best]) / (len(beats) - 1)
    return steady._replace(origin=float(beats[0] + first[best]), period=float(period))


def polish(steady: Steady, pulse: Pulse, keep_tempo: bool = False) -> Steady:
    for step in (3, 1):
        steady = refine(steady, pulse.sharp, step, keep_tempo)
    return steady


def with_round_bpm(steady: Steady, pulse: Pulse) -> Steady:
    middle, score = steady.nearest_beat((steady.start + steady.end) / 2), steady.score(pulse.sharp)
    for unit in _ROUND_TO:
        period = 60_000 / (round(steady.bpm / unit) * unit)
        rounded = polish(steady._replace(origin=middle, period=period), pulse, keep_tempo=True)
        slip = abs(period / steady.period - 1) * (steady.end - steady.start) / 2
        if slip <= _ROUNDING_SLIP_MS or rounded.score(pulse.sharp) >= _ROUNDING_KEEPS * score:
            break
    return rounded
