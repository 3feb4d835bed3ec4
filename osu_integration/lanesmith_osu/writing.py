"""Makes new difficulties, and finds them names that replace nothing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lanesmith_osu.beatmap import MANIA, MAX_BYTES, OUR_TAG, OWN_TIMING_TAG, Beatmap
from lanesmith_osu.document import Document
from lanesmith_osu.errors import InputError
from lanesmith_osu.files import names_in, read_file
from lanesmith_osu.lines import note_line, parse_break
from lanesmith_osu.mapset import read_charts
from lanesmith_osu.media import find_audio, find_background
from lanesmith_osu.names import chart_path, folded, level_of, romanised
from lanesmith_osu.notes import Notes
from lanesmith_osu.song import SongInfo
from lanesmith_osu.stars import star_rating
from lanesmith_osu.timing import Timing
from lanesmith_osu.versions import OUR_NAME, Version, unnumbered

__all__ = [
    "OUR_NAME",
    "Presentation",
    "Saved",
    "SongInfo",
    "UnsavedChart",
    "choose_name",
    "derived_difficulty",
    "edited_in_place",
    "new_difficulty",
    "with_notes",
]

OWN_TIMING = dict([OWN_TIMING_TAG.split("=")])  # as a setting
HIT_SOUND_VOLUME = 20
# By level, within the ranking criteria's limits.
OD_AND_HP = (6.5, 7.0, 7.5, 8.0, 8.0, 8.5)
# Releases are judged too, so mappers lower the OD of charts full of holds.
HOLD_HEAVY_SHARE, HOLD_HEAVY_OD_RELIEF = 0.4, 0.5
SHORTEST_REST_MS, BREAK_AFTER_MS, BREAK_BEFORE_MS = 5000, 500, 1500
# A mapper's name for a chart holds until its level has changed, and by this many stars.
NAME_HOLDS_FOR_STARS = 0.5
UNSNAPPED_MS = 2

Settings = Mapping[str, object]


@dataclass(frozen=True)
class Presentation:
    """What a request decides about a difficulty besides its notes."""

    style: str = ""  # this and the example go into its name
    example: str = ""
    od: float | None = None
    hp: float | None = None
    has_own_level: bool = False  # a derived one is then named and judged by its own stars


AS_USUAL = Presentation()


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
        document.set("Metadata", Version=f"{unnumbered(self.version)} ({number})")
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
    charts, _ = read_charts(folder, Beatmap.read_head)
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
            if chart.path and _content(chart.path, coming) == named.data:
                return Saved(chart.path, named.data, is_new=False)
        if not namesakes and folded(path.name) not in files:
            break
    return Saved(path, named.data, is_new=True)


def _content(path: Path, coming: Mapping[Path, bytes]) -> bytes | None:
    with suppress(InputError):
        return coming.get(path) or read_file(path, MAX_BYTES)
    return None


def new_difficulty(
    notes: Notes,
    song: SongInfo,
    *,
    seed: int,
    settings: Settings | None = None,
    presentation: Presentation = AS_USUAL,
    sounds: Sequence[str] | None = None,
) -> UnsavedChart:
    stars, shown = star_rating(notes), presentation
    name = Version(
        None, notes.keys, stars, shown.style, shown.example, song.rate, song.name_in_pack
    )
    document = _new_document(notes, song, sounds)
    _judge(document, shown, _usual_judgement(notes, stars))
    _mark(document, OUR_NAME, name, song.tags, notes, seed, settings, song.rate)
    return UnsavedChart(document.pack())


def derived_difficulty(
    beatmap: Beatmap,
    notes: Notes,
    *,
    seed: int | None = None,
    settings: Settings | None = None,
    song: SongInfo | None = None,
    presentation: Presentation = AS_USUAL,
    sounds: Sequence[str] | None = None,
) -> UnsavedChart:
    """A new difficulty after `beatmap` that credits its mapper. `song` gives it other files.

    On the same keys, all that is unchanged keeps its lines, scroll effects and hit sounds too.
    """
    same_keys, stars = beatmap.is_mania and beatmap.keys == notes.keys, star_rating(notes)
    if same_keys:
        document = _changed_document(beatmap, notes, song, sounds)
        fields = (beatmap.fields.get(key, "") for key in ("ArtistUnicode", "TitleUnicode"))
        _name_song(document, beatmap.artist, beatmap.title, *fields)
    else:
        song = song or SongInfo.of(
            beatmap, in_set=True, audio=find_audio(beatmap), background=find_background(beatmap)
        )
        document = _new_document(notes, song, sounds)
        if _is_snapped_to_effects(beatmap, notes):
            document.sections["TimingPoints"] = beatmap.lines("TimingPoints")
    keeps_judgement = same_keys and not presentation.has_own_level
    _judge(document, presentation, None if keeps_judgement else _usual_judgement(notes, stars))
    creator = beatmap.creator
    if not (beatmap.is_generated and OUR_NAME in creator):
        creator = " + ".join(filter(None, (creator, OUR_NAME)))
    name = _derived_name(beatmap, notes, song, presentation)
    inherited: dict[str, object] = dict(
        OWN_TIMING if OWN_TIMING_TAG in beatmap.tags.split() else {}
    )
    if name.source is not None:
        inherited["source_stars"] = round(_source_stars(beatmap, stars), 2)
    settings, rate = {**inherited, **(settings or {})}, song.rate if song else beatmap.rate
    name = _restated(name, beatmap, stars)
    _mark(document, creator, name, beatmap.song_tags, notes, seed, settings, rate)
    return UnsavedChart(document.pack())


def with_notes(
    beatmap: Beatmap,
    notes: Notes,
    song: SongInfo | None = None,
    sounds: Sequence[str] | None = None,
) -> bytes:
    """The same difficulty with other notes on the same keys. `song` moves it to another set."""
    if not beatmap.is_mania or beatmap.keys != notes.keys:
        raise ValueError("the notes must be for the beatmap's own key count")
    return _changed_document(beatmap, notes, song, sounds).pack()


def edited_in_place(
    beatmap: Beatmap,
    notes: Notes,
    song: SongInfo | None = None,
    sounds: Sequence[str] | None = None,
) -> bytes:
    """As `with_notes`, for one of ours: its name follows its stars, unless the user gave it."""
    data, name = with_notes(beatmap, notes, song, sounds), Version.of(beatmap)
    restated = str(_restated(name, beatmap, star_rating(notes)))
    if name.source == beatmap.version or restated == str(name):
        return data
    siblings = read_charts(beatmap.path.parent, Beatmap.read_head)[0] if beatmap.path else []
    taken = {chart.version.casefold() for chart in siblings if chart.path != beatmap.path}
    names = (f"{restated} ({number})" if number > 1 else restated for number in count(1))
    document = Document.of(Beatmap.parse(data))
    document.set("Metadata", Version=next(each for each in names if each.casefold() not in taken))
    return document.pack()


def _is_snapped_to_effects(beatmap: Beatmap, notes: Notes) -> bool:
    """Whether these notes need red lines of the chart's that we take for scroll effects."""
    if not (beatmap.is_mania and beatmap.has_timing) or beatmap.offset:
        return False
    timings = beatmap.timing, Timing(tuple(beatmap.reds))
    musical, own = ((timing.unsnap(notes.rows) >= UNSNAPPED_MS).sum() for timing in timings)
    return bool(musical > own)


