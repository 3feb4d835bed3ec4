"""What `run.py` does: run from a checkout, or install for this user."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from pathlib import Path

from lanesmith_installer import program_folder
from lanesmith_installer.entries import tray_command
from lanesmith_installer.environment import Environment
from lanesmith_installer.errors import SetupError, say
from lanesmith_installer.qt_needs import has_desktop

USAGE = """\
usage: python run.py demo             set up .venv and make difficulties for a demo song
       python run.py COMMAND ...      the same for any lanesmith command; --help lists them
       python run.py test [ARGS]      set up .venv for development and run pytest
       python run.py setup [--help]   install for this user, as the scripts in installer/ do"""
EXTRAS = {"test": ["dev"], "tray": ["tray"], "install": ["tray"], "train": ["train"]}


def main(checkout: Path, arguments: list[str]) -> int:
    if not arguments:
        print(USAGE)
        return 0
    try:
        if arguments[0] == "setup":
            return _set_up(checkout, arguments[1:])
        return _run_in_checkout(checkout, arguments)
    except (SetupError, OSError) as error:
        say(str(error))
        return 1
    except KeyboardInterrupt:
        return 130


def _run_in_checkout(checkout: Path, arguments: list[str]) -> int:
    environment = Environment(checkout / ".venv", checkout)
    environment.ensure(EXTRAS.get(arguments[0], []))
    os.environ["PATH"] = os.pathsep.join([str(environment.scripts), *os.get_exec_path()])
    command = [str(environment.lanesmith), *arguments]
    if arguments[0] == "test":
        os.chdir(checkout)
        command = [str(environment.python), "-m", "pytest", *arguments[1:]]
    if sys.platform != "win32":
        os.execv(command[0], command)  # signals then reach the command itself
    return subprocess.call(command)


def _set_up(checkout: Path, arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("run.py setup", description="Install or upgrade Lanesmith.")
    parser.add_argument("--no-start", action="store_true", help="don't start the tray afterwards")
    parser.add_argument("--remove", action="store_true", help="remove it; maps and settings stay")
    options = parser.parse_args(arguments)
    environment = Environment(program_folder.private_folder(), checkout)
    program_folder.refuse_foreign(environment.folder)
    program_folder.stop_programs(environment.folder)
    if options.remove:
        return _remove(environment)
    environment.install(["tray"])
    _link_command(environment)
    if failed := subprocess.call([environment.lanesmith, "install"]):
        return failed
    if not options.no_start and has_desktop():
        _start_tray(environment)
    say(f"installed. Its command is {environment.lanesmith}")
    return 0


def _remove(environment: Environment) -> int:
    if not program_folder.is_ours(environment.folder):
        say("it isn't installed")
        return 0
    if environment.lanesmith.exists() and subprocess.call([environment.lanesmith, "uninstall"]):
        raise SetupError("its desktop entries weren't removed. Install it again, then remove it.")
    if _command_link().is_symlink() and _command_link().readlink() == environment.lanesmith:
        _command_link().unlink()
    program_folder.clear(environment.folder)
    say("removed. Your maps and settings are still there")
    return 0


def _command_link() -> Path:
    return Path.home() / ".local" / "bin" / "lanesmith"


def _link_command(environment: Environment) -> None:
    link = _command_link()
    if sys.platform != "win32" and not os.path.lexists(link):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(environment.lanesmith)


def _start_tray(environment: Environment) -> None:
    quiet = subprocess.DEVNULL
    subprocess.Popen(
        [*tray_command(environment.python), "--window"],
        cwd=Path.home(),  # the download folder must stay deletable
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
    )
