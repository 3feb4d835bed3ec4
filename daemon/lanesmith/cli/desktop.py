"""The commands for the desktop: tray, edit, install, uninstall and doctor."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from lanesmith.cli.common import say
from lanesmith.paths import absolute
from lanesmith_osu.errors import InputError


def register(app: typer.Typer) -> None:
    for command in (tray, edit, install, uninstall, doctor):
        app.command()(command)


def tray(
    sources: Annotated[
        list[Path] | None,
        typer.Argument(help="Mapsets or songs to make the default difficulties for."),
    ] = None,
    window: Annotated[bool, typer.Option("--window", help="Open the window too.")] = False,
    at_login: Annotated[bool, typer.Option("--at-login", help="Wait for the panel.")] = False,
    quit_tray: Annotated[bool, typer.Option("--quit", help="End the running tray.")] = False,
) -> None:
    """Show the tray icon, and start the daemon if none runs."""
    from lanesmith_installer.qt_needs import tray_obstacle

    if obstacle := tray_obstacle(needs_display=not quit_tray):
        raise InputError("The tray can't start: {}. {}".format(*obstacle))

    named = [absolute(source) for source in sources or []]
    flags = {"--window": window, "--at-login": at_login}
    if not quit_tray and _leave_folder([*filter(flags.get, flags), "--", *map(str, named)]):
        return

    from lanesmith.tray.instance import Order
    from lanesmith.tray.launch import launch

    launch(
        Order(
            kind="quit" if quit_tray else "window" if window else "login" if at_login else "start",
            sources=named,
        )
    )


def _leave_folder(arguments: list[str]) -> bool:
    """Windows can't delete a folder that a program is in. True if a new process takes over."""
    from lanesmith_installer.entries import tray_command
    from lanesmith_protocol import home

    if sys.platform != "win32" or not Path.home().is_dir() or Path.home().samefile("."):
        return False
    os.environ.update(home.environment())
    os.chdir(Path.home())
    # A virtual environment's pythonw.exe waits for the real one, and stays in the folder.
    if sys.prefix == sys.base_prefix or Path(sys.executable).stem.lower() != "pythonw":
        return False
    subprocess.Popen([*tray_command(Path(sys.executable)), *arguments])
    return True


def edit(
    target: Annotated[
        Path | None, typer.Argument(help="An .osu or a mapset's folder. Left out: the library.")
    ] = None,
) -> None:
    """Open the editor in the browser, and start the daemon if none runs."""
    from lanesmith.launching import ensure_daemon
    from lanesmith.tray.browser import open_editor

    if target and not target.exists():
        raise InputError(f"{target}: there is no such file or folder")
    if target and not (target.is_dir() or target.suffix.lower() == ".osu"):
        raise InputError(f"{target}: the editor opens an .osu file or a mapset's folder")
    unopened = open_editor(ensure_daemon(), absolute(target) if target else None)
    say(f"Open this address in a browser:\n{unopened}" if unopened else "Opened in your browser.")


def install() -> None:
    """Add start at login, a menu entry, and "Generate difficulties" in the file manager."""
    from lanesmith_installer import desktop
    from lanesmith_installer.qt_needs import tray_obstacle

    entries = desktop.planned_entries()
    for path in desktop.install(entries):
        say(f"Skipped {path}: another file has that name.")
    say(f"Added: {', '.join(dict.fromkeys(entry.purpose for entry in entries))}.")
    if obstacle := tray_obstacle():
        say("The tray can't start yet: {}. {}".format(*obstacle))


def uninstall() -> None:
    """Remove what `install` added. Maps and settings stay."""
    from lanesmith_installer import desktop

    removed = desktop.uninstall()
    say("Removed the desktop entries. Maps and settings stay." if removed else "Nothing to remove.")


def doctor() -> None:
    """Check the device, the models, osu!, the daemon and tosu, and say how to fix problems."""
    from lanesmith_installer.doctor import examine

    levels = set()
    for finding in examine():
        say(str(finding))
        levels.add(finding.level)
    if "problem" in levels:
        raise typer.Exit(1)
