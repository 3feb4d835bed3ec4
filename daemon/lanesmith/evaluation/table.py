"""Scores side by side, as lines of text."""

from __future__ import annotations

from collections.abc import Mapping

from lanesmith.evaluation.scores import BothSides, Scores
from lanesmith.evaluation.tell_apart import FEWEST_PASSAGES, FEWEST_SONGS

Figure = float | BothSides | None


def figures(scores: Scores) -> dict[str, dict[str, Figure]]:
    """By heading, then by label."""
    return {
        "Measured on": {"Songs": scores.songs, "Charts": scores.cases},
        "Agreement with the mapper (1 is the same)": {
            "Onset F1": scores.onset_f1,
            "Shape": scores.shape_correlation,
            "Chords": scores.chord_agreement,
            "Holds": scores.hold_agreement,
            "Notes for each of theirs": scores.notes_made_per_human_note,
        },
        "Tell-apart AUC (0.5 is a guess, 1 is always right)": {
            f"By {name}": auc for name, auc in scores.tell_apart_auc.items()
        },
        "Errors (0 is best)": {
            "Stars, mean": scores.star_error_mean,
            "Stars, worst": scores.star_error_max,
            "Share of holds": scores.ln_error_mean,
            "Faults": sum(scores.faults.values()),
        },
        "Tells (the mappers' in brackets)": {
            name.replace("_", " ").capitalize(): sides
            for name, sides in {**scores.tells, "fine_snaps": scores.rows_on_fine_snaps}.items()
        },
    }


def cell(figure: Figure) -> str:
    if isinstance(figure, BothSides):
        return f"{cell(figure.made)} ({cell(figure.human)})"
    return "-" if figure is None else str(figure) if isinstance(figure, int) else f"{figure:.3f}"


def table(columns: Mapping[str, Scores]) -> list[str]:
    def line(label: str, cells: list[str]) -> str:
        return f"  {label:<26}{''.join(f'{text:<15}' for text in cells)}".rstrip()

    each = [figures(scores) for scores in columns.values()]
    lines = [line("", list(columns))]
    for heading, labels in each[0].items():
        lines.append(heading)
        lines += [line(label, [cell(one[heading][label]) for one in each]) for label in labels]
    if next(iter(columns.values())).tell_apart_auc["all"] is None:
        lines.append(
            f"An AUC takes at least {FEWEST_SONGS} songs and {FEWEST_PASSAGES} passages of 32 rows."
        )
    return lines
