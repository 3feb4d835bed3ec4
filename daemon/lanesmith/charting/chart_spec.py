"""One chart to write. Generating, rewriting and translating differ only in what is held fixed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from lanesmith.charting.goals import Goal
from lanesmith.charting.song import Song
from lanesmith.charting.styles import BarStyles
from lanesmith.charting.targets import Layer
from lanesmith.noter.masked_chart import Bounds
from lanesmith.representation.plan import CHANNELS, RATE, STARS
from lanesmith.representation.rows import EMPTY
from lanesmith.representation.style_axes import AXES, FEW_DELAYS, style_counts
from lanesmith_osu.notes import Notes


@dataclass
class ChartSpec:
    song: Song
    keys: int
    stars: float  # the level that the networks are asked for
    styles: BarStyles
    rng: np.random.Generator
    plan_noise: np.ndarray  # bars by channels
    goals: list[Goal]
    guide: Notes | None = None  # another chart of the song, whose rhythm to follow
    follow: Layer | None = None
    strict: bool = False  # it may breach no guideline
    source: Notes | None = None  # the chart that it is a translation of
    has_asked_stars: bool = True  # and not only those of its source
    finish: Callable[[Notes], Notes] | None = None  # makes new notes playable in its own way
    kept: Notes = field(init=False)
    given_plan: np.ndarray = field(init=False)  # normalised; NaN where the Planner decides
    settled: np.ndarray = field(init=False)  # for each tick: the kept notes are all that it has
    bounds: Bounds = field(init=False)

    def __post_init__(self) -> None:
        grid = self.song.grid
        self.kept = Notes.of(self.keys, [], [], [])
        self.given_plan = np.full((grid.bars, len(CHANNELS)), np.nan, np.float32)
        self.settled = np.zeros(grid.ticks, bool)
        # A broken chord's later notes have no sounds of their own.
        breaks_chords = self.styles.highest_asked.get("delay", 0) > FEW_DELAYS
        self.bounds = Bounds(
            kept=np.full((grid.ticks, self.keys), EMPTY, np.int16),
            open=self.song.audible if breaks_chords else self.song.playable,
            required=np.zeros(grid.ticks, bool),
            closed=np.zeros((grid.ticks, self.keys), bool),
            centre=np.full(grid.ticks, np.nan, np.float32),
            fewest=np.zeros((grid.ticks, 2), np.int8),
            most=np.full((grid.ticks, 2), self.keys, np.int8),
        )

    @property
    def is_new(self) -> bool:
        return self.source is None and not len(self.kept) and not self.settled.any()

    @property
    def has_free_level(self) -> np.ndarray:
        """For each bar: neither its stars nor its rows are given, nor asked to be broken chords."""
        breaks_chords = self.styles.shares[:, AXES.index("delay")] > FEW_DELAYS
        return np.isnan(self.given_plan[:, [STARS, RATE]]).all(1) & ~breaks_chords

    def style_of(self, notes: Notes) -> tuple[np.ndarray, np.ndarray]:
        """By AXES: the shares that were asked for, and those of the new notes."""
        grid, styles = self.song.grid, self.styles
        asked = styles.shares[grid.bar_at(notes.rows), : len(AXES)]
        is_judged = np.isfinite(asked) & ~self.settled[grid.nearest_ticks(notes.rows), None]
        counted, possible = (counts * is_judged for counts in style_counts(notes, grid.timing))
        got = counted.sum(0) / possible.sum(0).clip(1)
        # A kind of hold that was asked for is missed if there are no holds at all.
        weight = np.where(possible.any(0), possible, is_judged)
        wanted = (np.nan_to_num(asked) * weight).sum(0) / weight.sum(0).clip(1)
        return wanted, got


def plan_noise(song: Song, rng: np.random.Generator) -> np.ndarray:
    return rng.standard_normal((song.grid.bars, len(CHANNELS)))
