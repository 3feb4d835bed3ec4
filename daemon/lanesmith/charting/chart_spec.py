"""One chart to write. Generating, rewriting and translating differ only in what is held fixed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from lanesmith.charting.song import Song
from lanesmith.charting.styles import BarStyles
from lanesmith.representation.plan import CHANNELS
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import star_rating

STAR_TOLERANCE = 0.045
USUAL_INTENSITY = 0.07  # where a new chart's search for its stars ends, on average


@dataclass
class ChartSpec:
    song: Song
    keys: int
    stars: float  # the level that the models are asked for
    styles: BarStyles
    rng: np.random.Generator
    plan_noise: np.ndarray  # bars by channels
    goal: float  # what `rate` should give, within `tolerance`
    tolerance: float = STAR_TOLERANCE
    rate: Callable[[Notes], float] = star_rating
    variety: float = 0.25  # the temperature of the choice of each beat's rhythm
    first_intensity: float = 0.0
    guide: Notes | None = None  # another chart of the song, whose rhythm to follow
    kept: Notes = field(init=False)
    given_plan: np.ndarray = field(init=False)  # normalised; NaN where the Planner decides
    # For each tick:
    open: np.ndarray = field(init=False)  # may get new notes
    required: np.ndarray = field(init=False)  # must have a row
    settled: np.ndarray = field(init=False)  # the kept notes are all that it has
    closed: np.ndarray = field(init=False)  # by lane: may not get a new note
    centre: np.ndarray = field(init=False)  # where from 0 to 1 its row should lie, or NaN

    def __post_init__(self) -> None:
        grid = self.song.grid
        self.kept = Notes.of(self.keys, [], [], [])
        self.given_plan = np.full((grid.bars, len(CHANNELS)), np.nan, np.float32)
        self.open = self.song.playable
        self.required, self.settled = np.zeros((2, grid.ticks), bool)
        self.closed = np.zeros((grid.ticks, self.keys), bool)
        self.centre = np.full(grid.ticks, np.nan, np.float32)


def plan_noise(song: Song, rng: np.random.Generator) -> np.ndarray:
    return rng.standard_normal((song.grid.bars, len(CHANNELS)))
