"""Star ratings, as the game computes them."""

from __future__ import annotations

import numpy as np
import rosu_pp_py as rosu

from lanesmith_osu.notes import Notes

STRAIN_SECTION_MS = 400
# A chart whose strain never changed would be rated this many stars for each unit of it.
STARS_PER_STRAIN = 0.18
_PEAK_DECAY, _PEAKS_THAT_COUNT = 0.9, 150


def _rosu_map(notes: Notes) -> rosu.Beatmap:
    x = (notes.lane * 512 + 256) // notes.keys
    objects = "".join(
        [
            f"{x},0,{start},128,0,{end}:\n" if end > start else f"{x},0,{start},1,0\n"
            for x, start, end in zip(
                x.tolist(), notes.start.tolist(), notes.end.tolist(), strict=True
            )
        ]
    )
    header = f"osu file format v14\n[General]\nMode:3\n[Difficulty]\nCircleSize:{notes.keys}\n"
    return rosu.Beatmap(content=f"{header}[HitObjects]\n{objects}")


def star_rating(notes: Notes) -> float:
    """The rating of a file that lists these notes in this order."""
    return rosu.Difficulty().calculate(_rosu_map(notes)).stars


def rating_of(local: np.ndarray) -> float:
    """The rating that a chart's `local_stars` add up to."""
    peaks = -np.sort(-local)[:_PEAKS_THAT_COUNT]
    return float((1 - _PEAK_DECAY) * peaks @ _PEAK_DECAY ** np.arange(len(peaks)))


def local_stars(notes: Notes) -> tuple[np.ndarray, np.ndarray]:
    """The middle of each strain section in ms, and how hard it is on the scale of stars."""
    if len(notes) < 2:
        return np.zeros(0), np.zeros(0)
    strains = np.array(rosu.Difficulty().strains(_rosu_map(notes)).strains)
    first_end = np.ceil(notes.start[1] / STRAIN_SECTION_MS)
    return (first_end - 0.5 + np.arange(len(strains))) * STRAIN_SECTION_MS, (
        strains * STARS_PER_STRAIN
    )
