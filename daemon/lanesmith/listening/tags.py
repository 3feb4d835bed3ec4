"""A song's title, artist and cover."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

import av

from lanesmith.listening.decoding import AUDIO_SUFFIXES
from lanesmith.listening.formats import open_container

UNKNOWN_ARTIST = "Unknown Artist"
_LONGEST = 250
_PICTURES = {b"\xff\xd8\xff": ".jpg", b"\x89PN": ".png"}  # what the game shows


class Tags(NamedTuple):
    title: str
    artist: str
    cover: bytes | None = None
    cover_suffix: str = ".jpg"


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff]+", " ", text).strip()[:_LONGEST]


def _stored(path: Path) -> tuple[dict[str, str], bytes | None]:
    with path.open("rb") as file, open_container(file) as container:
        fields = dict(container.metadata)
        for track in container.streams.audio[:1]:  # Ogg keeps its tags on the stream
            fields = track.metadata | fields
        pictures = [
            stream
            for stream in container.streams.video
            if stream.disposition & av.stream.Disposition.attached_pic
        ]
        pictures.sort(key=lambda stream: stream.metadata.get("comment") != "Cover (front)")
        cover = bytes(next(container.demux(pictures[0]))) if pictures else None
    # Tags in a legacy code page can't be read back; the file's name is the better guess.
    return {key.lower(): text for key, text in fields.items() if "\ufffd" not in text}, cover


def read_tags(path: Path) -> Tags:
    """What the tags lack comes from a file name like "Artist - Title.mp3"."""
    try:
        fields, cover = _stored(path)
    except (av.FFmpegError, OSError):  # decode says what is wrong with the file
        fields, cover = {}, None
    name = path.stem if path.suffix.lower() in AUDIO_SUFFIXES else path.name
    named = re.fullmatch(r"(?:\d{1,3}(?:\.| -) )?(?:(.+?) - )?(.+)", _one_line(name))
    named_artist, named_title = named.groups() if named else (None, "Untitled")
    title = _one_line(fields.get("title", "")) or named_title
    artist = _one_line(fields.get("artist") or fields.get("album_artist", "")) or named_artist
    tags = Tags(title, artist or UNKNOWN_ARTIST)
    if cover and (suffix := _PICTURES.get(cover[:3])):
        return tags._replace(cover=cover, cover_suffix=suffix)
    return tags
