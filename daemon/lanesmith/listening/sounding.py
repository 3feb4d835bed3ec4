"""Where something sounds that a note could stand for."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lanesmith.listening.features import sample_at
from lanesmith.listening.spectrogram import BANDS, FRAME_MS, RANGE_DB

_SILENT_LEVEL = 95  # the loudest band, 50 dB under the song's loud passages
_REGISTERS, _FLOOR_LEVEL = 10, 60
# Some register rises by this much at 98 or 99% of mappers' rows.
_LEAST_RISE_DB, _LEAST_SHARE_OF_NEARBY, _NEARBY_FRAMES = 0.5, 0.08, 30
_LOWEST_TUNE_BAND, _LEAST_NEW_SHARE = 8, 0.25
_CHANGE_FRAMES = 5
_FRAMES_AT_ONCE = 2048  # bounds memory on marathons
_POWER = (10 ** (np.arange(256).clip(_FLOOR_LEVEL) * RANGE_DB / 255 / 10)).astype(np.float32)


def is_audible(spectrum: np.ndarray, times: np.ndarray) -> np.ndarray:
    """For each of the ticks' times: whether it is not in silence."""
    loudest = sample_at(spectrum[:, 0].max(1), times)
    # An attack peaks a little after its tick.
    return np.maximum(loudest, np.r_[loudest[2:], 0, 0]) > _SILENT_LEVEL


def _rise(level: np.ndarray) -> np.ndarray:
    """In dB, in the register that rises most. It lacks the first three frames and the last."""
    registers = np.eye(_REGISTERS, dtype=np.float32).repeat(BANDS // _REGISTERS, 0)
    decibels = 10 * np.log10(_POWER.take(level) @ registers)
    peaks = np.maximum(decibels[1:], decibels[:-1])
    return (peaks[3:] - peaks[:-3]).max(1)


def _new_share(level: np.ndarray) -> np.ndarray:
    """How much of the sound has moved to other bands. It lacks three frames at each end."""
    pitched = np.sqrt(_POWER).take(level)
    after, before, totals = pitched[6:], pitched[:-6], pitched.sum(1)
    return (after - before).clip(0).sum(1) / np.maximum(totals[6:], totals[:-6])


def _in_pieces(
    measure: Callable[[np.ndarray], np.ndarray], level: np.ndarray, lacks: int
) -> np.ndarray:
    firsts = range(0, len(level) - lacks, _FRAMES_AT_ONCE)
    return np.concatenate([measure(level[at : at + _FRAMES_AT_ONCE + lacks]) for at in firsts])


def has_attack(spectrum: np.ndarray, times: np.ndarray) -> np.ndarray:
    """For each time: whether any sound sets in, however faint, rather than all ringing out."""
    rise = _in_pieces(_rise, np.pad(spectrum[:, 0], ((3, 1), (0, 0))), 4)
    nearby = _highest_within(rise, _NEARBY_FRAMES)
    rises = sample_at(rise - (_LEAST_SHARE_OF_NEARBY * nearby).clip(_LEAST_RISE_DB), times) > 0
    # A legato note is no louder than the last, but it lies in other bands.
    tune = np.pad(spectrum[:, -1, _LOWEST_TUNE_BAND:], ((3, 3), (0, 0)), "edge")
    new = _in_pieces(_new_share, tune, 6)
    is_change = (new > _LEAST_NEW_SHARE) & (new == _highest_within(new, _CHANGE_FRAMES))
    return rises | (sample_at(is_change, times) + sample_at(is_change, times + FRAME_MS) > 0)


def _highest_within(values: np.ndarray, reach: int) -> np.ndarray:
    return sliding_window_view(np.pad(values, reach), 2 * reach + 1).max(1)
