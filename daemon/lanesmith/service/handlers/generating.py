"""`generate`: new difficulties for a song."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from lanesmith.charting.targets import Made, Progress, Target
from lanesmith.service.handlers.destinations import Destination
from lanesmith.service.handlers.engines import AudioFile, Engines, model_folder, naming
from lanesmith.service.handlers.needs import Need
from lanesmith.service.handlers.samples import read_samples
from lanesmith.service.handlers.song_files import describing_meanwhile, title_of
from lanesmith.service.handlers.sources import Source, open_source
from lanesmith.service.handlers.styles import StyleReader, choose_seed, rule_tags
from lanesmith.service.history.change import Change
from lanesmith.service.history.file_store import FileStore
from lanesmith.settings import load_settings
from lanesmith_osu.beatmap import MAX_BYTES, Beatmap
from lanesmith_osu.carrying import borrowed_sounds, hit_sound_source
from lanesmith_osu.errors import InputError
from lanesmith_osu.files import read_file
from lanesmith_osu.grid import following_notes
from lanesmith_osu.rates import chart_at_rate, timing_at_rate
from lanesmith_osu.song import SongInfo
from lanesmith_osu.sync import refuse_cut_audio
from lanesmith_osu.timing import Timing
from lanesmith_osu.writing import OWN_TIMING, Saved, UnsavedChart, new_difficulty
from lanesmith_protocol.making import Generate, Generated, Written
from lanesmith_protocol.values import Difficulty, Rules

if TYPE_CHECKING:
    from lanesmith.finishing.finish import Finish


def written(charts: Sequence[Made], saved: Sequence[Saved]) -> list[Written]:
    return [
        Written(
            path=file.path,
            version=UnsavedChart(file.data).version,
            keys=made.notes.keys,
            stars=made.stars,
            style=made.style,
            new=file.is_new,
            remarks=list(made.remarks),
        )
        for made, file in zip(charts, saved, strict=True)
    ]


def _is_retimed(request: Generate) -> bool:
    return request.bpm is not None or request.offset_ms is not None


def _has_own_timing(request: Generate, source: Source) -> bool:
    return source.beatmap is None or source.is_song or _is_retimed(request)


def _at_rate(charts: Sequence[Beatmap], rate: float) -> list[Beatmap]:
    return [chart if rate == 1 else chart_at_rate(chart, rate) for chart in charts if chart.reds]


def _peoples_charts(request: Generate, source: Source) -> list[Beatmap]:
    """Those that stand on the grid, and so decide it and lend their hit sounds."""
    charts = () if _has_own_timing(request, source) else source.charted
    return _at_rate([chart for chart in charts if not chart.is_generated], request.rate)


def _difficulties(request: Generate) -> list[Difficulty]:
    """Each with the request's rules and layer where it has none of its own."""
    shared = request.model_dump(include={*Rules.model_fields, "follow"}, exclude_none=True)
    return [
        each.model_copy(update={k: v for k, v in shared.items() if getattr(each, k) is None})
        for each in request.difficulties or load_settings().default_difficulties()
    ]


def _tags(asked: Difficulty, styles: StyleReader) -> dict[str, object]:
    style = styles.tags(asked, asked.fade)
    return {"stars": asked.stars, **style, "follow": asked.follow, **rule_tags(asked)}


def _target(asked: Difficulty, styles: StyleReader, rate: float) -> Target:
    if fade := styles.fade(asked.fade):
        fade = replace(fade, start_ms=fade.start_ms / rate, end_ms=fade.end_ms / rate)
    return Target(
        asked.keys, asked.stars, styles.style(asked), fade, asked.follow, bool(asked.strict)
    )


def _is_bare(source: Source) -> bool:
    """Where people have charted the song, no kiai is their choice."""
    return not any(len(chart.notes) and not chart.is_generated for chart in source.charted)


def _with_choruses(song: SongInfo, finish: Callable[[], Finish]) -> SongInfo:
    preview_ms = song.preview_ms if song.preview_ms >= 0 else finish().choruses.preview_ms
    return replace(song, kiai=song.kiai or finish().choruses.spans, preview_ms=preview_ms)


def _hit_sounds(
    request: Generate,
    people: Sequence[Beatmap],
    charts: Sequence[Made],
    finish: Callable[[], Finish],
) -> tuple[Beatmap | None, Sequence[list[str] | None]]:
    """The chart that lends them, if one does, and the sounds of each chart's notes."""
    if not (load_settings().hit_sounds if request.hit_sounds is None else request.hit_sounds):
        return None, [None] * len(charts)
    if lender := hit_sound_source(people):
        return lender, [borrowed_sounds(lender, made.notes) for made in charts]
    return None, [finish().sounds_for(made.notes) for made in charts]


