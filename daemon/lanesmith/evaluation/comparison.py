"""One generated chart beside the mapper's that it was asked to match."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from lanesmith.checks.problems import find_problems
from lanesmith.evaluation.agreement import Agreement, agreement
from lanesmith.evaluation.cases import Case, ChartedSong
from lanesmith.evaluation.melody import follows_melody
from lanesmith.evaluation.passages import describe_passages
from lanesmith.evaluation.tells import Count, own_tells, tells_beside
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import star_rating

# Each fault, and the kinds of problem that count as it.
FAULTS = {
    "overlapping": ("overlap", "too_close"),
    "unsnapped": ("unsnapped",),
    "hold_under_30_ms": ("short_hold",),
    "before_zero": ("before_zero",),
    "unused_lanes": ("unused_lane",),
    "empty": ("empty",),
}


@dataclass(frozen=True)
class Profile:
    """What is measured on one chart alone."""

    notes: int
    stars: float
    ln: float
    on_fine_snaps: float  # the share of rows on neither 1/4 nor 1/6
    faults: dict[str, int]
    tells: dict[str, Count]
    passages: dict[str, list[list[float]]]

    @classmethod
    def of(cls, notes: Notes, case: Case, song: ChartedSong, samples: np.ndarray) -> Profile:
        stars, timing, harder = star_rating(notes), case.timing, song.harder_than(case)
        kinds = Counter(problem.kind for problem in find_problems(notes, timing, stars))
        return cls(
            notes=len(notes),
            stars=stars,
            ln=float(notes.is_hold.sum() / max(len(notes), 1)),
            on_fine_snaps=np.sum(timing.unsnap(notes.rows, (4, 6)) >= 2) / max(len(notes.rows), 1),
            faults={fault: sum(kinds[kind] for kind in each) for fault, each in FAULTS.items()},
            tells={
                **own_tells(notes, timing),
                **tells_beside(notes, harder.notes if harder else None, (harder or case).timing),
                "follows_melody": follows_melody(notes, samples),
            },
            passages=describe_passages(notes, timing),
        )


@dataclass(frozen=True)
class Comparison:
    song: str  # its fingerprint
    keys: int
    seed: int
    agreement: Agreement
    made: Profile
    human: Profile


def compare(
    made: dict[int, Notes], case: Case, song: ChartedSong, samples: np.ndarray
) -> list[Comparison]:
    """`made` has a chart for each seed."""
    human = Profile.of(case.notes, case, song, samples)
    return [
        Comparison(
            song.fingerprint,
            notes.keys,
            seed,
            agreement(notes, case.notes),
            Profile.of(notes, case, song, samples),
            human,
        )
        for seed, notes in made.items()
    ]
