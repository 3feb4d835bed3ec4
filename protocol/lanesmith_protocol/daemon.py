"""The methods about the daemon itself, its settings and its library."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, StrictInt

from lanesmith_protocol import PROTOCOL_VERSION
from lanesmith_protocol.settings import KeyCounts, Ladder, Settings
from lanesmith_protocol.values import AbsolutePath, Empty, ModelName, Request, Result

RequestId = StrictInt | Annotated[str, Field(max_length=200)]


class Welcome(Result):
    protocol: int = PROTOCOL_VERSION
    version: str
    token: str | None = Field(default=None, description="Only in exchange for a ticket")


class Hello(Request[Welcome]):
    """Must come first."""

    method = "hello"

    token: str = Field(max_length=200, description="From daemon.json, or a one-use ticket")
    protocol: int = PROTOCOL_VERSION


class JobState(Result):
    job: int
    label: str
    background: bool
    running: bool
    fraction: float = 0
    message: str = ""


class DaemonState(Result):
    version: str
    protocol: int = PROTOCOL_VERSION
    pid: int
    device: str | None = Field(description="Null until the models are first loaded")
    model: str | None
    loaded: bool = Field(default=False, description="False after `idle_minutes` without a job")
    songs: Path | None
    sets: int
    indexing: bool
    auto_fill: bool
    paused: bool = Field(default=False, description="Background work waits while a map is played")
    jobs: list[JobState]
    problems: list[str] = Field(default=[], description="Such as a broken settings file or model")


class Status(Request[DaemonState]):
    """What the daemon is doing."""

    method = "status"


class CancelOutcome(Result):
    cancelled: bool


class Cancel(Request[CancelOutcome]):
    """Stops a job, by the id of a request on this connection or by its number in `status`."""

    method = "cancel"

    id: RequestId | None = None
    job: int | None = None


class Shutdown(Request[Empty]):
    """Ends the daemon."""

    method = "shutdown"


class WarmUp(Request[Empty]):
    """Says that a job may follow, so that the models are loaded for it. Answers at once."""

    method = "warm_up"


class CurrentSettings(Result):
    settings: Settings
    path: Path


class GetSettings(Request[CurrentSettings]):
    """The settings, and the file that holds them."""

    method = "get_settings"


class SetSettings(Request[CurrentSettings]):
    """Changes the named settings, and keeps the others. Null gives a setting its default."""

    method = "set_settings"

    changes: dict[str, Any] = Field(max_length=64)


class LibrarySet(Result):
    folder: Path
    artist: str
    title: str
    creator: str
    added: float = Field(description="Seconds since 1970")
    charts: int
    keys: list[int] = Field(description="The key counts of its osu!mania charts")
    stars: dict[int, list[float]] = Field(default={}, description="By key count, if asked for")


class LibraryPage(Result):
    sets: list[LibrarySet]
    total: int
    indexing: bool


class Library(Request[LibraryPage]):
    """Lists or searches the Songs folder."""

    method = "library"

    query: str = Field(default="", max_length=200)
    order: Literal["title", "recent"] = "title"
    offset: int = Field(default=0, ge=0, le=10**7)
    limit: int = Field(default=50, ge=1, le=500)
    stars: bool = Field(default=False, description="Rate the sets' charts, which takes longer")


class Lack(Result):
    folder: Path
    difficulties: list[tuple[int, float]] = Field(description="[keys, stars]")
    replacing: list[Path] = Field(default=[], description="Ours, unedited and out of sync")


class Skipped(Result):
    folder: Path
    reason: str


class Filled(Result):
    songs: Path
    sets: int
    lacking: list[Lack]
    written: int
    replaced: int = Field(
        default=0, description="How many of those replace one that was out of sync"
    )
    skipped: list[Skipped]


class Fill(Request[Filled]):
    """Adds the difficulties that the library's sets lack."""

    method = "fill"
    is_job = True

    songs: AbsolutePath | None = Field(default=None, description="Left out: the daemon's")
    keys: KeyCounts | None = None
    stars: Ladder | None = None
    model: ModelName | None = None
    dry_run: bool = False


class Cleaned(Result):
    songs: Path
    paths: list[Path]
    skipped: list[Skipped] = Field(default=[], description="Such as read-only sets")


class Clean(Request[Cleaned]):
    """Removes unedited auto-filled charts, as one change that can be undone."""

    method = "clean"
    is_job = True

    songs: AbsolutePath | None = None
    everything: bool = Field(default=False, description="Also unedited ones from `generate`")
    dry_run: bool = False


class Notification(Result):
    """Sent without being asked for, and without an id of its own."""

    method: ClassVar[str]


class Progress(Notification):
    """How far a request's job has come. Sent to the connection that asked."""

    method = "progress"

    id: RequestId
    fraction: float
    message: str


class LibraryChanged(Notification):
    """Sets were added, changed or removed."""

    method = "library_changed"


class SettingsChanged(Notification):
    """The settings have new values."""

    method = "settings_changed"

    settings: Settings


class AutoFilled(Notification):
    """Auto-fill added difficulties to a set."""

    method = "auto_filled"

    folder: Path
    paths: list[Path]
