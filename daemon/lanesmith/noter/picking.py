"""From the rhythm stream's scores to rows, chord sizes and hold counts.

Sampling each tick on its own wrecks rhythm. So beats are chosen whole, and accents go to the
likeliest rows of each phrase, as many as the model expects there.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lanesmith.models.style import is_delay
from lanesmith_osu.grid import TICKS_PER_BEAT, BeatGrid

TOKEN_WEIGHT = 0.06  # of a beat's own likelihood, beside its expected number of right rows
CHORD_SHARPNESS, HOLD_SHARPNESS = 1.3, 1.8
PHRASE_BARS = 2
FURTHER_BIAS = 0
_FURTHER_HOLD_DOUBT = 12  # logits against a further hold, for each unit of chance that it lacks
_HALVINGS = 13


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _solve(
    count: Callable[[np.ndarray], np.ndarray], wanted: np.ndarray, limit: float
) -> np.ndarray:
    """For each zone, the bias within ±limit at which the rising `count` reaches `wanted`."""
    bias, step = np.zeros(len(wanted)), limit / 2
    for _ in range(_HALVINGS):
        bias, step = bias + np.where(count(bias) < wanted, step, -step), step / 2
    return bias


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
    ) -> None:
        self.open, self.required = open_ticks, required
        is_open = (open_ticks & ~required).reshape(-1, TICKS_PER_BEAT).astype(np.float32)
        chance = sigmoid(row_logits).reshape(is_open.shape) * is_open
        self.expected_rows = float(chance.sum() + required.sum())
        self.tokens, self.rows = tokens > 0, is_open @ tokens.T
        self.value = chance @ tokens.T + TOKEN_WEIGHT * token_logits
        # Each token's gaps, as if the next beat began with a row.
        ticks = np.arange(TICKS_PER_BEAT)
        at = np.where(self.tokens, ticks, TICKS_PER_BEAT)
        following = np.minimum.accumulate(at[:, :0:-1], 1)[:, ::-1]
        gap = np.c_[following, np.full(len(tokens), TICKS_PER_BEAT)] - ticks
        gaps = ((gap[..., None] == ticks) & self.tokens[..., None]).sum(1).astype(np.float32)
        gap_ms = grid.length[:, None] * ticks / TICKS_PER_BEAT
        delayed = is_delay(gap_ms, grid.timing.beat_length_at(grid.start)[:, None])
        self.delays = (delayed.astype(np.float32) @ gaps.T) * (self.rows / tokens.sum(1).clip(1))

    def choose(self, rows: float, delay: np.ndarray, zone: np.ndarray) -> np.ndarray:
        """Ticks for about this many rows. `delay` (NaN for any) and `zone` are for each beat."""
        beat = np.arange(len(zone))
        excess = np.nan_to_num(self.delays - delay[:, None].astype(np.float32) * self.rows)
        wanted = np.array([rows - self.required.sum()])

        def best(value: np.ndarray, per_row: np.ndarray) -> np.ndarray:
            return (value + (np.float32(per_row[0]) - np.float32(0.5)) * self.rows).argmax(1)

        def with_rows(value: np.ndarray) -> np.ndarray:
            return _solve(lambda b: self.rows[beat, best(value, b)].sum(keepdims=True), wanted, 1)

        def tilted(bias: np.ndarray) -> np.ndarray:
            return self.value + bias.astype(np.float32)[zone, None] * excess

        def in_excess(bias: np.ndarray) -> np.ndarray:
            return np.bincount(zone, excess[beat, best(tilted(bias), per_row)])

        value = self.value
        per_row = with_rows(value)
        for _ in range(4 if excess.any() else 0):
            value = tilted(_solve(in_excess, np.zeros(zone.max() + 1), 3))
            per_row = with_rows(value)
        chosen = self.tokens[best(value, per_row)].ravel()
        return np.flatnonzero((chosen & self.open) | self.required)


@dataclass(frozen=True)
class Phrases:
    """How rows are grouped when accents are shared out."""

    phrase: np.ndarray  # of each row
    zone: np.ndarray  # of each row: a style is met within each zone
    # For each phrase, from 0 to 1. They are fixed, so that refitting changes little.
    rounding: np.ndarray
    habit: np.ndarray  # how likely a chord's further hold must be, to be taken

    def total(self, per_row: np.ndarray) -> np.ndarray:
        return np.bincount(self.zone, per_row, 1)

    def pick(self, logits: np.ndarray, rows: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Which candidates are taken: about `wanted` in each zone. `rows` has each one's row."""
        zone, phrase = self.zone[rows], self.phrase[rows]

        def expected(bias: np.ndarray) -> np.ndarray:
            return np.bincount(zone, sigmoid(logits + bias[zone]), len(wanted))

        chance = sigmoid(logits + _solve(expected, wanted, 40)[zone]) * (wanted[zone] > 0)
        quota = np.floor(np.bincount(phrase, chance, len(self.rounding)) + self.rounding)
        order = np.lexsort((-logits, phrase))
        rank = np.empty(len(order), int)
        rank[order] = np.arange(len(order)) - np.searchsorted(phrase[order], phrase[order])
        return rank < quota[phrase]


def pick_sizes(logits: np.ndarray, phrases: Phrases, chords: np.ndarray) -> np.ndarray:
    """Notes in each row, from its logits of 2, 3, ... or more. `chords` is NaN for any share."""
    chance = np.minimum.accumulate(sigmoid(logits), 1)
    asked = np.where(np.isnan(chords), chance[:, 0], chords)
    scale = (phrases.total(asked) / phrases.total(chance[:, 0]).clip(1e-6))[phrases.zone]
    size = np.ones(len(logits), int)
    for level in range(logits.shape[1]):
        rows = np.flatnonzero(size > level)
        wanted = phrases.total(chance[:, level] * (scale.clip(max=1) if level else scale))
        if wanted.sum() < 0.5:
            break
        size[rows] += phrases.pick(CHORD_SHARPNESS * logits[rows, level], rows, wanted)
    return size


def pick_holds(
    logits: np.ndarray, size_logits: np.ndarray, size: np.ndarray, phrases: Phrases, ln: np.ndarray
) -> np.ndarray:
    """Holds in each row, from its logits of 1, 2, ... or more, to make up the share `ln`.

    Mappers mostly hold a whole chord, so a further hold is scored given the one before it.
    """
    holds = sigmoid(logits).clip(1e-5)
    notes = np.c_[np.ones(len(size)), sigmoid(size_logits[:, : holds.shape[1] - 1])].clip(1e-5)
    further = holds[:, 1:] / holds[:, :-1] * notes[:, :-1] / notes[:, 1:]
    doubt = (further - phrases.habit[phrases.phrase, None] + FURTHER_BIAS).clip(
        max=0
    ) * _FURTHER_HOLD_DOUBT
    scores = HOLD_SHARPNESS * logits[:, :1] + np.c_[np.zeros(len(size)), (doubt - 1e-3).cumsum(1)]
    rows, nth = np.nonzero(np.arange(size.max(initial=0)) < size[:, None])
    scores = scores[rows, nth.clip(max=logits.shape[1] - 1)]
    taken = phrases.pick(scores, rows, phrases.total(ln * size))
    return np.bincount(rows, taken, len(size)).astype(int)
