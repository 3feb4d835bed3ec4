"""Musical sense: what `lanesmith evaluate` leaves out, beside the mappers' charts."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import combinations

import numpy as np

from benchmarks.charts.bench import Bench, print_table, run
from lanesmith.charting.targets import Rewrite, Style
from lanesmith.checks.guidelines import describe
from lanesmith.checks.limits import LIMITS
from lanesmith.evaluation.agreement import onset_f1, shape_correlation
from lanesmith.evaluation.cases import Case
from lanesmith.listening.decoding import SAMPLE_RATE
from lanesmith.listening.features import TYPICAL_LAG_MS, attack_strength, sample_at
from lanesmith.listening.spectrogram import spectrogram
from lanesmith_osu.grid import TICKS_PER_BEAT, BeatGrid
from lanesmith_osu.names import LEVELS, level_of
from lanesmith_osu.notes import Notes

EASY_STARS = 2.7
SILENCE_DB = -45  # under the song's loud passages
PLAIN_GAPS = (6, 8, 12, 16, 18)  # in ticks, of those under a beat


def share_among(rows: np.ndarray, others: np.ndarray) -> float:
    nearest = others[np.searchsorted(others, rows - 2).clip(max=len(others) - 1)]
    return float((np.abs(nearest - rows) <= 2).mean())


def audible(samples: np.ndarray) -> np.ndarray:
    """For each 10 ms, whether there is sound within the next 100."""
    power = np.square(samples[: len(samples) // 160 * 160]).reshape(-1, SAMPLE_RATE // 100).mean(1)
    loud = power > np.percentile(power, 95) * 10 ** (SILENCE_DB / 10)
    return np.convolve(loud, np.ones(10))[9:] > 0


def lasting(spectrum: np.ndarray, times: np.ndarray) -> np.ndarray:
    """How long a sound rings on, by the weakness of any new attack in its next quarter second."""
    later = times[:, None] + TYPICAL_LAG_MS + np.arange(70, 260, 10)
    return -sample_at(attack_strength(spectrum), later.ravel()).reshape(later.shape).max(1)


def measure(bench: Bench, charts: dict[Case, Notes]) -> dict[str, float]:
    found = defaultdict(list)
    for cases in bench.sets:
        song, samples = bench.song(cases[0]), bench.samples(cases[0])
        grid, sound, spectrum = song.grid, audible(samples), spectrogram(samples)
        for easy, hard in combinations(cases, 2):
            if hard.stars - easy.stars >= 0.5:
                pair = charts[easy], charts[hard]
                found["An easier chart's rows that the harder has"].append(
                    share_among(pair[0].rows, pair[1].rows)
                )
                found["Their shapes' correlation"].append(shape_correlation(*pair))
        for case in cases:
            notes = charts[case]
            rows = notes.rows
            found["Rows in silence, per 1,000"] += list(
                1000.0 * ~sound[(rows // 10).clip(0, len(sound) - 1)]
            )
            opening_s = rows[0] / 1000 - sound.argmax() / 100
            found["Charts that leave out the first 5 s of sound"].append(opening_s > 5)
            if case.stars < EASY_STARS:
                gaps = np.diff(grid.nearest_ticks(rows))
                is_odd = np.where(gaps < TICKS_PER_BEAT, ~np.isin(gaps, PLAIN_GAPS), False)
                found["Easy and Normal: odd gaps"].append(is_odd.mean())
            is_held, lasts = np.isin(rows, notes.start[notes.is_hold]), lasting(spectrum, rows)
            if 10 <= is_held.sum() <= len(rows) - 10:
                longer = (lasts[is_held, None] > lasts[~is_held]).mean()
                found["Chance that a hold's sound outlasts a tap's"].append(longer)
    return {name: float(np.mean(values)) for name, values in found.items()}


def music(bench: Bench) -> None:
    made = measure(bench, bench.make_all())
    human = measure(bench, {case: case.notes for case in bench.cases})
    print_table(["", "Lanesmith", "Human"], {name: (made[name], human[name]) for name in made})


def guidelines(bench: Bench) -> None:
    """Breaches per 1,000 rows, in the default style, as one that is asked for overrides them."""
    cases = [case for case in bench.cases if LEVELS[level_of(case.stars)] in LIMITS]
    targets = [replace(case.target, style=Style()) for case in cases]
    made = [(bench.make(c, [t])[0], c.timing, t.stars) for c, t in zip(cases, targets, strict=True)]
    human = [(case.notes, case.timing, case.stars) for case in bench.cases]
    breaches, rows_at = Counter(), Counter()
    for side, charts in enumerate((made, human)):
        for notes, timing, stars in charts:
            if (level := LEVELS[level_of(stars)]) in LIMITS:
                rows_at[level, side] += len(notes.rows)
                for problem in describe(notes, timing, stars):
                    breaches.update([(level, problem.kind, side), (level, "all", side)])
    rows = {
        f"{level}: {kind}": [1000 * breaches[level, kind, s] / rows_at[level, s] for s in (0, 1)]
        for level, kind, _ in sorted(breaches)
    }
    print_table(["Breaches per 1,000 rows", "Lanesmith", "Mappers"], rows)


def following(bench: Bench) -> None:
    """Onset F1 against a mapper's chart, when the set holds their next easier or harder one."""
    scores = []
    for cases in bench.sets:
        pairs = [p for p in combinations(cases, 2) if p[1].stars - p[0].stars >= 0.5]
        for case, guide in pairs[:1] + [pair[::-1] for pair in pairs[-1:]]:
            made = (bench.make(case, [case.target], 1, g)[0] for g in ([], [guide.notes]))
            scores.append([onset_f1(notes.rows, case.notes.rows) for notes in made])
    print_table(["", "Alone", "With a sibling"], {"Onset F1": np.mean(scores, 0)})


