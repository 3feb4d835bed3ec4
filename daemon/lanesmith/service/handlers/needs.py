"""What a mapset needs from `fill`: the difficulties it lacks, and ours that are out of sync."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lanesmith.service.history.file_store import FileStore
from lanesmith.service.library.labels import has_rate, requested_difficulty, requested_stars
from lanesmith_osu.beatmap import MANIA, Beatmap
from lanesmith_osu.errors import InputError
from lanesmith_osu.summary import ChartSummary, SetSummary
from lanesmith_osu.sync import changed_after
from lanesmith_protocol.making import MAX_DIFFICULTIES
from lanesmith_protocol.values import Difficulty

NEAR_ENOUGH_STARS = 0.5


class Need(NamedTuple):
    difficulty: Difficulty
    replaces: Path | None = None
    was_asked_for: bool = False  # by hand, so `clean` leaves its successor too


def needs_of(
    folder: Path, summary: SetSummary, wanted: Sequence[Difficulty], files: FileStore
) -> list[Need]:
    stale = (chart for chart in summary.charts if chart.out_of_sync)
    successors = filter(None, (_successor(folder, summary, chart, files) for chart in stale))
    return [*successors, *map(Need, lacking(summary, wanted))][:MAX_DIFFICULTIES]


def lacking(summary: SetSummary, wanted: Sequence[Difficulty]) -> list[Difficulty]:
    """A chart stands in for the wanted difficulty nearest to it, if that is near enough."""
    covered = {(chart.keys, rung) for chart in summary.charts for rung in _rungs(chart, wanted)}
    return [each for each in wanted if (each.keys, each.stars) not in covered]


def _rungs(chart: ChartSummary, wanted: Sequence[Difficulty]) -> list[float]:
    ladder = [each.stars for each in wanted if each.keys == chart.keys]
    if chart.mode != MANIA or not (stars := chart.stars) or not ladder or has_rate(chart.tags):
        return []
    # A song that couldn't carry the stars it was asked for won't do better a second time.
    asked = requested_stars(chart.tags) if chart.generated else None
    rungs = [rung for rung in ladder if asked is not None and abs(rung - asked) < 0.01]
    nearest = min(ladder, key=lambda rung: abs(rung - stars))
    return [*rungs, nearest] if abs(nearest - stars) <= NEAR_ENOUGH_STARS else rungs


def _successor(
    folder: Path, summary: SetSummary, old: ChartSummary, files: FileStore
) -> Need | None:
    path = folder / old.file
    try:
        chart = Beatmap.read(path)
        owner = files.owner(chart)
        if owner == "edited" or path.is_symlink() or not files.is_replaceable(chart):
            return None
    except InputError:  # it has just been removed
        return None
    theirs = (folder / each.file for each in summary.charts if not each.generated)
    # If the set is as it was, the user asked for that other timing.
    if owner == "generated" and not any(changed_after(file, chart) for file in theirs):
        return None
    difficulty = requested_difficulty(old.tags, old.keys, old.stars or 0)
    return Need(difficulty, path, owner == "generated") if difficulty else None