def _derived_name(
    beatmap: Beatmap, notes: Notes, song: SongInfo | None, presentation: Presentation
) -> Version:
    name = old = Version.of(beatmap)
    if presentation.has_own_level:
        pack = name.song or (song.name_in_pack if song else "")
        name = replace(name, source=None, keys=notes.keys, song=pack)
    if not beatmap.is_mania or beatmap.keys != notes.keys:
        name = replace(name, keys=notes.keys)
    if presentation.style or presentation.example:
        name = replace(name, style=presentation.style, example=presentation.example)
    name = replace(name, rate=song.rate if song else beatmap.rate)
    return replace(name, is_edit=name == old and not presentation.has_own_level)


def _source_stars(beatmap: Beatmap, unknown: float) -> float:
    """Of the chart that the mapper named. Those of other modes are on another scale."""
    return beatmap.marked(
        "source_stars", star_rating(beatmap.notes) if beatmap.is_mania else unknown
    )


def _restated(name: Version, beatmap: Beatmap, stars: float) -> Version:
    if name.source is not None:
        named_at = _source_stars(beatmap, stars)
        if abs(stars - named_at) <= NAME_HOLDS_FOR_STARS or level_of(stars) == level_of(named_at):
            return replace(name, stars=None)
    return replace(name, stars=stars)


