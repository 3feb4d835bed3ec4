"""Whether lanes follow the tune. Its pitches are rough: good for comparing charts, and no more."""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft
from scipy.ndimage import uniform_filter1d

from lanesmith.evaluation.tells import Count
from lanesmith.listening.decoding import SAMPLE_RATE
from lanesmith_osu.notes import Notes

_WINDOW, _FFT_SIZE = 1024, 4096
_BEFORE_MS, _AFTER_MS = -13, 73  # either side of the attack, which follows map time by about 23 ms
_MIDI_NOTES = np.arange(55, 100)
_HARMONIC_WEIGHTS = np.array([1, 0.6, 0.4])
_BACKGROUND_BINS = 60
_WIDEST_STEP, _SLOWEST_STEP_MS = 7, 500  # semitones; a wider leap is often another instrument
_ROWS_AT_ONCE = 1000


@cache
def _note_templates() -> np.ndarray:
    """[bins, notes]: a bump on each of a note's first harmonics."""
    harmonics = np.arange(1, len(_HARMONIC_WEIGHTS) + 1)
    centre = 440 * 2 ** ((_MIDI_NOTES[:, None] - 69) / 12) * harmonics
    width = (0.015 * centre).clip(6)
    hertz = np.fft.rfftfreq(_FFT_SIZE, 1 / SAMPLE_RATE)[:, None, None]
    return (np.exp(-0.5 * ((hertz - centre) / width) ** 2) / np.sqrt(width)) @ _HARMONIC_WEIGHTS


def _salience(frames: np.ndarray, times: np.ndarray) -> np.ndarray:
    """[times, notes]: how strongly each note sets in."""
    taper = np.hanning(_WINDOW).astype(np.float32)
    centres = (times + np.array([[_BEFORE_MS], [_AFTER_MS]])) * SAMPLE_RATE // 1000
    chosen = frames[(centres + _WINDOW // 2).clip(0, len(frames) - 1)]
    before, after = np.sqrt(np.abs(rfft(chosen * taper, _FFT_SIZE)))
    gained = (after - before).clip(0)
    return (gained - uniform_filter1d(gained, _BACKGROUND_BINS)).clip(0) @ _note_templates()


def follows_melody(notes: Notes, samples: np.ndarray) -> Count:
    if len(notes.rows) < 2:
        return Count(0, 0)
    frames = sliding_window_view(np.pad(samples, _WINDOW), _WINDOW)
    batches = np.array_split(notes.rows, 1 + len(notes.rows) // _ROWS_AT_ONCE)
    salience = np.vstack([_salience(frames, times) for times in batches])
    clarity = salience.max(1) / (salience.mean(1) + 1e-9)
    is_clear = (clarity > np.median(clarity)) & (notes.pressed.sum(1) == 1)
    rise, move = np.diff(salience.argmax(1)), np.diff(notes.pressed.argmax(1))
    is_step = is_clear[:-1] & is_clear[1:] & (rise != 0) & (move != 0)
    is_step &= (np.abs(rise) <= _WIDEST_STEP) & (np.diff(notes.rows) < _SLOWEST_STEP_MS)
    return Count.of((np.sign(rise) == np.sign(move))[is_step])
