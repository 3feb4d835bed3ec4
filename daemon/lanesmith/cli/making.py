"""The commands that make new difficulties."""

from __future__ import annotations

import json
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lanesmith.cli.common import Runner, complain, numbers, progress_bar, run, say
from lanesmith.cli.options import (
    BeatmapArgument,
    Fields,
    Follow,
    Hp,
    Model,
    Od,
    Out,
    Rate,
    Seed,
    Strict,
    StyleOptions,
    build,
    option,
    with_style,
)
from lanesmith.paths import model_choice, with_absolute_paths
from lanesmith_osu.errors import InputError
from lanesmith_protocol.errors import DaemonUnavailable, InvalidParams, LanesmithError

if TYPE_CHECKING:
    from lanesmith_protocol.making import Generate, Generated

MAX_BATCH_BYTES = 64 * 2**20
KeysList = Annotated[str | None, option("Key counts from 4 to 9, such as 4,7. Default: 4.", "LIST")]
StarsList = Annotated[
    str | None, option("Star ratings from 1 to 10. Default: 1.5,2.5,3.5,4.5.", "LIST")
]


def report(made: Generated) -> None:
    say(f"{made.title} (seed {made.seed})")
    for chart in made.difficulties:
        name = f"[{chart.version}]" if chart.path == made.location else chart.path.name
        already = "" if chart.new else "  (already there)"
        say(f"  {chart.keys}K {chart.stars:5.2f} stars  {name}{already}")
        for remark in chart.remarks:
            say(f"      note: {remark}")
    for remark in made.remarks:
        say(f"  note: {remark}")
    say(f"  in {made.location}")


def _difficulties(style: StyleOptions, keys: str | None, stars: str | None) -> list[Fields] | None:
    """What the options ask for; the saved defaults fill in the rest."""
    if keys is None and stars is None and style == StyleOptions():
        return None
    from lanesmith.settings import load_settings
    from lanesmith_protocol.making import MAX_DIFFICULTIES

    saved = load_settings()
    key_counts = (
        saved.keys if keys is None else numbers(keys.upper().replace("K", ""), int, "--keys")
    )
    ladder = saved.stars if stars is None else numbers(stars, float, "--stars")
    levels = saved.levels(key_counts, ladder, in_saved_style=style == StyleOptions())
    if len(levels) > MAX_DIFFICULTIES:
        raise InputError(f"that is {len(levels)} difficulties; the limit is {MAX_DIFFICULTIES}")
    styles = style.fields(len(ladder), len(key_counts))
    return [level | each for level, each in zip(levels, styles, strict=True)]


@with_style
def generate(
    style: StyleOptions,
    source: Annotated[Path, typer.Argument(help="A mapset folder, .osu, .osz or audio file.")],
    keys: KeysList = None,
    stars: StarsList = None,
    seed: Seed = None,
    out: Out = None,
    osz: Annotated[bool, option("Write a new .osz, as osu!lazer needs.", None, "--osz")] = False,
    bpm: Annotated[float | None, option("The tempo, in place of finding it.", "X")] = None,
    offset: Annotated[float | None, option("The time of a downbeat.", "MS")] = None,
    rate: Rate = None,
    od: Od = None,
    hp: Hp = None,
    strict: Strict = False,
    follow: Follow = None,
    hit_sounds: Annotated[
        bool | None,
        option("The set's own, or else learned ones.", None, "--hit-sounds/--no-hit-sounds"),
    ] = None,
    model: Model = None,
) -> None:
    """Make difficulties for a mapset or a song.

    They go into the mapset's folder; a song or an .osz gets a new set beside it.
    A style option takes one value, or one for each star level: --stars 2,4 --ln 0,0.4
    """
    from lanesmith_protocol.making import Generate

    request = build(
        Generate,
        source=source,
        difficulties=_difficulties(style, keys, stars),
        seed=seed,
        out=out,
        osz=osz,
        bpm=bpm,
        offset_ms=offset,
        rate=rate,
        od=od,
        hp=hp,
        strict=strict or None,
        follow=follow and follow.lower(),
        hit_sounds=hit_sounds,
        model=model_choice(model),
    )
    report(run(request))


