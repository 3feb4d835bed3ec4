"""The commands that change a chart."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from lanesmith.cli.common import numbers, run, say
from lanesmith.cli.options import (
    BeatmapArgument,
    Follow,
    Model,
    Seed,
    StyleOptions,
    build,
    option,
    with_style,
)
from lanesmith.paths import model_choice
from lanesmith_osu.errors import InputError

if TYPE_CHECKING:
    from lanesmith_protocol.making import Rewritten

HARDER_BY_STARS = 0.7
Level = Annotated[float | None, option("Write at this level, not the chart's own.", "X")]


def _report(result: Rewritten) -> None:
    if not result.changed:
        say(f"Nothing had to be written, as the same notes came out: {result.path}")
        return
    how = "Wrote a new difficulty, and left the original as it is" if result.copied else "Changed"
    say(f"{how}: {result.path}")
    say(f"  {result.stars:.2f} stars (seed {result.seed}). `lanesmith undo` takes this back.")
    for remark in result.remarks:
        say(f"  note: {remark}")


def _lanes(text: str | None, flag: str) -> list[int] | None:
    """People count lanes from 1, and the protocol from 0."""
    if text is None:
        return None
    lanes = numbers(text, int, flag)
    if not all(1 <= lane <= 9 for lane in lanes):
        raise InputError(f"{flag} {text}: lanes count from 1, at the left, to at most 9")
    return [lane - 1 for lane in lanes]


def _section(start: str | None, end: str | None) -> tuple[int, int]:
    from lanesmith_osu.timestamps import parse_start, parse_time, parse_timestamp

    if start is not None and end is not None:
        selected = parse_timestamp(end).span if "(" in end else None
        return parse_start(start), selected[1] if selected else parse_time(end)
    if start and "(" in start and (selected := parse_timestamp(start).span):
        return selected
    if start is not None:
        raise InputError(f"{start.strip(' -')} is one moment: add --to, or copy several notes")
    raise InputError(
        "say which section: --from 0:30 --to 0:40, or the timestamp of notes copied in the editor"
    )


@with_style
def regenerate(
    style: StyleOptions,
    beatmap: BeatmapArgument,
    timestamp: Annotated[
        str | None, typer.Argument(help="Notes copied in osu!'s editor, in place of --from.")
    ] = None,
    start: Annotated[str | None, option("Such as 0:30, or a timestamp.", "TIME", "--from")] = None,
    end: Annotated[str | None, option("Where the section ends.", "TIME", "--to")] = None,
    harder: Annotated[bool, option("Make the section harder.", None, "--harder")] = False,
    easier: Annotated[bool, option("Make the section easier.", None, "--easier")] = False,
    stars: Level = None,
    lanes: Annotated[str | None, option("Only these lanes, such as 1,2.", "LIST")] = None,
    follow: Follow = None,
    seed: Seed = None,
    model: Model = None,
) -> None:
    """Write one section of a chart anew.

    One of Lanesmith's charts is changed in place; anyone else's is copied first.
    """
    from lanesmith_protocol.making import RegenerateSection

    if harder + easier + (stars is not None) > 1:
        raise InputError("give only one of --harder, --easier and --stars")
    if timestamp and start:
        raise InputError("give a timestamp or --from, not both")
    start_ms, end_ms = _section(timestamp or start, end)
    if style.fade_to and style.fade is None:
        style = replace(style, fade=f"{start_ms}ms-{end_ms}ms")
    request = build(
        RegenerateSection,
        beatmap=beatmap,
        start_ms=start_ms,
        end_ms=end_ms,
        harder=(harder - easier) * HARDER_BY_STARS,
        stars=stars,
        lanes=_lanes(lanes, "--lanes"),
        follow=follow and follow.lower(),
        seed=seed,
        model=model_choice(model),
        **style.fields()[0],
    )
    _report(run(request))


@with_style
def complete(
    style: StyleOptions,
    beatmap: BeatmapArgument,
    start: Annotated[
        str | None, option("Keep the opening up to here, and write the rest.", "TIME", "--from")
    ] = None,
    keep_lanes: Annotated[
        str | None, option("Keep these lanes, such as 1,2, and write the others.", "LIST")
    ] = None,
    stars: Level = None,
    follow: Follow = None,
    seed: Seed = None,
    model: Model = None,
) -> None:
    """Finish a chart in its own manner.

    Without --from or --keep-lanes, it fills the stretches that have music and no notes.
    """
    from lanesmith_osu.timestamps import parse_start
    from lanesmith_protocol.making import Complete

    request = build(
        Complete,
        beatmap=beatmap,
        from_ms=None if start is None else parse_start(start),
        keep_lanes=_lanes(keep_lanes, "--keep-lanes"),
        stars=stars,
        follow=follow and follow.lower(),
        seed=seed,
        model=model_choice(model),
        **style.fields()[0],
    )
    _report(run(request))


def register(app: typer.Typer) -> None:
    for command in (regenerate, complete):
        app.command()(command)
