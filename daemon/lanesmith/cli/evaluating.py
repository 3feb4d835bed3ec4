"""The command that measures a model against mappers."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from lanesmith.cli.common import progress_bar, say
from lanesmith.paths import absolute, model_choice
from lanesmith_osu.errors import InputError

_ENOUGH_SONGS = 10


def evaluate(
    folder: Annotated[Path, typer.Argument(help="A Songs folder.", metavar="SONGS_DIR")],
    model: Annotated[
        str | None, typer.Option(help="A model's name or folder.", show_default=False)
    ] = None,
    songs: Annotated[int, typer.Option(min=1, help="The most songs to chart.")] = 30,
    seeds: Annotated[int, typer.Option(min=1, help="How many times to make each chart.")] = 1,
    unseen: Annotated[
        bool, typer.Option("--unseen", help="Leave out the songs that it was trained on.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Compare a model's charts with the mappers' of a Songs folder.

    Charts its songs anew, given each mapper's timing, keys, stars and share of holds. Writes
    nothing.
    """
    from lanesmith.charting.engine import Engine
    from lanesmith.evaluation import trial
    from lanesmith.evaluation.cases import UNUSABLE, charted_songs, training_songs
    from lanesmith.evaluation.table import table
    from lanesmith.service.handlers.engines import model_folder
    from lanesmith.settings import load_settings

    folder, weights = absolute(folder), model_folder(model_choice(model))
    known, skipped = training_songs(weights), Counter[str]()
    if unseen and known is None:
        raise InputError(f"--unseen: {weights} doesn't record which songs it was trained on")
    with progress_bar() as progress:
        progress(0, "Looking for songs")
        left_out = known if unseen and known else frozenset()
        chosen = list(islice(charted_songs(folder, skipped, left_out), songs))
        if not chosen:
            cause = _skips(skipped) if skipped else "it has no .osu files"
            raise InputError(f"{folder}: nothing to compare with: {cause}")
        engine = Engine.load(weights, load_settings().device or None)
        scores, undecodable = trial.evaluate(engine, chosen, range(1, seeds + 1), progress)
    skipped.update(UNUSABLE for _ in undecodable)
    charted = [song for song in chosen if song not in undecodable]
    trained_on = None if known is None else [s.name for s in charted if s.fingerprint in known]
    if as_json:
        about = {"model": engine.description, "seeds": seeds, "trained_on": trained_on}
        print(json.dumps(asdict(scores) | about | {"skipped": skipped}))
        return
    by_keys = {f"{keys}K": each for keys, each in scores.by_keys.items()}
    say(f"Charts by {engine.description}, beside the mappers' of {folder}")
    say("\n".join(table({"All": scores, **by_keys} if len(by_keys) > 1 else by_keys)))
    say("\n".join(["", *_remarks(len(charted), len(chosen) == songs, trained_on, skipped)]))


def _skips(skipped: Counter[str]) -> str:
    counts = (f"{count:,} set{'s' * (count > 1)} {why}" for why, count in skipped.most_common())
    return f"skipped {', '.join(counts)}"


def _remarks(
    songs: int, is_capped: bool, trained_on: Sequence[str] | None, skipped: Counter[str]
) -> Iterator[str]:
    if trained_on is None:
        yield "The model doesn't record which songs it was trained on."
    elif trained_on:
        yield f"The model was trained on {len(trained_on)} of these songs, which flatters it:"
        yield from (f"  {name}" for name in sorted(trained_on))
        yield "--unseen leaves them out."
    else:
        yield "The model was trained on none of these audio files."
    if skipped:
        yield f"It {_skips(skipped)}."
    if is_capped:
        yield "It stopped at the limit that --songs sets."
    if songs < _ENOUGH_SONGS:
        yield "So few songs give only a rough idea."


def register(app: typer.Typer) -> None:
    app.command()(evaluate)