def jolts(notes: Notes, grid: BeatGrid, lines: np.ndarray) -> np.ndarray:
    """At each bar line: the change in notes a bar, and whether a lane repeats within 150 ms."""
    counts = np.log(np.bincount(grid.bar_at(notes.start), minlength=grid.bars) + 2)
    after = np.searchsorted(notes.rows, grid.bar_edges[lines] - 2).clip(1, len(notes.rows) - 1)
    jack = (notes.pressed[after] & notes.pressed[after - 1]).any(1)
    is_close = notes.rows[after] - notes.rows[after - 1] <= 150
    return np.c_[np.abs(counts[lines] - counts[lines - 1]), jack & is_close]


def edges(bench: Bench) -> None:
    """Eight bars of each human chart are regenerated."""
    found, rng = defaultdict(list), np.random.default_rng(0)
    for case in bench.cases:
        song, notes = bench.song(case), case.notes
        grid = song.grid
        first, last = grid.bar_at(notes.rows[[0, -1]])
        lines = rng.integers(first + 2, last - 10) + np.array([0, 8])
        section = Rewrite([tuple(grid.bar_edges[lines] - 2)])
        new = bench.engine.rewrite(song, notes, section, 1)[0].notes
        found["The section's edges"] += list(jolts(new, grid, lines))
        found["The same bar lines, before"] += list(jolts(notes, grid, lines))
        found["All bar lines"] += list(jolts(new, grid, np.arange(first + 1, last)))
    rows = {name: np.mean(values, 0) for name, values in found.items()}
    print_table(["", "Change in log notes a bar", "Fast jack across"], rows)


def seeds(bench: Bench) -> None:
    shared = []
    for case in bench.some(8):
        one, other = (bench.make(case, [case.target], seed)[0] for seed in (1, 2))
        _, ours, theirs = np.intersect1d(one.rows, other.rows, return_indices=True)
        same = (one.pressed[ours] == other.pressed[theirs]).all(1).sum()
        shared.append((len(ours) / len(one.rows), same / len(one.rows)))
    print_table(["", "Same time", "Same time and lanes"], {"Rows of two seeds": np.mean(shared, 0)})


if __name__ == "__main__":
    run(__doc__, [music, guidelines, following, edges, seeds])
