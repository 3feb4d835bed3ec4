"""What `install` puts on a desktop, described as plain data so that any platform can check it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path, PurePath

NAME = "Lanesmith"
SUMMARY = "Makes osu!mania difficulties for any song"
ACTION = "Generate difficulties"
SOURCE_SUFFIXES = (".osu", ".osz", ".olz", ".mp3", ".ogg", ".wav", ".flac", ".m4a", ".opus")

AT_LOGIN = "start at login"
IN_MENU = "menu entry"
IN_FILE_MANAGER = "file manager entry"

ICONS = Path(__file__).parent / "icons"


@dataclass(frozen=True)
class File:
    purpose: str
    path: Path
    content: bytes
    executable: bool = False


@dataclass(frozen=True)
class Shortcut:
    """A Windows .lnk file."""

    purpose: str
    path: Path
    command: list[str]
    icon: Path


@dataclass(frozen=True)
class RegistryValue:
    """A string under HKEY_CURRENT_USER. The empty name is the key's default value."""

    purpose: str
    key: str
    name: str
    value: str


Entry = File | Shortcut | RegistryValue


def tray_command(python: PurePath) -> list[str]:
    """Start the tray with no console window."""
    if python.name.lower() == "python.exe":
        python = python.with_name("pythonw.exe")
    # Without -P, Python would import from the folder that was right-clicked.
    return [str(python), "-P", "-m", "lanesmith.tray"]
