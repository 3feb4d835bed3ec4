"""The `lanesmith` command. Its modules import what is slow only inside the command that runs."""

from __future__ import annotations

import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from lanesmith.cli.common import complain, say
from lanesmith_protocol.errors import LanesmithError

# Each has a register(app). The order is that of --help.
COMMAND_MODULES = (
    "making",
    "editing",
    "undoing",
    "inspecting",
    "serving",
    "desktop",
    "training",
    "evaluating",
)
USAGE_ERROR, INTERRUPTED = 2, 130


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"lanesmith {version('lanesmith')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Makes osu!mania difficulties for any song, offline. Try: lanesmith demo"""


def build_app() -> typer.Typer:
    # Plain help starts several times faster than rich's, and keeps [brackets] as they are.
    app = typer.Typer(
        callback=_options,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in COMMAND_MODULES:
        importlib.import_module(f"{__name__}.{name}").register(app)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    # NumPy's idle threads spin on the cores that torch's need, which nearly doubles short jobs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a redirected Windows stream lacks most titles
    # Handing them over stops typer from reading "[Hard]" in a Windows path as a wildcard.
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        code = build_app()(arguments or ["--help"], "lanesmith", standalone_mode=False)
    except typer.TyperException as error:
        complain(error.format_message())
        return USAGE_ERROR
    except (LanesmithError, OSError) as error:
        complain(error)
        return 1
    except (typer.Abort, KeyboardInterrupt):
        return INTERRUPTED
    return code if isinstance(code, int) else 0
