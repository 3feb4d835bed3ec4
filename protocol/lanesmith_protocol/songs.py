"""The methods for starting from a song: sending its file, and finding its beat."""

from __future__ import annotations

from pathlib import Path

from pydantic import Field

from lanesmith_protocol.charts import SongChoice
from lanesmith_protocol.values import AbsolutePath, Request, Result, Time

MAX_UPLOAD_BYTES = 256 * 2**20


class Received(Result):
    upload: str


class Upload(Request[Received]):
    """Sends a piece of a song or an .osz, for a client that has a file but not its path."""

    method = "upload"

    name: str = Field(min_length=1, max_length=1000)
    size: int = Field(ge=0, description=f"Of the whole file: at most {MAX_UPLOAD_BYTES} bytes")
    data: str = Field(description="The next bytes, in base64")
    upload: str | None = Field(
        default=None, pattern="^[0-9a-f]{32}$", description="From the first piece's answer"
    )


class Uploaded(Result):
    name: str = Field(description="Its song's, or a pack's own")
    songs: list[SongChoice]
    downloads: Path = Field(description="A place for the new set, if there is no Songs folder")


class ReadUpload(Request[Uploaded]):
    """The songs in a file whose pieces have all been sent."""

    method = "read_upload"

    upload: str = Field(pattern="^[0-9a-f]{32}$")


class Beat(Result):
    timing: list[tuple[float, float, int]] = Field(description="[time, beat length, meter]")
    remarks: list[str]


class FindTiming(Request[Beat]):
    """The red lines that `generate` would give a bare song."""

    method = "find_timing"
    is_job = True

    source: AbsolutePath = Field(description="An audio file")
    bpm: float | None = Field(default=None, ge=60, le=400)
    offset_ms: Time | None = Field(default=None, description="The time of a downbeat")
