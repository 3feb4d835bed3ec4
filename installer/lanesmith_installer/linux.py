"""Desktop entries for Linux. Each file manager has its own way into the right-click menu."""

from __future__ import annotations

import os
import re
import shlex
from pathlib import Path

from lanesmith_installer.entries import (
    ACTION,
    AT_LOGIN,
    ICONS,
    IN_FILE_MANAGER,
    IN_MENU,
    NAME,
    SOURCE_SUFFIXES,
    SUMMARY,
    Entry,
    File,
)

# Where no game has registered them, .osu files count as text and .osz files as zip archives.
MIME_TYPES = (
    "inode/directory;audio/mpeg;audio/ogg;audio/flac;audio/mp4;audio/x-wav;text/plain;"
    "application/zip;application/x-osu-beatmap;application/x-osu-beatmap-archive;"
)


def entries(tray: list[str]) -> list[Entry]:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    run = " ".join(map(_exec_word, tray))
    icon = _escaped(str(ICONS / "lanesmith.png"))
    app = {"Type": "Application", "Name": NAME, "Comment": SUMMARY, "Icon": icon}
    action = {"Name": ACTION, "Icon": icon, "Exec": f"{run} -- %F"}
    script = os.fsencode(f'#!/bin/sh\nexec {shlex.join(tray)} -- "$@"\n')

    login = _group("Desktop Entry", app | {"Exec": f"{run} --at-login"})
    menu = _group("Desktop Entry", app | {"Exec": f"{run} --window", "Categories": "Game;"})
    dolphin = _group(
        "Desktop Entry", {"Type": "Service", "MimeType": MIME_TYPES, "Actions": "generate;"}
    ) + _group("Desktop Action generate", action)
    thunar = _group("Desktop Entry", {"Type": "Application"} | action)
    extensions = "".join(f"{suffix[1:]};" for suffix in SOURCE_SUFFIXES)
    nemo = _group(
        "Nemo Action",
        {"Name": ACTION, "Exec": action["Exec"], "Quote": "double"}
        | {"Selection": "notnone", "Extensions": f"dir;{extensions}"},
    )
    return [
        File(AT_LOGIN, config / "autostart/lanesmith.desktop", login),
        File(IN_MENU, data / "applications/lanesmith.desktop", menu),
        File(IN_FILE_MANAGER, data / "nautilus/scripts" / ACTION, script, executable=True),
        File(IN_FILE_MANAGER, data / "kio/servicemenus/lanesmith.desktop", dolphin, True),
        File(IN_FILE_MANAGER, data / "Thunar/sendto/lanesmith.desktop", thunar),
        File(IN_FILE_MANAGER, data / "nemo/actions/lanesmith.nemo_action", nemo),
    ]


def _group(title: str, fields: dict[str, str]) -> bytes:
    lines = [f"[{title}]", *(f"{key}={value}" for key, value in fields.items())]
    return os.fsencode("\n".join(lines) + "\n\n")


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace("\n", "\\n")


def _exec_word(word: str) -> str:
    """Quote by the Desktop Entry Specification's rules, which aren't the shell's."""
    if not re.fullmatch(r"[\w./-]+", word):
        word = '"' + re.sub(r'(["`$\\])', r"\\\1", word) + '"'
    return _escaped(word).replace("%", "%%")
