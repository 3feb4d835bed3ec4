"""How closely charts obey the style axes and presets, and how they hold up from 1 to 10 stars."""

from collections import defaultdict

import numpy as np

from benchmarks.charts.bench import Bench, print_table, run
from lanesmith.charting.presets import PRESETS
from lanesmith.charting.targets import Style, Target
from lanesmith.checks.problems import find_problems
from lanesmith.planner.model import KEY_COUNTS
from lanesmith.representation.style_axes import measure_style
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import local_stars, star_rating

STARS, SONGS = 4.5, 3
ENDS = {
    "ln": (0, 0.6),
    "inverse": (0.1, 0.7),
    "short_ln": (0.05, 0.6),
    "jack": (0.03, 0.25),
    "delay": (0, 0.3),
    "chords": (0.2, 0.7),
}
STAR_LEVELS = (1, 2.5, 6, 8, 10)


def axes(bench: Bench) -> None:
    """Each axis alone, at both ends of its range. Every key count gets other songs."""
    asked = [(axis, share) for axis, ends in ENDS.items() for share in ends]
    table, star_errors = defaultdict(list), []
    for keys in KEY_COUNTS:
        targets = [Target(keys, STARS, Style({axis: share})) for axis, share in asked]
        errors = []
        for case in bench.some(SONGS, keys):
            charts = bench.make(case, targets)
            styles = [measure_style(notes, case.timing) for notes in charts]
            errors.append([abs(s[a] - share) for s, (a, share) in zip(styles, asked, strict=True)])
            star_errors.append([abs(star_rating(notes) - STARS) for notes in charts])
        for (axis, share), error in zip(asked, np.mean(errors, 0), strict=True):
            table[f"`{axis}` {share}"].append(error)
    table["Worst star error"] = np.reshape(star_errors, (len(KEY_COUNTS), -1)).max(1)
    print_table(["Mean error", *(f"{keys}K" for keys in KEY_COUNTS)], table)


def presets(bench: Bench) -> None:
    table = defaultdict(list)
    for keys in (4, 7):
        found = defaultdict(list)
        for case in bench.some(SONGS, keys):
            charts = bench.make(case, [Target(keys, STARS, Style(presets={p: 1})) for p in PRESETS])
            for (name, shares), notes in zip(PRESETS.items(), charts, strict=True):
                style = measure_style(notes, case.timing)
                worst = max(abs(style[axis] - share) for axis, share in shares.items())
                found[name].append((worst, abs(star_rating(notes) - STARS)))
        for name, errors in found.items():
            table[name] += list(np.mean(errors, 0))
    print_table(["Mean error", "4K worst axis", "4K stars", "7K worst axis", "7K stars"], table)


def build(notes: Notes) -> tuple[float, float, float]:
    """Notes a row, the gap in ms of the fastest 1% of jacks, and peak over median strain."""
    room, strain = notes.next_in_lane - notes.start, local_stars(notes)[1]
    peak = strain.max() / max(np.median(strain), 0.01)
    return len(notes) / len(notes.rows), np.percentile(room[np.isfinite(room)], 1), peak


def _real_builds(bench: Bench, keys: int, stars: float) -> np.ndarray:
    near = max(0.4, stars / 10)
    alike = [n for n, rated in bench.library if n.keys == keys and abs(rated - stars) <= near]
    return np.array([build(notes) for notes in alike])


def extremes(bench: Bench) -> None:
    """Medians, with those of the library's charts of like keys and stars in brackets."""
    table = {}
    for keys in KEY_COUNTS:
        cases = bench.some(SONGS, keys + 3)
        made = [bench.make(case, [Target(keys, stars) for stars in STAR_LEVELS]) for case in cases]
        for stars, charts in zip(STAR_LEVELS, zip(*made, strict=True), strict=True):
            real = _real_builds(bench, keys, stars)
            ours = np.median([build(notes) for notes in charts], 0)
            theirs = np.median(real, 0) if len(real) else [np.nan] * 3
            problems = [find_problems(n, c.timing) for n, c in zip(charts, cases, strict=True)]
            use = [notes.pressed.sum(0) / len(notes) * keys for notes in charts]
            table[f"{keys}K {stars}"] = [
                max(abs(star_rating(notes) - stars) for notes in charts),
                sum(p.severity == "problem" for found in problems for p in found),
                np.abs(np.array(use) - 1).max(),
                *(f"{a:.3g} ({b:.3g})" for a, b in zip(ours, theirs, strict=True)),
            ]
    columns = ["Worst star error", "Faults", "Least even lane", "Notes a row", "Fast jacks, ms"]
    print_table(["", *columns, "Peak to median"], table)


if __name__ == "__main__":
    run(__doc__, [axes, presets, extremes])
