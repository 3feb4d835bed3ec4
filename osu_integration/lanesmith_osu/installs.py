"""Finds osu!stable and its Songs folder: on Windows, under Wine and on macOS."""

from __future__ import annotations

import contextlib
import getpass
import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

OPEN_COMMAND_KEYS = (r"osustable.File.osz\Shell\Open\Command", r"osu!\Shell\Open\Command")
MAC_APPLICATIONS = Path("/Applications")
MAC_WRAPPER = "osu!.app/Contents/Resources/drive_c/osu!"


@dataclass(frozen=True)
class Stable:
    folder: Path
    songs: Path
    wine_prefix: Path | None = None

    @property
    def executable(self) -> Path:
        return self.folder / "osu!.exe"


def find_songs() -> Path | None:
    stable = find_stable()
    return stable.songs if stable and stable.songs.is_dir() else None


def find_stable() -> Stable | None:
    for folder in _stable_candidates():
        with contextlib.suppress(OSError):  # such as another user's install
            if (folder / "Songs").is_dir() or (folder / "osu!.cfg").is_file():
                prefix = _wine_prefix(folder)
                return Stable(folder, _songs_of(folder, prefix), prefix)
    return None


def from_windows_path(text: str, wine_prefix: Path | None) -> Path:
    """A path as the game writes it, as this system spells it."""
    path = PureWindowsPath(text)
    if sys.platform == "win32":
        return Path(path)
    if not path.drive:
        return Path(path.as_posix())
    letter = path.drive.lower()
    prefix = wine_prefix or _default_prefix()
    drive = prefix / "dosdevices" / letter
    if not drive.exists():
        drive = Path("/") if letter == "z:" else prefix / f"drive_{letter[0]}"
    return drive.resolve().joinpath(*path.parts[1:])


def _stable_candidates() -> Iterator[Path]:
    home = Path.home()
    if sys.platform == "win32":
        yield from filter(None, map(_registered_folder, OPEN_COMMAND_KEYS))
        yield _folder_from("LOCALAPPDATA", "AppData/Local") / "osu!"
    else:
        with contextlib.suppress(OSError):  # osu-winello notes where it put the game
            yield Path(os.fsdecode((_xdg_data() / "osuconfig/osupath").read_bytes().strip()))
        yield _xdg_data() / "osu-wine"
        yield from (MAC_APPLICATIONS / MAC_WRAPPER, home / "Applications" / MAC_WRAPPER)
        for prefix in (_default_prefix(), _winello_prefix(), home / "Games/osu"):
            yield from sorted(prefix.glob("drive_c/users/*/AppData/Local/osu!"))
            yield from (prefix / "drive_c/osu!", prefix / "drive_c/osu")
    yield home / ".osu"


def _registered_folder(key: str) -> Path | None:
    command = ""
    if sys.platform == "win32":
        import winreg

        with contextlib.suppress(OSError):
            command = winreg.QueryValue(winreg.HKEY_CLASSES_ROOT, key)
    quoted = re.search(r'"([^"]+)"', command)
    return Path(quoted[1]).parent if quoted else None


def _wine_prefix(folder: Path) -> Path | None:
    if sys.platform == "win32":
        return None
    inside = [parent.parent for parent in folder.parents if parent.name == "drive_c"]
    return _first_existing([*inside, _winello_prefix(), _default_prefix()])


def _songs_of(folder: Path, wine_prefix: Path | None) -> Path:
    # The file is named after the Windows user, who under Wine may not be this system's user.
    others = sorted(folder.glob("osu!.*.cfg"), key=lambda path: -path.stat().st_mtime)
    config = _first_existing([folder / f"osu!.{getpass.getuser()}.cfg", *others])
    chosen = config and _beatmap_directory(config)
    return folder / from_windows_path(chosen or "Songs", wine_prefix)


def _beatmap_directory(path: Path) -> str | None:
    """One value only: the game's settings can hold a login secret, which must go no further."""
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return None
    found = re.search(r"^BeatmapDirectory[ \t]*=(.*)$", text, re.MULTILINE)
    return found[1].strip() if found else None


def _first_existing(paths: Iterable[Path]) -> Path | None:
    return next((path for path in paths if path.exists()), None)


def _folder_from(variable: str, usual: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / usual)


def _xdg_data() -> Path:
    return _folder_from("XDG_DATA_HOME", ".local/share")


def _default_prefix() -> Path:
    return _folder_from("WINEPREFIX", ".wine")


def _winello_prefix() -> Path:
    return _xdg_data() / "wineprefixes/osu-wineprefix"
