"""The commands for the daemon, its settings and the whole library."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from lanesmith.cli.common import connect, numbers, progress_bar, say
from lanesmith.paths import absolute, model_choice
from lanesmith_osu.errors import InputError

if TYPE_CHECKING:
    from lanesmith_protocol.daemon import Clean, Fill, Filled, Skipped

Songs = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The Songs folder, if not the usual one.")
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Go ahead without the list and question.")]


def register(app: typer.Typer) -> None:
    for command in (fill, clean, serve, stop, settings):
        app.command()(command)


def serve(
    songs: Songs = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, metavar="N", help="0 picks a free one.")
    ] = None,
) -> None:
    """Run the daemon, which runs the models and follows the Songs folder."""
    from lanesmith.service.server.start import run_daemon

    def ready(port: int) -> None:
        say(f"Lanesmith is listening at ws://127.0.0.1:{port}/ws. Ctrl+C stops it.")

    run_daemon(songs and absolute(songs), port, ready)
    os._exit(0)  # a thread may still be decoding, which Python's own exit would wait for


def stop() -> None:
    """End the daemon."""
    from lanesmith.launching import stop_daemon

    say("Stopped the daemon." if stop_daemon() else "The daemon is not running.")


def fill(
    songs: Songs = None,
    keys: Annotated[str | None, typer.Option(metavar="4,7", help="Key counts.")] = None,
    stars: Annotated[str | None, typer.Option(metavar="2,3.5", help="The star ladder.")] = None,
    model: Annotated[str | None, typer.Option(help="A trained model's name or folder.")] = None,
    yes: Yes = False,
) -> None:
    """Add the difficulties that your mapsets lack. Run it again to carry on."""
    from lanesmith_protocol.daemon import Fill
    from lanesmith_protocol.messages import validate

    params = {
        "songs": songs and absolute(songs),
        "keys": None if keys is None else numbers(keys, int, "--keys"),
        "stars": None if stars is None else numbers(stars, float, "--stars"),
        "model": model_choice(model),
    }
    if not yes:
        plan: Filled = _run(validate(Fill, params | {"dry_run": True}))
        for lack in plan.lacking:
            wanted = ", ".join(f"{count}K {rung:g}" for count, rung in lack.difficulties)
            say(f"{lack.folder.relative_to(plan.songs)}: {wanted}")
            for path in lack.replacing:
                say(f"  in place of {path.name}, which is out of sync")
        if not plan.lacking:
            return _report(plan)
        count = _count(sum(len(lack.difficulties) for lack in plan.lacking), "difficulty")
        _confirm(f"Add {count} to {_count(len(plan.lacking), 'mapset')}?")
    _report(_run(validate(Fill, params)))


def clean(
    songs: Songs = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also the unedited charts that you asked for by hand.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Remove the auto-filled difficulties that you haven't edited. `undo` brings them back."""
    from lanesmith_protocol.daemon import Clean

    request = Clean(songs=songs and absolute(songs), everything=everything)
    cleaned = _run(request.model_copy(update={"dry_run": not yes}))
    if cleaned.paths and not yes:
        for path in cleaned.paths:
            say(Path(path.parent.name, path.name))
        _confirm(f"Remove {_count(len(cleaned.paths), 'difficulty')}?")
        cleaned = _run(request)
    _report_skipped(cleaned.skipped)
    if cleaned.paths:
        say(f"Removed {_count(len(cleaned.paths), 'difficulty')}. `lanesmith undo` reverses it.")
    elif cleaned.skipped:
        raise InputError("nothing could be removed")
    else:
        say(f"There is nothing to remove in {cleaned.songs}.")


def settings(
    name: Annotated[str | None, typer.Argument(help="Such as stars or auto_fill.")] = None,
    value: Annotated[str | None, typer.Argument(help="Such as 2,3.5 or on.")] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Give NAME its default.")] = False,
) -> None:
    """Show the settings, or change one."""
    from lanesmith import settings as store

    names = list(store.Settings.model_fields)
    if name is None:
        if reset:
            raise InputError("Name the setting to reset.")
        say(f"# {store.ensure_settings_file()}")
    elif (name := name.replace("-", "_")) in names:
        names = [name]
        if reset or value is not None:
            store.update_settings(**{name: None if reset else _setting(name, value or "")})
    else:
        raise InputError(f"There is no setting {name!r}. There are {', '.join(names)}.")
    current = store.load_settings()
    for each in names:
        say(f"{each} = {current.as_toml(each)}")


def _setting(name: str, text: str) -> Any:
    """From the way it is typed in a terminal, or else the way that the file has it."""
    import tomllib

    try:
        if name in ("style", "difficulties") and text:
            value = text if text[0] in "[{" else f"{{{text}}}"
            return tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        example = "ln=0.3,jack=0.1" if name == "style" else "[{keys=7,stars=3}]"
        raise InputError(f"{name} {text}: write it like {example}") from None
    if name in ("keys", "stars"):
        return numbers(text.strip("[]"), int if name == "keys" else float, name)
    if name in ("preset", "device"):
        return text.lower() or None
    if name == "allowed_origins":
        return text.replace(",", " ").split()
    if name == "songs" and text:
        if not absolute(text).is_dir():
            raise InputError(f"{text}: there is no such folder")
        return str(absolute(text))
    if name == "model" and text:
        from lanesmith.networks.model_folder import find_model
        from lanesmith_protocol.home import models_dir

        find_model(model_choice(text) or text, models_dir())
        return model_choice(text)
    return text if text or name == "tosu" else None


def _run(request: Fill | Clean) -> Any:
    client = connect()
    with progress_bar() as progress:
        if client:
            with client:  # leaving, as on Ctrl+C, cancels the job
                return client.request(cast("Any", request), progress)
        from lanesmith.service.handlers import filling
        from lanesmith.service.history.file_store import FileStore
        from lanesmith.service.server.fill_run import fill_without_daemon
        from lanesmith_protocol.daemon import Fill

        if isinstance(request, Fill):
            return fill_without_daemon(request, progress)
        return filling.clean(request, FileStore(), progress)


def _confirm(question: str) -> None:
    say(f"{question} [y/N]")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        say("Nothing was changed. --yes goes ahead without asking.")
        raise typer.Exit


def _report_skipped(sets: list[Skipped]) -> None:
    for skipped in sets:
        named = skipped.folder.name in skipped.reason
        say(f"Skipped {skipped.reason}" if named else f"Skipped {skipped.folder}: {skipped.reason}")


def _report(filled: Filled) -> None:
    _report_skipped(filled.skipped)
    if filled.replaced:
        say(f"Removed {_count(filled.replaced, 'difficulty')} that had gone out of sync.")
    if filled.written:
        say(f"Added {_count(filled.written, 'difficulty')}. Press F5 in osu!'s song select.")
    else:
        say(f"Nothing was added to the {_count(filled.sets, 'mapset')} in {filled.songs}.")


def _count(number: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"
