"""Plan, rows, accents, lanes and holds; then the last four again until the stars are met."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

from lanesmith.charting.chart_spec import ChartSpec
from lanesmith.charting.draft import Draft, chart_scores
from lanesmith.charting.model import Model
from lanesmith.charting.planning import draw_plans
from lanesmith.charting.star_search import StarSearch
from lanesmith.charting.targets import Progress
from lanesmith.networks.device import one_thread
from lanesmith.noter.accent_sampling import sample_accents
from lanesmith.noter.hold_sampling import sample_holds
from lanesmith.noter.lane_sampling import sample_lanes
from lanesmith.noter.row_sampling import sample_rows
from lanesmith.noter.sampling import Sampling
from lanesmith_osu.notes import Notes

_BEATS_AT_ONCE = 6000  # bounds memory on marathons


def _write(
    model: Model, specs: Sequence[ChartSpec], sampling: Sampling, progress: Progress
) -> list[Notes]:
    progress(0, "Planning")
    plans = draw_plans(model.planner, specs, sampling)
    scores = [chart_scores(model.rhythm, spec, sampling) for spec in specs]
    drafts = [Draft(*each, sampling) for each in zip(specs, plans, scores, strict=True)]
    searches, left, doing = [StarSearch(draft) for draft in drafts], 0.9, "Placing notes"
    while work := {search: versions for search in searches if (versions := search.attempts())}:
        searches, charts = list(work), list(chain(*work.values()))
        progress(1 - left, doing)
        sample_rows(model.rows, charts, sampling)
        sample_accents(model.accents, charts, sampling)
        progress(1 - 0.75 * left, doing)
        sample_lanes(model.lanes, charts, sampling)
        sample_holds(model.holds, charts, sampling)
        for search, versions in work.items():
            search.take(versions)
        left, doing = left / 2.5, "Fitting the stars"
    return [draft.notes for draft in drafts]


def write(
    model: Model, specs: Sequence[ChartSpec], sampling: Sampling, progress: Progress
) -> list[Notes]:
    """The notes for specs on one song."""
    at_once, written = max(1, _BEATS_AT_ONCE // specs[0].song.grid.beats), []
    for first in range(0, len(specs), at_once):
        some = specs[first : first + at_once]

        def report(share: float, doing: str, done: int = first, count: int = len(some)) -> None:
            progress((done + share * count) / len(specs), doing)

        with one_thread():
            written += _write(model, some, sampling, report)
    return written
