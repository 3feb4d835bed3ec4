"""Divides a song into as few steady stretches as its beats allow.

Windows of every size propose their best steady grid. The answer is the path through those grids
that hits the most beats, less a price for each change.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from lanesmith.listening.pulse import Pulse, at
from lanesmith.listening.tempo import (
    MAX_BPM,
    MIN_BPM,
    Steady,
    candidates,
    polish,
    refine,
    with_round_bpm,
)

_VOTING_WINDOW_MS = 20_000
_SHORTEST_WINDOW_MS = 3000
_CELL_MS = 60_000 / MAX_BPM * 0.99  # holds at most one beat
_CELLS_AT_ONCE = 128
_REACH_MS = 240_000  # of a grid, beyond its window; or the work would grow as the length squared
# Extra beats must be likelier than this for a faster tempo to win.
_WORTH_A_BEAT = 0.3
_USUAL_BPM, _UNUSUAL_BPM_COST = 165, 0.5
_WIDEST_CHANGE = 1.65  # short of 2: a half-time section is no change of tempo
# Prices are in salience, of which a clear beat has about 0.6.
_CHANGE_PRICE, _DRIFT_PRICE = 6.0, 0.9
_DRIFT_GAIN = 1.12  # cheap changes gain steady songs up to 1.1, by fitting noise
_SMALL_CHANGE, _SMALL_CHANGES_IN_DRIFT = 0.04, 3
_SYNCOPATION_RATIOS = np.array([2 / 3, 3 / 4, 1, 4 / 3, 3 / 2])
_SYNCOPATION_PRICE, _SYNCOPATION_WORTH = 12.0, 0.4
_ON_A_TICK_MS, _ON_BEATS_SHARE, _ON_QUARTERS_SHARE = 8, 0.6, 0.8
# A soft attack is heard this much late. One grid for it all must keep this share of the score.
_NUDGE_MS, _NUDGE_KEEPS = 30, 0.8
_OFF_BEAT_KEEPS = 0.7


def _windows(length: float, size: float) -> Iterator[tuple[float, float]]:
    """Half-overlapping windows of about this size."""
    edges = np.linspace(0, length, max(round(2 * length / size), 2) + 1).tolist()
    return zip(edges, edges[2:], strict=False)


def main_bpm(pulse: Pulse) -> float:
    """The tempo that most of the song has, in the octave that a mapper would choose."""
    votes = []
    for start, end in _windows(pulse.length, _VOTING_WINDOW_MS):
        for steady in candidates(pulse, start, end, (MIN_BPM, MAX_BPM)):
            votes.append((start, steady.bpm, (at(pulse.beat, steady.beats) - _WORTH_A_BEAT).sum()))
    starts, bpms, scores = np.array(votes).T
    # Each window backs each tempo with its best grid near that tempo.
    choices = np.geomspace(MIN_BPM, MAX_BPM, 200)
    near = np.abs(np.log(choices[:, None] / bpms)) < 0.025
    firsts = np.unique(starts, return_index=True)[1]
    support = np.maximum.reduceat(near * np.logaddexp(0, scores), firsts, 1).sum(1)
    best = (support * np.exp(-_UNUSUAL_BPM_COST * np.log2(choices / _USUAL_BPM) ** 2)).argmax()
    return float(np.average(bpms, weights=near[best] * np.logaddexp(0, scores)))


def _best_fit(pulse: Pulse, start: float, end: float, bpms: tuple[float, float]) -> Steady:
    best = max(candidates(pulse, start, end, bpms), key=lambda steady: steady.score(pulse.salience))
    return refine(best, pulse.salience, 3)


def _proposals(pulse: Pulse, bpms: tuple[float, float]) -> list[Steady]:
    found, size = list[Steady](), float(pulse.length)
    while size >= _SHORTEST_WINDOW_MS or not found:
        found += [_best_fit(pulse, *window, bpms) for window in _windows(pulse.length, size)]
        size /= 2
    return found


def _is_syncopation(steady: Steady, main: Steady) -> bool:
    """Off-beats and dotted rhythms sound like another grid, but are figures on the main one."""
    if np.abs(steady.period / main.period / _SYNCOPATION_RATIOS - 1).min() > 0.01:
        return False
    misses = main.misses(steady.beats)
    return bool(misses.size and misses.mean() > 45)


def _follow(
    gains: np.ndarray, prices: np.ndarray, scores: np.ndarray, entered: np.ndarray, first: int
) -> Iterator[tuple[int, int]]:
    """For each cell from `first` on: the leading grid, and the cell where its path entered it.

    `gains` is cells by grids. Each grid's score and entry are kept up to date in place.
    """
    halves = prices / 2
    for cell, gain in enumerate(gains, first):
        scores += gain
        leader = int(scores.argmax())
        yield leader, entered[leader]
        switched = (scores[leader] - halves[leader]) - halves
        entered[switched > scores] = cell + 1
        np.maximum(scores, switched, out=scores)


def _best_path(pulse: Pulse, grids: Sequence[Steady], main: Steady, price: float) -> list[Steady]:
    suspect = np.array([_is_syncopation(grid, main) for grid in grids])
    prices = np.where(suspect, _SYNCOPATION_PRICE, price)
    worths = np.where(suspect, _SYNCOPATION_WORTH, 1)
    origins, periods, starts, ends = np.array(grids).T
    is_main = (origins == main.origin) & (periods == main.period)
    cells = np.arange(0, pulse.length, _CELL_MS)
    scores, entered = np.zeros(len(grids)), np.zeros(len(grids), int)
    leaders = []
    for first in range(0, len(cells), _CELLS_AT_ONCE):
        times = cells[first : first + _CELLS_AT_ONCE, None]
        is_near = is_main | ((starts - _REACH_MS < times[0]) & (times[0] < ends + _REACH_MS))
        near, scores[~is_near] = np.flatnonzero(is_near), -np.inf
        beats = origins[near] + np.ceil((times - origins[near]) / periods[near]) * periods[near]
        gains = at(pulse.salience, beats) * (beats < times + _CELL_MS) * worths[near]
        state = scores[near], entered[near]
        leaders += [(near[n], start) for n, start in _follow(gains, prices[near], *state, first)]
        scores[near], entered[near] = state
    path, stop = [], len(cells)
    while stop:
        leader, start = leaders[stop - 1]
        path.append(grids[leader].over(start * _CELL_MS, min(stop * _CELL_MS, pulse.length)))
        stop = start
    return path[::-1]


def total_score(pulse: Pulse, path: Sequence[Steady]) -> float:
    return sum(steady.score(pulse.salience) for steady in path)


def _as_one(pulse: Pulse, pair: tuple[Steady, Steady]) -> Steady:
    wholes = [refine(part.over(pair[0].start, pair[1].end), pulse.salience, 3) for part in pair]
    return max(wholes, key=lambda whole: whole.score(pulse.salience))


def _joined(pulse: Pulse, path: Sequence[Steady], price: float) -> list[Steady]:
    """Joins neighbours that one grid fits about as well."""
    joined = [path[0]]
    for steady in path[1:]:
        whole = _as_one(pulse, pair := (joined[-1], steady))
        joined[-1:] = (
            [whole] if whole.score(pulse.salience) > total_score(pulse, pair) - price else pair
        )
    return joined


def _is_on_a_click(pulse: Pulse, coarse: Sequence[Steady], beats: np.ndarray) -> bool:
    """Whether these beats keep coming back to one grid, which a band that drifts does not."""
    longest = max(coarse, key=lambda steady: steady.end - steady.start)
    click = refine(longest.over(0, pulse.length), pulse.salience, 3)
    on_beats, on_quarters = (np.mean(click.misses(beats, n) < _ON_A_TICK_MS) for n in (1, 4))
    return bool(
        on_quarters >= _ON_QUARTERS_SHARE or (len(coarse) == 1 and on_beats >= _ON_BEATS_SHARE)
    )


def _is_same_beat(pulse: Pulse, pair: tuple[Steady, Steady], whole: Steady) -> bool:
    """Whether only the sound has changed: its attacks are softer, or its accents off the beat."""
    kept, score = whole.score(pulse.salience), total_score(pulse, pair)
    parts = [steady.beats for steady in pair if steady.beats.size]
    if all(whole.misses(beats).mean() <= _NUDGE_MS for beats in parts):
        return kept >= _NUDGE_KEEPS * score
    on_quarters = all(whole.misses(beats, 4).mean() <= _ON_A_TICK_MS for beats in parts)
    same_tempo = abs(pair[0].period / pair[1].period - 1) < 0.01
    return same_tempo and on_quarters and kept >= _OFF_BEAT_KEEPS * score


def _without_false_shifts(pulse: Pulse, path: Sequence[Steady]) -> list[Steady]:
    """Over a long passage, a grid that follows a change of sound earns more than any price."""
    joined = [path[0]]
    for steady in path[1:]:
        whole = _as_one(pulse, pair := (joined[-1], steady))
        joined[-1:] = [whole] if _is_same_beat(pulse, pair, whole) else pair
    return joined


def _drifts(pulse: Pulse, coarse: Sequence[Steady], fine: Sequence[Steady]) -> bool:
    """Whether the band plays without a click, so that the finer path follows them and not noise."""
    beats = np.concatenate([steady.beats for steady in fine])
    if not pulse.is_clear(beats) or _is_on_a_click(pulse, coarse, beats):
        return False
    small = sum(0.001 < abs(a.period / b.period - 1) < _SMALL_CHANGE for a, b in pairwise(coarse))
    is_much_better = total_score(pulse, fine) > _DRIFT_GAIN * total_score(pulse, coarse)
    return small >= _SMALL_CHANGES_IN_DRIFT or is_much_better


def steady_stretches(pulse: Pulse) -> list[Steady]:
    """Stretches that cover the song, in order, each at a BPM as round as it can be."""
    bpm = main_bpm(pulse)
    bpms = max(bpm / _WIDEST_CHANGE, MIN_BPM), min(bpm * _WIDEST_CHANGE, MAX_BPM)
    proposals = _proposals(pulse, bpms)
    main = max(proposals, key=lambda steady: steady.score(pulse.salience))

    def path_at(price: float) -> list[Steady]:
        # Windows seldom end where the tempo changes, so fit again on what the path found.
        path = _best_path(pulse, proposals, main, price)
        refitted = [refine(steady, pulse.salience, 3) for steady in path]
        refitted += [_best_fit(pulse, steady.start, steady.end, bpms) for steady in path]
        refitted += [_best_fit(pulse, a.start, b.end, bpms) for a, b in pairwise(path)]
        return _joined(pulse, _best_path(pulse, [main, *refitted], main, price), price)

    coarse, fine = path_at(_CHANGE_PRICE), path_at(_DRIFT_PRICE)
    path = fine if _drifts(pulse, coarse, fine) else _without_false_shifts(pulse, coarse)
    return [with_round_bpm(polish(steady, pulse), pulse) for steady in path]
