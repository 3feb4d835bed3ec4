"""The commands that train and list models."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from lanesmith.cli.common import progress_bar, say
from lanesmith.paths import absolute, model_choice
from lanesmith_osu.errors import InputError


def _option(text: str, metavar: str | None = None) -> typer.models.OptionInfo:
    return typer.Option(help=text, metavar=metavar, show_default=False)


def train(
    songs: Annotated[Path, typer.Argument(help="A Songs folder.", metavar="SONGS_DIR")],
    out: Annotated[
        str | None,
        _option("A name for the model, or a path for its folder. Default: mine.", "MODEL"),
    ] = None,
    minutes: Annotated[float, typer.Option(help="How long to train, once prepared.")] = 60,
    base: Annotated[
        str | None, _option("The model to fine-tune. Default: the shipped one.", "MODEL")
    ] = None,
    anew: Annotated[bool, typer.Option("--anew", help="Start from nothing.")] = False,
    size: Annotated[
        str | None, _option("With --anew: small (as shipped), medium or large.", "SIZE")
    ] = None,
    only: Annotated[
        str | None,
        _option(
            "Train some of rhythm, rows, accents, lanes, holds, planner, beats, kiai, hitsounds.",
            "PARTS",
        ),
    ] = None,
    encoder: Annotated[
        str | None,
        _option("Listen through a pretrained model, such as m-a-p/MERT-v1-95M.", "NAME"),
    ] = None,
    learning_rate: Annotated[
        float | None, _option("Times the full rate. Default: 0.3, or 1 with --anew.", "FACTOR")
    ] = None,
    teacher: Annotated[
        list[str] | None,
        _option("A model that the rhythm part also learns from. Give it for each.", "MODEL"),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Allow replacing the model that --out holds.")
    ] = False,
    cache: Annotated[Path | None, _option("Where prepared songs are kept.", "DIR")] = None,
) -> None:
    """Train a model on a Songs folder.

    Fine-tunes the shipped model, and ends with a before-and-after report. If it is stopped, the
    same command carries on.
    """
    from lanesmith.extras import require
    from lanesmith.networks.model_folder import PARTS, find_model
    from lanesmith.training.output_dir import OutputDir
    from lanesmith.training.request import RunRequest
    from lanesmith_protocol import home

    if anew and base:
        raise InputError("--anew starts from nothing, so it can't go with --base")
    if size and not anew:
        raise InputError(f"--size {size}: needs --anew, as fine-tuning keeps the base's size")
    models_dir = home.models_dir()
    request = RunRequest(
        songs=absolute(songs),
        cache=absolute(cache) if cache else home.cache_dir() / "training",
        minutes=minutes,
        only=[part.strip() for part in only.split(",")] if only else (),
        base=None if anew else find_model(model_choice(base) or "default", models_dir),
        size=size or "small",
        encoder=str(absolute(encoder)) if encoder and absolute(encoder).is_dir() else encoder,
        learning_rate=learning_rate,
        teachers=[find_model(model_choice(name) or name, models_dir) for name in teacher or ()],
        replace=replace,
    )
    if out is None:
        output_dir = OutputDir.first_free(models_dir, request.settings)
    elif Path(out).name == out and out not in ("..", "~"):
        output_dir = OutputDir.named(out, models_dir)
    else:
        output_dir = OutputDir(absolute(out))
    output_dir.check(request.parts, request.settings, replace)
    for package in ("accelerate", "librosa"):
        require(package, "train", "Training")
    with progress_bar() as progress:
        progress(0, "Starting")
        from lanesmith.training.run import Run

        run = Run(request, output_dir, progress, say)
        run.train()
    folder = output_dir.folder
    run.tell(f"Saved in {folder}")
    if set(request.parts) & set(PARTS):
        run.tell(f'To use it: --model "{folder.name if folder.parent == models_dir else folder}"')


def _describe(folder: Path) -> str:
    from lanesmith.networks.model_folder import check_model, encoder_name

    headers = check_model(folder)
    planner = headers["planner"].parameters
    noter = sum(header.parameters for header in headers.values()) - planner
    encoder = encoder_name(headers["rhythm"].encoder)
    return f"{planner / 1e6:.1f}M Planner, {noter / 1e6:.1f}M Noter, listens through {encoder}"


def models() -> None:
    """List the models that --model can name."""
    from lanesmith.networks.model_folder import SHIPPED
    from lanesmith.training.output_dir import OutputDir
    from lanesmith_protocol import home

    own = sorted(folder for folder in home.models_dir().glob("*") if folder.is_dir())
    named = [("default", SHIPPED), *((folder.name, folder) for folder in own)]
    for name, folder in named:
        try:
            about = _describe(folder)
        except InputError as error:
            about = "can't be used: " + str(error).removeprefix(str(folder)).lstrip(": /\\")
        if unfinished := OutputDir(folder).unfinished_parts():
            about += f" (training of {', '.join(unfinished)} has not finished)"
        say(f"{name:<{max(len(other) for other, _ in named)}}  {about}")
    say(f"Named models are kept in {home.models_dir()}")


def register(app: typer.Typer) -> None:
    app.command()(train)
    app.command()(models)
