"""The Python API. It calls the daemon's handlers, in this process, and is quick to import."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar, Unpack

from lanesmith.paths import model_choice, with_absolute_paths

if TYPE_CHECKING:
    from lanesmith.service.handlers.dispatch import Handlers
    from lanesmith_protocol.charts import Chart, Undone
    from lanesmith_protocol.making import Generated, Rewritten
    from lanesmith_protocol.values import Follow, Preset, Request, Result

AnyPath = str | os.PathLike[str]
Progress = Callable[[float, str], None]
R = TypeVar("R", bound="Result")
Number = TypeVar("Number", bound=float)
_STYLE_FIELDS = ("style", "preset", "like", "blend", "fade")
_one_job_at_a_time = threading.RLock()


class Options(TypedDict, total=False):
    """What every function that writes notes takes."""

    style: Mapping[str, float]
    preset: Preset
    like: AnyPath | Sequence[AnyPath]
    blend: Sequence[Mapping[str, Any]]
    fade: Mapping[str, Any]
    follow: Follow
    model: AnyPath
    progress: Progress


class NewChartOptions(Options, total=False):
    """What `generate` and `translate` take besides."""

    rate: float
    od: float
    hp: float
    strict: bool


@dataclass(frozen=True)
class MadeChart:
    """A chart on disk. Its stars are measured, and may differ from those asked for."""

    path: Path  # the .osu, or the .osz that holds it
    stars: float
    seed: int
    written: bool  # False if this very chart was there already
    remarks: tuple[str, ...]  # where it falls short of the request


def generate(
    source: AnyPath,
    keys: int | Iterable[int] | None = None,
    stars: float | Iterable[float] | None = None,
    seed: int | None = None,
    out: AnyPath | None = None,
    *,
    bpm: float | None = None,
    offset_ms: float | None = None,
    hit_sounds: bool | None = None,
    **options: Unpack[NewChartOptions],
) -> list[MadeChart]:
    """Makes each of `stars` in each of `keys`, for a mapset folder, .osu, .osz or audio file."""
    from lanesmith.settings import load_settings
    from lanesmith_protocol.making import Generate

    rest: dict[str, Any] = dict(options)
    style = {name: value for name in _STYLE_FIELDS if (value := rest.pop(name, None))}
    if keys is not None or stars is not None or style:
        levels = load_settings().levels(_listed(keys), _listed(stars), in_saved_style=not style)
        rest["difficulties"] = [level | style for level in levels]
    fields = {"source": source, "seed": seed, "out": out, "bpm": bpm, "offset_ms": offset_ms}
    return _made(_ask(Generate, hit_sounds=hit_sounds, **fields, **rest))


def translate(
    beatmap: AnyPath,
    keys: int | None = None,
    stars: float | Iterable[float] | None = None,
    seed: int | None = None,
    out: AnyPath | None = None,
    **options: Unpack[NewChartOptions],
) -> list[MadeChart]:
    """Writes new difficulties with a chart's rhythm, for other keys, stars, style or speed."""
    from lanesmith_protocol.making import Translate

    fields = {"beatmap": beatmap, "keys": keys, "stars": _listed(stars), "seed": seed, "out": out}
    return _made(_ask(Translate, **fields, **options))


def regenerate(
    beatmap: AnyPath,
    start_ms: float,
    end_ms: float,
    *,
    harder: float = 0,
    stars: float | None = None,
    lanes: Sequence[int] | None = None,
    seed: int | None = None,
    **options: Unpack[Options],
) -> MadeChart:
    """Writes anew the notes that start in a range. Anyone else's chart is copied first."""
    from lanesmith_protocol.making import RegenerateSection

    section = {"start_ms": start_ms, "end_ms": end_ms, "lanes": lanes, "harder": harder}
    return _rewritten(
        _ask(RegenerateSection, beatmap=beatmap, stars=stars, seed=seed, **section, **options)
    )


def complete(
    beatmap: AnyPath,
    *,
    from_ms: float | None = None,
    keep_lanes: Sequence[int] | None = None,
    stars: float | None = None,
    seed: int | None = None,
    **options: Unpack[Options],
) -> MadeChart:
    """Keeps part of a chart and writes the rest. By default it fills the gaps."""
    from lanesmith_protocol.making import Complete

    kept = {"from_ms": from_ms, "keep_lanes": keep_lanes}
    return _rewritten(_ask(Complete, beatmap=beatmap, stars=stars, seed=seed, **kept, **options))


def inspect(beatmap: AnyPath) -> Chart:
    """A chart's metadata, notes, stars, style and problems."""
    from lanesmith_protocol.charts import ReadChart

    return _ask(ReadChart, beatmap=beatmap)


def remove(beatmap: AnyPath) -> None:
    """Removes one of Lanesmith's charts, as a change that can be undone."""
    from lanesmith_protocol.charts import Remove

    _ask(Remove, beatmap=beatmap)


def undo(path: AnyPath | None = None) -> Undone:
    """Takes back the last change, or only what the last one did to this file or folder."""
    from lanesmith_protocol.charts import Undo

    return _ask(Undo, path=path)


def redo(path: AnyPath | None = None) -> Undone:
    """Takes back the last undo."""
    from lanesmith_protocol.charts import Redo

    return _ask(Redo, path=path)


def _ask(kind: type[Request[R]], **fields: Any) -> R:
    from lanesmith_protocol.errors import LanesmithError, cause_first

    try:
        return _handle(kind, fields)
    except LanesmithError as error:
        error.args = (cause_first(str(error)),)
        raise


def _handle(kind: type[Request[R]], fields: Mapping[str, Any]) -> R:
    from lanesmith_protocol import home
    from lanesmith_protocol.messages import validate

    given = {name: value for name, value in fields.items() if value is not None}
    progress = given.pop("progress", None)
    if "model" in given:
        given["model"] = model_choice(os.fspath(given["model"]))
    request = validate(kind, with_absolute_paths(given))
    if not request.is_job:
        return _handlers(home.data_dir()).handle(request)
    from threadpoolctl import ThreadpoolController

    with _one_job_at_a_time:
        handlers = _handlers(home.data_dir())  # loads NumPy, so that its threads are found
        # Those threads would spin on the cores that torch's need.
        with ThreadpoolController().select(internal_api="openblas").limit(limits=1):
            return handlers.handle(request, progress)


@lru_cache(maxsize=1)
def _handlers(data_dir: Path) -> Handlers:
    """They keep the models loaded, for as long as LANESMITH_HOME stays the same."""
    from lanesmith.service.handlers.dispatch import Handlers

    return Handlers()


def _listed(values: Number | Iterable[Number] | None) -> list[Number] | None:
    return None if values is None else list(values) if isinstance(values, Iterable) else [values]


def _made(made: Generated) -> list[MadeChart]:
    return [
        MadeChart(each.path, each.stars, made.seed, each.new, (*made.remarks, *each.remarks))
        for each in made.difficulties
    ]


def _rewritten(result: Rewritten) -> MadeChart:
    assert result.path
    return MadeChart(result.path, result.stars, result.seed, result.changed, tuple(result.remarks))
