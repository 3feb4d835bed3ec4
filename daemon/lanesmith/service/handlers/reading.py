"""The requests that look at charts and change nothing."""

from __future__ import annotations

import threading
from pathlib import Path
from typing import Any

from cachetools import LRUCache, cached

from lanesmith.checks import guidelines
from lanesmith.checks.problems import find_problems
from lanesmith.representation.curves import plan_curves
from lanesmith.representation.style_axes import measure_style
from lanesmith.service.handlers.opening import from_triples, is_too_long
from lanesmith.service.handlers.snapshots import read_beatmap, snapshot_of
from lanesmith.service.handlers.uploads import songs_in
from lanesmith.service.history.file_store import FileStore
from lanesmith.service.history.journal import hash_of
from lanesmith_osu.beatmap import MAX_BYTES, Beatmap
from lanesmith_osu.errors import InputError
from lanesmith_osu.mapset import read_charts
from lanesmith_osu.media import find_audio, find_background, missing_audio
from lanesmith_osu.notes import Notes
from lanesmith_osu.sounds import note_sounds
from lanesmith_osu.stars import star_rating
from lanesmith_osu.sync import out_of_sync
from lanesmith_osu.timing import Timing
from lanesmith_protocol.charts import (
    Chart,
    ChartSummary,
    Measure,
    Measures,
    Problem,
    ReadChart,
    ReadSet,
    SetContents,
)

MAX_RATED = 1024


def _measures(beatmap: Beatmap, notes: Notes, stars: float) -> Measures:
    try:
        timing = beatmap.timing
    except InputError as error:
        message = str(error).removeprefix(f"{beatmap.name}: ")
        problems = [Problem(kind="timing", message=message)]
        if beatmap.is_mania:
            problems += [Problem(**found._asdict()) for found in find_problems(notes, None, stars)]
        return Measures(stars=stars, style={}, problems=problems, curves={})
    if not beatmap.is_mania:
        return Measures(stars=stars, style={}, problems=[], curves={})
    found = find_problems(notes, timing, stars)
    if timing.reds != tuple(beatmap.reds):
        # A mapper may snap notes to red lines that we take for scroll effects.
        also = {each[:3] for each in find_problems(notes, Timing(tuple(beatmap.reds)), stars)}
        found = [each for each in found if each[:3] in also]
    if len(notes):
        found += guidelines.describe(notes, timing, stars)
    return Measures(
        stars=stars,
        style=measure_style(notes, timing),
        problems=[Problem(**each._asdict()) for each in sorted(found, key=lambda p: p.time_ms)],
        curves={} if is_too_long(notes) else plan_curves(notes, timing),
    )


def _sync_problems(beatmap: Beatmap, folder: Path) -> list[Problem]:
    cause = beatmap.is_generated and out_of_sync(beatmap, read_charts(folder)[0])
    message = f"out of sync: {cause}. `lanesmith fill` replaces the chart, unless it was edited"
    return [Problem(kind="out_of_sync", message=message)] if cause else []


@cached(LRUCache(MAX_RATED), key=lambda beatmap: hash_of(beatmap.data), lock=threading.Lock())
def _stars_and_style(beatmap: Beatmap) -> dict[str, Any]:
    """Remembered, since an open set is read again whenever the library changes."""
    has_style = beatmap.is_mania and beatmap.has_timing
    style = measure_style(beatmap.notes, beatmap.timing) if has_style else {}
    return {"stars": beatmap.stars, "style": style}


class Reading:
    def __init__(self, files: FileStore) -> None:
        self._files = files
        self._read: LRUCache[str, bytes] = LRUCache(
            MAX_BYTES, lambda data: min(len(data), MAX_BYTES)
        )
        self._lock = threading.Lock()

    def remember(self, data: bytes) -> str:
        """Keeps a file that a client may be editing, in case it changes or vanishes."""
        hash = hash_of(data)
        with self._lock:
            self._read[hash] = data
        return hash

    def as_read(self, path: Path, hash: str) -> Beatmap:
        """The version with this hash if it is still known, or else the one on disk."""
        with self._lock:
            data = self._read.get(hash)
        return Beatmap.read(path) if data is None else Beatmap.parse(data, path)

    def _summary(self, beatmap: Beatmap) -> dict[str, Any]:
        return {
            "path": beatmap.path,
            "version": beatmap.version,
            "creator": beatmap.creator,
            "mode": beatmap.mode,
            "keys": beatmap.keys if beatmap.is_mania else None,
            "owner": self._files.owner(beatmap),
        }

    def read_set(self, request: ReadSet) -> SetContents:
        folder = request.folder
        beatmaps, errors = read_charts(folder)
        if not beatmaps:
            cause = "holds no .osu file" if folder.is_dir() else "no such folder"
            raise errors[0] if errors else InputError(f"{folder}: {cause}")
        charts = []
        for beatmap in beatmaps:
            try:
                charts.append(ChartSummary(**self._summary(beatmap), **_stars_and_style(beatmap)))
            except InputError as error:  # one broken file must not hide the others
                errors.append(error)
        charts.sort(key=lambda chart: (chart.keys is None, chart.keys, chart.stars))
        first, songs = beatmaps[0], songs_in(beatmaps)
        return SetContents(
            folder=folder,
            artist=first.artist,
            title=first.title,
            difficulties=charts,
            songs=songs,
            problem=None if songs else str(missing_audio(first)).removeprefix(f"{first.name}: "),
            unreadable=list(map(str, errors)),
        )

    def read_chart(self, request: ReadChart) -> Chart:
        beatmap = read_beatmap(request.beatmap, request.base)
        audio, editing = find_audio(beatmap), request.editing and beatmap.is_mania
        measures = _measures(beatmap, beatmap.notes, beatmap.stars)
        measures.problems[:0] = _sync_problems(beatmap, request.beatmap.parent)
        return Chart(
            **self._summary(beatmap) | dict(measures),
            hash=self.remember(beatmap.data),
            artist=beatmap.artist,
            title=beatmap.title,
            tags=beatmap.tags,
            od=beatmap.number("OverallDifficulty", 5),
            hp=beatmap.number("HPDrainRate", 5),
            preview_ms=beatmap.preview_ms,
            has_audio=audio is not None,
            audio=audio,
            sounds=note_sounds(beatmap) if editing else [],
            snapshot=snapshot_of(beatmap.data) if editing else None,
            has_background=find_background(beatmap) is not None,
            timing=list(beatmap.timing.reds) if beatmap.has_timing else [],
            notes=beatmap.notes.triples if beatmap.is_mania else [],
        )

    def measure(self, request: Measure) -> Measures:
        beatmap = read_beatmap(request.beatmap, request.base)
        notes = from_triples(beatmap, request.notes)
        return _measures(beatmap, notes, star_rating(notes))