def _batch_lines(file: Path) -> list[tuple[int, str]]:
    from lanesmith_osu.files import read_file

    data = read_file(file, MAX_BATCH_BYTES)
    try:
        text = data.decode(json.detect_encoding(data))  # PowerShell writes UTF-16
    except UnicodeDecodeError:
        raise InputError(f"{file}: not UTF-8 text") from None
    lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines:
        raise InputError(f"{file}: has no requests")
    return lines


def _batch_request(line: str, model: str | None) -> Generate:
    from lanesmith_protocol.making import Generate
    from lanesmith_protocol.messages import validate

    try:
        fields = with_absolute_paths(json.loads(line))
    except (ValueError, RecursionError) as error:
        raise InvalidParams(f"not JSON: {getattr(error, 'msg', 'too large')}") from None
    request = validate(Generate, fields)
    return request.model_copy(update={"model": model_choice(request.model or model)})


def batch(
    file: Annotated[Path, typer.Argument(metavar="FILE.jsonl", help="One request a line.")],
    model: Model = None,
) -> None:
    """Run many generate requests, with the models loaded once."""
    lines = _batch_lines(file)
    failures, weights, started = 0, "", time.perf_counter()
    with Runner() as runner, progress_bar() as progress:
        for index, (number, line) in enumerate(lines):

            def advance(fraction: float, message: str, index: int = index) -> None:
                progress((index + fraction) / len(lines), f"{index + 1}/{len(lines)} {message}")

            try:
                made = runner.run(_batch_request(line, model), advance)
            except DaemonUnavailable:
                raise
            except Exception as error:  # noqa: BLE001 - one song must not end the batch
                expected = isinstance(error, LanesmithError)
                complain(error if expected else repr(error), f"{file}:{number}: ")
                failures += 1
                continue
            if made.model != weights:
                weights = made.model
                say(f"Weights: {weights}")
            report(made)
    seconds = time.perf_counter() - started
    say(f"{len(lines) - failures} of {len(lines)} requests done in {seconds:.1f} s.")
    if failures:
        raise typer.Exit(1)


@with_style
def translate(
    style: StyleOptions,
    beatmap: BeatmapArgument,
    keys: Annotated[int | None, option("The new key count, 4 to 9.", "N")] = None,
    stars: Annotated[str | None, option("The new ratings, such as 1.5,2.3,3.2.", "LIST")] = None,
    rate: Rate = None,
    od: Od = None,
    hp: Hp = None,
    strict: Strict = False,
    seed: Seed = None,
    out: Out = None,
    model: Model = None,
) -> None:
    """Rewrite a chart's rhythm for other keys, stars or style, or change its speed."""
    from lanesmith_protocol.making import Translate

    request = build(
        Translate,
        beatmap=beatmap,
        keys=keys,
        stars=None if stars is None else numbers(stars, float, "--stars"),
        rate=rate,
        od=od,
        hp=hp,
        strict=strict or None,
        seed=seed,
        out=out,
        model=model_choice(model),
        **style.fields()[0],
    )
    report(run(request))


def demo(
    keys: KeysList = None,
    stars: StarsList = None,
    out: Annotated[Path, option("Where the mapset goes.", "DIR")] = Path("lanesmith-demo"),
    seed: Annotated[int, option("The same seed gives the same chart.", "N")] = 1,
    model: Model = None,
) -> None:
    """Synthesise a short song and chart it, from the audio alone."""
    from tempfile import TemporaryDirectory

    from lanesmith.demo_song import DemoSong
    from lanesmith_protocol.making import Generate

    with TemporaryDirectory(prefix="lanesmith-") as scratch:
        request = build(
            Generate,
            source=Path(scratch, "demo.mp3"),
            difficulties=_difficulties(StyleOptions(), keys, stars),
            seed=seed,
            out=out,
            model=model_choice(model),
        )
        DemoSong().write(request.source)
        made = run(request)
    report(made)
    if made.location.is_dir():
        say("To play it, copy that folder into osu!'s Songs folder and press F5 in song select.")
        say("For osu!lazer, run the demo with --out demo.osz and open that file.")


def register(app: typer.Typer) -> None:
    for command in (generate, batch, translate, demo):
        app.command()(command)
