"""How closely charts obey the style axes and presets, and how they hold up from 1 to 10 stars."""

from collections import defaultdict

import numpy as np

from benchmarks.charts.bench import Bench, print_table, run
from lanesmith.charting.presets import PRESETS
from lanesmith.charting.targets import Rewrite, Stroke, Style, Target
from lanesmith.checks.problems import find_problems
from lanesmith.listening.features import TYPICAL_LAG_MS
from lanesmith.listening.spectrogram import spectrogram
from lanesmith.planner.model import KEY_COUNTS
from lanesmith.representation.style_axes import measure_style
from lanesmith.training.data.tracks import layers_at, measure_tracks
from lanesmith_osu.grid import TICKS_PER_BEAT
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
        names = [name for name in PRESETS if name != "bracket" or keys > 5]
        for case in bench.some(SONGS, keys):
            charts = bench.make(case, [Target(keys, STARS, Style(presets={p: 1})) for p in names])
            for name, notes in zip(names, charts, strict=True):
                style = measure_style(notes, case.timing)
                worst = max(abs(style[a] - PRESETS[name][a]) for a in style if a in PRESETS[name])
                found[name].append((worst, abs(star_rating(notes) - STARS)))
        for name in PRESETS:
            table[name] += list(np.mean(found[name], 0)) if found[name] else ["-", "-"]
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
                *(
                    f"{a:.3g} ({b:.3g})".removesuffix(" (nan)")
                    for a, b in zip(ours, theirs, strict=True)
                ),
            ]
    columns = ["Worst star error", "Faults", "Least even lane", "Notes a row", "Fast jacks, ms"]
    print_table(["", *columns, "Peak to median"], table)


def ramps(bench: Bench) -> None:
    """A curve from 1.2 to 4 stars over a minute: the mean error of its quarters' local stars."""
    errors, wanted = [], np.linspace(1.2, 4, 9)[1::2]
    for case in bench.some(12):
        start = float(np.percentile(case.notes.start, 15))
        end = start + 60_000
        if end < case.notes.start[-1]:
            (before,) = bench.make(case, [Target(4, 3)])
            stroke = Stroke("stars", start, end, [(start, 1.2), (end, 4)])
            rewrite = Rewrite([(start, end)], strokes=[stroke])
            times, stars = local_stars(
                bench.engine.rewrite(bench.song(case), before, rewrite, 1)[0].notes
            )
            quarter = (times - start) // 15_000
            errors.append(np.abs([stars[quarter == n].mean() for n in range(4)] - wanted).mean())
    print_table(
        ["", "Songs", "Mean", "Worst"], {"Ramp": [len(errors), np.mean(errors), max(errors)]}
    )


def layers(bench: Bench) -> None:
    """At 2.5 stars: the correlation of rows with each layer's attacks, by librosa's separation."""
    found = defaultdict(list)
    for case in bench.some(12):
        grid, samples = bench.song(case).grid, bench.samples(case)
        ticks = np.arange(0, grid.ticks, TICKS_PER_BEAT // 4)
        tracks = measure_tracks(samples, spectrogram(samples))
        attacks = layers_at(tracks, grid.time_of(ticks) + TYPICAL_LAG_MS).T
        for layer in (None, "melody", "drums"):
            (notes,) = bench.make(case, [Target(4, 2.5, follow=layer)])
            harmonic, percussive = np.corrcoef(
                np.isin(ticks, grid.nearest_ticks(notes.rows)), attacks
            )[0, 1:]
            found[layer or "neither"].append([harmonic, percussive, len(notes.rows) / len(ticks)])
    table = {name: np.mean(rows, 0) for name, rows in found.items()}
    print_table(["Following", "Harmonic", "Percussive", "Rows a quarter beat"], table)


if __name__ == "__main__":
    run(__doc__, [axes, presets, extremes, ramps, layers])
