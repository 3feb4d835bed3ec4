"""`translate`: new difficulties from a chart, for other keys, stars, style or speed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lanesmith.charting.targets import Made, Progress, Style
from lanesmith.checks.repairing import repaired
from lanesmith.representation.style_axes import measure_style
from lanesmith.service.handlers.destinations import Destination
from lanesmith.service.handlers.engines import AudioFile, Engines, model_folder, naming
from lanesmith.service.handlers.generating import written
from lanesmith.service.handlers.opening import OpenChart, check_keys, check_mania
from lanesmith.service.handlers.samples import read_samples
from lanesmith.service.handlers.song_files import describing_meanwhile, title_of
from lanesmith.service.handlers.sources import Source
from lanesmith.service.handlers.styles import StyleReader, choose_seed, rule_tags
from lanesmith.service.history.file_store import FileStore
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.carrying import carried_sounds
from lanesmith_osu.errors import InputError
from lanesmith_osu.grid import following_notes
from lanesmith_osu.media import missing_audio
from lanesmith_osu.rates import chart_at_rate
from lanesmith_osu.song import SongInfo
from lanesmith_osu.sounds import sample_events, with_events
from lanesmith_osu.stars import star_rating
from lanesmith_osu.writing import UnsavedChart, derived_difficulty
from lanesmith_protocol.making import Generated, Translate

NO_MODEL = "none"


def _needs_models(request: Translate) -> bool:
    style = request.style and request.style.model_dump(exclude_none=True)
    others = request.preset, request.like, request.blend
    return any((request.keys, request.stars, style, *others))


def _check(request: Translate, chart: OpenChart) -> None:
    beatmap = chart.beatmap
    if not _needs_models(request):
        if request.rate == 1 and not request.strict and request.od is request.hp is None:
            raise InputError("say what to change: the keys, stars, style, rate, OD or HP")
        check_mania(beatmap)
    elif request.keys is None:
        check_keys(beatmap)
    if not len(chart.notes):
        raise InputError(f"{beatmap.name}: has no notes to translate")
    if request.rate != 1 and not isinstance(chart.sound, AudioFile):
        raise missing_audio(beatmap)


@dataclass(frozen=True)
class Translating:
    engines: Engines
    files: FileStore

    def translate(self, request: Translate, progress: Progress) -> Generated:
        chart = OpenChart.read(request.beatmap, request.notes, request.base, request.sounds)
        styles, seed, model = StyleReader(), choose_seed(request.seed), model_folder(request.model)
        style, folder = styles.style(request), request.beatmap.parent
        _check(request, chart)
        destination = Destination.choose(folder, request.out, folder, archive=False)
        source, own_timing = Source.of(chart.beatmap), chart.beatmap.timing
        audio = chart.sound if isinstance(chart.sound, AudioFile) else None
        played = audio and audio.at_rate(request.rate, own_timing)
        beatmap = (
            chart.as_edited if request.rate == 1 else chart_at_rate(chart.as_edited, request.rate)
        )
        with describing_meanwhile(source, own_timing, destination.in_set, played) as described:
            sound = played or chart.sound
            charts, weights = self._notes(request, beatmap, sound, model, style, seed, progress)
            progress(1, "Saving")
            song, media = described()
        carried = [carried_sounds(beatmap, made.notes) for made in charts]
        shown = styles.presentation(request, request, with_axes=True)

        def unsaved(song: SongInfo) -> list[UnsavedChart]:
            new = []
            for made, stars, (sounds, events) in zip(charts, request.levels, carried, strict=True):
                derived = derived_difficulty(
                    beatmap,
                    made.notes,
                    seed=seed if _needs_models(request) else None,
                    settings={"stars": stars, **styles.tags(request), **rule_tags(request)},
                    song=song,
                    presentation=replace(shown, has_own_level=stars is not None),
                    sounds=sounds,
                )
                voiced = with_events(derived.beatmap, [*sample_events(beatmap), *events])
                new.append(UnsavedChart(voiced.data))
            return new

        remarks = chart.remarks if _needs_models(request) else []
        if not destination.in_set:
            samples, missing = read_samples(folder, [each.beatmap for each in unsaved(song)])
            media, remarks = media._replace(samples=samples), remarks + missing
        label = f"Translate {chart.label}" + (f" to {request.keys}K" if request.keys else "")
        with self.files.change(label) as change:
            destination.check_unchanged(chart.sound)
            location, saved = destination.plan(change, song, media, unsaved)
        return Generated(
            difficulties=written(charts, saved),
            location=location,
            title=title_of(song),
            seed=seed,
            model=weights,
            remarks=[*destination.remarks, *remarks],
        )

    def _notes(
        self,
        request: Translate,
        beatmap: Beatmap,
        sound: AudioFile | float,
        model: Path,
        style: Style,
        seed: int,
        progress: Progress,
    ) -> tuple[Sequence[Made], str]:
        """The charts, and which weights made them."""
        notes, timing = beatmap.notes, beatmap.timing
        if not _needs_models(request):
            notes = repaired(notes, timing, None) if request.strict else notes
            return [Made(notes, star_rating(notes), measure_style(notes, timing))], NO_MODEL
        followed = following_notes(timing, notes.rows)
        engine, heard = self.engines.hear(model, sound, followed, progress)
        keys = request.keys or beatmap.keys
        with naming(request.beatmap):
            charts = [
                engine.translate(
                    heard, notes, keys, seed, style, stars, progress, bool(request.strict)
                )
                for stars in request.levels
            ]
        return charts, engine.description
