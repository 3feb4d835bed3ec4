"""Many comparisons, pooled into the figures that are reported."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, median

from lanesmith.evaluation.comparison import FAULTS, Comparison
from lanesmith.evaluation.tell_apart import FEATURE_SETS, TellApart
from lanesmith.evaluation.tells import Count

_STAR_BANDS = ((0, 2), (2, 4), (4, 11))


@dataclass(frozen=True)
class BothSides:
    made: float | None
    human: float | None


@dataclass(frozen=True)
class Scores:
    """Its fields are the names in `evaluate --json`. None is a figure with nothing to go on."""

    songs: int
    cases: int
    onset_f1: float
    onset_f1_by_stars: dict[str, float]
    shape_correlation: float | None
    chord_agreement: float | None
    hold_agreement: float | None
    notes_made_per_human_note: float
    star_error_mean: float
    star_error_max: float
    ln_error_mean: float
    rows_on_fine_snaps: BothSides
    tell_apart_auc: dict[str, float | None]
    faults: dict[str, int]
    tells: dict[str, BothSides]
    by_keys: dict[int, Scores] = field(default_factory=dict)


def score(comparisons: Sequence[Comparison]) -> Scores:
    seeds = sorted({each.seed for each in comparisons})
    judges = [TellApart([each for each in comparisons if each.seed == seed]) for seed in seeds]
    by_keys = {
        keys: _pooled([each for each in comparisons if each.keys == keys], judges, keys)
        for keys in sorted({each.keys for each in comparisons})
    }
    return replace(_pooled(comparisons, judges, None), by_keys=by_keys)


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _share(counts: Iterable[Count]) -> float | None:
    found, out_of = map(sum, zip(*counts, strict=True))
    return found / out_of if out_of else None


def _pooled(pairs: Sequence[Comparison], judges: Sequence[TellApart], keys: int | None) -> Scores:
    star_errors = [abs(each.made.stars - each.human.stars) for each in pairs]
    f1_by_stars = {
        f"{low}-{high}": [
            each.agreement.onset_f1 for each in pairs if low <= each.human.stars < high
        ]
        for low, high in _STAR_BANDS
    }
    return Scores(
        songs=len({each.song for each in pairs}),
        cases=len(pairs) // len(judges),
        onset_f1=fmean(each.agreement.onset_f1 for each in pairs),
        onset_f1_by_stars={band: fmean(f1) for band, f1 in f1_by_stars.items() if f1},
        shape_correlation=_mean(each.agreement.shape for each in pairs),
        chord_agreement=_mean(each.agreement.chords for each in pairs),
        hold_agreement=_mean(each.agreement.holds for each in pairs),
        notes_made_per_human_note=median(each.made.notes / each.human.notes for each in pairs),
        star_error_mean=fmean(star_errors),
        star_error_max=max(star_errors),
        ln_error_mean=fmean(abs(each.made.ln - each.human.ln) for each in pairs),
        rows_on_fine_snaps=BothSides(
            fmean(each.made.on_fine_snaps for each in pairs),
            fmean(each.human.on_fine_snaps for each in pairs),
        ),
        tell_apart_auc={
            name: _mean(judge.auc(name, keys) for judge in judges) for name in FEATURE_SETS
        },
        faults={fault: sum(each.made.faults[fault] for each in pairs) for fault in FAULTS},
        tells={
            tell: BothSides(
                _share(each.made.tells[tell] for each in pairs),
                _share(each.human.tells[tell] for each in pairs),
            )
            for tell in pairs[0].human.tells
        },
    )