@dataclass(frozen=True)
class Filling:
    """Makes a `generate` part of auto-fill or of a `fill`."""

    needs: Sequence[Need]  # one for each of the request's difficulties
    needs_now: Callable[[], Sequence[Need]]
    run: str | None = None  # those of one run are undone together

    def still_needed(self) -> list[int]:
        """Another fill may have seen to the set while the models worked."""
        now = self.needs_now()
        return [index for index, need in enumerate(self.needs) if need in now]

    def retire(self, change: Change, index: int, successor: Saved) -> None:
        need = self.needs[index]
        if need.replaces and need.replaces != successor.path:
            change.remove(need.replaces, read_file(need.replaces, MAX_BYTES))
        if need.was_asked_for:
            change.asked_for.add(successor.path)


@dataclass(frozen=True)
class Generating:
    engines: Engines
    files: FileStore

    def generate(
        self, request: Generate, progress: Progress, filling: Filling | None = None
    ) -> Generated:
        asked, rate = _difficulties(request), request.rate
        styles, seed, model = StyleReader(), choose_seed(request.seed), model_folder(request.model)
        targets = [_target(each, styles, rate) for each in asked]
        with open_source(request.source, request.audio, request.background) as source:
            assert source.audio
            audio = AudioFile(source.audio)
            refuse_cut_audio(audio.path, audio.length_ms, source.charted)
            archive = request.osz or (source.is_archive and not (request.out or request.into))
            parent = request.into or source.neighbourhood()
            destination = Destination.choose(source.folder, request.out, parent, archive)
            timing, remarks = self._timing(request, source, audio, progress)
            # Notes that were set to another grid say nothing about this one.
            guides = [] if _is_retimed(request) else _at_rate(source.guides, rate)
            played, people = audio.at_rate(rate, timing), _peoples_charts(request, source)
            with describing_meanwhile(source, timing, destination.in_set, played) as described:
                rows = np.concatenate([[], *(chart.notes.rows for chart in people)])
                followed = following_notes(timing_at_rate(timing, rate), rows)
                engine, heard = self.engines.hear(model, played, followed, progress)
                with naming(audio.path):
                    guide_notes = [guide.notes for guide in guides]
                    charts = engine.generate(heard, targets, seed, guide_notes, progress)
                song, media = described()
            finish = partial(self.engines.finish, model, played, heard)
            if _is_bare(source):
                song = _with_choruses(song, finish)
            lender, sounds = _hit_sounds(request, people, charts, finish)
            marks = OWN_TIMING if _has_own_timing(request, source) else {}
            kept: Sequence[int] = range(len(charts))

            def unsaved(song: SongInfo) -> list[UnsavedChart]:
                return [
                    new_difficulty(
                        charts[at].notes,
                        song,
                        seed=seed,
                        settings={**marks, **_tags(asked[at], styles)},
                        presentation=styles.presentation(asked[at], asked[at], asked[at].follow),
                        sounds=sounds[at],
                    )
                    for at in kept
                ]

            if lender and lender.path and not destination.in_set:
                voiced = [chart.beatmap for chart in unsaved(song)]
                samples, missing = read_samples(lender.path.parent, voiced)
                media, remarks = media._replace(samples=samples), [*remarks, *missing]

        from lanesmith.listening.features import alignment_remarks  # loads torch

        progress(1, "Saving")
        run = filling.run if filling else None
        label = "Fill the library" if run else f"Generate for {title_of(song)}"
        with self.files.change(label, auto=filling is not None, run=run) as change:
            destination.check_unchanged(audio)
            kept = filling.still_needed() if filling else kept
            location, saved = destination.plan(change, song, media, unsaved)
            if filling:
                for index, successor in zip(kept, saved, strict=True):
                    filling.retire(change, index, successor)
        return Generated(
            difficulties=written([charts[at] for at in kept], saved),
            location=location,
            title=title_of(song),
            seed=seed,
            model=engine.description,
            remarks=[
                *destination.remarks,
                *source.remarks,
                *remarks,
                *alignment_remarks(heard.grid),
            ],
        )

    def _timing(
        self, request: Generate, source: Source, audio: AudioFile, progress: Progress
    ) -> tuple[Timing, Sequence[str]]:
        if source.beatmap and not _has_own_timing(request, source):
            try:
                return source.beatmap.timing, ()
            except InputError as error:
                hint = "give the BPM, or its audio file as the source"
                raise InputError(f"{error} ({hint})") from error
        return self.engines.find_timing(audio, request.bpm, request.offset_ms, progress)
