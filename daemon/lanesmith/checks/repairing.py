"""Brings a chart within its level's guidelines, by the smallest changes that its checks propose."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lanesmith.checks.check import Check, Problem, found_by
from lanesmith.checks.edits import Drop, Edit, Move
from lanesmith.checks.guidelines import guidelines_for
from lanesmith.checks.problems import LaneUse, playability_checks
from lanesmith_osu.names import level_of
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import star_rating
from lanesmith_osu.timing import Timing

# An edit is judged by the notes this near to it: more than the longest trill or anchor spans.
_NEARBY_MS = 2000
# What may still happen to a note. It moves only once, so that repairs can't undo each other.
_FIXED, _MOVED, _FREE = range(3)


class _Chart(NamedTuple):
    notes: Notes
    freedom: np.ndarray  # for each note

    def allows(self, edit: Edit) -> bool:
        needed = _FREE if isinstance(edit, Move) else _MOVED
        return len(edit.which) > 0 and bool((self.freedom[edit.which] >= needed).all())

    def after(self, edit: Edit) -> _Chart:
        table = np.vstack([self.notes.columns, self.freedom])
        start, end, lane, freedom = table
        if isinstance(edit, Drop):
            start, end, lane, freedom = np.delete(table, edit.which, axis=1)
        elif isinstance(edit, Move):
            lane[edit.which], freedom[edit.which] = edit.lane, _MOVED
        else:
            end[edit.which] = edit.end
        return _Chart(
            Notes.of(self.notes.keys, start, end, lane), freedom[np.lexsort((lane, start))]
        )


def repaired(
    notes: Notes, timing: Timing, stars: float | None, fixed: Notes | None = None
) -> Notes:
    """The chart with no breach of the guidelines at `stars`, and lanes as even as they allow.

    Repairs lower the rating; with `stars` None, they go on until the chart meets the level that it
    ends up in. Those of its notes that are in `fixed` stay, and so do the breaches among them.
    """
    if stars is None:
        return _repaired_at_own_level(notes, timing, fixed)
    kept = set() if fixed is None else set(map(tuple, fixed.columns.T.tolist()))
    is_fixed = [tuple(note) in kept for note in notes.columns.T.tolist()]
    chart = _Chart(notes, np.where(is_fixed, _FIXED, _FREE))
    local = [*playability_checks(stars), *guidelines_for(timing, notes.keys, stars)]
    while True:
        before = chart
        for check in (*local, LaneUse()):
            chart = _mend(chart, check, local)
        if chart is before:
            return chart.notes


def _repaired_at_own_level(notes: Notes, timing: Timing, fixed: Notes | None) -> Notes:
    levels_met: set[int] = set()
    while level_of(stars := star_rating(notes)) not in levels_met:
        mended = repaired(notes, timing, stars, fixed)
        if len(mended) < len(notes):  # only with fewer notes is a level worth meeting again
            levels_met.clear()
        levels_met.add(level_of(stars))
        notes = mended
    return notes


def _mend(chart: _Chart, check: Check, local: Sequence[Check]) -> _Chart:
    """Repairs one check's problems, from the start of the song on."""
    hopeless: set[Problem] = set()
    while len(chart.notes):
        problem = next((each for each in check.find(chart.notes) if each not in hopeless), None)
        if problem is None:
            break
        edit = _best_edit(chart, check, problem, local)
        if edit is None:
            hopeless.add(problem)
        else:
            chart = chart.after(edit)
    return chart


def _best_edit(
    chart: _Chart, check: Check, problem: Problem, local: Sequence[Check]
) -> Edit | None:
    """The first repair that ends the problem and starts no other; or else one that takes away."""
    last_resort = None
    for edit in filter(chart.allows, check.repairs(chart.notes, problem)):
        if _is_clean(chart, edit, problem, local):
            return edit
        if last_resort is None and _only_takes_away(chart.notes, edit):
            last_resort = edit
    return last_resort


def _only_takes_away(notes: Notes, edit: Edit) -> bool:
    if isinstance(edit, Move):
        return False
    return isinstance(edit, Drop) or edit.end <= notes.start[edit.which].min()


def _is_clean(chart: _Chart, edit: Edit, problem: Problem, local: Sequence[Check]) -> bool:
    edited = chart.notes[edit.which]
    first, last = edited.start.min() - _NEARBY_MS, edited.end.max() + _NEARBY_MS
    before, after = (
        set(found_by(local, notes[(notes.end >= first) & (notes.start <= last)]))
        for notes in (chart.notes, chart.after(edit).notes)
    )
    # A run is reported where it first grows too long, so a shortened one may be reported later.
    return problem not in after and all(
        new.kind == problem.kind and new.time_ms > problem.time_ms and new.lane is None
        for new in after - before
    )
