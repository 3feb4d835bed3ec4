"""What a chart's notes sound like, and the sample files that this takes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.document import Document
from lanesmith_osu.files import names_in
from lanesmith_osu.lines import SPINNER
from lanesmith_osu.media import find_with_any_suffix

SAMPLE_SUFFIXES = (".wav", ".ogg", ".mp3")
ADDITION_BITS = 2 | 4 | 8
_CUSTOM_SAMPLE = re.compile(r"(?:normal|soft|drum)-(?:hit|slider)[a-z]+(\d{0,9})\.\w+", re.I)


def note_sounds(beatmap: Beatmap) -> list[str]:
    """For each of a mania chart's `notes`: `hitSound,hitSample` as written, or "" if plain."""
    start, _, lane = beatmap.object_columns
    return [beatmap.objects[index][1].sound for index in np.lexsort((lane, start)).tolist()]


def additions_by_time(beatmap: Beatmap) -> tuple[np.ndarray, np.ndarray]:
    """A chart's rows in any mode, and the bits of the whistles, finishes and claps on each."""
    rows, starts = beatmap.notes.rows, beatmap.object_columns[0]
    is_mania = beatmap.is_mania
    is_hit = [is_mania or found.kind != SPINNER for _, found in beatmap.objects]
    own = [int(found.sound.partition(",")[0] or 0) & ADDITION_BITS for _, found in beatmap.objects]
    bits = np.zeros(len(rows), int)
    np.bitwise_or.at(bits, rows.searchsorted(starts[is_hit]), np.array(own, int)[is_hit])
    return rows, bits


def with_sounds(
    beatmap: Beatmap, notes: Sequence[tuple[int, int, int]], sounds: Sequence[str]
) -> Beatmap:
    """The chart with these notes and sounds. A note that has not changed keeps its line."""
    document = Document.of(beatmap)
    document.set_notes(notes, beatmap, sounds)
    return Beatmap.parse(document.pack(), beatmap.path)


def _sample_indices(beatmap: Beatmap) -> set[int]:
    """Which numbered sets of custom samples the timing points and the notes ask for."""
    cells = [line.split(",")[4:5] for line in beatmap.lines("TimingPoints")]
    cells += [found.sound.split(":")[2:3] for _, found in beatmap.objects]
    indices = set()
    for cell in cells:
        with suppress(ValueError, IndexError):
            indices.add(int(cell[0]))
    return indices


def sample_files(beatmap: Beatmap) -> dict[str, Path | None]:
    """The files that this chart plays besides its audio, by name. None for one that is missing."""
    assert beatmap.path
    indices = _sample_indices(beatmap)
    names = {found.sample for _, found in beatmap.objects} | set(beatmap.storyboard_samples)
    for name in names_in(beatmap.path.parent):
        if (custom := _CUSTOM_SAMPLE.fullmatch(name)) and int(custom[1] or 1) in indices:
            names.add(name)
    return {
        name: find_with_any_suffix(beatmap, name, SAMPLE_SUFFIXES) for name in sorted(names - {""})
    }


def sample_events(beatmap: Beatmap) -> list[str]:
    """The storyboard's lines that play a sound, which often carry part of the music."""
    return [line for line in beatmap.lines("Events") if line.startswith(("5,", "Sample,"))]


def with_events(chart: Beatmap, lines: Sequence[str]) -> Beatmap:
    """`chart` with those of these lines that it lacks."""
    present = set(chart.lines("Events"))
    if present.issuperset(lines):
        return chart
    document = Document.of(chart)
    document.sections["Events"] += [line for line in lines if line not in present]
    return Beatmap.parse(document.pack(), chart.path)
