"""The set-up program's steps that need Python. windows_setup/setup.nsi runs them.

Arguments: the step, and a file for the reason if it fails.
"""

from __future__ import annotations

import importlib
import sys
from pathlib import Path

from lanesmith_installer import desktop, program_folder
from lanesmith_installer.errors import SetupError
from lanesmith_protocol.errors import LanesmithError

# Loading them also compiles them, which spares the first job that wait.
NEEDED = (
    "lanesmith.service.server.start",
    "lanesmith.charting.engine",
    "lanesmith.tray.controller",
)


def make_room(folder: Path) -> None:
    """Runs from the new copy, and removes the old one only once the new one has loaded."""
    program_folder.refuse_foreign(folder)
    try:
        for module in NEEDED:
            importlib.import_module(module)
    except (ImportError, OSError) as error:
        raise SetupError(f"it doesn't load on this computer: {error}") from error
    program_folder.stop_programs(folder)
    program_folder.clear(folder)
    folder.mkdir(exist_ok=True)
    (folder / program_folder.STAMP).write_text("{}")


def add_entries(_: Path) -> None:
    desktop.install(desktop.planned_entries())


def withdraw(folder: Path) -> None:
    program_folder.stop_programs(folder)
    desktop.uninstall()


def main(step: str, reason_file: str) -> int:
    steps = {"make-room": make_room, "add-entries": add_entries, "withdraw": withdraw}
    try:
        steps[step](program_folder.private_folder())
    except (SetupError, LanesmithError, OSError) as error:
        Path(reason_file).write_text(str(error), "utf-16-le")  # as NSIS reads it
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
