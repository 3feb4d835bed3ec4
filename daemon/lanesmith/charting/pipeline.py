"""Plan, rhythm, lanes, holds, and round after round until the stars are met."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch

from lanesmith.charting.arrangement import Arrangement
from lanesmith.charting.chart_spec import ChartSpec
from lanesmith.charting.draft import Draft
from lanesmith.charting.model import Model
from lanesmith.charting.recall import echo_lanes
from lanesmith.charting.star_search import StarSearch
from lanesmith.charting.targets import Progress
from lanesmith.networks.device import moved
from lanesmith.noter.audio_encoder import Heard, describe_beats
from lanesmith.noter.beat_choice import BeatChooser
from lanesmith.noter.hold_sampling import sample_holds
from lanesmith.noter.lane_sampling import LaneTask, sample_lanes
from lanesmith.planner.model import describe_request
from lanesmith.planner.sampling import sample_plans
from lanesmith.representation.style_axes import AXES
from lanesmith_osu.notes import Notes

RHYTHM_DOUBT = 0.9
LANE_STRIDE, MENDING_STRIDE = 32, 12
_BEATS_AT_ONCE = 6000  # bounds memory on marathons


def _plan(model: Model, charts: Sequence[Arrangement]) -> None:
    def requests(chart: Arrangement) -> np.ndarray:
        shares = chart.spec.styles.shares
        kinds, kind = np.unique(np.nan_to_num(shares, nan=-1), axis=0, return_inverse=True)
        styles = ({a: v for a, v in zip(AXES, row, strict=True) if v >= 0} for row in kinds)
        return np.stack([describe_request(chart.description, style) for style in styles])[kind]

    columns = [
        (chart.spec.song.music, requests(chart), chart.spec.given_plan, chart.spec.plan_noise)
        for chart in charts
    ]
    plans = sample_plans(model.planner, *map(np.stack, zip(*columns, strict=True)))
    for chart, plan in zip(charts, plans, strict=True):
        chart.plan = plan


def _score_rhythm(model: Model, charts: Sequence[Arrangement]) -> None:
    song, tokens = charts[0].spec.song, model.rhythm.tokens.cpu().numpy()
    told = [chart.conditions(RHYTHM_DOUBT)[song.grid.bar_of_beat] for chart in charts]
    inputs = [
        [describe_beats(song.grid)] * len(charts),
        told,
        [chart.context() for chart in charts],
    ]
    scores = model.rhythm(
        Heard(*(part.expand(len(charts), -1, -1) for part in song.heard)),
        *moved([torch.from_numpy(np.stack(part)) for part in inputs], model.device),
    )
    for chart, row, size, holds, token in zip(
        charts, *(s.cpu().numpy() for s in scores), strict=True
    ):
        spec = chart.spec
        token = token + spec.variety * spec.rng.gumbel(size=token.shape).astype(np.float32)
        chart.chooser = BeatChooser(
            row, token, tokens, chart.grid, spec.open, spec.required, chart.penalties.too_fast_ms
        )
        chart.size_logits, chart.hold_logits = size, holds


def _fill_lanes(model: Model, lanes: Sequence[LaneTask], stride: int) -> None:
    for keys in sorted({task.pressed.shape[1] for task in lanes}):
        tasks = [task for task in lanes if task.pressed.shape[1] == keys]
        # Few rows are quick to compute, and then the number of passes sets the time.
        is_short = sum(task.masked.sum() for task in tasks) < 10 * stride
        sample_lanes(model.lanes, tasks, stride // 2 if is_short else stride)


def _fill(model: Model, drafts: Sequence[Draft], stride: int) -> list[float]:
    """One round of lanes and holds. Gives each draft's rating."""
    lanes = [draft.lane_task() for draft in drafts]
    _fill_lanes(model, lanes, stride)
    for draft, task in zip(drafts, lanes, strict=True):
        echo_lanes(task, draft.echoes)
    _fill_lanes(model, lanes, stride)
    holds = [draft.hold_task(task) for draft, task in zip(drafts, lanes, strict=True)]
    sample_holds(model.holds, holds)
    return [draft.finish_round(task.rows) for draft, task in zip(drafts, holds, strict=True)]


def _fit(model: Model, drafts: list[Draft], progress: Progress) -> None:
    searches = {draft: StarSearch(draft) for draft in drafts}
    stale = drafts
    while drafts:
        left = 0.6 ** searches[drafts[0]].rounds
        if stale:
            progress(1 - left, "Planning")
            arrangements = [draft.arrangement for draft in stale]
            _plan(model, arrangements)
            _score_rhythm(model, arrangements)
        progress(1 - 0.75 * left, "Placing notes" if stale else "Fitting the stars")
        ratings = _fill(model, drafts, LANE_STRIDE if stale else MENDING_STRIDE)
        steps = [
            searches[draft].step(rating) for draft, rating in zip(drafts, ratings, strict=True)
        ]
        stale = [draft for draft, step in zip(drafts, steps, strict=True) if step == "replan"]
        drafts = [draft for draft, step in zip(drafts, steps, strict=True) if step != "done"]


def write(model: Model, specs: Sequence[ChartSpec], progress: Progress) -> list[Notes]:
    """The notes for specs on one song."""
    at_once, written = max(1, _BEATS_AT_ONCE // specs[0].song.grid.beats), []
    for first in range(0, len(specs), at_once):
        drafts = [Draft(spec) for spec in specs[first : first + at_once]]

        def report(share: float, doing: str, done: int = first, count: int = len(drafts)) -> None:
            progress((done + share * count) / len(specs), doing)

        _fit(model, drafts, report)
        written += [draft.best for draft in drafts]
    return written
