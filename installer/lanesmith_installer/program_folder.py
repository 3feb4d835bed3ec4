"""The folder that holds the installed program, whether the script or the set-up program made it."""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from lanesmith_installer import windows_shell
from lanesmith_installer.errors import SetupError

STAMP = "lanesmith-setup.json"
UNINSTALLER = "Uninstall.exe"
APPS_LIST_KEY = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\Lanesmith"
MARKERS = ("pyvenv.cfg", STAMP)
# In the order of removal. The markers go last, so that a removal that fails can be run again.
PARTS = (
    *("Scripts", "bin", "Lib", "lib", "lib64", "Include", "include", "share", "etc", ".gitignore"),
    *("runtime", "Licences.txt", UNINSTALLER),
    *MARKERS,
)
PATIENCE_S = 30.0
LOOK_EVERY_S = 0.2


def private_folder() -> Path:
    """Apart from settings and history, so that removing the program keeps those."""
    if sys.platform == "win32":
        return Path(os.environ["LOCALAPPDATA"]) / "Programs" / "Lanesmith"
    return Path.home() / ".local" / "lib" / "lanesmith"


def command_in(folder: Path) -> Path:
    return folder / ("Scripts/lanesmith.exe" if os.name == "nt" else "bin/lanesmith")


def runs_from_setup_program() -> bool:
    return (Path(sys.prefix).parent / UNINSTALLER).exists() and Path(sys.prefix).name == "runtime"


def is_ours(folder: Path) -> bool:
    if any((folder / marker).exists() for marker in MARKERS):
        return True
    # What the first release's removal left when the daemon was slow to end.
    scripts = folder / "Scripts"
    return (scripts / "pythonw.exe").exists() and list(folder.iterdir()) == [scripts]


def refuse_foreign(folder: Path) -> None:
    if not is_ours(folder) and any(os.path.lexists(folder / part) for part in PARTS):
        raise SetupError(f"{folder}: this folder isn't Lanesmith's; move it away first")


def stop_programs(folder: Path) -> None:
    """Running programs would keep the old code, and on Windows lock its files."""
    for arguments in (["tray", "--quit"], ["stop"]):
        with contextlib.suppress(OSError):  # an install that is broken runs nothing
            subprocess.run([command_in(folder), *arguments], input=b"", capture_output=True)
    # They answer before their processes have ended.
    deadline = time.monotonic() + PATIENCE_S
    while os.name == "nt" and any(map(_is_running, folder.glob("*/python*.exe"))):
        if time.monotonic() > deadline:
            raise SetupError(
                f"{folder}: a Lanesmith command is still running, so nothing was changed. "
                "Let it finish or close its window, then try again."
            )
        time.sleep(LOOK_EVERY_S)


def _is_running(program: Path) -> bool:
    try:
        program.open("r+b").close()  # Windows refuses this while the program runs
    except PermissionError:
        return os.access(program, os.W_OK)
    return False


def clear(folder: Path) -> None:
    """Removes the program. What the user has put beside it stays, and the folder with it."""
    if not is_ours(folder):
        return
    is_listed = (folder / UNINSTALLER).exists()
    for part in PARTS:
        _remove_patiently(folder / part)
    if is_listed and os.name == "nt":
        windows_shell.delete_key(APPS_LIST_KEY)
    with contextlib.suppress(OSError):
        folder.rmdir()


def _remove_patiently(path: Path) -> None:
    deadline = time.monotonic() + (PATIENCE_S if os.name == "nt" else 0)
    while os.path.lexists(path):
        try:
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        except OSError as error:
            if time.monotonic() >= deadline:
                raise SetupError(
                    f"{error.filename}: can't be removed: {error.strerror}. "
                    "Close what uses it, then try again."
                ) from error
            time.sleep(LOOK_EVERY_S)
