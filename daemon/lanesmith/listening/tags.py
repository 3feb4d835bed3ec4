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
# What other encodings look like as Latin-1, and Western words don't.
_NOT_LATIN_1 = re.compile(
    r"([\x80-\xff])(?!\1)[\x80-\xff]{2}"  # Cyrillic, Greek, Chinese: hardly a plain letter
    r"|[\x80-\x90].*[\x80-\x9f]"  # Shift JIS: control codes, besides Windows's quotation marks
    r"|[\xc2\xc3][\x80-\xbf]"  # UTF-8: an accent in two parts
)
_HARDLY_LATIN_1 = re.compile(r"(?<![A-Za-z])[\x80-\xff]{2}|[\x80-\x9f]|^[^A-Za-z]+$")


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
    return {key.lower(): text for key, text in fields.items()}, cover


def _is_garbled(text: str, file_name: str) -> bool:
    """Whether a tag holds another encoding than it claims. We don't guess which."""
    if re.search(r"[\ufffd\udc80-\udcff]", text):  # how PyAV gives bytes that aren't UTF-8
        return True
    if text.isascii() or max(text) > "\xff" or text in file_name:
        return False
    in_other_script = any(letter > "\u024f" for letter in file_name if letter.isalpha())
    return bool(_NOT_LATIN_1.search(text) or (in_other_script and _HARDLY_LATIN_1.search(text)))


def read_tags(path: Path) -> Tags:
    """What the tags lack comes from a file name like "Artist - Title.mp3"."""
    try:
        fields, cover = _stored(path)
    except (av.FFmpegError, OSError):  # decode says what is wrong with the file
        fields, cover = {}, None
    name = path.stem if path.suffix.lower() in AUDIO_SUFFIXES else path.name
    fields = {key: text for key, text in fields.items() if not _is_garbled(text, name)}
    named = re.fullmatch(r"(?:\d{1,3}(?:\.| -) )?(?:(.+?) - )?(.+)", _one_line(name))
    named_artist, named_title = named.groups() if named else (None, "Untitled")
    title = _one_line(fields.get("title", "")) or named_title
    artist = _one_line(fields.get("artist") or fields.get("album_artist", "")) or named_artist
    tags = Tags(title, artist or UNKNOWN_ARTIST)
    if cover and (suffix := _PICTURES.get(cover[:3])):
        return tags._replace(cover=cover, cover_suffix=suffix)
    return tags
