"""`regenerate_section`, `complete` and `save_chart`: the explicit edits of a chart."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lanesmith.charting import targets
from lanesmith.charting.goals import section_stars
from lanesmith.charting.targets import Progress
from lanesmith.service.handlers.destinations import KEEPS_STATUS, check_writable
from lanesmith.service.handlers.engines import Engines, model_folder, naming
from lanesmith.service.handlers.exporting import export_osz
from lanesmith.service.handlers.opening import (
    OpenChart,
    check_keys,
    check_lanes,
)
from lanesmith.service.handlers.reading import Reading
from lanesmith.service.handlers.snapshots import read_beatmap, snapshot_of
from lanesmith.service.handlers.styles import StyleReader, choose_seed
from lanesmith.service.history.change import state_of
from lanesmith.service.history.file_store import FileStore
from lanesmith.service.history.journal import hash_of
from lanesmith_osu.carrying import Carried, carried_sounds
from lanesmith_osu.errors import InputError
from lanesmith_osu.grid import following_notes
from lanesmith_osu.lazer import lends_online_set
from lanesmith_osu.notes import Notes
from lanesmith_osu.sounds import with_events
from lanesmith_osu.timestamps import format_time
from lanesmith_osu.writing import UnsavedChart, derived_difficulty, edited_in_place
from lanesmith_protocol.charts import ExportOsz, SaveChart, Saved
from lanesmith_protocol.making import (
    Candidate,
    Complete,
    Curve,
    RegenerateSection,
    Rewrite,
    Rewritten,
    Stroke,
)

Ranges = Sequence[tuple[float, float]]


def _within_song(chart: OpenChart, start: float, end: float) -> tuple[float, float]:
    last = max(chart.length_ms, chart.notes.end.max(initial=0) + 1)
    if start >= last or end <= 0:
        raise InputError(
            f"{chart.path}: that range is outside the song, which ends at {format_time(int(last))}"
        )
    return start, min(end, float(last))


def _stroked(strokes: Sequence[Stroke], start: float, end: float) -> Ranges:
    """What the strokes cover between two times, in order and without overlaps."""
    ranges: list[tuple[float, float]] = []
    for low, high in sorted((max(s.start_ms, start), min(s.end_ms, end)) for s in strokes):
        if low >= high:
            continue
        if ranges and low <= ranges[-1][1]:
            low, earlier_end = ranges.pop()
            high = max(high, earlier_end)
        ranges.append((low, high))
    return ranges


def _curve(channel: str, points: Curve, start: float, end: float) -> targets.Stroke:
    """It covers the time from its first point to its last. One point covers the whole range."""
    first, last = min(points)[0], max(points)[0]
    return targets.Stroke(channel, *((first, last) if first < last else (start, end)), points)


def _carried(chart: OpenChart, part: targets.Rewrite, notes: Notes) -> Carried:
    """The chart's hit sounds on its new notes. Kept lanes and locked notes take no others."""
    locked = set(part.locked)
    is_open = [
        (part.lanes is None or lane in part.lanes) and (start, lane) not in locked
        for start, _, lane in notes.triples
    ]
    return carried_sounds(chart.as_edited, notes, np.array(is_open, bool))


