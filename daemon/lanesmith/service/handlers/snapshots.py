"""A whole .osu as short text, which a client keeps with its unsaved notes and sends back."""

from __future__ import annotations

import base64
import zlib
from pathlib import Path

from lanesmith_osu.beatmap import MAX_BYTES, Beatmap
from lanesmith_osu.errors import InputError
from lanesmith_protocol.values import MAX_SNAPSHOT_LENGTH


def snapshot_of(data: bytes) -> str | None:
    """None if it would not fit in a request."""
    packed = base64.b64encode(zlib.compress(data)).decode()
    return packed if len(packed) <= MAX_SNAPSHOT_LENGTH else None


def read_beatmap(path: Path, snapshot: str | None) -> Beatmap:
    """The snapshot as if it lay at `path`, or without one, the file."""
    if snapshot is None:
        return Beatmap.read(path)
    unpacker = zlib.decompressobj()
    try:
        data = unpacker.decompress(base64.b64decode(snapshot, validate=True), MAX_BYTES + 1)
    except (ValueError, zlib.error):
        data = b""
    if not unpacker.eof:
        raise InputError(f"{path}: the base is not a snapshot from read_chart or save_chart")
    return Beatmap.parse(data, path)