def _usual_judgement(notes: Notes, stars: float) -> tuple[float, float]:
    """OD and HP."""
    strictness = OD_AND_HP[level_of(round(stars, 1))]
    is_hold_heavy = notes.is_hold.sum() > HOLD_HEAVY_SHARE * len(notes)
    return strictness - HOLD_HEAVY_OD_RELIEF * is_hold_heavy, strictness


def _judge(document: Document, asked: Presentation, usual: tuple[float, float] | None) -> None:
    keys = "OverallDifficulty", "HPDrainRate"
    for key, value, otherwise in zip(keys, (asked.od, asked.hp), usual or (None,) * 2, strict=True):
        if (chosen := otherwise if value is None else value) is not None:
            document.set("Difficulty", **{key: f"{chosen:g}"})


def _name_song(
    document: Document, artist: str, title: str, artist_unicode: str, title_unicode: str
) -> None:
    for key, text, original, unknown in (
        ("Title", title, title_unicode, "Untitled"),
        ("Artist", artist, artist_unicode, "Unknown artist"),
    ):
        plain = romanised(text) or romanised(original) or unknown
        document.set("Metadata", **{key: plain, f"{key}Unicode": original or text or plain})


def _mark(
    document: Document,
    creator: str,
    version: Version,
    tags: str,
    notes: Notes,
    seed: int | None,
    settings: Settings | None,
    rate: float,
) -> None:
    speed = None if rate == 1 else rate
    stated = {"keys": notes.keys, **(settings or {}), "rate": speed, "seed": seed}
    marks = [
        "_".join(f"{key}={f'{value:g}' if isinstance(value, float) else value}".split())
        for key, value in stated.items()
        if value is not None
    ]
    all_tags = " ".join([tags, OUR_TAG, *marks])
    document.set("Metadata", Creator=creator, Version=version, Tags=all_tags, BeatmapID=0)


def _new_document(notes: Notes, song: SongInfo, sounds: Sequence[str] | None) -> Document:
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
    _name_song(document, song.artist, song.title, song.artist_unicode, song.title_unicode)
    document.set(
        "Metadata",
        Creator="",
        Version="",
        Source=song.source,
        Tags="",
        BeatmapID=0,
        BeatmapSetID=song.set_id,
    )
    document.set(
        "Difficulty",
        HPDrainRate="",
        CircleSize=notes.keys,
        OverallDifficulty="",
        ApproachRate=5,
        SliderMultiplier=1.4,
        SliderTickRate=1,
    )
    document.set_events(song.background, _breaks(notes))
    points = song.points(last_ms=int(notes.end.max(initial=0)))
    document.sections["TimingPoints"] = [point.pack(HIT_SOUND_VOLUME) for point in points]
    document.sections["HitObjects"] = [
        note_line(notes.keys, *note, sound)
        for note, sound in zip(notes.triples, sounds or [""] * len(notes), strict=True)
    ]
    return document


def _breaks(notes: Notes) -> list[tuple[float, float]]:
    free_from, next_start = np.maximum.accumulate(notes.end)[:-1], notes.start[1:]
    rests = next_start - free_from >= SHORTEST_REST_MS
    return list(
        zip(free_from[rests] + BREAK_AFTER_MS, next_start[rests] - BREAK_BEFORE_MS, strict=True)
    )


def _changed_document(
    beatmap: Beatmap, notes: Notes, song: SongInfo | None, sounds: Sequence[str] | None
) -> Document:
    def is_filled_break(line: str) -> bool:
        span = parse_break(line, beatmap.offset)
        return span is not None and bool(((notes.start < span[1]) & (notes.end > span[0])).any())

    document = Document.of(beatmap)
    document.set_notes(notes.triples, beatmap, sounds)
    if events := document.sections.get("Events"):
        events[:] = [line for line in events if not is_filled_break(line)]
    if song:
        _move(document, song)
    return document


def _move(document: Document, song: SongInfo) -> None:
    document.set("General", AudioFilename=song.audio_filename)
    if not song.in_set:
        document.set("Metadata", BeatmapSetID=song.set_id)
        # The storyboard's and the video's files don't come along.
        spans = (parse_break(line, 0) for line in document.sections["Events"])
        document.set_events(song.background, list(filter(None, spans)))
