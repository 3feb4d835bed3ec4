"""osu!lazer: where its store is, its "edit externally" folders, and handing it an archive."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from lanesmith_osu.errors import InputError

SHA256 = re.compile(r"[0-9a-f]{64}")
STORED_FILE = re.compile(r"/files/([0-9a-f])/(\1[0-9a-f])/\2[0-9a-f]{62}$")
FLATPAK_ID = "sh.ppy.osu"
FIRST_FORMAT_WITH_IDS = 10


def data_folders() -> list[Path]:
    """The data folders of this user's lazer installs, after `storage.ini` has redirected them."""
    home = Path.home()
    usual = [
        Path(os.environ.get("APPDATA") or home / "AppData/Roaming") / "osu",
        Path(os.environ.get("XDG_DATA_HOME") or home / ".local/share") / "osu",
        home / ".var/app" / FLATPAK_ID / "data/osu",
        home / "Library/Application Support/osu",
    ]
    return [folder for folder in map(_redirected, usual) if (folder / "files").is_dir()]


def in_store(path: Path) -> bool:
    """Whether `path`, which need not exist, is lazer's store or lies inside it."""
    path = path.resolve()
    if STORED_FILE.search(path.as_posix()):
        return True
    # The database beside it gives away a portable install's store too.
    if any(
        folder.name.lower() == "files" and (folder.parent / "client.realm").exists()
        for folder in (path, *path.parents)
    ):
        return True
    return any(path.is_relative_to((data / "files").resolve()) for data in data_folders())


def refuse_store(path: Path) -> None:
    """Call before any write: the store's files belong to lazer's database."""
    if in_store(path):
        raise InputError(
            f"{path}: this is inside osu!lazer's own store, which must not be written to; "
            'export the set, or use "Edit externally" in its editor'
        )


def is_external_edit(folder: Path) -> bool:
    """Whether lazer lent out this folder. Finishing the edit imports all that it then holds."""
    return (
        SHA256.fullmatch(folder.name) is not None
        and folder.parent.resolve() == Path(tempfile.gettempdir()).resolve()
        and any(folder.glob("*.osu"))
    )


def lends_online_set(folder: Path) -> bool:
    """Whether a difficulty added to this folder would cost a set its ranked status and date."""
    if SHA256.fullmatch(folder.name) is None:
        return False
    from lanesmith_osu.beatmap import Beatmap  # NumPy is slow to load
    from lanesmith_osu.mapset import read_charts

    return any(
        max(chart.number("BeatmapSetID", 0), chart.number("BeatmapID", 0)) > 0
        or chart.format_version < FIRST_FORMAT_WITH_IDS  # too old to say
        for chart in read_charts(folder, Beatmap.read_head)[0]
    )


def external_edits() -> list[Path]:
    """The sets that are being edited externally, newest first."""
    found = filter(is_external_edit, Path(tempfile.gettempdir()).glob("?" * 64))
    return sorted(found, key=lambda folder: folder.stat().st_mtime, reverse=True)


def find_executable() -> Path | None:
    """Lazer's own program. The .osz file association won't do: stable may hold it."""
    home = Path.home()
    local = Path(os.environ.get("LOCALAPPDATA") or home / "AppData/Local")
    usual = [
        local / "osulazer/current/osu!.exe",
        local / "osulazer/osu!.exe",
        Path("/Applications/osu!.app/Contents/MacOS/osu!"),
        home / "Applications/osu!.app/Contents/MacOS/osu!",
        home / ".local/share/flatpak/exports/bin" / FLATPAK_ID,
        Path("/var/lib/flatpak/exports/bin") / FLATPAK_ID,
        home / "Applications/osu.AppImage",
    ]
    if sys.platform == "linux":
        usual[:0] = [Path(found) for found in map(shutil.which, ("osu-lazer", "osu!")) if found]
    return next((path for path in usual if path.is_file()), None)


def hand_over(archive: Path) -> bool:
    """Have lazer import an .osz, which it then deletes. False if lazer can't be started."""
    executable = find_executable()
    if executable is None:
        return False
    quiet = subprocess.DEVNULL
    try:
        subprocess.Popen(
            [executable, archive.resolve()],
            stdin=quiet,
            stdout=quiet,
            stderr=quiet,
            start_new_session=True,
        )
    except OSError:
        return False
    return True


def _redirected(folder: Path) -> Path:
    try:
        text = (folder / "storage.ini").read_text("utf-8-sig", errors="replace")
    except OSError:
        return folder
    found = re.search(r"^FullPath[ \t]*=[ \t]*(\S.*?)\s*$", text, re.MULTILINE)
    return Path(found[1]) if found else folder
