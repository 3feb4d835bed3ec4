"""Charts for a song that is played faster or slower."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import PurePosixPath

import numpy as np

from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.document import Document
from lanesmith_osu.lines import HOLD, SPINNER, TimingPoint, number, number_text, parse_break
from lanesmith_osu.names import legal_name
from lanesmith_osu.sounds import sample_events
from lanesmith_osu.timing import Timing

_FIRST_FORMAT_WITHOUT_OFFSET = 5
_DIVISORS = np.array([1, 2, 4, 3, 6, 8, 12, 16, 5, 7, 9])  # the likeliest first
_SNAPPED_MS = 2
_OUR_ENDING = re.compile(r" [\d.]+x \(Lanesmith\)( \(\d+\))?$")


def audio_name_at_rate(name: str, rate: float) -> str:
    stem = _OUR_ENDING.sub("", PurePosixPath(name).stem).replace(",", "")
    return f"{legal_name(stem, 60)} {rate:g}x (Lanesmith).ogg"


def is_rate_audio_name(name: str) -> bool:
    return name.endswith(".ogg") and bool(_OUR_ENDING.search(name.removesuffix(".ogg")))


def timing_at_rate(timing: Timing, rate: float) -> Timing:
    return Timing(
        tuple(
            red._replace(time=red.time / rate, beat_length=red.beat_length / rate)
            for red in timing.reds
        )
    )


def times_at_rate(times: np.ndarray, timing: Timing, rate: float) -> np.ndarray:
    """A snapped time is scaled from its tick, or its rounding would grow until it is unsnapped."""
    distinct, index = np.unique(times, return_inverse=True)
    reds = np.array([timing.red_at(time)[:2] for time in distinct.tolist()]).reshape(-1, 2)
    origin, step = reds[:, 0], reds[:, 1] / _DIVISORS[:, None]
    ticks = origin + ((distinct - origin) / step).round() * step
    is_near = np.abs(ticks - distinct) < _SNAPPED_MS
    exact = np.where(is_near.any(0), ticks[is_near.argmax(0), np.arange(len(distinct))], distinct)
    return np.floor(exact / rate + 1e-6).astype(np.int64)[index].reshape(times.shape)


def _cells(line: str) -> list[str]:
    return line.partition("//")[0].rstrip().split(",")


def _timing_lines(beatmap: Beatmap, rate: float) -> list[str]:
    lines = []
    for cells in map(_cells, beatmap.lines("TimingPoints")):
        with suppress(ValueError, IndexError):
            point = TimingPoint.parse(",".join(cells), beatmap.offset)
            length = number_text(point.beat_length / rate) if point.beat_length > 0 else cells[1]
            lines.append(",".join([number_text(point.time / rate), length, *cells[2:]]))
    return lines


def _object_lines(beatmap: Beatmap, rate: float) -> list[str]:
    """A slider's length in time follows its red line."""
    reds = Timing(tuple(beatmap.reds))  # notes may be snapped to scroll effects too
    times = times_at_rate(beatmap.object_columns[:2].T, reds, rate).tolist()
    lines = []
    for (line, found), (start, end) in zip(beatmap.objects, times, strict=True):
        cells = _cells(line)
        cells[2] = str(start)
        if found.kind in (HOLD, SPINNER) and len(cells) > 5 and cells[5]:
            cells[5] = ":".join([str(max(start, end)), *cells[5].split(":")[1:]])
        lines.append(",".join(cells))
    return lines


def _sample_events(beatmap: Beatmap, rate: float) -> list[str]:
    lines = []
    for kind, *cells in map(_cells, sample_events(beatmap)):
        with suppress(ValueError, IndexError):
            time = (number(cells[0]) + beatmap.offset) / rate
            lines.append(",".join([kind, f"{time:.0f}", *cells[1:]]))
    return lines


def chart_at_rate(beatmap: Beatmap, rate: float) -> Beatmap:
    """The same chart with all of its times scaled, but without its video and storyboard."""
    document = Document.of(beatmap)
    document.format_version = max(beatmap.format_version, _FIRST_FORMAT_WITHOUT_OFFSET)
    if beatmap.preview_ms >= 0:
        document.set("General", PreviewTime=int(beatmap.preview_ms / rate))
    for key, _, times in (line.partition(":") for line in beatmap.lines("Editor")):
        if key.strip() == "Bookmarks":
            marks = (int(time) / rate for time in re.findall(r"-?\d{1,10}", times))
            document.set("Editor", Bookmarks=",".join(f"{mark:.0f}" for mark in marks))
    breaks = filter(None, (parse_break(line, beatmap.offset) for line in beatmap.lines("Events")))
    document.set_events(beatmap.background_filename, [(a / rate, b / rate) for a, b in breaks])
    document.sections["Events"] += _sample_events(beatmap, rate)
    document.sections["TimingPoints"] = _timing_lines(beatmap, rate)
    document.sections["HitObjects"] = _object_lines(beatmap, rate)
    return Beatmap.parse(document.pack(), beatmap.path)
