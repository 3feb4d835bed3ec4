"""`generate` and `translate`: the requests that make whole new difficulties."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import numpy as np

from lanesmith.charting.targets import Made, Progress, Target
from lanesmith.service.handlers.destinations import Destination, Media
from lanesmith.service.handlers.engines import AudioFile, Engines, model_folder, naming
from lanesmith.service.handlers.needs import Need
from lanesmith.service.handlers.opening import OpenChart, check_keys
from lanesmith.service.handlers.samples import read_samples
from lanesmith.service.handlers.sources import Source, open_source
from lanesmith.service.handlers.styles import StyleReader, choose_seed
from lanesmith.service.history.change import Change, state_of
from lanesmith.service.history.file_store import FileStore
from lanesmith.settings import load_settings
from lanesmith_osu.beatmap import MAX_BYTES, Beatmap
from lanesmith_osu.errors import InputError
from lanesmith_osu.files import read_file
from lanesmith_osu.grid import following_notes
from lanesmith_osu.names import media_name
from lanesmith_osu.song import SongInfo
from lanesmith_osu.sounds import with_storyboard_samples
from lanesmith_osu.sync import refuse_cut_audio
from lanesmith_osu.timing import Timing
from lanesmith_osu.writing import (
    OWN_TIMING,
    Saved,
    UnsavedChart,
    derived_difficulty,
    new_difficulty,
    with_notes,
)
from lanesmith_protocol.making import Generate, Generated, Translate, Written

MAX_MEDIA_BYTES = 2**30
_PLAYABLE_SUFFIXES = (".mp3", ".ogg", ".wav")


def describe_song(source: Source, timing: Timing, in_set: bool) -> tuple[SongInfo, Media]:
    """What the new charts say about their song, and the files to put beside them."""
    beatmap, audio, background = source.beatmap, source.audio, source.background
    if beatmap:
        song = SongInfo.of(
            beatmap, in_set=in_set, audio=audio, background=background, timing=timing
        )
        media = Media()
        if in_set:
            return song, media
    else:
        from lanesmith.listening.tags import read_tags

        assert audio
        tags = read_tags(audio)
        cover = f"cover{tags.cover_suffix}" if tags.cover else ""
        song = SongInfo(tags.artist, tags.title, "", timing, background=cover)
        media = Media(background=tags.cover)
    originals = [source.path] if source.is_archive else filter(None, (audio, background))
    media = media._replace(origins={path.resolve(): state_of(path) for path in originals})
    if background:
        suffix = PurePosixPath(beatmap.background_filename).suffix if beatmap else ".jpg"
        name = media_name(background if background.suffix else Path(f"background{suffix}"))
        song = replace(song, background=name)
        media = media._replace(background=read_file(background, MAX_MEDIA_BYTES))
    if audio is None:
        return song, media
    if beatmap and audio.suffix.lower() in _PLAYABLE_SUFFIXES:
        return song, media._replace(audio=read_file(audio, MAX_MEDIA_BYTES))
    from lanesmith.listening.converting import playable_audio

    data, suffix = playable_audio(audio)
    name = media_name(audio.with_suffix(suffix)) if in_set else f"audio{suffix}"
    return replace(song, audio_filename=name), media._replace(audio=data)


@contextmanager
def _meanwhile(
    source: Source, timing: Timing, in_set: bool
) -> Iterator[Callable[[], tuple[SongInfo, Media]]]:
    """Converting audio takes as long as charting it, so the two run side by side."""
    pool = ThreadPoolExecutor(1)
    try:
        yield pool.submit(describe_song, source, timing, in_set).result
    finally:
        pool.shutdown(wait=False)


def _written(charts: Sequence[Made], saved: Sequence[Saved]) -> list[Written]:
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


def _peoples_rows(request: Generate, source: Source) -> np.ndarray:
    """The times of the notes that decide the grid."""
    charts = () if _has_own_timing(request, source) else source.charted
    return np.concatenate([[], *(chart.notes.rows for chart in charts if not chart.is_generated)])


def _title(song: SongInfo) -> str:
    return " - ".join(filter(None, (song.artist, song.title))) or "Untitled"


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
        asked = request.difficulties or load_settings().default_difficulties()
        styles, seed, model = StyleReader(), choose_seed(request.seed), model_folder(request.model)
        targets = [Target(d.keys, d.stars, styles.style(d), styles.fade(d.fade)) for d in asked]
        with open_source(request.source, request.audio, request.background) as source:
            assert source.audio
            audio = AudioFile(source.audio)
            refuse_cut_audio(audio.path, audio.length_ms, source.charted)
            archive = request.osz or (source.is_archive and not (request.out or request.into))
            parent = request.into or source.neighbourhood()
            destination = Destination.choose(source.folder, request.out, parent, archive)
            timing, remarks = self._timing(request, source, audio, progress)
            # Notes that were set to another grid say nothing about this one.
            guides = [] if _is_retimed(request) else [guide.notes for guide in source.guides]
            with _meanwhile(source, timing, destination.in_set) as described:
                followed = following_notes(timing, _peoples_rows(request, source))
                engine, heard = self.engines.hear(model, audio, followed, progress)
                with naming(audio.path):
                    charts = engine.generate(heard, targets, seed, guides, progress)
                song, media = described()

        from lanesmith.listening.features import alignment_remarks  # loads torch

        marks = OWN_TIMING if _has_own_timing(request, source) else {}

        def unsaved(song: SongInfo) -> list[UnsavedChart]:
            return [
                new_difficulty(
                    made.notes,
                    song,
                    seed=seed,
                    settings={**marks, "stars": each.stars, **styles.tags(each, each.fade)},
                    label=each.preset or "",
                )
                for made, each in zip(charts, asked, strict=True)
            ]

        progress(1, "Saving")
        run = filling.run if filling else None
        label = "Fill the library" if run else f"Generate for {_title(song)}"
        with self.files.change(label, auto=filling is not None, run=run) as change:
            destination.check_unchanged(audio)
            kept = filling.still_needed() if filling else range(len(charts))
            charts, asked = [charts[at] for at in kept], [asked[at] for at in kept]
            location, saved = destination.plan(change, song, media, unsaved)
            if filling:
                for index, successor in zip(kept, saved, strict=True):
                    filling.retire(change, index, successor)
        return Generated(
            difficulties=_written(charts, saved),
            location=location,
            title=_title(song),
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

    def translate(self, request: Translate, progress: Progress) -> Generated:
        chart = OpenChart.read(request.beatmap, request.notes, request.base)
        beatmap, folder = chart.beatmap, request.beatmap.parent
        styles, seed, model = StyleReader(), choose_seed(request.seed), model_folder(request.model)
        style = styles.style(request)
        if not (request.keys or request.stars or style.axes or style.presets or style.like):
            raise InputError(f"{beatmap.name}: say what to change: the keys, stars or style")
        if request.keys is None:
            check_keys(beatmap)
        if not len(chart.notes):
            raise InputError(f"{beatmap.name}: has no notes to translate")
        destination = Destination.choose(folder, request.out, folder, archive=False)
        song, media = describe_song(Source.of(beatmap), beatmap.timing, destination.in_set)
        followed = following_notes(beatmap.timing, chart.notes.rows)
        engine, heard = self.engines.hear(model, chart.sound, followed, progress)
        keys = request.keys or beatmap.keys
        with naming(chart.path):
            made = engine.translate(heard, chart.notes, keys, seed, style, request.stars, progress)
        settings = {"stars": request.stars, **styles.tags(request)}

        remarks = chart.remarks
        # On the same keys, the notes that stay keep their sounds.
        carries_sounds = not destination.in_set and beatmap.is_mania and keys == beatmap.keys
        if carries_sounds:
            samples, missing = read_samples(
                Beatmap.parse(with_notes(beatmap, made.notes), chart.path)
            )
            media, remarks = media._replace(samples=samples), remarks + missing

        def unsaved(song: SongInfo) -> list[UnsavedChart]:
            moved = None if destination.in_set else song
            new = derived_difficulty(beatmap, made.notes, seed=seed, settings=settings, song=moved)
            if carries_sounds:
                new = UnsavedChart(with_storyboard_samples(new.beatmap, beatmap))
            return [new]

        progress(1, "Saving")
        with self.files.change(f"Translate {chart.label} to {keys}K") as change:
            destination.check_unchanged(chart.sound)
            location, saved = destination.plan(change, song, media, unsaved)
        return Generated(
            difficulties=_written([made], saved),
            location=location,
            title=_title(song),
            seed=seed,
            model=engine.description,
            remarks=[*destination.remarks, *remarks],
        )
