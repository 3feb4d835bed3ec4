"""The ranking guidelines as leanings of the samplers. A style that is asked for overrides them."""

from __future__ import annotations

import numpy as np

from lanesmith.charting.chart_spec import ChartSpec
from lanesmith.checks.limits import LIMITS, MOST_PRESSES, SLACK_MS, scaled_beat
from lanesmith.noter.holds import LENGTHS
from lanesmith.representation.rows import TAP, Rows
from lanesmith_osu.grid import TICKS_PER_BEAT
from lanesmith_osu.names import LEVELS, level_of

_CHORDS_THAT_NEED_ROOM = 0.6
_HOLDS_THAT_NEED_ROOM = 0.5
_CHORD_IN_RUN, _CROWDED_HOLD = 1.0, 0.6


class GuidelinePenalties:
    def __init__(self, spec: ChartSpec) -> None:
        self.grid, self.styles = spec.song.grid, spec.styles
        self.limits = LIMITS.get(LEVELS[level_of(spec.stars)])
        self.beat_ms = scaled_beat(self.grid.timing, self.grid.start)
        self.largest_chord = MOST_PRESSES
        if self.limits and not self._asks("chords", _CHORDS_THAT_NEED_ROOM):
            self.largest_chord = self.limits.chord[spec.keys > 6]

    def _asks(self, axis: str, above: float = 0) -> bool:
        return bool((self.styles.share(axis) > above).any())

    @property
    def too_fast_ms(self) -> np.ndarray:
        """For each beat: rows should be further apart than this."""
        beats = self.limits.too_fast if self.limits and not self._asks("delay") else 0
        return beats * self.beat_ms + SLACK_MS

    @property
    def fast_jack_ms(self) -> np.ndarray:
        """For each beat: a lane's notes should be further apart than this."""
        return self.beat_ms / 4 * bool(self.limits and not self._asks("jack")) + SLACK_MS

    def _gaps(self, tick: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """In the guidelines' beats: each row's time since the last, and until the next."""
        gaps = np.diff(self.grid.time_of(tick), prepend=-np.inf, append=np.inf)
        beat = self.beat_ms[tick // TICKS_PER_BEAT]
        return gaps[:-1] / beat, gaps[1:] / beat

    def chord_costs(self, tick: np.ndarray) -> np.ndarray:
        """For each row, logits against a chord."""
        step = self.limits.run_step if self.limits else 0
        return _CHORD_IN_RUN * (np.maximum(*self._gaps(tick)) < step * 1.01)

    def hold_costs(self, tick: np.ndarray) -> np.ndarray:
        """For each row, logits against a hold."""
        quiet = (self.limits.quiet_hold or 0) if self.limits else 0
        return _CROWDED_HOLD * (self._gaps(tick)[1] < quiet * 0.99)

    def hold_breaches(self, rows: Rows) -> np.ndarray:
        """Rows by lengths: how many guidelines a hold that starts there would break."""
        limits, grid = self.limits, self.grid
        is_styled = self._asks("inverse") or self._asks("short_ln")
        if not limits or is_styled or self._asks("ln", _HOLDS_THAT_NEED_ROOM):
            return np.zeros((len(rows), len(LENGTHS)), np.int8)
        release = (rows.tick[:, None] + LENGTHS).clip(max=grid.ticks - 1)
        length = grid.time_of(release) - grid.time_of(rows.tick)[:, None]
        beat = self.beat_ms[rows.tick // TICKS_PER_BEAT, None]
        first, end = np.arange(len(rows))[:, None] + 1, np.searchsorted(rows.tick, release)
        full_rows = np.r_[0, np.cumsum(rows.size >= self.largest_chord)]
        breaches = [
            length < limits.shortest_hold * beat - SLACK_MS,
            (end > first) & (length <= (limits.quiet_hold or 0) * beat + SLACK_MS),
            full_rows[end] > full_rows[first],
        ]
        return np.sum(breaches, 0, np.int8) * (LENGTHS > TAP)
