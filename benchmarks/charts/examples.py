"""Style by example, blending, translating and completing, all on charts never trained on."""

from collections import defaultdict

import numpy as np

from benchmarks.charts.bench import Bench, print_table, run
from lanesmith.charting.targets import Fade, Rewrite, Style, StyleExample, Target
from lanesmith.evaluation.agreement import onset_f1
from lanesmith.evaluation.cases import Case
from lanesmith.representation.style_axes import AXES, measure_style
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import star_rating

SONGS = 12


def _example(case: Case) -> StyleExample:
    return StyleExample(case.notes, case.timing)


def _habits_shown(notes: Notes) -> np.ndarray:
    """Habits that no axis counts: trills, rolls, two-row anchors and one-hand chords."""
    pressed = notes.pressed
    step = np.diff(pressed @ np.arange(notes.keys) / pressed.sum(1))
    return np.array(
        [
            (pressed[2:] == pressed[:-2]).all(1).mean(),
            (step[1:] * step[:-1] > 0).mean(),
            (pressed[2:] & pressed[:-2]).sum() / pressed.sum(),
            (pressed[:, 1:] & pressed[:, :-1]).sum() / max(1, (pressed.sum(1) - 1).sum()),
        ]
    )


def like(bench: Bench) -> None:
    """Each example's style is given to another song, at the example's keys and stars."""
    errors, habit_errors, cases = defaultdict(list), [], bench.some(SONGS)
    for shown, case in zip(cases, cases[1:] + cases[:1], strict=True):
        style, target = measure_style(shown.notes, shown.timing), shown.target
        styles = Style(style), Style(like=[_example(shown)])
        charts = bench.make(case, [Target(target.keys, target.stars, each) for each in styles])
        for axis, share in style.items():
            errors[axis].append(abs(measure_style(charts[1], case.timing)[axis] - share))
        wanted = _habits_shown(shown.notes)
        habit_errors.append([np.abs(_habits_shown(notes) - wanted).mean() for notes in charts])
    print_table(["", *AXES], {"Mean error": [np.mean(errors[axis]) for axis in AXES]})
    table = {"Error in other habits": np.mean(habit_errors, 0)}
    print_table(["", "Axes alone", "With the example"], table)


def blend(bench: Bench) -> None:
    """From `stream` to `chordjack`: the share of chords by weight, and by thirds of a fade."""
    mixed, faded = [], []
    for case in bench.some(4):
        length = bench.song(case).grid.length_ms
        styles = [Style(presets={"stream": 1 - w, "chordjack": w}) for w in (0, 0.5, 1)]
        fade = Fade(styles[2], length / 3, 2 * length / 3)
        targets = [*(Target(4, 4, each) for each in styles), Target(4, 4, styles[0], fade)]
        *blends, fading = bench.make(case, targets)
        thirds = [fading[fading.start * 3 // length == third] for third in range(3)]
        mixed.append([measure_style(notes, case.timing)["chords"] for notes in blends])
        faded.append([measure_style(notes, case.timing)["chords"] for notes in thirds])
    table = {"Blend": np.mean(mixed, 0), "Fade": np.mean(faded, 0)}
    print_table(["Chords", "Stream", "Half and half", "Chordjack"], table)


def _movement(notes: Notes) -> np.ndarray:
    return np.diff(notes.pressed @ np.arange(notes.keys) / notes.pressed.sum(1))


def translate(bench: Bench) -> None:
    found, engine = defaultdict(list), bench.engine
    for case in bench.some(SONGS):
        song, source = bench.song(case), case.notes
        made = engine.translate(song, source, 7 if source.keys == 4 else 4, 1).notes
        found["Onset F1 against the source"].append(onset_f1(made.rows, source.rows))
        nearest = np.searchsorted(source.rows, made.rows - 20).clip(max=len(source.rows) - 1)
        centre = source.pressed @ np.arange(source.keys) / source.pressed.sum(1)
        together = np.corrcoef(_movement(made), np.diff(centre[nearest]))[0, 1]
        found["Correlation of left-right movement"].append(together)
        for name, change in (("easier", -1), ("harder", 1)):
            stars = max(1, case.stars + change)
            other = engine.translate(song, source, source.keys, 1, stars=stars)
            found[f"Star error, one star {name}"].append(abs(other.stars - stars))
    print_table(["", "Mean"], {name: [np.mean(values)] for name, values in found.items()})


def leak(bench: Bench) -> None:
    """Two sources with one rhythm, unlike in keys or style, are translated to the same 6K."""
    found, engine = defaultdict(list), bench.engine

    def described(notes: Notes, case: Case) -> list[float]:
        style = measure_style(notes, case.timing)
        return [style["ln"], style["jack"], style["chords"], _habits_shown(notes)[0]]

    pairs = {
        "4K and 9K": [(4, Style()), (9, Style())],
        "`stream` and `chordjack`": [(4, Style(presets={p: 1})) for p in ("stream", "chordjack")],
        "`ln` 0 and 0.6": [(4, Style({"ln": share})) for share in (0, 0.6)],
    }
    for case in bench.some(SONGS // 2):
        song, human = bench.song(case), case.notes
        for name, pair in pairs.items():
            sources = [engine.translate(song, human, keys, 1, each).notes for keys, each in pair]
            results = [engine.translate(song, source, 6, 2).notes for source in sources]
            level = [engine.translate(song, each, 6, 2, stars=case.stars).notes for each in sources]
            sides = {"sources": sources, "results": results, "results at one level": level}
            for side, (one, other) in sides.items():
                change = np.subtract(described(other, case), described(one, case))
                found[f"{name}: {side}"].append(change)
    table = {name: np.mean(changes, 0) for name, changes in found.items()}
    print_table(["Difference between", "`ln`", "`jack`", "`chords`", "Trills"], table)


def complete(bench: Bench) -> None:
    """The second half of a human chart is written, given its first half or from nothing."""
    found = defaultdict(list)
    for case in bench.some(SONGS):
        song, human, target = bench.song(case), case.notes, case.target
        middle, end = human.start[len(human) // 2], human.start[-1] + 1
        rest = Rewrite([(middle, end)])
        charts = {
            "Continued": bench.engine.rewrite(song, human[human.start < middle], rest, 1)[0].notes,
            "From nothing": bench.make(case, [Target(target.keys, target.stars)])[0],
        }
        truth = human[human.start >= middle]
        wanted = list(measure_style(truth, case.timing).values())
        for name, notes in charts.items():
            half = notes[(notes.start >= middle) & (notes.start < end)]
            style = list(measure_style(half, case.timing).values())
            found[name].append(
                [
                    onset_f1(half.rows, truth.rows),
                    np.abs(np.subtract(style, wanted)).mean(),
                    np.abs(_habits_shown(half) - _habits_shown(truth)).mean(),
                    abs(star_rating(half) - star_rating(truth)),
                ]
            )
    columns = ["Against the mapper's", "Onset F1", "Axis error", "Habit error", "Star error"]
    print_table(columns, {name: np.mean(values, 0) for name, values in found.items()})


if __name__ == "__main__":
    run(__doc__, [like, blend, translate, leak, complete])
