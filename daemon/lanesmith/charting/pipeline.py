"""Plan, rows, accents, lanes and holds; then the last four again until the stars are met."""

from __future__ import annotations

import math
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from functools import partial
from itertools import chain

import torch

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
_THREADS = 2  # any more would wait for Python's lock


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


def _batches(specs: Sequence[ChartSpec], threads: int) -> list[list[int]]:
    """Even in stars. The machine's cores have no say, so that a seed's charts stay the same."""
    at_once = max(1, _BEATS_AT_ONCE // threads // specs[0].song.grid.beats)
    batches: list[list[int]] = [[] for _ in range(max(threads, math.ceil(len(specs) / at_once)))]
    for number in sorted(range(len(specs)), key=lambda number: -specs[number].stars):
        with_room = (batch for batch in batches if len(batch) < at_once)
        min(with_room, key=lambda batch: sum(specs[n].stars for n in batch)).append(number)
    return list(filter(None, batches))


def write(
    model: Model, specs: Sequence[ChartSpec], sampling: Sampling, progress: Progress
) -> list[Notes]:
    """The notes for specs on one song."""
    threads = _THREADS if model.device.type == "cpu" else 1
    batches, written = _batches(specs, threads), dict[int, Notes]()
    shares, reporting, is_over = [0.0] * len(batches), threading.Lock(), threading.Event()

    def report(batch: int, share: float, doing: str) -> None:
        with reporting:
            if not is_over.is_set():
                shares[batch] = share
                return progress(sum(shares) / len(shares), doing)
        raise CancelledError  # another batch has failed

    def write_batch(batch: int) -> dict[int, Notes]:
        some = [specs[number] for number in batches[batch]]
        with one_thread(), torch.inference_mode():
            charts = _write(model, some, sampling, partial(report, batch))
        shares[batch] = 1
        return dict(zip(batches[batch], charts, strict=True))

    if len(batches) == 1:
        written = write_batch(0)
    else:
        with ThreadPoolExecutor(threads) as pool:
            try:
                for done in as_completed(
                    [pool.submit(write_batch, n) for n in range(len(batches))]
                ):
                    written |= done.result()
            finally:
                is_over.set()
    return [written[number] for number in range(len(specs))]
