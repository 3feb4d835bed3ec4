"""Brings a chart within its level's guidelines, by the smallest changes that its checks propose."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from hashlib import blake2b
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from lanesmith.checks.check import Check, Problem
from lanesmith.checks.edits import Drop, Edit, Move
from lanesmith.checks.guidelines import guidelines_for
from lanesmith.checks.problems import LaneUse, playability_checks
from lanesmith_osu.names import level_of
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import star_rating
from lanesmith_osu.timing import Timing

# An edit is judged by the notes this near to it: more than the longest trill or anchor spans.
_NEARBY_MS = 2000
_MOST_VERDICTS = 30_000
_PIECE_NOTES = 1000
# What may still happen to a note. It moves only once, so that repairs can't undo each other.
_FIXED, _MOVED, _FREE = range(3)


class _Chart(NamedTuple):
    notes: Notes
    freedom: np.ndarray  # for each note

    @classmethod
    def of(cls, keys: int, table: np.ndarray) -> _Chart:
        return cls(Notes(keys, *table[:3]), table[3])

    @property
    def table(self) -> np.ndarray:
        """A copy of the start, end, lane and freedom."""
        return np.stack([self.notes.start, self.notes.end, self.notes.lane, self.freedom])

    def allows(self, edit: Edit) -> bool:
        needed = _FREE if isinstance(edit, Move) else _MOVED
        return len(edit.which) > 0 and bool((self.freedom[edit.which] >= needed).all())

    def after(self, edit: Edit) -> _Chart:
        start, end, lane, freedom = table = self.table
        if isinstance(edit, Drop):
            table = np.delete(table, edit.which, axis=1)
        elif isinstance(edit, Move):
            lane[edit.which], freedom[edit.which] = edit.lane, _MOVED
            moved = start[edit.which]
            rows = slice(start.searchsorted(moved.min()), start.searchsorted(moved.max(), "right"))
            table[:, rows] = table[:, rows][:, np.lexsort((lane[rows], start[rows]))]
        else:
            end[edit.which] = start[edit.which].clip(edit.end)
        return _Chart.of(self.notes.keys, table)


class _Judge:
    """Says whether an edit ends a problem and starts no other."""

    def __init__(self, timing: Timing, keys: int, stars: float) -> None:
        self.checks = [*playability_checks(stars), *guidelines_for(timing, keys, stars)]
        self._rules = blake2b(repr((timing.reds, keys, level_of(stars))).encode(), digest_size=16)

    def is_clean(self, chart: _Chart, edit: Edit, problem: Problem, check: Check) -> bool:
        notes = chart.notes
        first = notes.start[edit.which].min() - _NEARBY_MS
        last = notes.end[edit.which].max() + _NEARBY_MS
        near = np.flatnonzero(notes.end[: notes.start.searchsorted(last, "right")] >= first)
        local_edit = edit._replace(which=near.searchsorted(edit.which))
        return self._is_clean(_Chart(notes[near], chart.freedom[near]), local_edit, problem, check)

    def _case(self, chart: _Chart, edit: Edit, problem: Problem, _: Check) -> bytes:
        digest = self._rules.copy()
        digest.update(repr((type(edit), edit.which.tolist(), edit[1:], problem)).encode())
        digest.update(chart.notes.columns.tobytes())
        return digest.digest()

    # The star search has a chart repaired dozens of times, with most of its passages unchanged.
    @cached(LRUCache(_MOST_VERDICTS), _case, threading.Lock())
    def _is_clean(self, chart: _Chart, edit: Edit, problem: Problem, own: Check) -> bool:
        after = chart.after(edit).notes
        for check in sorted(self.checks, key=lambda check: check is not own):
            found = set(check.find(after))
            if problem in found:
                return False
            others = {each for each in found if not _is_same_run(each, problem)}
            if others and not others.issubset(check.find(chart.notes)):
                return False
        return True


def _is_same_run(new: Problem, old: Problem) -> bool:
    """A run is reported where it first grows too long, so a shortened one may be reported later."""
    return new.kind == old.kind and new.time_ms > old.time_ms and new.lane is None


def repaired(
    notes: Notes, timing: Timing, stars: float | None, fixed: Notes | None = None
) -> Notes:
    """The chart with no breach of the guidelines at `stars`, and lanes as even as they allow.

    Repairs lower the rating; with `stars` None, they go on until the chart meets the level that it
    ends up in. Those of its notes that are in `fixed` stay, and so do the breaches among them.
    """
    if stars is None:
        return _repaired_at_own_level(notes, timing, fixed)
    kept = set() if fixed is None else set(fixed.triples)
    is_fixed = [note in kept for note in notes.triples]
    chart = _Chart(notes, np.where(is_fixed, _FIXED, _FREE))
    judge = _Judge(timing, notes.keys, stars)
    if len(notes) > 2 * _PIECE_NOTES:
        # Each repair looks at all that it is given, so a marathon is first mended piece by piece.
        edges = [*notes.start.searchsorted(notes.start[::_PIECE_NOTES]), len(notes)]
        pieces = [_Chart(notes[a:b], chart.freedom[a:b]) for a, b in pairwise(edges)]
        tables = [_mend_all(piece, judge.checks, judge).table for piece in pieces]
        chart = _Chart.of(notes.keys, np.hstack(tables))
    return _mend_all(chart, [*judge.checks, LaneUse()], judge).notes


def _mend_all(chart: _Chart, checks: Sequence[Check], judge: _Judge) -> _Chart:
    while True:
        before = chart
        for check in checks:
            chart = _mend(chart, check, judge)
        if chart is before:
            return chart


def _repaired_at_own_level(notes: Notes, timing: Timing, fixed: Notes | None) -> Notes:
    levels_met: set[int] = set()
    while level_of(stars := star_rating(notes)) not in levels_met:
        mended = repaired(notes, timing, stars, fixed)
        if len(mended) < len(notes):  # only with fewer notes is a level worth meeting again
            levels_met.clear()
        levels_met.add(level_of(stars))
        notes = mended
    return notes


def _mend(chart: _Chart, check: Check, judge: _Judge) -> _Chart:
    """Repairs one check's problems, from the start of the song on."""
    hopeless: set[Problem] = set()
    while len(chart.notes):
        problem = next((each for each in check.find(chart.notes) if each not in hopeless), None)
        if problem is None:
            break
        edit = _best_edit(chart, check, problem, judge)
        if edit is None:
            hopeless.add(problem)
        else:
            chart = chart.after(edit)
    return chart


def _best_edit(chart: _Chart, check: Check, problem: Problem, judge: _Judge) -> Edit | None:
    """The first repair that ends the problem and starts no other; or else one that takes away."""
    last_resort = None
    for edit in filter(chart.allows, check.repairs(chart.notes, problem)):
        if judge.is_clean(chart, edit, problem, check):
            return edit
        if last_resort is None and _only_takes_away(chart.notes, edit):
            last_resort = edit
    return last_resort


def _only_takes_away(notes: Notes, edit: Edit) -> bool:
    if isinstance(edit, Move):
        return False
    return isinstance(edit, Drop) or edit.end <= notes.start[edit.which].min()
