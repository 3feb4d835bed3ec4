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
    Snapshot,
    Sounds,
)


class ChartSummary(Result):
    path: Path
    version: str
    creator: str
    mode: int = Field(description="3 is osu!mania")
    keys: int | None = Field(description="Null in other modes")
    stars: float
    owner: Owner
    style: dict[str, float] = Field(description="Empty in other modes, and without timing")


class SongChoice(Result):
    """One audio file of a set, or a bare song."""

    name: str
    source: Path = Field(description="What to give `generate` for it")
    audio: Path
    timing: list[tuple[float, float, int]] = Field(description="Empty if it has none yet")


class SetContents(Result):
    folder: Path
    artist: str
    title: str
    difficulties: list[ChartSummary]
    songs: list[SongChoice] = Field(default=[], description="The main one first")
    problem: str | None = Field(default=None, description="Why there is no song to chart")
    unreadable: list[str] = Field(default=[], description="What is wrong with its other .osu files")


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
    audio: Path | None = None
    sounds: list[str] = Field(default=[], description="Of each note. Only with `editing`")
    snapshot: Snapshot | None = Field(default=None, description="Only with `editing`")


class ReadChart(Request[Chart]):
    """A chart with its plan, timing and problems."""

    method = "read_chart"

    beatmap: AbsolutePath
    base: Snapshot | None = None
    editing: bool = Field(default=False, description="Also give its `sounds` and `snapshot`")


class Found(Result):
    path: Path | None = Field(description="Null if it is gone")
    changed: bool = Field(description="Whether the file there has another hash")


class FindChart(Request[Found]):
    """Where a chart is now, if its file or its folder has been renamed or moved."""

    method = "find_chart"

    beatmap: AbsolutePath
    hash: FileHash
    songs: AbsolutePath | None = Field(default=None, description="Also look through this folder")


class Measure(Request[Measures]):
    """Measures unsaved notes against a chart's keys and timing."""

    method = "measure"

    beatmap: AbsolutePath
    notes: NoteList
    base: Snapshot | None = None


class Saved(Result):
    path: Path
    hash: FileHash
    version: str
    copied: bool = Field(description="Whether `path` is a new difficulty")
    conflict: bool = Field(description="The file had changed on disk, and was left as it was")
    snapshot: Snapshot | None = None


class SaveChart(Request[Saved]):
    """Saves notes: in place if the chart is ours and still has `hash`, else as a new one."""

    method = "save_chart"

    beatmap: AbsolutePath
    hash: FileHash
    notes: NoteList
    sounds: Sounds | None = Field(default=None, description="Left out: unmoved notes keep theirs")
    base: Snapshot | None = None


class Exported(Result):
    path: Path
    remarks: list[str] = Field(default=[], description="Such as samples that the set lacks")


class ExportOsz(Request[Exported]):
    """Packs a chart with its audio, background and samples as a set that replaces no other."""

    method = "export_osz"

    beatmap: AbsolutePath
    notes: NoteList | None = Field(default=None, description="Unsaved, in place of the file's")
    sounds: Sounds | None = None
    base: Snapshot | None = None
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
    redo: Change | None = Field(default=None, description="What `redo` would do again")


class History(Request[Changes]):
    """The changes that can be undone, newest first."""

    method = "history"

    limit: int = Field(default=20, ge=1, le=1000)


class Undone(Result):
    """What an undo or a redo did. What it couldn't do stays in the history."""

    label: str
    restored: list[Path]
    removed: list[Path]
    kept: list[Path] = Field(description="Changed again since, so left as they are")
    homeless: list[Path] = Field(description="Not done, because their folder can't be found")
    only_copies: list[Path] = Field(default=[], description="Left, as their original may be gone")
    problems: list[str] = Field(default=[], description="Why other files were not done")


class Undo(Request[Undone]):
    """Takes back a change: by default the last that a person asked for."""

    method = "undo"

    id: int | None = Field(default=None, ge=1, le=2**53)
    path: AbsolutePath | None = Field(default=None, description="Only this file, or this folder")


class Redo(Request[Undone]):
    """Takes back the last undo."""

    method = "redo"

    path: AbsolutePath | None = Field(default=None, description="Only this file, or this folder")


class Removed(Result):
    path: Path


class Remove(Request[Removed]):
    """Removes one of Lanesmith's charts, as a change that can be undone."""

    method = "remove"

    beatmap: AbsolutePath


class Choices(Result):
    presets: dict[str, dict[str, float]]
    axes: list[str]
    models: list[str]


class ListChoices(Request[Choices]):
    """The presets, the style axes and the user's trained models."""

    method = "choices"
