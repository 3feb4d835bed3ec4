"""Makes new difficulties, and finds them names that replace nothing."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lanesmith_osu.beatmap import MANIA, OUR_TAG, OWN_TIMING_TAG, Beatmap
from lanesmith_osu.document import Document
from lanesmith_osu.files import names_in
from lanesmith_osu.lines import parse_break
from lanesmith_osu.mapset import read_charts
from lanesmith_osu.media import find_audio, find_background
from lanesmith_osu.names import chart_path, difficulty_name, folded, level_of
from lanesmith_osu.notes import Notes
from lanesmith_osu.song import SongInfo
from lanesmith_osu.stars import star_rating

__all__ = [
    "Saved",
    "SongInfo",
    "UnsavedChart",
    "choose_name",
    "derived_difficulty",
    "new_difficulty",
    "with_notes",
]

OUR_NAME = "Lanesmith"
OWN_TIMING = dict([OWN_TIMING_TAG.split("=")])  # as a setting
HIT_SOUND_VOLUME = 20
# By level, within the ranking criteria's limits.
OD_AND_HP = (6.5, 7.0, 7.5, 8.0, 8.0, 8.5)
# Releases are judged too, so mappers lower the OD of charts full of holds.
HOLD_HEAVY_SHARE, HOLD_HEAVY_OD_RELIEF = 0.4, 0.5
SHORTEST_REST_MS, BREAK_AFTER_MS, BREAK_BEFORE_MS = 5000, 500, 1500

_NUMBER = re.compile(r" \(\d+\)$")
Settings = Mapping[str, object]


@dataclass(frozen=True)
class UnsavedChart:
    """A difficulty that is not on disk yet."""

    data: bytes

    @cached_property
    def beatmap(self) -> Beatmap:
        return Beatmap.parse(self.data)

    @property
    def version(self) -> str:
        return self.beatmap.version

    def path_in(self, folder: Path) -> Path:
        chart = self.beatmap
        return chart_path(folder, chart.artist, chart.title, chart.creator, chart.version)

    def numbered(self, number: int) -> UnsavedChart:
        document = Document.of(self.beatmap)
        document.set("Metadata", Version=f"{_NUMBER.sub('', self.version)} ({number})")
        return UnsavedChart(document.pack())


class Saved(NamedTuple):
    path: Path
    data: bytes
    is_new: bool


def choose_name(
    unsaved: UnsavedChart, folder: Path, planned: Mapping[Path, bytes] | None = None
) -> Saved:
    """A difficulty name and a file name that are free, unless this very file is there already.

    Writes nothing. `planned` are files that are about to be written, and count as there.
    """
    coming = {path: data for path, data in (planned or {}).items() if path.parent == folder}
    charts, _ = read_charts(folder)
    charts = [chart for chart in charts if chart.path not in coming]
    charts += [Beatmap.parse(data, path) for path, data in coming.items() if path.suffix == ".osu"]
    by_version = defaultdict(list)
    for chart in charts:
        by_version[chart.version.casefold()].append(chart)
    files = {folded(name) for name in [*names_in(folder), *(path.name for path in coming)]}
    for number in count(1):
        named = unsaved.numbered(number) if number > 1 else unsaved
        namesakes, path = by_version[named.version.casefold()], named.path_in(folder)
        for chart in namesakes:
            if chart.path and chart.data == named.data:
                return Saved(chart.path, named.data, is_new=False)
        if not namesakes and folded(path.name) not in files:
            break
    return Saved(path, named.data, is_new=True)


def new_difficulty(
    notes: Notes, song: SongInfo, *, seed: int, settings: Settings | None = None, label: str = ""
) -> UnsavedChart:
    stars = round(star_rating(notes), 1)
    words = (OUR_NAME, f"{notes.keys}K", label, difficulty_name(stars), str(stars))
    document = _new_document(notes, song, stars)
    _mark(document, OUR_NAME, " ".join(filter(None, words)), song.tags, notes, seed, settings)
    return UnsavedChart(document.pack())


def derived_difficulty(
    beatmap: Beatmap,
    notes: Notes,
    *,
    seed: int | None = None,
    settings: Settings | None = None,
    song: SongInfo | None = None,
) -> UnsavedChart:
    """A new difficulty after `beatmap` that credits its mapper. `song` moves it to another set.

    On the same keys, all that is unchanged keeps its lines, scroll effects and hit sounds too.
    """
    same_keys = beatmap.is_mania and beatmap.keys == notes.keys
    if same_keys:
        document = _changed_document(beatmap, notes, song)
    else:
        song = song or SongInfo.of(
            beatmap, in_set=True, audio=find_audio(beatmap), background=find_background(beatmap)
        )
        document = _new_document(notes, song, star_rating(notes))
    creator = beatmap.creator
    if not (beatmap.is_generated and OUR_NAME in creator):
        creator = " + ".join(filter(None, (creator, OUR_NAME)))
    version = _derived_version(beatmap, notes, same_keys)
    if OWN_TIMING_TAG in beatmap.tags.split():
        settings = {**OWN_TIMING, **(settings or {})}
    _mark(document, creator, version, beatmap.song_tags, notes, seed, settings)
    return UnsavedChart(document.pack())


def with_notes(beatmap: Beatmap, notes: Notes, song: SongInfo | None = None) -> bytes:
    """The same difficulty with other notes on the same keys. `song` moves it to another set."""
    if not beatmap.is_mania or beatmap.keys != notes.keys:
        raise ValueError("the notes must be for the beatmap's own key count")
    return _changed_document(beatmap, notes, song).pack()


def _derived_version(beatmap: Beatmap, notes: Notes, same_keys: bool) -> str:
    change = "edit" if same_keys else f"{notes.keys}K"
    if beatmap.is_generated and beatmap.creator == OUR_NAME:
        stars = round(star_rating(notes), 1)
        name = f"{OUR_NAME} {notes.keys}K {difficulty_name(stars)} {stars}"
        return f"{name} edit" if same_keys else name
    if beatmap.is_generated and OUR_NAME in beatmap.version and same_keys:
        return _NUMBER.sub("", beatmap.version)
    return f"{beatmap.version.partition(f' ({OUR_NAME} ')[0]} ({OUR_NAME} {change})".strip()


def _mark(
    document: Document,
    creator: str,
    version: str,
    tags: str,
    notes: Notes,
    seed: int | None,
    settings: Settings | None,
) -> None:
    stated = {"keys": notes.keys, **(settings or {}), "seed": seed}
    marks = [
        "_".join(f"{key}={f'{value:g}' if isinstance(value, float) else value}".split())
        for key, value in stated.items()
        if value is not None
    ]
    all_tags = " ".join([tags, OUR_TAG, *marks])
    document.set("Metadata", Creator=creator, Version=version, Tags=all_tags, BeatmapID=0)


def _new_document(notes: Notes, song: SongInfo, stars: float) -> Document:
    document = Document()
    document.set(
        "General",
        AudioFilename=song.audio_filename,
        AudioLeadIn=0,
        PreviewTime=int(song.preview_ms),
        Countdown=0,
        SampleSet="Soft",
        StackLeniency=0.7,
        Mode=MANIA,
        LetterboxInBreaks=0,
        SpecialStyle=0,
        WidescreenStoryboard=0,
    )
    document.set("Editor", DistanceSpacing=1, BeatDivisor=4, GridSize=4, TimelineZoom=2)
    title = song.title or song.title_unicode or "Untitled"
    artist = song.artist or song.artist_unicode or "Unknown artist"
    document.set(
        "Metadata",
        Title=title,
        TitleUnicode=song.title_unicode or title,
        Artist=artist,
        ArtistUnicode=song.artist_unicode or artist,
        Creator="",
        Version="",
        Source=song.source,
        Tags="",
        BeatmapID=0,
        BeatmapSetID=song.set_id,
    )
    strictness = OD_AND_HP[level_of(stars)]
    is_hold_heavy = notes.is_hold.sum() > HOLD_HEAVY_SHARE * len(notes)
    document.set(
        "Difficulty",
        HPDrainRate=f"{strictness:g}",
        CircleSize=notes.keys,
        OverallDifficulty=f"{strictness - HOLD_HEAVY_OD_RELIEF * is_hold_heavy:g}",
        ApproachRate=5,
        SliderMultiplier=1.4,
        SliderTickRate=1,
    )
    document.set_events(song.background, _breaks(notes))
    points = song.points(last_ms=int(notes.end.max(initial=0)))
    document.sections["TimingPoints"] = [point.pack(HIT_SOUND_VOLUME) for point in points]
    document.set_notes(notes)
    return document


def _breaks(notes: Notes) -> list[tuple[float, float]]:
    free_from, next_start = np.maximum.accumulate(notes.end)[:-1], notes.start[1:]
    rests = next_start - free_from >= SHORTEST_REST_MS
    return list(
        zip(free_from[rests] + BREAK_AFTER_MS, next_start[rests] - BREAK_BEFORE_MS, strict=True)
    )


def _changed_document(beatmap: Beatmap, notes: Notes, song: SongInfo | None) -> Document:
    def is_filled_break(line: str) -> bool:
        span = parse_break(line, beatmap.offset)
        return span is not None and bool(((notes.start < span[1]) & (notes.end > span[0])).any())

    document = Document.of(beatmap)
    document.set_notes(notes, beatmap)
    if events := document.sections.get("Events"):
        events[:] = [line for line in events if not is_filled_break(line)]
    if song:
        _move(document, beatmap, song)
    return document


def _move(document: Document, beatmap: Beatmap, song: SongInfo) -> None:
    document.set("General", AudioFilename=song.audio_filename)
    document.set("Metadata", BeatmapSetID=song.set_id)
    if song.set_id == -1 or song.background != beatmap.background_filename:
        # The storyboard's and the video's files don't come along.
        spans = (parse_break(line, 0) for line in document.sections["Events"])
        document.set_events(song.background, list(filter(None, spans)))
