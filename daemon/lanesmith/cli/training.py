"""The commands that train and list models."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer


def train(
    songs: Annotated[Path, typer.Argument(help="A Songs folder.")],
    out: Annotated[Path, typer.Option(help="The model's folder.")],
    cache: Annotated[Path, typer.Option(help="Where prepared charts and audio are kept.")],
    minutes: Annotated[float, typer.Option(help="How long to train.")] = 60,
    only: Annotated[str, typer.Option(help="Parts to train.")] = "rhythm,lanes,holds,planner",
    base: Annotated[Path | None, typer.Option(help="The model to fine-tune.")] = None,
) -> None:
    """Train models on a Songs folder."""
    import logging

    from lanesmith.training import course

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    course.train(course.Course(songs, out, cache, minutes, only.split(","), base), lambda *_: None)


def register(app: typer.Typer) -> None:
    app.command()(train)
