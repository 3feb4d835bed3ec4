"""Audio features on the beat grid."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lanesmith.listening.spectrogram import FRAME_MS
from lanesmith_osu.grid import TICK_OF_SWING, BeatGrid

TYPICAL_LAG_MS = 18  # from map time to the steepest rise in level
_LAGS_MS = np.arange(-40, 90)
_LAG_SPREAD_MS = 120
_WIDEST_USUAL_MISS_MS = 30  # 98% of the corpus's songs are within half of this
_ON_THE_SOUND_MS = 15
_CLEARLY_LOUDER = 1.5
_OFF_BEAT_WEIGHT = 0.7  # under 1, or plain beats could pass for off-beats
_SWINGS = np.linspace(0.5, 0.75, 21)  # where in its beat an off-beat may fall
_OFF_BEAT_TICKS = (1 / 2, 7 / 12, 5 / 8, 2 / 3, 3 / 4)


def attack_strength(spectrum: np.ndarray) -> np.ndarray:
    """For each frame, how much the level rises across it."""
    level = spectrum[:, 0].astype(np.int16)
    return np.pad((level[2:] - level[:-2]).clip(0).mean(1), 1)


class _Attacks:
    """A song's attacks around the places of a grid."""

    def __init__(self, spectrum: np.ndarray, grid: BeatGrid) -> None:
        strength = attack_strength(spectrum)
        every_ms = np.arange(_LAGS_MS[0], len(strength) * FRAME_MS + _LAGS_MS[-1] + 1) / FRAME_MS
        by_ms = np.interp(every_ms, np.arange(len(strength)), strength, 0, 0).astype(np.float32)
        self._around, self._grid = sliding_window_view(by_ms, len(_LAGS_MS)), grid
        self.lag = self._likeliest_lag()

    def _by_lag(self, place: float | np.ndarray) -> np.ndarray:
        times = self._grid.start + place * self._grid.length
        inside = times[(times >= 0) & (times < len(self._around) - 1)]
        return self._around[inside.round().astype(int)].sum(0)

    def at(self, place: float, lag: int) -> float:
        """Their sum over all beats, this long after this fraction of each."""
        return float(self._by_lag(place)[lag - _LAGS_MS[0]])

    def _likeliest_lag(self) -> int:
        """Swung off-beats are late and could pass for the lag, so each lag gets its best swing."""
        on_beats, is_odd, found = self._by_lag(0), self._grid.beat_in_bar % 2, []
        for swing in _SWINGS:
            # A slow song's grid has two beats to each of the music's, and the second one swings.
            paired = self._by_lag(is_odd * (2 * swing - 1))
            found.append(np.maximum(on_beats, paired) + _OFF_BEAT_WEIGHT * self._by_lag(swing))
        plausible = np.exp(-0.5 * ((_LAGS_MS - TYPICAL_LAG_MS) / _LAG_SPREAD_MS) ** 2)
        return int(_LAGS_MS[np.argmax((np.max(found, 0) + 1e-6) * plausible)])

    def swing_between_ticks(self) -> float | None:
        """The sixteenth that the song's off-beats need, if they clearly miss every usable tick."""
        grid = self._grid
        off_beat = max(_SWINGS, key=lambda place: self.at(place, self.lag))
        tick, swing = (
            float(min(places, key=lambda place: abs(place - off_beat)))
            for places in (_OFF_BEAT_TICKS, TICK_OF_SWING)
        )
        beat = np.median(grid.length)
        tick_miss, swing_miss = abs(tick - off_beat) * beat, abs(swing - off_beat) * beat
        is_needed = swing_miss < tick_miss and tick_miss > _ON_THE_SOUND_MS
        is_clear = self.at(off_beat, self.lag) > _CLEARLY_LOUDER * self.at(tick, self.lag)
        is_snapped = grid.timing.unsnap(grid.start + swing * grid.length, (16,)) < 0.01
        return swing if is_needed and is_clear and is_snapped.all() else None


def measure_lag(spectrum: np.ndarray, grid: BeatGrid) -> float:
    """How many ms after the grid this song's attacks come. Decoders and mappers both shift it."""
    return float(_Attacks(spectrum, grid).lag)


def align(spectrum: np.ndarray, grid: BeatGrid) -> tuple[BeatGrid, np.ndarray]:
    """The grid to chart on, and when in the audio each of its ticks is heard.

    Red lines can miss the beats that are heard, and ticks a swing. If no notes stand on them yet,
    the grid gives way, but only where the sound is clearly elsewhere and the move lands on it.
    """
    attacks, is_free = _Attacks(spectrum, grid), grid.timing.notes_offset_ms is None
    if is_free:
        grid = replace(grid, swing=attacks.swing_between_ticks())
    lag, miss = attacks.lag, attacks.lag - TYPICAL_LAG_MS
    heard = grid.beat_time_of(np.arange(grid.ticks)) + lag
    is_clear = attacks.at(0, lag) > _CLEARLY_LOUDER * attacks.at(0, TYPICAL_LAG_MS)
    if is_free and is_clear and abs(miss) > _WIDEST_USUAL_MISS_MS:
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
    change = frames[before + 1] - earlier
    change *= weight
    return np.add(change, earlier, out=change)
