"""`lanesmith inspect`: a chart's stars, style and problems, as text, JSON or a picture."""

from __future__ import annotations

import json
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lanesmith.cli.common import run, say
from lanesmith.cli.options import build, option
from lanesmith.paths import absolute
from lanesmith_osu.errors import InputError

if TYPE_CHECKING:
    from lanesmith_protocol.charts import Chart, ChartSummary, Problem, SetContents

MODES = ("osu!", "osu!taiko", "osu!catch", "osu!mania")
OWNERS = {
    "human": "",
    "generated": ", generated",
    "auto_filled": ", auto-filled",
    "edited": ", edited with Lanesmith",
}
SHOWN_OF_A_KIND = 3


def _kind(chart: ChartSummary) -> str:
    keys = f" {chart.keys}K" if chart.keys else ""
    return f"{MODES[chart.mode]}{keys}, {chart.stars:.2f} stars{OWNERS[chart.owner]}"


def _print_set(contents: SetContents) -> None:
    say(f"{contents.artist} - {contents.title}")
    for chart in contents.difficulties:
        say(f"  [{chart.version}] by {chart.creator}: {_kind(chart)}")


def _print_chart(chart: Chart, every_problem: bool) -> None:
    from lanesmith_osu.timestamps import format_time

    say(f"{chart.artist} - {chart.title} [{chart.version}] by {chart.creator}")
    say(f"{_kind(chart)}, OD {chart.od:g}, HP {chart.hp:g}")
    if chart.notes:
        holds = sum(end > start for start, end, _ in chart.notes)
        last = format_time(max(end for _, end, _ in chart.notes))
        say(f"Notes:    {len(chart.notes)} (holds: {holds}), ending at {last}")
    if chart.timing:
        tempos = sorted(round(60_000 / beat_length, 2) for _, beat_length, _ in chart.timing)
        tempo = " to ".join(dict.fromkeys(f"{bpm:g}" for bpm in (tempos[0], tempos[-1])))
        say(f"Timing:   {tempo} BPM, {len(tempos)} musical red line{'s' * (len(tempos) > 1)}")
    if chart.style:
        say("Style:    " + ", ".join(f"{axis} {share:.2f}" for axis, share in chart.style.items()))
    if not chart.has_audio:
        say("Audio:    not found")
    if not (chart.keys or chart.problems):
        say("Style and problems are measured for osu!mania charts only.")
        return
    serious = sum(problem.severity == "problem" for problem in chart.problems)
    say(f"Problems: {serious or 'none'}; warnings: {len(chart.problems) - serious or 'none'}")
    kinds: dict[tuple[str, str], list[Problem]] = defaultdict(list)
    for problem in chart.problems:
        kinds[problem.severity, problem.kind].append(problem)
    for (severity, _), problems in sorted(kinds.items()):
        shown = problems if every_problem else problems[:SHOWN_OF_A_KIND]
        for problem in shown:
            when = "" if problem.time_ms is None else format_time(problem.time_ms)
            say(f"  {when:9} {severity}: {problem.message}")
        if len(shown) < len(problems):
            say(f"  {'':9} and {len(problems) - len(shown)} more like it (--all lists them)")


def _draw(chart: Chart, png: Path, start: str | None, end: str | None) -> None:
    from lanesmith.drawing import draw_chart
    from lanesmith_osu.beatmap import Beatmap
    from lanesmith_osu.files import replace_file
    from lanesmith_osu.lazer import refuse_store
    from lanesmith_osu.timestamps import parse_time

    start_ms, end_ms = (None if time is None else parse_time(time) for time in (start, end))
    if end_ms is not None and end_ms <= (start_ms or 0):
        raise InputError("the range must end after it starts")
    beatmap = Beatmap.read(chart.path)
    if start_ms and start_ms > beatmap.notes.end.max(initial=0):
        raise InputError(f"{chart.path}: has no notes after {start}")
    picture = draw_chart(
        beatmap.notes,
        beatmap.timing if chart.timing else None,
        title=f"{chart.artist} - {chart.title} [{chart.version}]  {chart.stars:.2f} stars",
        start_ms=start_ms,
        end_ms=end_ms,
    )
    refuse_store(png)
    replace_file(png, picture)


def _check_picture_path(png: Path) -> None:
    from PIL import Image

    if png.suffix.lower() != ".png":
        raise InputError(f"{png}: the picture's name must end in .png")
    if not png.exists() or not png.stat().st_size:
        return
    with suppress(OSError, Image.DecompressionBombError), Image.open(png) as existing:
        if existing.info.get("Software") == "Lanesmith":
            return
    raise InputError(f"{png}: a file that Lanesmith did not draw has this name; choose another")


def inspect(
    beatmap: Annotated[Path, typer.Argument(metavar="X.osu", help="A chart, or a mapset folder.")],
    png: Annotated[Path | None, option("Draw the chart into this file.", "FILE.png")] = None,
    start: Annotated[str | None, option("Draw from here.", "TIME", "--from")] = None,
    end: Annotated[str | None, option("Draw up to here.", "TIME", "--to")] = None,
    every_problem: Annotated[bool, option("List every problem.", None, "--all")] = False,
    as_json: Annotated[bool, option("Print JSON.", None, "--json")] = False,
) -> None:
    """Show a chart's stars, style and problems, or draw it."""
    from lanesmith_protocol.charts import ReadChart, ReadSet

    if (start or end) and not png:
        raise InputError("--from and --to choose the part to draw, so they need --png")
    if absolute(beatmap).is_dir():
        if png:
            raise InputError(f"{beatmap}: a folder can't be drawn; name one .osu file")
        contents = run(build(ReadSet, folder=beatmap))
        return (
            say(json.dumps(contents.model_dump(mode="json"))) if as_json else _print_set(contents)
        )
    if png:
        _check_picture_path(absolute(png))
    chart = run(build(ReadChart, beatmap=beatmap))
    if png:
        _draw(chart, absolute(png), start, end)
    if as_json:
        return say(json.dumps(chart.model_dump(mode="json", exclude={"notes"})))
    _print_chart(chart, every_problem)
    if png:
        say(f"Drew {absolute(png)}")


def register(app: typer.Typer) -> None:
    app.command()(inspect)