@dataclass(frozen=True)
class Rewriting:
    engines: Engines
    files: FileStore
    reading: Reading

    def regenerate(self, request: RegenerateSection, progress: Progress) -> Rewritten:
        chart = OpenChart.read(request.beatmap, request.notes, request.base, request.sounds)
        check_keys(chart.beatmap)
        check_lanes(chart.beatmap, request.lanes or ())
        start, end = _within_song(chart, request.start_ms, request.end_ms)
        strokes = [
            *(_curve(name, points, start, end) for name, points in request.curves.items()),
            *(targets.Stroke(s.channel, s.start_ms, s.end_ms, s.points) for s in request.strokes),
        ]
        ranges = _stroked(request.strokes, start, end) if request.strokes else [(start, end)]
        if not ranges:
            raise InputError(f"{chart.path}: none of the strokes lies within that range")
        part = targets.Rewrite(ranges, request.lanes, harder=request.harder, strokes=strokes)
        label = f"Regenerate {format_time(int(max(start, 0)))} of {chart.label}"
        return self._rewrite(request, chart, part, label, progress)

    def complete(self, request: Complete, progress: Progress) -> Rewritten:
        chart = OpenChart.read(request.beatmap, request.notes, request.base, request.sounds)
        check_keys(chart.beatmap)
        kept = request.keep_lanes or ()
        check_lanes(chart.beatmap, [*kept, *(request.lanes or ())])
        lanes = sorted(set(request.lanes or range(chart.beatmap.keys)) - set(kept))
        if not lanes:
            raise InputError(f"{chart.path}: with every lane kept, there is nothing to write")
        if not len(chart.notes) and request.stars is None:
            raise InputError(f"{chart.path}: has no notes to go by, so say how many stars")
        fill_gaps = request.from_ms is None and not kept
        ranges = [] if fill_gaps else [_within_song(chart, request.from_ms or 0, float("inf"))]
        part = targets.Rewrite(ranges, lanes if len(lanes) < chart.beatmap.keys else None)
        return self._rewrite(request, chart, part, f"Complete {chart.label}", progress)

    def _rewrite(
        self,
        request: Rewrite,
        chart: OpenChart,
        part: targets.Rewrite,
        label: str,
        progress: Progress,
    ) -> Rewritten:
        """A `part` without ranges means the chart's gaps."""
        styles, seed, model = StyleReader(), choose_seed(request.seed), model_folder(request.model)
        style, fade = styles.style(request), styles.fade(request.fade)
        if request.candidates is None:
            check_writable(chart.path.parent)
        timing = following_notes(chart.beatmap.timing, chart.notes.rows)
        engine, heard = self.engines.hear(model, chart.sound, timing, progress)
        from lanesmith.listening.features import alignment_remarks  # it loads torch

        ranges = part.ranges or engine.gaps(heard, chart.notes)
        if not ranges:
            raise InputError(
                f"{chart.path}: has no gaps to fill: there are notes wherever music is"
            )
        part = replace(
            part,
            ranges=ranges,
            locked=request.locked,
            stars=request.stars,
            style=style,
            fade=fade,
            follow=request.follow,
        )
        with naming(chart.path):
            charts = engine.rewrite(
                heard, chart.notes, part, seed, request.candidates or 1, progress
            )
        first = charts[0]
        result = Rewritten(
            path=None,
            stars=first.stars,
            seed=seed,
            remarks=[*chart.remarks, *alignment_remarks(heard.grid), *first.remarks],
            ranges=list(ranges),
            section_stars=section_stars(chart.notes, ranges),
        )
        if request.candidates:
            candidates = [
                Candidate(
                    notes=made.notes.triples,
                    sounds=_carried(chart, part, made.notes).sounds,
                    stars=made.stars,
                    section_stars=section_stars(made.notes, ranges),
                    style=made.style,
                    remarks=list(made.remarks),
                )
                for made in charts
            ]
            return result.model_copy(update={"candidates": candidates})
        if first.notes == chart.beatmap.notes:
            return result.model_copy(update={"path": chart.path})
        progress(1, "Saving")
        sounds, events = _carried(chart, part, first.notes)
        if lends_online_set(chart.path.parent) and not self.files.is_replaceable(chart.beatmap):
            base, notes = snapshot_of(with_events(chart.beatmap, events).data), first.notes.triples
            export = ExportOsz(beatmap=chart.path, base=base, notes=notes, sounds=sounds)
            sent = export_osz(export, self.files)
            remarks = [KEEPS_STATUS, *result.remarks, *sent.remarks]
            return result.model_copy(
                update={"path": sent.path, "changed": True, "copied": True, "remarks": remarks}
            )
        settings = {
            "level": request.stars,
            "follow": request.follow,
            **styles.tags(request, request.fade),
        }
        edited = replace(chart, notes=first.notes, sounds=sounds)
        base_hash = hash_of(chart.beatmap.data)
        saved, is_written = self._store(edited, base_hash, label, seed, settings, events)
        return result.model_copy(
            update={"path": saved.path, "changed": is_written, "copied": saved.copied}
        )

    def save(self, request: SaveChart) -> Saved:
        if request.base:
            beatmap = read_beatmap(request.beatmap, request.base)
            if hash_of(beatmap.data) != request.hash:
                raise InputError(f"{request.beatmap}: the hash is not that of the base")
        else:
            beatmap = self.reading.as_read(request.beatmap, request.hash)
        chart = OpenChart.of(beatmap, request.notes, request.sounds)
        check_writable(chart.path.parent)
        return self._store(chart, request.hash, f"Edit {chart.label}")[0]

    def _store(
        self,
        chart: OpenChart,
        base_hash: str,
        label: str,
        seed: int | None = None,
        settings: Mapping[str, object] | None = None,
        events: Sequence[str] = (),
    ) -> tuple[Saved, bool]:
        """In place if the file is ours and is what the edit started from. Says if it wrote."""
        path, template = chart.path, with_events(chart.beatmap, events)
        with self.files.change(label) as change:
            conflict = state_of(path) != base_hash
            copied = conflict or not self.files.is_replaceable(chart.beatmap)
            if copied and lends_online_set(path.parent):
                raise InputError(
                    f"{path.name}: a new difficulty would cost this set its ranked status in "
                    "osu!lazer, so nothing was saved. Export the chart as an .osz instead."
                )
            if copied:
                draft = derived_difficulty(
                    template, chart.notes, seed=seed, settings=settings, sounds=chart.sounds
                )
                path, data, _ = change.add_chart(draft, path.parent, generated=False)
            elif not chart.is_edited:
                data = chart.beatmap.data
            else:
                data = edited_in_place(template, chart.notes, sounds=chart.sounds)
                change.replace(path, chart.beatmap.data, data)
        saved = Saved(
            path=path,
            hash=self.reading.remember(data),
            version=UnsavedChart(data).version,
            copied=copied,
            conflict=conflict,
            snapshot=snapshot_of(data),
        )
        return saved, bool(change.writes)
