"""Desktop entries for Windows, all in the user's own registry and Start menu."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from lanesmith_installer.entries import (
    ACTION,
    AT_LOGIN,
    ICONS,
    IN_FILE_MANAGER,
    IN_MENU,
    NAME,
    SOURCE_SUFFIXES,
    Entry,
    RegistryValue,
    Shortcut,
)

RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"


def entries(tray: list[str]) -> list[Entry]:
    icon = ICONS / "lanesmith.ico"
    run = f'"{tray[0]}" {subprocess.list2cmdline(tray[1:])}'
    start_menu = Path(os.environ["APPDATA"]) / "Microsoft/Windows/Start Menu/Programs"
    found: list[Entry] = [
        RegistryValue(AT_LOGIN, RUN_KEY, NAME, f"{run} --at-login"),
        Shortcut(IN_MENU, start_menu / f"{NAME}.lnk", [*tray, "--window"], icon),
    ]
    # SystemFileAssociations adds to a type's menu, whichever program opens it.
    for kind in ("Directory", *(rf"SystemFileAssociations\{s}" for s in SOURCE_SUFFIXES)):
        verb = rf"Software\Classes\{kind}\shell\{NAME}"
        found += [
            RegistryValue(IN_FILE_MANAGER, verb, "MUIVerb", ACTION),
            RegistryValue(IN_FILE_MANAGER, verb, "Icon", str(icon)),
            RegistryValue(IN_FILE_MANAGER, verb, "NeverDefault", ""),
            RegistryValue(IN_FILE_MANAGER, rf"{verb}\command", "", f'{run} -- "%1"'),
        ]
    return found
