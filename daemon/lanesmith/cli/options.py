"""Options that several commands take, and turning them into a request's fields."""

from __future__ import annotations

import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, get_args

import typer

from lanesmith.cli.common import numbers
from lanesmith.paths import absolute
from lanesmith_osu.errors import InputError
from lanesmith_protocol.errors import InvalidParams

if TYPE_CHECKING:
    from pydantic import BaseModel

M = TypeVar("M", bound="BaseModel")
Fields = dict[str, Any]


def option(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar)


BeatmapArgument = Annotated[Path, typer.Argument(metavar="X.osu", help="A difficulty.")]
Seed = Annotated[int | None, option("The same seed gives the same chart. Default: random.", "N")]
Model = Annotated[str | None, option("A model that you trained: its name or folder.", "NAME")]
Out = Annotated[
    Path | None, option("Make this a playable folder, or with .osz, an archive.", "DIR")
]
Rate = Annotated[float | None, option("The song's speed, 0.5 to 2. Its pitch stays.", "X")]
Od = Annotated[float | None, option("Overall difficulty, 0 to 10. Default: by level.", "X")]
Hp = Annotated[float | None, option("HP drain, 0 to 10. Default: by level.", "X")]
Follow = Annotated[str | None, option("What the rows follow: melody or drums.", "LAYER")]
Strict = Annotated[bool, option("Breach no ranking guideline of Easy to Hard.", None, "--strict")]


@dataclass(frozen=True)
class StyleOptions:
    """An axis or the preset may be a list, with one entry for each difficulty."""

    ln: Annotated[str | None, option("Share of notes that are holds, 0 to 1.", "X")] = None
    inverse: Annotated[str | None, option("Share of holds that fill their gap.", "X")] = None
    short_ln: Annotated[str | None, option("Share of holds that are short.", "X")] = None
    jack: Annotated[str | None, option("Share of notes that repeat a lane.", "X")] = None
    delay: Annotated[str | None, option("Share of rows that are broken chords.", "X")] = None
    chords: Annotated[str | None, option("Share of rows with several notes.", "X")] = None
    preset: Annotated[
        str | None,
        option(
            "stream, jumpstream, handstream, chordjack, bracket (6K up), ln or inverse.", "NAME"
        ),
    ] = None
    like: Annotated[
        list[Path] | None, option("Take the style of this chart. Can be repeated.", "X.osu")
    ] = None
    blend: Annotated[
        list[str] | None, option("Mix in a preset or a chart. Can be repeated.", "STYLE=WEIGHT")
    ] = None
    fade_to: Annotated[
        str | None, option("Change gradually to this preset or chart's style.", "STYLE")
    ] = None
    fade: Annotated[
        str | None, option("When that change happens, such as 0:30-1:00.", "FROM-TO")
    ] = None

    def fields(self, count: int = 1, repeats: int = 1) -> list[Fields]:
        """The style of each of `count` star levels, on each of `repeats` key counts."""
        from lanesmith_protocol.values import Style

        shared = {
            "like": [absolute(path) for path in self.like or ()],
            "blend": [_weighted(part) for part in self.blend or ()],
            "fade": self._fade(),
        }
        each = {axis: self._each(axis, count, repeats) for axis in Style.model_fields}
        styles = []
        for index, preset in enumerate(self._each("preset", count, repeats)):
            axes = {
                axis: numbers(values[index], float, _flag(axis))[0]
                for axis, values in each.items()
                if values[index]
            }
            style = {"style": axes, "preset": preset.lower(), **shared}
            styles.append({name: value for name, value in style.items() if value})
        return styles

    def _each(self, name: str, count: int, repeats: int) -> list[str]:
        text = getattr(self, name) or ""
        values = ["" if part.strip() == "-" else part.strip() for part in text.split(",")]
        if len(values) not in (1, count, count * repeats):
            wanted = f", or one for each of the {count} star levels" if count > 1 else ""
            raise InputError(f"{_flag(name)} {text}: give one value{wanted}")
        return values * (count * repeats // len(values))

    def _fade(self) -> Fields | None:
        from lanesmith_osu.timestamps import parse_time

        if self.fade_to is None and self.fade is None:
            return None
        start, dash, end = (self.fade or "").partition("-")
        if not (self.fade_to and dash):
            raise InputError("a fade needs both options: --fade-to chordjack --fade 0:30-1:00")
        to = {"blend": [_ingredient(self.fade_to)]}
        return {"to": to, "start_ms": parse_time(start), "end_ms": parse_time(end)}


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _ingredient(text: str) -> Fields:
    from lanesmith_protocol.values import Preset

    if text.lower() in get_args(Preset):
        return {"preset": text.lower()}
    if not absolute(text).is_file():
        raise InputError(f"{text}: neither a file nor a preset ({', '.join(get_args(Preset))})")
    return {"like": absolute(text)}


def _weighted(text: str) -> Fields:
    weighted = re.fullmatch(r"(.+)=(-?\d*\.?\d+)", text)
    if weighted is None:
        return _ingredient(text)
    return {**_ingredient(weighted[1]), "weight": float(weighted[2])}


def with_style(command: Callable[..., None]) -> Callable[..., None]:
    """Shows typer the fields of StyleOptions in place of the command's first parameter."""
    own = list(inspect.signature(command, eval_str=True).parameters.values())[1:]
    added = inspect.signature(StyleOptions, eval_str=True).parameters

    @functools.wraps(command)
    def run(**values: Any) -> None:
        command(StyleOptions(**{name: values.pop(name) for name in added}), **values)

    parameters = [*own, *added.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def build(request: type[M], **fields: Any) -> M:
    """A request from the fields that were given. Its errors speak of options, not of JSON."""
    from lanesmith_protocol.messages import validate

    fields = {name: absolute(v) if isinstance(v, Path) else v for name, v in fields.items()}
    try:
        return validate(request, {name: v for name, v in fields.items() if v is not None})
    except InvalidParams as error:
        first = str(error).partition("; ")[0]
        named = r"^(?:difficulties\[\d+\]\.)?(?:style\.)?(\w+?)(?:_ms)?\b[^ ]*: "
        raise InputError(re.sub(named, lambda found: _flag(found[1]) + " ", first)) from None
