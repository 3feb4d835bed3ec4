"""What a library's index needs of a set, without parsing its notes."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.errors import InputError
from lanesmith_osu.mapset import charts_by_audio, main_audio, read_charts
from lanesmith_osu.media import find_audio, find_background, missing_audio
from lanesmith_osu.sync import out_of_sync


@dataclass(frozen=True)
class ChartSummary:
    file: str
    version: str
    mode: int
    keys: int
    stars: float | None  # of mania charts only
    generated: bool
    tags: str = ""  # of generated charts only, where they state the settings
    out_of_sync: bool = False  # with the main audio; known once the set is rated


@dataclass(frozen=True)
class SetSummary:
    artist: str = ""
    title: str = ""
    creator: str = ""
    audio: str | None = None  # this and the background are relative to the folder
    background: str | None = None
    charts: tuple[ChartSummary, ...] = ()
    problem: str | None = None  # why nothing can be generated, as far as a quick look shows
    keywords: str = ""  # what else people search a set by


def summarise(folder: Path, rate: bool = True) -> SetSummary:
    beatmaps, errors = read_charts(folder, Beatmap.read if rate else Beatmap.read_head)
    if not beatmaps:
        return SetSummary(problem=str(errors[0]) if errors else f"{folder}: holds no .osu file")
    by_audio = charts_by_audio(beatmaps)
    audio = main_audio(by_audio)
    first = min(by_audio[audio] if audio else beatmaps, key=lambda chart: chart.is_generated)
    background = find_background(first)
    keywords = (first.fields.get(key) for key in ("ArtistUnicode", "TitleUnicode", "Source"))

    def is_stale(chart: Beatmap) -> bool:
        return bool(out_of_sync(chart, beatmaps)) and find_audio(chart) in (audio, None)

    return SetSummary(
        first.artist,
        first.title,
        first.creator,
        audio.relative_to(folder).as_posix() if audio else None,
        background.relative_to(folder).as_posix() if background else None,
        tuple(_summarise_chart(beatmap, rate, rate and is_stale(beatmap)) for beatmap in beatmaps),
        None if audio else str(missing_audio(first)),
        " ".join(filter(None, [*keywords, first.song_tags])),
    )


def _summarise_chart(chart: Beatmap, rate: bool, is_stale: bool) -> ChartSummary:
    stars = None
    if rate and chart.is_mania:
        with suppress(InputError):
            stars = chart.stars
    file, tags = Path(chart.name).name, chart.tags if chart.is_generated else ""
    return ChartSummary(
        file, chart.version, chart.mode, chart.keys, stars, chart.is_generated, tags, is_stale
    )
