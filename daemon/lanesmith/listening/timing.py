"""Red lines from audio alone."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lanesmith.listening.bars import Bars, find_bars
from lanesmith.listening.pulse import Pulse, hear_pulse
from lanesmith.listening.spectrogram import spectrogram
from lanesmith.listening.tempo import MAX_BPM, MIN_BPM, Steady, best_phase, polish
from lanesmith.listening.tempo_changes import steady_stretches, total_score
from lanesmith_osu.errors import InputError
from lanesmith_osu.timing import RedLine, Timing

__all__ = ["MAX_BPM", "MIN_BPM", "FoundTiming", "find_timing", "time_pulse", "time_spectrogram"]

_BAR_LINE_WORTH = 1.0  # in salience: nearly two clear beats
_CLEAR_BARS = 0.25


class FoundTiming(NamedTuple):
    timing: Timing
    remarks: tuple[str, ...]  # sentences for the user; none if we are sure


def _beats(stretches: Sequence[Steady]) -> tuple[np.ndarray, np.ndarray]:
    """Every beat's time, and the number of its stretch."""
    times = np.concatenate([steady.beats for steady in stretches])
    owners = np.concatenate([np.full(len(steady.beats), n) for n, steady in enumerate(stretches)])
    # Two stretches can both claim the beat between them.
    periods = np.array([steady.period for steady in stretches])[owners]
    kept = np.diff(times, append=np.inf) > periods / 2
    return times[kept], owners[kept]


def _changing_on_bar_lines(pulse: Pulse, stretches: Sequence[Steady]) -> list[Steady]:
    """A red line restarts the bar, so a change moves to a bar line if that loses few beats."""
    beats, owners = _beats(stretches)
    bars = find_bars(pulse, beats, owners)
    moved = [stretches[0]]
    for number, new in enumerate(stretches[1:], 1):
        old, downbeats = moved.pop(), beats[(owners == number) & (bars.places == 0)][:1]
        lines = np.r_[downbeats, downbeats - bars.meter * new.period] - 1
        allowances = dict.fromkeys(lines[lines > old.start + old.period], _BAR_LINE_WORTH)
        choices = [
            (old.over(old.start, time), new.over(time, new.end), allowance)
            for time, allowance in ({new.start: 0.0} | allowances).items()
        ]
        moved += max(choices, key=lambda c: total_score(pulse, c[:2]) + c[2])[:2]
    return moved


def _red_lines(
    stretches: Sequence[Steady], beats: np.ndarray, owners: np.ndarray, bars: Bars
) -> Iterator[RedLine]:
    # The first line reaches backwards, so it can wait for the first downbeat.
    last = int(np.argmax((bars.places == 0) & (owners == owners[0])))
    first = last
    for beat in range(first, len(beats)):
        bar_moves = bars.places[beat] == 0 and (beat - last) % bars.meter
        if beat == first or owners[beat] != owners[last] or bar_moves:
            steady, last = stretches[owners[beat]], beat
            yield RedLine(round(steady.nearest_beat(beats[beat])), steady.period, bars.meter)


def _remarks(
    pulse: Pulse, beats: np.ndarray, bars: Bars, timing: Timing, bpm: float | None
) -> Iterator[str]:
    if not pulse.is_clear(beats):
        if bpm is None:
            yield "The beat is hard to hear, so the timing is a guess. Give --bpm if you know it."
        else:
            yield f"The music's beat does not clearly follow {bpm:g} BPM."
    elif bars.clarity < _CLEAR_BARS:
        yield "The bar lines are a guess. Give --offset, the time of a downbeat, to set them."
    if len({red.beat_length for red in timing.reds}) > 1:
        yield f"The tempo changes. Check the {len(timing.reds)} red lines in osu!'s editor."


def time_pulse(pulse: Pulse, bpm: float | None = None, offset: float | None = None) -> FoundTiming:
    if bpm is None:
        stretches = _changing_on_bar_lines(pulse, steady_stretches(pulse))
    else:
        steady = best_phase(pulse.salience, 60_000 / bpm, 0, pulse.length)
        stretches = [polish(steady, pulse, keep_tempo=True)]
    heard, owners = _beats(stretches)
    beats, downbeat = heard, None
    if offset is not None:
        downbeat = int(np.abs(heard - offset).argmin())
        shift = offset - stretches[owners[downbeat]].nearest_beat(offset)
        downbeat += round((offset - shift - heard[downbeat]) / stretches[owners[downbeat]].period)
        stretches = [steady._replace(origin=steady.origin + shift) for steady in stretches]
        beats = heard + shift
    bars = find_bars(pulse, heard, owners, downbeat)
    reds = tuple(_red_lines(stretches, beats, owners, bars))
    if offset is not None and len(reds) == 1:
        reds = (reds[0]._replace(time=offset),)
    return FoundTiming(Timing(reds), tuple(_remarks(pulse, heard, bars, Timing(reds), bpm)))


def time_spectrogram(
    spectrum: np.ndarray, bpm: float | None = None, offset: float | None = None
) -> FoundTiming:
    """`bpm` fixes one steady tempo, and `offset` a downbeat in map ms."""
    if bpm is not None and not MIN_BPM <= bpm <= MAX_BPM:
        raise InputError(f"the BPM must be from {MIN_BPM} to {MAX_BPM}, not {bpm:g}")
    if offset is not None and not math.isfinite(offset):
        raise InputError(f"the offset must be a time in milliseconds, not {offset:g}")
    return time_pulse(hear_pulse(spectrum), bpm, offset)


def find_timing(
    samples: np.ndarray, bpm: float | None = None, offset: float | None = None
) -> FoundTiming:
    """The same for samples from `decode`."""
    return time_spectrogram(spectrogram(samples), bpm, offset)
