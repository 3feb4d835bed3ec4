"""From a style (axes, presets and examples) to what each bar is asked for."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress

import numpy as np
import torch

from lanesmith.charting.model import Model
from lanesmith.charting.presets import FEWEST_KEYS_FOR_BRACKETS, PRESETS
from lanesmith.charting.targets import Fade, Style, StyleExample
from lanesmith.noter.lanes import HABITS, habit_patches
from lanesmith.representation.rows import Rows
from lanesmith.representation.style_axes import AXES, STEERED_AXES, measure_style
from lanesmith_osu.errors import InputError
from lanesmith_osu.grid import BeatGrid

ZONE_BARS = 4
_PATCHES = 1024
_FEWEST_HOLDS = 8  # fewer say nothing about how a mapper writes them


@dataclass
class BarStyles:
    """The first three are for each bar."""

    shares: np.ndarray  # by STEERED_AXES; NaN leaves it to the models
    habits: np.ndarray
    zone: np.ndarray  # the shares are met within each zone
    is_asked: np.ndarray  # for each axis: by the user, and not by default

    @property
    def highest_asked(self) -> dict[str, float]:
        highest = np.nan_to_num(self.shares).max(0).tolist()
        return dict(compress(zip(STEERED_AXES, highest, strict=True), self.is_asked))

    def vary_by_bar(self) -> None:
        self.zone = np.arange(len(self.zone)) // ZONE_BARS

    def draw(self, axis: str, shares: np.ndarray) -> None:
        """Asks for these shares, in the bars where they aren't NaN."""
        is_drawn = np.isfinite(shares)
        self.shares[is_drawn, AXES.index(axis)] = shares[is_drawn]
        self.is_asked[AXES.index(axis)] = True
        self.vary_by_bar()


def bar_middles(grid: BeatGrid) -> np.ndarray:
    return (grid.bar_edges[1:] + grid.bar_edges[:-1]) / 2


def habits_of(model: Model, rows: Rows, grid: BeatGrid) -> np.ndarray:
    patches = habit_patches(rows, grid, _PATCHES, np.random.default_rng(0))
    return model.lanes.habits(torch.from_numpy(patches).to(model.device)).float().cpu().numpy()


def style_shown_by(example: StyleExample) -> dict[str, float]:
    style = measure_style(example.notes, example.timing)
    if example.notes.is_hold.sum() < _FEWEST_HOLDS:
        del style["inverse"], style["short_ln"]
    return style


def _resolve(
    model: Model, style: Style, typical: dict[str, float]
) -> tuple[np.ndarray, np.ndarray | None]:
    """The style's shares (NaN where it has none) and its style vector."""
    if unknown := [name for name in style.presets if name not in PRESETS]:
        raise InputError(f"no preset named {unknown[0]!r} (presets: {', '.join(PRESETS)})")
    if any(not len(example.notes) for example in style.like):
        raise InputError("a chart to take the style from has no notes")
    mix = [(PRESETS[name], weight) for name, weight in style.presets.items()]
    mix += [(style_shown_by(example), example.weight) for example in style.like]
    total = sum(weight for _, weight in mix) or 1
    axes = {
        axis: sum(weight * (typical | part)[axis] for part, weight in mix) / total
        for axis in STEERED_AXES
        # The last ones have no typical value to fill in with.
        if mix and (any if axis in AXES else all)(axis in part for part, _ in mix)
    } | dict(style.axes)
    habits = None
    for example in style.like:
        grid = BeatGrid.over(example.timing, float(example.notes.end.max()) + 1000)
        own = habits_of(model, Rows.from_notes(example.notes, grid), grid) * example.weight / total
        habits = own if habits is None else habits + own
    return np.array([axes.get(axis, np.nan) for axis in STEERED_AXES]), habits


def bar_styles(
    model: Model,
    grid: BeatGrid,
    keys: int,
    stars: float,
    style: Style,
    fade: Fade | None = None,
    own_style: Mapping[str, float] | None = None,
    own_habits: np.ndarray | None = None,
) -> BarStyles:
    """A chart that is being rewritten gives its own style and habits, for what the style omits."""
    if keys < FEWEST_KEYS_FOR_BRACKETS and any(
        "bracket" in s.presets for s in (style, fade.to if fade else style)
    ):
        raise InputError(
            f"the bracket preset needs three fingers a hand, so 6K or more, not {keys}K"
        )
    real = model.real_styles(keys, stars)
    typical = {axis: levels[1] for axis, levels in real.items()}
    typical |= own_style or {}
    usual = np.array([typical.get(axis, 0) for axis in STEERED_AXES])
    usual_habits = np.zeros(HABITS) if own_habits is None else own_habits
    resolved = [_resolve(model, part, typical) for part in (style, fade.to if fade else style)]
    shares = np.array([part for part, _ in resolved])
    habits = np.array([usual_habits if part is None else part for _, part in resolved])
    # Holds are always counted out, so their share is never left open.
    is_asked = ~np.isnan(shares).all(0)
    is_set = is_asked | (np.array(STEERED_AXES) == "ln")
    if not shares[:, AXES.index("ln")].max() >= 0 and (np.nan_to_num(shares[:, 1:3]) > 0).any():
        usual[AXES.index("ln")] = max(typical["ln"], 0.15)  # a kind of hold was asked for
    shares = np.where(is_set & np.isnan(shares), usual, shares)
    middles = bar_middles(grid)
    faded = np.interp(middles, [fade.start_ms, fade.end_ms], [0, 1]) if fade else middles * 0
    mix = np.c_[1 - faded, faded]
    styles = BarStyles(
        shares=mix @ shares,
        habits=(mix @ habits).astype(np.float32),
        zone=np.zeros(grid.bars, int),
        is_asked=is_asked,
    )
    if fade:
        styles.vary_by_bar()
    return styles
