"""The mappers' charts that a model is measured against, and finding them in a Songs folder."""

from __future__ import annotations

import hashlib
import os
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lanesmith.charting.targets import Style, Target
from lanesmith.evaluation.passages import PASSAGE_ROWS
from lanesmith.listening.decoding import check_audio
from lanesmith.networks.model_folder import SONG_DIGITS, check_model
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.errors import InputError
from lanesmith_osu.files import explained
from lanesmith_osu.grid import following_notes
from lanesmith_osu.mapset import Mapset
from lanesmith_osu.notes import Notes
from lanesmith_osu.timing import Timing

UNUSABLE = "without usable audio or timing"
_KEYS, _STARS = (4, 9), (1, 10)  # what a model can be asked for
_CLEARLY_HARDER_STARS = 0.3


@dataclass(frozen=True, eq=False)
class Case:
    """One mapper's chart."""

    notes: Notes
    timing: Timing
    stars: float

    @property
    def target(self) -> Target:
        """All that the model is told of it, besides its timing."""
        ln = round(float(self.notes.is_hold.mean()), 2)
        return Target(self.notes.keys, round(self.stars, 2), Style({"ln": ln}))

    @cached_property
    def beats(self) -> Timing:
        """The timing to listen with: as in any set with notes, theirs say where the beats are."""
        return following_notes(self.timing, self.notes.rows)

    @property
    def is_usable(self) -> bool:
        can_be_asked = _KEYS[0] <= self.notes.keys <= _KEYS[1]
        can_be_asked &= _STARS[0] <= self.stars <= _STARS[1]
        return can_be_asked and len(self.notes.rows) >= PASSAGE_ROWS


@dataclass(frozen=True, eq=False)
class ChartedSong:
    name: str
    audio: Path
    cases: tuple[Case, ...]

    @cached_property
    def fingerprint(self) -> str:
        """As a model's header lists its training songs."""
        with explained(self.audio, "read"), self.audio.open("rb") as file:
            return hashlib.file_digest(file, "sha1").hexdigest()[:SONG_DIGITS]

    def harder_than(self, case: Case) -> Case | None:
        hardest = max(self.cases, key=lambda other: other.stars)
        return hardest if hardest.stars - case.stars > _CLEARLY_HARDER_STARS else None


def training_songs(model: Path) -> frozenset[str] | None:
    """The fingerprints of the songs that it learned to listen from. None if it doesn't say."""
    return check_model(model)["rhythm"].songs


def charted_songs(
    folder: Path, skipped: Counter[str], trained_on: frozenset[str] = frozenset()
) -> Iterator[ChartedSong]:
    """Each song once, in an order that is mixed but always the same. Counts the sets it skips."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    seen = set()
    for mapset_folder in _folders_with_charts(folder):
        try:
            mapset = Mapset.open(mapset_folder)
            cases = tuple(case for case in map(_case, mapset.guides) if case.is_usable)
            song = ChartedSong(mapset_folder.name, mapset.audio, cases)
            if not cases:
                skipped["without a mapper's mania chart of 4 to 9 keys and 1 to 10 stars"] += 1
            elif song.fingerprint in trained_on:
                skipped["that the model was trained on"] += 1
            elif song.fingerprint in seen:
                skipped["with the audio of another"] += 1
            else:
                check_audio(song.audio)
                seen.add(song.fingerprint)
                yield song
        except InputError:
            skipped[UNUSABLE] += 1


def _case(chart: Beatmap) -> Case:
    return Case(chart.notes, chart.timing, chart.stars)


def _folders_with_charts(folder: Path) -> list[Path]:
    # `**` doesn't follow links, and a set in Songs may be one.
    charts = (path for depth in ("*", "**") for path in folder.glob(f"{depth}/*.[oO][sS][uU]"))
    folders = {path.parent for path in charts}
    return sorted(folders, key=lambda each: (zlib.crc32(os.fsencode(each.name)), each))
