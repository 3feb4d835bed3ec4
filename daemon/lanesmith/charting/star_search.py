"""Brings a draft to its stars by writing passages again, harder or easier.

A rating hangs on a chart's hardest moments, so a near miss is mended at those alone. Of the
passages rewritten in a round, only those that bring the chart closer are kept.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from lanesmith.charting.draft import Draft
from lanesmith.charting.goals import Goal, within
from lanesmith.noter.masked_chart import MOST_PUSH, MaskedChart
from lanesmith.representation.plan import RATE, SIZE
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import STRAIN_SECTION_MS, local_stars, rating_of

MOST_ROUNDS = 14
_WHOLE_ROUNDS, _FAR = 3, 0.15  # in the first rounds, a miss this wide rewrites all of a goal
_PEAK_BARS = 8
_STARS_BY_NOTES = 0.2, 0.5  # a line through first drafts, against their planned notes a second
_UNSURE = 0.035  # how far off that line they often are
_VERSIONS, _MOST_BARS_IN_VERSIONS = (1, 0.5, 0.15), 12  # each takes this share of the push
_LEAST_PEAK_PUSH = 0.08
# Past the second, stars would come from notes that the song lacks. A near miss may go on at peaks.
_LEAST_PUSH, _HONEST_PUSH, _NEAR = -1.5, 0.7, 0.1
# Any song can carry this many stars, however unsure of its rows the networks are.
_BARE_STARS, _MOST_PUSH_WHEN_BARE = 1.5, 5
_PATIENCE, _PROGRESS = 3, 0.8  # rounds that leave this much of the error; twice that when near
_LATE_SLACK, _MENDABLE = 1.15, 0.02
_STYLE_TOLERANCE, _STARS_A_SHARE = 0.04, 6  # a miss in style counts as this many in stars


def _runs(bars: np.ndarray) -> list[slice]:
    edges = np.flatnonzero(np.diff(np.r_[0, bars, 0])).reshape(-1, 2)
    return [slice(first, end) for first, end in edges.tolist()]


def _widened(bars: np.ndarray) -> np.ndarray:
    return np.convolve(bars, [1, 1, 1])[1:-1] > 0


def _shared(miss: float, heights: np.ndarray) -> np.ndarray:
    """For each bar, from its share of the goal. Easing the calm ones too would only empty them."""
    return miss * heights.clip(max=1) ** (2 * (miss < 0))


class StarSearch:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.goals, grid = draft, draft.spec.goals, draft.grid
        self.rounds, self._stalled, self.push = 0, 0, np.zeros(grid.bars)
        first, end = np.floor(grid.bar_edges[[0, -1]] / STRAIN_SECTION_MS)
        self._times = (np.arange(first, end + 1) + 0.5) * STRAIN_SECTION_MS
        self._bar, self._local = grid.bar_at(self._times), np.zeros(len(self._times))
        self._covered = [goal.covers(self._times) for goal in self.goals]
        self._style_miss, self._is_restyling = 0.0, False
        self._force = np.ones(len(self.goals))
        plan = draft.styled_plan(self.push)
        self._foretold = np.polyval(_STARS_BY_NOTES, plan[:, RATE] * plan[:, SIZE])
        self._bars, self._tried = np.ones(grid.bars, bool), self._head_start()

    def _head_start(self) -> np.ndarray:
        """The first push. A plan's notes foretell a wide miss, which would cost a whole round."""
        spec, stars = self.draft.spec, self._foretold
        if not (spec.is_new and spec.has_free_level.all() and len(self.goals) == 1):
            return self.push
        (goal,) = self.goals
        miss = np.log(goal.stars / rating_of(stars[self._bar]))
        miss -= miss.clip(-_UNSURE, _UNSURE)
        return self.push + _shared(min(miss, _HONEST_PUSH), stars / goal.stars)

    def _local_stars(self, notes: Notes) -> np.ndarray:
        times, stars = local_stars(notes)
        return np.interp(self._times, times, stars, 0, 0) if len(times) else 0 * self._times

    def _shortfalls(self, local: np.ndarray) -> np.ndarray:
        pairs = zip(self.goals, self._covered, strict=True)
        return np.array([goal.shortfall(goal.summary(local[covered])) for goal, covered in pairs])

    def _error(self, local: np.ndarray) -> float:
        return float(np.square(self._shortfalls(local)).sum())

    def _style_miss_of(self, notes: Notes) -> float:
        """How far past its tolerance the worst axis is, on the scale of stars."""
        spec = self.draft.spec
        if not (len(notes) and spec.styles.is_asked.any()):
            return 0.0
        wanted, got = spec.style_of(notes)
        worst = (np.abs(wanted - got) * spec.styles.is_asked[: len(got)]).max()
        return _STARS_A_SHARE * max(0.0, worst - _STYLE_TOLERANCE)

    def _bars_of(self, goal: Goal) -> np.ndarray:
        draft = self.draft
        ticks = within(draft.grid.time_of(np.arange(draft.grid.ticks)), goal.ranges)
        return draft.open_bars & (np.bincount(draft.bar_of_tick, ticks) > 0)

    def _heights(self) -> np.ndarray:
        """Each bar's hardest moment."""
        height = np.zeros(len(self.push))
        np.maximum.at(height, self._bar, self._local)
        return height

    def _peaks(self, bars: np.ndarray, goal: Goal, is_short: bool, most: float) -> np.ndarray:
        height = self._heights()
        if is_short:  # where the music can carry more, and has not been pushed to its limit
            height = (height + 2 * self._foretold) * (self.push < most)
        ranked = np.argsort(-height * bars * self.draft.spec.rng.lognormal(0, 0.03, len(bars)))
        count = min(_PEAK_BARS, bars.sum() // 4) if is_short else (height[bars] > goal.stars).sum()
        peaks = ranked[: max(2, count)]
        if self.rounds <= _WHOLE_ROUNDS:
            peaks = np.r_[peaks, peaks - 1]  # strain builds up over the bar before
        else:
            peaks = peaks[peaks % 2 == peaks[0] % 2]  # bars that don't touch are a finer tool
        return bars & np.isin(np.arange(len(bars)), peaks)

    def attempts(self) -> list[MaskedChart]:
        """The next round's work: versions of the same bars. Empty when there is no more to gain."""
        if self.rounds:
            self._bars, self._tried = np.zeros_like(self._bars), self.push.copy()
            shortfalls = self._shortfalls(self._local)
            # The steering has learned the tilt that it needs, so another whole try comes closer.
            self._is_restyling = self._style_miss > 0 and self.rounds <= _WHOLE_ROUNDS
            for number in np.argsort(-np.abs(shortfalls)):
                self._mend(number, shortfalls[number])
            self._bars |= self._is_restyling
        if self.rounds == MOST_ROUNDS or not self._bars.any():
            return []
        # A few bars take as many passes as several versions of them do.
        is_small = self.rounds and self._bars.sum() <= _MOST_BARS_IN_VERSIONS
        if self.rounds == 1 and len(_runs(self._bars)) > len(_VERSIONS):
            is_small = False  # its passages give choice enough, for a first try
        step = self._tried - self.push
        shares = _VERSIONS if is_small else (1,)
        return [self.draft.masked(self._bars, self.push + share * step) for share in shares]

    def _mend(self, number: int, shortfall: float) -> None:
        goal, is_early = self.goals[number], self.rounds < _WHOLE_ROUNDS
        if abs(shortfall) <= goal.tolerance * (1 if is_early else _LATE_SLACK):
            return
        bars, miss = (
            self._bars_of(goal),
            np.log((goal.stars + 0.1) / (goal.stars - shortfall + 0.1)),
        )
        most = MOST_PUSH if abs(miss) < _NEAR else _HONEST_PUSH
        is_whole = self._is_restyling or (is_early and abs(miss) > _FAR)
        if bars.sum() > _PEAK_BARS and not is_whole:
            bars = self._peaks(bars, goal, shortfall > 0, most)
            # Raising a rating at a few bars takes more than lowering it at all that are over.
            miss += miss * (1.5 if miss > 0 else 0.5) + np.sign(miss) * _LEAST_PEAK_PUSH
        elif not is_early and (_widened(self._bars) & bars).any():
            return  # joined to another goal's bars, it could not be kept or dropped by itself
        miss = _shared(miss, self._heights() / goal.stars)
        if goal.stars - shortfall < _BARE_STARS:
            most = _MOST_PUSH_WHEN_BARE
        tried = (self.push + self._force[number] * miss).clip(_LEAST_PUSH, self.push.clip(most))
        is_hopeless = shortfall > 0 and self._stalled >= _PATIENCE * (1 + (most > _HONEST_PUSH))
        if is_early or ((tried != self.push)[bars].any() and not is_hopeless):
            self._bars |= bars
            self._tried[bars] = tried[bars]

    def _worth_keeping(self, local: np.ndarray) -> np.ndarray:
        """The rewritten passages that together come nearest to the goals."""
        keep, mixed, passages = np.zeros_like(self._bars), self._local, _runs(self._bars)

        def with_passage(bars: slice) -> np.ndarray:
            # Its strain lingers into the next bar.
            return np.where((self._bar >= bars.start) & (self._bar <= bars.stop), local, mixed)

        while passages:
            errors = [self._error(with_passage(passage)) for passage in passages]
            if min(errors) >= self._error(mixed):
                break
            best = passages.pop(int(np.argmin(errors)))
            keep[best], mixed = True, with_passage(best)
        return keep

    def take(self, versions: Sequence[MaskedChart]) -> None:
        """Ends the round, with what `attempts` gave now filled in."""
        before = self._shortfalls(self._local)
        after, *_ = [self._take(version) for version in versions]
        if self.rounds:
            # Push harder where even all of the passages fell short, and softer after overshooting.
            self._force *= np.where(after * before > 0, 1.4, 0.7) ** (after != before)
        is_closer = self._error(self._local) < _PROGRESS * np.square(before).sum()
        self._stalled = 0 if is_closer else self._stalled + 1
        self.rounds += 1

    def _take(self, filled: MaskedChart) -> np.ndarray:
        """Keeps what helps. Gives the shortfalls that keeping all of it would have left."""
        draft, cells, keep = self.draft, filled.cells, self._bars
        notes = draft.notes_of(cells)
        local = self._local_stars(notes)
        shortfalls = self._shortfalls(local)
        if self.rounds and not self._is_restyling:
            keep = self._worth_keeping(local)
        if not keep.any():
            return shortfalls
        if (keep != self._bars).any():
            cells = np.where(keep[draft.bar_of_tick, None], cells, draft.cells)
            notes = draft.notes_of(cells)
            local = self._local_stars(notes)
        style_miss = self._style_miss_of(notes)
        # Later rounds can mend the stars, but not the style.
        weight = _MENDABLE if self._is_restyling else 1
        gain = weight * (self._error(self._local) - self._error(local))
        if not self.rounds or gain > style_miss**2 - self._style_miss**2:
            draft.cells, draft.notes = cells, notes
            self._local, self._style_miss = local, style_miss
            self.push = np.where(keep, filled.push, self.push)
        return shortfalls
