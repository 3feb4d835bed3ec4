"""What the engine is asked for, and what it answers. Importing this loads no torch."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from lanesmith_osu.notes import Notes
from lanesmith_osu.timing import Timing

# Called with the share done and what is going on. It may raise, which cancels the work.
Progress = Callable[[float, str], None]
Layer = Literal["melody", "drums"]


@dataclass(frozen=True)
class StyleExample:
    """A chart to take the style of. Several are mixed by weight."""

    notes: Notes
    timing: Timing
    weight: float = 1.0


@dataclass(frozen=True)
class Style:
    """How a chart should play. `axes` overrides `presets`, which are mixed with `like`."""

    axes: Mapping[str, float] = field(default_factory=dict)
    presets: Mapping[str, float] = field(default_factory=dict)  # name to weight
    like: Sequence[StyleExample] = ()


@dataclass(frozen=True)
class Fade:
    """A change to another style: gradual between the two times, and kept after them."""

    to: Style
    start_ms: float
    end_ms: float


@dataclass(frozen=True)
class Target:
    """One difficulty to make."""

    keys: int
    stars: float
    style: Style = Style()
    fade: Fade | None = None
    follow: Layer | None = None
    strict: bool = False  # breach no guideline, whatever the style asks for


@dataclass(frozen=True)
class Stroke:
    """A curve drawn over some bars: (ms, value) points, joined by straight lines."""

    channel: str  # "stars" or a style axis
    start_ms: float
    end_ms: float
    points: Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Rewrite:
    """Which notes of a chart to write anew, and how. What is left open follows the chart."""

    ranges: Sequence[tuple[float, float]]  # notes with start_ms <= start < end_ms
    lanes: Sequence[int] | None = None  # None is all of them
    locked: Sequence[tuple[int, int]] = ()  # (start, lane) of notes to keep wherever they are
    harder: float = 0.0  # stars to add within the ranges; negative is easier
    stars: float | None = None  # the level to write at, in place of the chart's own
    style: Style = Style()
    fade: Fade | None = None
    follow: Layer | None = None
    strokes: Sequence[Stroke] = ()


@dataclass(frozen=True)
class Made:
    """A whole chart, with its stars and style as measured."""

    notes: Notes
    stars: float
    style: dict[str, float]
    remarks: tuple[str, ...] = ()  # where it falls short of the request, in plain words
