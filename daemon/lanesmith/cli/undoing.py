"""The commands that take changes back, and the one that removes a chart."""

from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lanesmith.cli.common import complain, run, say
from lanesmith.cli.options import BeatmapArgument, build, option

if TYPE_CHECKING:
    from lanesmith_protocol.charts import Undone

LISTED_FILES = 20
Within = Annotated[Path | None, typer.Argument(help="Only this file, or what is in this folder.")]


def _report(done: str, outcome: Undone) -> None:
    is_partial = bool(outcome.homeless or outcome.problems)
    if outcome.restored or outcome.removed:
        say(f"{done}{' in part' if is_partial else ''}: {outcome.label}")
    else:
        say(f"No file was changed: {outcome.label}")
    for verb, paths in (
        ("restored", outcome.restored),
        ("removed", outcome.removed),
        ("kept, as it has changed since", outcome.kept),
        ("kept, as it may be the only copy", outcome.only_copies),
        ("left in the history, as its folder can't be found", outcome.homeless),
    ):
        for file in paths[:LISTED_FILES]:
            say(f"  {verb}: {file}")
        if len(paths) > LISTED_FILES:
            say(f"  {verb}: {len(paths) - LISTED_FILES} more")
    for problem in outcome.problems[:LISTED_FILES]:
        complain(problem)
    if is_partial:
        raise typer.Exit(1)


def undo(
    path: Within = None,
    number: Annotated[int | None, option("Undo this change of --list.", "N", "--id")] = None,
    show: Annotated[bool, option("List the changes, and undo none.", None, "--list")] = False,
) -> None:
    """Take back the last change. Files edited since are kept."""
    from lanesmith_protocol.charts import History, Undo

    if not show:
        return _report("Undone", run(build(Undo, id=number, path=path)))
    changes = run(History()).changes
    for change in changes:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(change.time))
        say(f"{change.id:5}  {when}  {change.label}")
    if not changes:
        say("There is nothing to undo.")


def redo(path: Within = None) -> None:
    """Take back the last undo."""
    from lanesmith_protocol.charts import Redo

    _report("Redone", run(build(Redo, path=path)))


def remove(beatmap: BeatmapArgument) -> None:
    """Remove one of Lanesmith's charts. Anyone else's is refused."""
    from lanesmith_protocol.charts import Remove

    say(f"Removed {run(build(Remove, beatmap=beatmap)).path}. `lanesmith undo` brings it back.")


def register(app: typer.Typer) -> None:
    for command in (remove, undo, redo):
        app.command()(command)
