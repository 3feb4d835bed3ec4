"""Audio features on the beat grid."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lanesmith.listening.spectrogram import FRAME_MS
from lanesmith_osu.grid import BeatGrid

TYPICAL_LAG_MS = 18  # from map time to the steepest rise in level
_LAGS_MS = np.arange(-40, 90)
_LAG_SPREAD_MS = 120
_WIDEST_USUAL_MISS_MS = 30  # 98% of the corpus's songs are within half of this
_ON_THE_SOUND_MS = 15
_CLEARLY_LOUDER = 1.5
_OFF_BEAT_WEIGHT = 0.7  # under 1, or plain beats could pass for off-beats
_SWINGS = np.linspace(0.5, 0.75, 21)  # where in its beat an off-beat may fall


def attack_strength(spectrum: np.ndarray) -> np.ndarray:
    """For each frame, how much the level rises across it."""
    level = spectrum[:, 0].astype(np.int16)
    return np.pad((level[2:] - level[:-2]).clip(0).mean(1), 1)


def _attacks_by_lag(spectrum: np.ndarray, grid: BeatGrid) -> tuple[np.ndarray, np.ndarray]:
    """For each of _LAGS_MS: the attacks on beats, and with off-beats at the best swing for it.

    Swung off-beats are late, and where they are the louder they would pass for the lag.
    """
    strength = attack_strength(spectrum)
    every_ms = np.arange(_LAGS_MS[0], len(strength) * FRAME_MS + _LAGS_MS[-1] + 1) / FRAME_MS
    by_ms = np.interp(every_ms, np.arange(len(strength)), strength, 0, 0).astype(np.float32)
    around = sliding_window_view(by_ms, len(_LAGS_MS))

    def heard(times: np.ndarray) -> np.ndarray:
        return around[times[(times >= 0) & (times < len(around) - 1)].round().astype(int)].sum(0)

    is_odd = grid.beat_in_bar % 2
    on_beats, found = heard(grid.start), []
    for swing in _SWINGS:
        # A slow song's grid has two beats to each of the music's, and then the second one swings.
        paired = heard(grid.start + is_odd * (2 * swing - 1) * grid.length)
        off_beats = heard(grid.start + swing * grid.length)
        found.append(np.maximum(on_beats, paired) + _OFF_BEAT_WEIGHT * off_beats)
    return on_beats, np.max(found, 0)


def _likeliest_lag(attacks: np.ndarray) -> int:
    plausible = np.exp(-0.5 * ((_LAGS_MS - TYPICAL_LAG_MS) / _LAG_SPREAD_MS) ** 2)
    return int(_LAGS_MS[np.argmax((attacks + 1e-6) * plausible)])


def measure_lag(spectrum: np.ndarray, grid: BeatGrid) -> float:
    """How many ms after the grid this song's attacks come. Decoders and mappers both shift it."""
    return float(_likeliest_lag(_attacks_by_lag(spectrum, grid)[1]))


def align(spectrum: np.ndarray, grid: BeatGrid) -> tuple[BeatGrid, np.ndarray]:
    """The grid to chart on, and when in the audio each of its ticks is heard.

    Red lines can miss the beats that are heard. If no notes stand on them yet, the grid moves,
    but only where the sound is clearly elsewhere and the move lands on it.
    """
    on_beats, attacks = _attacks_by_lag(spectrum, grid)
    lag = _likeliest_lag(attacks)
    heard, miss = grid.beat_time_of(np.arange(grid.ticks)) + lag, lag - TYPICAL_LAG_MS
    usual = on_beats[TYPICAL_LAG_MS - _LAGS_MS[0]]
    is_clear = on_beats[lag - _LAGS_MS[0]] > _CLEARLY_LOUDER * usual
    if grid.timing.notes_offset_ms is None and is_clear and abs(miss) > _WIDEST_USUAL_MISS_MS:
        moved = grid.moved(miss)
        lands = abs(miss - moved.moved_ms) <= _ON_THE_SOUND_MS
        grid = replace(moved if lands else grid, missed_ms=miss)
    return grid, heard


def alignment_remarks(grid: BeatGrid) -> list[str]:
    """What to tell the user of a grid from `align`."""
    if not grid.missed_ms:
        return []
    early = "early" if grid.missed_ms > 0 else "late"
    notes = f"were moved {abs(grid.moved_ms):.0f} ms onto it" if grid.moved_ms else "keep to them"
    return [
        f"The red lines are about {abs(grid.missed_ms):.0f} ms too {early} for the sound, and the "
        f"notes {notes}. Check the offset in osu!'s editor."
    ]


def sample_at(frames: np.ndarray, times: np.ndarray, frame_ms: float = FRAME_MS) -> np.ndarray:
    """Frames interpolated at the given times; the first and last frames extend outwards."""
    position = (times / frame_ms).clip(0, len(frames) - 1.001)
    before = position.astype(int)
    weight = (position - before).astype(np.float32).reshape(-1, *[1] * (frames.ndim - 1))
    earlier = frames[before].astype(np.float32)
    return earlier + (frames[before + 1] - earlier) * weight
