"""Which Python an environment can be made from. As a script, it exits with 0 if this one will do.

install.cmd runs it under any Python that it finds, so it imports nothing of ours.
"""

from __future__ import annotations

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

# Best first. rosu-pp-py has no Windows wheel for a newer one, and building it takes Rust.
ON_WINDOWS = ("3.13", "3.12", "3.11", "3.14")


def has_wheels(version: str, platform: str, free_threaded: bool) -> bool:
    if not platform.startswith("win"):
        return True
    return version in ON_WINDOWS and platform == "win-amd64" and not free_threaded


def this_one_has_wheels() -> bool:
    free_threaded = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
    return has_wheels(sysconfig.get_python_version(), sysconfig.get_platform(), free_threaded)


def will_do(python: list[str], *options: str) -> bool:
    try:
        done = subprocess.run([*python, "-I", __file__, *options], input=b"", capture_output=True)
    except OSError:
        return False
    return done.returncode == 0


def installed_on_windows() -> list[list[str]]:
    programs = Path(os.environ.get("LOCALAPPDATA", ""), "Programs/Python")
    return [
        command
        for version in ON_WINDOWS
        for command in (
            ["py", f"-{version}"],
            [str(programs / f"Python{version.replace('.', '')}/python.exe")],
        )
    ]


def choose() -> list[str] | None:
    """The command for this Python if it will do, else for another that is installed."""
    if this_one_has_wheels():
        return [sys.executable]
    return next(filter(will_do, installed_on_windows()), None)


if __name__ == "__main__":
    # The Store's Python hides what it writes to AppData and the registry from other programs.
    hides = "--to-install" in sys.argv and "WindowsApps" in sys.base_prefix
    sys.exit(hides or not this_one_has_wheels())
