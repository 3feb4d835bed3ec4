"""`regenerate_section`, `complete` and `save_chart`: the explicit edits of a chart."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from lanesmith.charting import targets
from lanesmith.charting.targets import Progress
from lanesmith.service.handlers.destinations import check_writable
from lanesmith.service.handlers.engines import Engines, model_folder, naming
from lanesmith.service.handlers.opening import (
    OpenChart,
    check_keys,
    check_lanes,
    from_triples,
    to_triples,
)
from lanesmith.service.handlers.reading import Reading
from lanesmith.service.handlers.styles import StyleReader, choose_seed
from lanesmith.service.history.change import hash_of, state_of
from lanesmith.service.history.file_store import FileStore
from lanesmith_osu.errors import InputError
from lanesmith_osu.timestamps import format_time
from lanesmith_osu.writing import UnsavedChart, derived_difficulty, with_notes
from lanesmith_protocol.charts import SaveChart, Saved
from lanesmith_protocol.making import Candidate, Complete, RegenerateSection, Rewrite, Rewritten


def _within_song(chart: OpenChart, start: float, end: float) -> tuple[float, float]:
    last = max(chart.length_ms, chart.notes.end.max(initial=0) + 1)
    if start >= last or end <= 0:
        raise InputError(
            f"{chart.path}: that range is outside the song, which ends at {format_time(int(last))}"
        )
    return start, min(end, float(last))


@dataclass(frozen=True)
class Rewriting:
    engines: Engines
    files: FileStore
    reading: Reading

    def regenerate(self, request: RegenerateSection, progress: Progress) -> Rewritten:
        chart = OpenChart.read(request.beatmap, request.notes)
        check_keys(chart.beatmap)
        check_lanes(chart.beatmap, request.lanes or ())
        start, end = _within_song(chart, request.start_ms, request.end_ms)
        curves = {str(channel): sorted(points) for channel, points in request.curves.items()}
        part = targets.Rewrite([(start, end)], request.lanes, harder=request.harder, curves=curves)
        label = f"Regenerate {format_time(int(max(start, 0)))} of {chart.label}"
        return self._rewrite(request, chart, part, label, progress)

    def complete(self, request: Complete, progress: Progress) -> Rewritten:
        chart = OpenChart.read(request.beatmap, request.notes)
        check_keys(chart.beatmap)
        kept = request.keep_lanes or ()
        check_lanes(chart.beatmap, kept)
        lanes = [lane for lane in range(chart.beatmap.keys) if lane not in kept]
        if not lanes:
            raise InputError(f"{chart.path}: with every lane kept, there is nothing to write")
        if not len(chart.notes) and request.stars is None:
            raise InputError(f"{chart.path}: has no notes to go by, so say how many stars")
        fill_gaps = request.from_ms is None and not kept
        ranges = [] if fill_gaps else [_within_song(chart, request.from_ms or 0, float("inf"))]
        part = targets.Rewrite(ranges, lanes if kept else None)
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
        engine, heard = self.engines.hear(model, chart.sound, chart.beatmap.timing, progress)
        ranges = part.ranges or engine.gaps(heard, chart.notes)
        if not ranges:
            raise InputError(
                f"{chart.path}: has no gaps to fill: there are notes wherever music is"
            )
        part = replace(
            part, ranges=ranges, locked=request.locked, stars=request.stars, style=style, fade=fade
        )
        with naming(chart.path):
            charts = engine.rewrite(
                heard, chart.notes, part, seed, request.candidates or 1, progress
            )
        first = charts[0]
        result = Rewritten(
            path=None, stars=first.stars, seed=seed, remarks=[*chart.remarks, *first.remarks]
        )
        if request.candidates:
            candidates = [
                Candidate(
                    notes=to_triples(made.notes),
                    stars=made.stars,
                    style=made.style,
                    remarks=list(made.remarks),
                )
                for made in charts
            ]
            return result.model_copy(update={"candidates": candidates})
        if first.notes == chart.beatmap.notes:
            return result.model_copy(update={"path": chart.path})
        progress(1, "Saving")
        settings = {"level": request.stars, **styles.tags(request, request.fade)}
        edited = replace(chart, notes=first.notes)
        saved = self._store(edited, hash_of(chart.beatmap.data), label, seed, settings)
        return result.model_copy(
            update={"path": saved.path, "changed": True, "copied": saved.copied}
        )

    def save(self, request: SaveChart) -> Saved:
        beatmap = self.reading.as_read(request.beatmap, request.hash)
        chart = OpenChart(request.beatmap, beatmap, from_triples(beatmap, request.notes))
        check_writable(chart.path.parent)
        return self._store(chart, request.hash, f"Edit {chart.label}")

    def _store(
        self,
        chart: OpenChart,
        base_hash: str,
        label: str,
        seed: int | None = None,
        settings: Mapping[str, object] | None = None,
    ) -> Saved:
        """In place if the file is ours and is still what the edit started from."""
        path = chart.path
        with self.files.change(label) as change:
            conflict = state_of(path) != base_hash
            copied = conflict or self.files.owner(chart.beatmap) == "human"
            if copied:
                draft = derived_difficulty(chart.beatmap, chart.notes, seed=seed, settings=settings)
                path, data, _ = change.add_chart(draft, path.parent, generated=False)
            elif chart.notes == chart.beatmap.notes:
                data = chart.beatmap.data
            else:
                data = with_notes(chart.beatmap, chart.notes)
                change.replace(path, chart.beatmap.data, data)
        return Saved(
            path=path,
            hash=self.reading.remember(data),
            version=UnsavedChart(data).version,
            copied=copied,
            conflict=conflict,
        )
