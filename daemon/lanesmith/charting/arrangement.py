"""A chart's plan and rhythm: how many notes and holds each tick gets, at any intensity."""

from __future__ import annotations

import numpy as np

from lanesmith.charting.chart_spec import ChartSpec
from lanesmith.charting.guideline_penalties import GuidelinePenalties
from lanesmith.charting.recall import Echo, echo_rhythm
from lanesmith.noter.beat_choice import BeatChooser
from lanesmith.noter.picking import PHRASE_BARS, Phrases, fit_to_jacks, pick_holds, pick_sizes
from lanesmith.noter.rhythm import rhythm_context
from lanesmith.representation.plan import STARS, conditions, describe_chart
from lanesmith.representation.rows import Rows
from lanesmith_osu.grid import TICKS_PER_BEAT
from lanesmith_osu.stars import star_rating

# What one unit of intensity does, from easy to hard charts: it raises the stars by a factor of
# about e. Mappers make an easy chart harder with chords, and a hard one with more rows.
GAIN_STARS, ROW_GAINS, CHORD_GAINS = (1.5, 4.5), (1.1, 1.8), (5.5, 2.0)
MOST_STARS_ASKED = 11  # of the models; they have seen little above it
_PEAK_PERCENTILES = (45, 80)  # of the bars' levels: from no share of a small rise to all of it


class Arrangement:
    # Set when the Planner and the rhythm stream have run:
    plan: np.ndarray
    chooser: BeatChooser
    size_logits: np.ndarray
    hold_logits: np.ndarray

    def __init__(self, spec: ChartSpec, kept: Rows) -> None:
        self.spec, self.grid = spec, spec.song.grid
        grid = self.grid
        self.penalties = GuidelinePenalties(spec)
        self.lift = 0.0  # the log of the factor on the stars that the models are asked for
        self.intensity = spec.first_intensity
        self.accent = 0.0  # logits for chords, on top of the intensity's
        self.kept_counts = kept.rhythm(grid)
        self._bar = grid.bar_of_beat.repeat(TICKS_PER_BEAT)
        self._phrase_luck = spec.rng.random((2, grid.bars // PHRASE_BARS + 1))
        self._bar_luck = spec.rng.random((grid.bars, 2))
        taken = spec.closed.copy()
        taken[kept.tick] |= kept.pressed
        self._free = (~taken).sum(1) * ~spec.settled
        self._pinned, self._pinned_counts = np.zeros(grid.ticks, bool), self.kept_counts.copy()
        self._guide = spec.guide and (
            Rows.from_notes(spec.guide, grid).rhythm(grid),
            star_rating(spec.guide) - spec.stars,
        )

    @property
    def description(self) -> np.ndarray:
        return describe_chart(
            self.spec.keys, min(self.spec.stars * np.exp(self.lift), MOST_STARS_ASKED)
        )

    def conditions(self, doubt: float | None) -> np.ndarray:
        return conditions(self.description, self.plan, doubt)

    def context(self) -> np.ndarray:
        """The rhythm stream's input: all that is fixed."""
        spec, counts = self.spec, self.kept_counts.copy()
        all_known = not (spec.open & ~spec.required).any()
        counts[spec.required, 0] = counts[spec.required, 0].clip(1)
        return rhythm_context(counts, spec.settled | all_known, spec.settled, *self._guide or ())

    def _push(self, gains: tuple[float, float]) -> np.ndarray:
        """For each bar. A likely plan lacks peaks, so a small rise goes to its hardest bars."""
        level = self.plan[:, STARS]
        open_levels = level[self._bar[self.spec.open]]
        weight = np.ones(len(level))
        if self.intensity > 0 and len(open_levels):
            peak = np.interp(level, np.percentile(open_levels, _PEAK_PERCENTILES), (0, 1))
            weight = np.minimum(peak + self.intensity, 1)
        return self.intensity * np.interp(self.spec.stars, GAIN_STARS, gains) * weight

    def pin(self, ticks: np.ndarray, counts: np.ndarray) -> None:
        """The marked ticks keep these counts from now on."""
        self._pinned |= ticks
        self._pinned_counts[ticks] = counts[ticks]

    def _choose_rows(self) -> np.ndarray:
        styles, bar = self.spec.styles, self.grid.bar_of_beat
        return self.chooser.choose(
            self._push(ROW_GAINS)[bar], styles.share("delay")[bar], styles.zone[bar]
        )

    def choose(self) -> tuple[np.ndarray, list[Echo]]:
        """Each tick's notes and holds, and the bars that repeat others."""
        spec, tick = self.spec, self._choose_rows()
        bar, styles, kept = self._bar[tick], spec.styles, self.kept_counts[tick]
        phrases = Phrases(bar // PHRASE_BARS, styles.zone[bar], *self._phrase_luck)
        logits = (
            self.size_logits[tick, : spec.keys - 1]
            + self._push(CHORD_GAINS)[bar, None]
            + self.accent
        )
        logits -= self.penalties.chord_costs(tick)[:, None]
        logits, times = logits[:, : self.penalties.largest_chord - 1], self.grid.time_of(tick)
        size = pick_sizes(logits, phrases, styles.share("chords")[bar], spec.keys, times)
        jack = np.nan_to_num(styles.share("jack")[bar], nan=styles.most_jack)
        fit_to_jacks(size, logits, jack, spec.keys, times)
        added = (size - kept[:, 0]).clip(0, self._free[tick])
        counts = self.kept_counts.copy()
        logits = self.hold_logits[tick] - self.penalties.hold_costs(tick)[:, None]
        holds = pick_holds(logits, self.size_logits[tick], added, phrases, styles.share("ln")[bar])
        counts[tick] += np.c_[added, holds].astype(np.int8)
        counts[self._pinned] = self._pinned_counts[self._pinned]
        return counts, echo_rhythm(counts, spec, self._bar_luck)
