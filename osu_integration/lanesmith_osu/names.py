"""Names for difficulties, and for files: legal on Windows and within its path limit."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from anyascii import anyascii

WINDOWS_PATH_LIMIT = 259
# These two leave room for the Songs folder of whoever the set is sent to.
LONGEST_FOLDER_NAME = 70
LONGEST_FILE_NAME = 120
SHORTEST_FILE_NAME = 24
LEVELS = ("Easy", "Normal", "Hard", "Insane", "Expert", "Expert+")
LEVEL_STARS = (2.0, 2.7, 4.0, 5.3, 6.5)

_ILLEGAL = re.compile(r'["<>|:*?\\/\x00-\x1f\x7f\ud800-\udfff]')
_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)


def level_of(stars: float) -> int:
    """An index into LEVELS."""
    return bisect_right(LEVEL_STARS, stars)


def difficulty_name(stars: float) -> str:
    return LEVELS[level_of(stars)]


def _size(text: str) -> int:
    """UTF-8 bytes, which Linux limits. They are never fewer than the units that Windows counts."""
    return len(text.encode())


def _cut(text: str, limit: int) -> str:
    return text.encode()[: max(limit, 0)].decode(errors="ignore")


def romanised(text: str) -> str:
    """In ASCII, which is all that the game's Artist and Title may hold."""
    return text if text.isascii() else " ".join(anyascii(text).split())


def legal_name(text: str, limit: int = LONGEST_FILE_NAME) -> str:
    name = _ILLEGAL.sub("", text).strip()
    return _cut(f"_{name}" if _DEVICE.match(name) else name, limit).rstrip(". ") or "_"


def folded(name: str) -> str:
    """Equal for two names that Windows or macOS would take for one file."""
    return unicodedata.normalize("NFC", _ILLEGAL.sub("", name)).strip().rstrip(". ").casefold()


def media_name(file: Path) -> str:
    """What to call a copy of an audio file or picture. A comma would split its line in a .osu."""
    stem, suffix = file.stem.replace(",", ""), file.suffix.replace(",", "")
    return legal_name(legal_name(stem, 60) + suffix)


def set_folder_name(artist: str, title: str) -> str:
    return legal_name(" - ".join(filter(None, (artist, title))), LONGEST_FOLDER_NAME)


def numbered(path: Path) -> Iterator[Path]:
    yield path
    for number in count(2):
        yield path.with_stem(f"{path.stem} ({number})")


def chart_path(folder: Path, artist: str, title: str, creator: str, version: str) -> Path:
    """`Artist - Title (Creator) [Version].osu`, which loses the song's name first if too long."""
    folder_length = len(str(folder.absolute()).encode("utf-16-le", "surrogatepass")) // 2
    room = min(max(WINDOWS_PATH_LIMIT - folder_length - 1, SHORTEST_FILE_NAME), LONGEST_FILE_NAME)
    creator, version = (_ILLEGAL.sub("", part) for part in (creator, version))
    for ending in (f" ({creator}) [{version}].osu", f" [{version}].osu"):
        if _size(ending) + 2 <= room:
            return folder / (legal_name(f"{artist} - {title}", room - _size(ending)) + ending)
    # The end of the name is what tells difficulties apart.
    return folder / f"[{_cut(version[::-1], room - len('[].osu'))[::-1]}].osu"
