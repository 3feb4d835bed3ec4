"""From specs to plans: the Planner's draw, brought exactly to the style that was asked for."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from lanesmith.charting.chart_spec import ChartSpec
from lanesmith.noter.pacing import heard_sizes, row_chances
from lanesmith.noter.sampling import Sampling
from lanesmith.planner.model import Planner, describe_request
from lanesmith.planner.sampling import sample_plans
from lanesmith.representation.plan import (
    CHANNELS,
    CHORDS,
    INVERSE,
    LN,
    RATE,
    SHORT_LN,
    SIZE,
    STARS,
    denormalise,
    describe_chart,
)
from lanesmith.representation.style_axes import AXES, STEERED_AXES
from lanesmith_osu.grid import TICKS_PER_BEAT

_HALVINGS, _WIDEST_LOG_SCALE = 16, 8.0
# How real charts' rows a second grow with their local stars; the rest comes from chords.
_RATE_EXPONENT = 0.6


def _requests(spec: ChartSpec) -> np.ndarray:
    description = describe_chart(spec.keys, spec.stars)
    asked = spec.styles.shares[:, : len(AXES)]
    kinds, kind = np.unique(np.nan_to_num(asked, nan=-1), axis=0, return_inverse=True)
    styles = ({a: v for a, v in zip(AXES, row, strict=True) if v >= 0} for row in kinds)
    return np.stack([describe_request(description, style) for style in styles])[kind]


def draw_plans(planner: Planner, specs: Sequence[ChartSpec], sampling: Sampling) -> np.ndarray:
    """Charts by bars by channels, for specs on one song."""
    temperature = np.full(len(CHANNELS), sampling.level_temperature)
    temperature[LN:CHORDS] = sampling.habit_temperature
    columns = [(_requests(spec), spec.given_plan, spec.plan_noise * temperature) for spec in specs]
    inputs = map(np.stack, zip(*columns, strict=True))
    plans = denormalise(sample_plans(planner, specs[0].song.music, *inputs))
    plans[..., LN] **= sampling.hold_contrast  # `in_style` scales it back to its share
    if not sampling.plan:
        played = plans[..., [RATE]] ** 0.5
        plans[:] = (plans * played).sum(1, keepdims=True) / played.sum(1, keepdims=True)
    return plans


def as_heard(
    plan: np.ndarray, spec: ChartSpec, scores: np.ndarray, sampling: Sampling
) -> np.ndarray:
    """With each bar's rows and size drawn towards what the rhythm part hears for this very chart.

    It knows nothing of a level or of chords that were asked for, so those stay as planned.
    """
    song, grid, is_free = spec.song, spec.song.grid, spec.has_free_level
    if song.heard is None or not is_free.any():
        return plan
    chance, bar = row_chances(scores, song.playable), grid.bar_of_beat.repeat(TICKS_PER_BEAT)
    rows = np.bincount(bar, chance) + 1e-3
    size = (np.bincount(bar, chance * heard_sizes(scores)) + 1e-3) / rows
    size *= np.average(plan[:, SIZE], weights=rows) / np.average(size, weights=rows)
    heard, share = np.c_[rows * 1000 / np.diff(grid.bar_edges), size], sampling.plan_share
    mixed = plan.copy()
    mixed[:, [RATE, SIZE]] = plan[:, [RATE, SIZE]] ** share * heard ** (1 - share)
    has_free_chords = np.isnan(spec.styles.shares[:, CHORDS - LN])
    fuller = (mixed[:, SIZE] * sampling.fuller).clip(1)
    mixed[:, SIZE] = np.where(has_free_chords, fuller, plan[:, SIZE])
    return np.where(is_free[:, None], mixed, plan)


def shared_out(planned: np.ndarray, asked: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Each bar's share of one axis: as `planned`, but scaled so that they add up to `asked`."""
    if np.isnan(asked).any() or np.ptp(asked[weight > 0] if weight.any() else 0):
        return np.where(np.isnan(asked), planned, asked)  # it was asked for bar by bar
    log_scale, step = 0.0, _WIDEST_LOG_SCALE / 2
    for _ in range(_HALVINGS):
        shares = ((planned + 0.002) * np.exp(log_scale)).clip(max=1)
        log_scale, step = (
            log_scale + (step if shares @ weight < asked @ weight else -step),
            step / 2,
        )
    return np.where(weight > 0, shares, planned)


def in_style(plan: np.ndarray, asked: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`asked` is bars by STEERED_AXES, and `rows` has the number of new rows in each bar."""
    styled = plan.copy()
    styled[:, CHORDS] = shared_out(plan[:, CHORDS].clip(max=1), asked[:, CHORDS - LN], rows)
    styled[:, SIZE] = (plan[:, SIZE] + styled[:, CHORDS] - plan[:, CHORDS]).clip(1)
    with_triples = 1 + styled[:, CHORDS] + asked[:, STEERED_AXES.index("triples")]
    styled[:, SIZE] = np.where(np.isnan(with_triples), styled[:, SIZE], with_triples)
    for channel in range(LN, CHORDS):
        planned = plan[:, channel].clip(max=1)
        notes = rows * styled[:, SIZE] * (styled[:, LN] if channel in (INVERSE, SHORT_LN) else 1)
        styled[:, channel] = shared_out(planned, asked[:, channel - LN], notes)
    return styled


def pushed(plan: np.ndarray, push: np.ndarray) -> np.ndarray:
    """With each bar harder by a factor of e to its `push`."""
    harder = plan.copy()
    harder[:, STARS] *= np.exp(push)
    harder[:, RATE] *= np.exp(_RATE_EXPONENT * push)
    harder[:, SIZE] = 1 + (plan[:, SIZE] - 1) * np.exp(push)
    harder[:, CHORDS] = (plan[:, CHORDS] * np.exp(push)).clip(max=1)
    return harder
