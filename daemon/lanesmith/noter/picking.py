"""From the rhythm stream's scores to chord sizes and hold counts.

Accents go to the likeliest rows of each phrase, as many as the model expects there.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lanesmith.representation.style_axes import JACK_MS

CHORD_SHARPNESS, HOLD_SHARPNESS = 3, 3
PHRASE_BARS = 2
_HALVINGS = 13
_FORCED_JACK = 1  # logits against a chord too wide to avoid the lanes of a row close by
_CLOSE_MS = 125
FASTEST_JACK_MS = 62  # even 10-star charts have hardly any faster
_MOST_FORCED = 0.5  # of the jacks allowed; the lanes need room to choose the rest
_FURTHER_HOLD_DOUBT = 12  # logits against a further hold, for each unit of chance that it lacks


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def solve(
    count: Callable[[np.ndarray], np.ndarray], wanted: np.ndarray, limit: float
) -> np.ndarray:
    """For each zone, the bias within ±limit at which the rising `count` reaches `wanted`."""
    bias, step = np.zeros(len(wanted)), limit / 2
    for _ in range(_HALVINGS):
        bias, step = bias + np.where(count(bias) < wanted, step, -step), step / 2
    return bias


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

        chance = sigmoid(logits + solve(expected, wanted, 40)[zone]) * (wanted[zone] > 0)
        quota = np.floor(np.bincount(phrase, chance, len(self.rounding)) + self.rounding)
        order = np.lexsort((-logits, phrase))
        rank = np.empty(len(order), int)
        rank[order] = np.arange(len(order)) - np.searchsorted(phrase[order], phrase[order])
        return rank < quota[phrase]


def pick_sizes(
    logits: np.ndarray, phrases: Phrases, chords: np.ndarray, keys: int, times: np.ndarray
) -> np.ndarray:
    """Notes in each row, from its logits of 2, 3, ... or more. `chords` is NaN for any share."""
    chance = np.minimum.accumulate(sigmoid(logits), 1)
    asked = np.where(np.isnan(chords), chance[:, 0], chords)
    scale = (phrases.total(asked) / phrases.total(chance[:, 0]).clip(1e-6))[phrases.zone]
    size, is_close = np.ones(len(logits), int), np.diff(times, prepend=-np.inf) < _CLOSE_MS
    for level in range(logits.shape[1]):
        rows = np.flatnonzero(size > level)
        wanted = phrases.total(chance[:, level] * (scale.clip(max=1) if level else scale))
        if wanted.sum() < 0.5:
            break
        beside = np.maximum(np.roll(size, 1) * is_close, np.roll(size * is_close, -1))
        scores = logits[:, level] - _FORCED_JACK * (size + beside >= keys)
        size[rows] += phrases.pick(CHORD_SHARPNESS * scores[rows], rows, wanted)
    return size


def fit_to_jacks(
    size: np.ndarray, logits: np.ndarray, jack: np.ndarray, keys: int, times: np.ndarray
) -> None:
    """Narrows the least likely wide chords, until they force few jacks and no very fast one."""
    gap = np.diff(times, prepend=-np.inf)
    for is_close, allowed in (
        (gap < FASTEST_JACK_MS, 0),
        (gap <= JACK_MS, _MOST_FORCED * jack @ size),
    ):
        while (forced := (size + np.roll(size, 1) - keys).clip(0) * is_close).sum() > allowed:
            later = np.flatnonzero(forced)
            wider = np.unique(later - (size[later - 1] > size[later]))
            wider = wider[np.argsort(logits[wider, size[wider] - 2])]
            size[wider[: int(forced.sum() - allowed) // 2 + 1]] -= 1


def pick_holds(
    logits: np.ndarray, size_logits: np.ndarray, size: np.ndarray, phrases: Phrases, ln: np.ndarray
) -> np.ndarray:
    """Holds in each row, from its logits of 1, 2, ... or more, to make up the share `ln`.

    Mappers mostly hold a whole chord, so a further hold is scored given the one before it.
    """
    holds = sigmoid(logits).clip(1e-5)
    notes = np.c_[np.ones(len(size)), sigmoid(size_logits[:, : holds.shape[1] - 1])].clip(1e-5)
    further = holds[:, 1:] / holds[:, :-1] * notes[:, :-1] / notes[:, 1:]
    doubt = (further - phrases.habit[phrases.phrase, None]).clip(max=0) * _FURTHER_HOLD_DOUBT
    scores = HOLD_SHARPNESS * logits[:, :1] + np.c_[np.zeros(len(size)), (doubt - 1e-3).cumsum(1)]
    rows, nth = np.nonzero(np.arange(size.max(initial=0)) < size[:, None])
    scores = scores[rows, nth.clip(max=logits.shape[1] - 1)]
    taken = phrases.pick(scores, rows, phrases.total(ln * size))
    return np.bincount(rows, taken, len(size)).astype(int)
