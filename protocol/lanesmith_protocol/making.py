"""The methods that run the models."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from pydantic import Field

from lanesmith_protocol.values import (
    MAX_NOTES,
    AbsolutePath,
    Channel,
    Difficulty,
    Fade,
    Follow,
    Keys,
    Lane,
    ModelName,
    NoteList,
    NoteTime,
    Rate,
    Request,
    Result,
    Rules,
    Seed,
    Snapshot,
    Sounds,
    Span,
    Stars,
    StyleChoice,
    Time,
)

MAX_DIFFICULTIES = 64
Spread = Annotated[list[Stars], Field(min_length=1, max_length=MAX_DIFFICULTIES)]
Curve = Annotated[
    list[tuple[Time, Annotated[float, Field(ge=0, le=15)]]], Field(min_length=1, max_length=4096)
]


class Written(Result):
    """A chart on disk, with its stars and style as measured."""

    path: Path = Field(description="The .osu, or the .osz that holds it")
    version: str
    keys: int
    stars: float
    style: dict[str, float]
    new: bool = Field(default=True, description="False if this very chart was there already")
    remarks: list[str] = Field(default=[], description="Where it falls short of the request")


class Generated(Result):
    difficulties: list[Written]
    location: Path = Field(description="The mapset's folder, or the .osz")
    title: str
    seed: int
    model: str = Field(description="Which weights made it")
    remarks: list[str] = Field(default=[], description="About the song, such as doubtful timing")


class Generate(Rules, Request[Generated]):
    """Makes difficulties for a mapset folder, .osu, .osz or audio file: all of them or none."""

    method = "generate"
    is_job = True

    source: AbsolutePath
    difficulties: list[Difficulty] | None = Field(
        default=None,
        min_length=1,
        max_length=MAX_DIFFICULTIES,
        description="Left out: the saved defaults",
    )
    seed: Seed | None = None
    out: AbsolutePath | None = Field(default=None, description="A folder to fill, or a new .osz")
    into: AbsolutePath | None = Field(
        default=None,
        description="Without `out`: where a new mapset goes. Left out: beside the source",
    )
    osz: bool = Field(default=False, description="Without `out`: write a new .osz")
    audio: AbsolutePath | None = Field(default=None, description="In place of the source's")
    background: AbsolutePath | None = Field(default=None, description="In place of the source's")
    bpm: float | None = Field(default=None, ge=60, le=400)
    offset_ms: Time | None = Field(default=None, description="The time of a downbeat")
    rate: Rate = Field(default=1, description="The song's speed. Times above are the source's")
    follow: Follow = None
    hit_sounds: bool | None = Field(default=None, description="Left out: as in the settings")
    model: ModelName | None = Field(default=None, description="A name or an absolute path")


class Translate(Rules, StyleChoice, Request[Generated]):
    """Writes new difficulties with a chart's rhythm, for other keys, stars, style or speed."""

    method = "translate"
    is_job = True

    beatmap: AbsolutePath
    notes: NoteList | None = Field(default=None, description="Unsaved, in place of the file's")
    sounds: Sounds | None = None
    base: Snapshot | None = None
    keys: Keys | None = None
    stars: Stars | Spread | None = Field(default=None, description="A list makes one of each")
    rate: Rate = Field(default=1, description="The song's speed. Alone, it keeps the notes")
    seed: Seed | None = None
    out: AbsolutePath | None = None
    model: ModelName | None = None

    @property
    def levels(self) -> list[float | None]:
        """The stars of each difficulty to make."""
        return [*self.stars] if isinstance(self.stars, list) else [self.stars]


class Candidate(Result):
    """A whole chart."""

    notes: list[tuple[int, int, int]]
    sounds: list[str] = Field(default=[], description="Of each note, carried over by time")
    stars: float
    section_stars: float = Field(default=0, description="How hard it is within the `ranges`")
    style: dict[str, float]
    remarks: list[str] = Field(default=[])


class Rewritten(Result):
    path: Path | None = Field(description="Null if nothing was to be written")
    changed: bool = Field(default=False, description="Whether a file was written")
    copied: bool = Field(default=False, description="Whether `path` is a new difficulty")
    stars: float
    seed: int
    remarks: list[str] = Field(default=[])
    candidates: list[Candidate] = Field(default=[])
    ranges: list[tuple[float, float]] = Field(default=[], description="What was written anew")
    section_stars: float = Field(default=0, description="How hard those ranges were before")


class Rewrite(StyleChoice, Request[Rewritten]):
    """What `regenerate_section` and `complete` share."""

    is_job = True

    beatmap: AbsolutePath
    seed: Seed | None = None
    stars: Stars | None = Field(default=None, description="In place of the chart's own level")
    fade: Fade | None = None
    follow: Follow = None
    notes: NoteList | None = Field(default=None, description="Unsaved, in place of the file's")
    sounds: Sounds | None = None
    base: Snapshot | None = None
    locked: list[tuple[NoteTime, Lane]] = Field(default=[], max_length=MAX_NOTES)
    candidates: int | None = Field(
        default=None, ge=1, le=8, description="Return this many charts and write nothing"
    )
    model: ModelName | None = None


class Stroke(Span):
    """A curve to follow over one span."""

    channel: Channel
    points: Curve


class RegenerateSection(Span, Rewrite):
    """Writes anew the notes that start in a range. A human's chart is copied first."""

    method = "regenerate_section"

    harder: float = Field(default=0, ge=-9, le=9, description="Stars to add; negative is easier")
    lanes: list[Lane] | None = Field(default=None, min_length=1, max_length=18)
    curves: dict[Channel, Curve] = Field(default={}, description="[ms, value] points to follow")
    strokes: list[Stroke] = Field(
        default=[], max_length=256, description="If given, only what they cover is written anew"
    )


class Complete(Rewrite):
    """Keeps part of a chart and writes the rest. By default it fills the gaps."""

    method = "complete"

    from_ms: Time | None = Field(default=None, description="Keep the opening, up to here")
    lanes: list[Lane] | None = Field(
        default=None, min_length=1, max_length=18, description="Write in these alone"
    )
    keep_lanes: list[Lane] | None = Field(default=None, min_length=1, max_length=18)
