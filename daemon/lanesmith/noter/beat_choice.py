"""From the rhythm stream's scores to rows. Ticks sampled alone wreck rhythm, so beats go whole."""

from __future__ import annotations

import numpy as np

from lanesmith.noter.picking import PHRASE_BARS, sigmoid, solve
from lanesmith.representation.style_axes import is_delay
from lanesmith_osu.grid import TICKS_PER_BEAT, BeatGrid

# A token's value is its expected number of right rows. These are on that scale.
TOKEN_WEIGHT = 0.06  # of its own log likelihood
TOO_FAST_COST = 0.2
# The likeliest rows alone would make busy phrases busier, and calm ones calmer, than mappers do.
PHRASE_PULL = 0.15  # the most, for each row, towards the number of rows expected in the phrase
_STRONGEST_TILT = 3


def _gap_counts(tokens: np.ndarray) -> np.ndarray:
    """Tokens by lengths in ticks: how many such gaps lie between its rows."""
    token, tick = np.nonzero(tokens)
    inside = np.diff(token) == 0
    counts = np.zeros(tokens.shape, np.float32)
    np.add.at(counts, (token[1:][inside], np.diff(tick)[inside]), 1)
    return counts


class BeatChooser:
    """Chooses each beat's token, for any number of rows."""

    def __init__(
        self,
        row_logits: np.ndarray,
        token_logits: np.ndarray,
        tokens: np.ndarray,
        grid: BeatGrid,
        open_ticks: np.ndarray,
        required: np.ndarray,
        too_fast_ms: np.ndarray,
    ) -> None:
        self.grid, self.open, self.required, self.tokens = grid, open_ticks, required, tokens > 0
        is_open = (open_ticks & ~required).reshape(-1, TICKS_PER_BEAT).astype(np.float32)
        chance = sigmoid(row_logits).reshape(is_open.shape) * is_open
        self.expected, self.fixed = chance.sum(1), required.reshape(is_open.shape).sum(1)
        self.phrase = grid.bar_of_beat // PHRASE_BARS
        self.rows = is_open @ tokens.T
        gaps, is_whole = _gap_counts(tokens).T, self.rows == tokens.sum(1)
        last_gap = np.where(self.tokens.any(1), self.tokens[:, ::-1].argmax(1) + 1, 0)
        next_starts = np.r_[chance[1:, 0], np.float32(0)][:, None] * (last_gap > 0)

        def count(is_counted: np.ndarray) -> np.ndarray:
            """Beats by tokens: its gaps of the counted lengths, with that to the next beat."""
            last = is_counted[:, last_gap] * next_starts
            return (is_counted[:, :-1].astype(np.float32) @ gaps + last) * is_whole

        gap_ms = grid.length[:, None] * np.arange(TICKS_PER_BEAT + 1) / TICKS_PER_BEAT
        self.red_beat = grid.timing.beat_length_at(grid.start)
        self.delays = count(is_delay(gap_ms, self.red_beat[:, None]))
        self.value = chance @ tokens.T + TOKEN_WEIGHT * token_logits
        self.value -= TOO_FAST_COST * count(gap_ms <= too_fast_ms[:, None])

    def _lean(
        self, value: np.ndarray, group: np.ndarray, wanted: np.ndarray, limit: float
    ) -> np.ndarray:
        """`value`, with each group of beats leaning towards its `wanted` number of rows."""
        beat = np.arange(len(group))

        def leaning(bias: np.ndarray) -> np.ndarray:
            return value + bias.astype(np.float32)[group, None] * self.rows

        def rows(bias: np.ndarray) -> np.ndarray:
            return np.bincount(group, self.rows[beat, leaning(bias).argmax(1)])

        return leaning(solve(rows, wanted, limit))

    def _ticks(self, value: np.ndarray) -> np.ndarray:
        return np.flatnonzero((self.tokens[value.argmax(1)].ravel() & self.open) | self.required)

    def choose(self, push: np.ndarray, delay: np.ndarray, zone: np.ndarray) -> np.ndarray:
        """The rows' ticks. Each argument has a value for each beat.

        `push` is the log of a factor on the rows expected. `delay` is NaN for any share.
        """
        rows = (self.expected + self.fixed) * np.exp(push) - self.fixed
        wanted, song = rows.sum(keepdims=True), np.zeros_like(zone)
        value = self.value + (push.astype(np.float32)[:, None] - 0.5) * self.rows
        value = self._lean(value, song, wanted, _STRONGEST_TILT)
        value = self._lean(value, self.phrase, np.bincount(self.phrase, rows), PHRASE_PULL)
        if np.isnan(delay).all():
            return self._ticks(self._lean(value, song, wanted, 1))
        delays = self.delays * ~np.isnan(delay)[:, None]

        def tilted(bias: np.ndarray) -> np.ndarray:
            leaning = value + bias.astype(np.float32)[zone, None] * delays
            return self._ticks(self._lean(leaning, song, wanted, _STRONGEST_TILT))

        def in_excess(bias: np.ndarray) -> np.ndarray:
            ticks = tilted(bias)
            beat, gap = ticks // TICKS_PER_BEAT, np.diff(self.grid.time_of(ticks), prepend=-np.inf)
            over = np.nan_to_num(is_delay(gap, self.red_beat[beat]) - delay[beat])
            return np.bincount(zone[beat], over, zone.max() + 1)

        return tilted(solve(in_excess, np.zeros(zone.max() + 1), _STRONGEST_TILT))
