"""The methods that read, measure and save charts, and undo changes."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from pydantic import Field

from lanesmith_protocol.values import (
    AbsolutePath,
    FileHash,
    NoteList,
    Owner,
    Request,
    Result,
)


class ChartSummary(Result):
    path: Path
    version: str
    creator: str
    mode: int = Field(description="3 is osu!mania")
    keys: int | None = Field(description="Null in other modes")
    stars: float
    owner: Owner


class SetContents(Result):
    folder: Path
    artist: str
    title: str
    difficulties: list[ChartSummary]


class ReadSet(Request[SetContents]):
    """A mapset's difficulties, by keys and stars."""

    method = "read_set"

    folder: AbsolutePath


class Problem(Result):
    kind: str
    message: str
    time_ms: int | None = None
    lane: int | None = None
    severity: Literal["problem", "warning"] = "problem"


class Measures(Result):
    stars: float
    style: dict[str, float]
    problems: list[Problem]
    curves: dict[str, list[float]] = Field(
        description="The plan, bar by bar: time_ms, stars, rate, size and each style axis"
    )


class Chart(Measures, ChartSummary):
    """In other modes than osu!mania, it has no notes, style or curves."""

    hash: FileHash
    artist: str
    title: str
    tags: str
    od: float
    hp: float
    preview_ms: int
    has_audio: bool
    has_background: bool
    timing: list[tuple[float, float, int]] = Field(description="[time, beat length, meter]")
    notes: list[tuple[int, int, int]]


class ReadChart(Request[Chart]):
    """A chart with its plan, timing and problems."""

    method = "read_chart"

    beatmap: AbsolutePath


class Measure(Request[Measures]):
    """Measures unsaved notes against a chart's keys and timing."""

    method = "measure"

    beatmap: AbsolutePath
    notes: NoteList


class Saved(Result):
    path: Path
    hash: FileHash
    version: str
    copied: bool = Field(description="Whether `path` is a new difficulty")
    conflict: bool = Field(description="The file had changed on disk, and was left as it was")


class SaveChart(Request[Saved]):
    """Saves notes: in place if the chart is ours and still has `hash`, else as a new one."""

    method = "save_chart"

    beatmap: AbsolutePath
    hash: FileHash
    notes: NoteList


class Exported(Result):
    path: Path


class ExportOsz(Request[Exported]):
    """Packs a chart, its audio and its background as a set that replaces no installed one."""

    method = "export_osz"

    beatmap: AbsolutePath
    notes: NoteList | None = Field(default=None, description="Unsaved, in place of the file's")
    out: AbsolutePath | None = Field(
        default=None, description="An .osz or a folder. Left out: the Downloads folder"
    )


class Change(Result):
    id: int
    label: str
    time: float = Field(description="Seconds since 1970")
    files: int


class Changes(Result):
    changes: list[Change]


class History(Request[Changes]):
    """The changes that can be undone, newest first."""

    method = "history"

    limit: int = Field(default=20, ge=1, le=1000)


class Undone(Result):
    label: str
    restored: list[Path]
    removed: list[Path]
    kept: list[Path] = Field(description="Changed again since, so left as they are")
    homeless: list[Path] = Field(description="Not restored, because their folder is gone")


class Undo(Request[Undone]):
    """Takes back a change: by default the last that a person asked for."""

    method = "undo"

    id: int | None = Field(default=None, ge=1, le=2**53)
    path: AbsolutePath | None = Field(default=None, description="The last to this file or folder")


class Choices(Result):
    presets: dict[str, dict[str, float]]
    axes: list[str]
    models: list[str]


class ListChoices(Request[Choices]):
    """The presets, the style axes and the user's trained models."""

    method = "choices"
