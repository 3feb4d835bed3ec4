"""Tells which charts are copies of each other, and which folders hold the same song."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.mapset import stated_rate

DUPLICATES, RATE_EDITS = "duplicates", "rate edits"
_LANDMARKS, _ROUNDING_MS = 8, 5
_SLOWEST, _FASTEST = 0.5, 2  # beyond these, the "4x" in a name means something else
_EDITION = re.compile(r"[(\[~-][^()\[\]~-]*\b(ver|version|size|cut|edit|feat|ft)\b.*")
Chart = TypeVar("Chart")


class Fingerprint(NamedTuple):
    """What a chart has in common with its copies, whatever their names, offsets and speeds."""

    pattern: str  # a hash of its notes, without their times
    landmarks: Sequence[int]  # when some rows come, counted from the first
    titles: Sequence[str]
    rate: float  # the speed that its names state
    has_audio: bool
    name_length: int  # editing tools add to the difficulty's name

    @classmethod
    def of(cls, beatmap: Beatmap, audio: Path | None) -> Fingerprint:
        notes, rate = beatmap.notes, stated_rate(beatmap, audio or Path())
        if beatmap.is_mania:
            pattern = np.c_[notes.row_of_note, notes.lane, notes.is_hold].tobytes()
        else:
            pattern = repr([(found.x, found.kind) for _, found in beatmap.objects]).encode()
        chosen = np.linspace(0, len(notes.rows) - 1, _LANDMARKS + 1).astype(int)[1:]
        titles = {plain_title(beatmap.fields.get(key, "")) for key in ("Title", "TitleUnicode")}
        return cls(
            f"{beatmap.mode}{beatmap.keys}{hashlib.sha1(pattern).hexdigest()[:16]}",
            (notes.rows[chosen] - notes.rows[0]).tolist(),
            sorted(titles - {""}),
            rate if _SLOWEST <= rate <= _FASTEST else 1,
            audio is not None,
            len(beatmap.version),
        )

    def relation_to(self, other: Fingerprint) -> str | None:
        """DUPLICATES, RATE_EDITS or None, for a chart with the same pattern."""
        own, theirs = np.array(self.landmarks), np.array(other.landmarks)
        if np.abs(own - theirs).max() <= _ROUNDING_MS:
            return DUPLICATES
        is_scaled = np.abs(own - theirs * own[-1] / theirs[-1]).max() <= _ROUNDING_MS
        return RATE_EDITS if is_scaled else None


def plain_title(title: str) -> str:
    """Equal for "Song (TV Size)" and "SONG"."""
    folded = unicodedata.normalize("NFKC", title).casefold()
    return re.sub(r"\W", "", _EDITION.sub("", folded))


def originals(
    charts: Sequence[tuple[Fingerprint, Chart]], skipped: Counter[str]
) -> list[tuple[Fingerprint, Chart]]:
    """The best of each family of copies, in the order given. The others are counted."""

    def rank(number: int) -> tuple[bool, float, int]:
        fingerprint = charts[number][0]
        return not fingerprint.has_audio, abs(fingerprint.rate - 1), fingerprint.name_length

    kept: dict[str, list[int]] = defaultdict(list)
    for number in sorted(range(len(charts)), key=rank):
        fingerprint = charts[number][0]
        relations = (
            fingerprint.relation_to(charts[other][0]) for other in kept[fingerprint.pattern]
        )
        if relation := next(filter(None, relations), None):
            skipped[relation] += 1
        else:
            kept[fingerprint.pattern].append(number)
    return [charts[number] for number in sorted(n for family in kept.values() for n in family)]


def join_songs(clues: Mapping[str, Iterable[Hashable]]) -> dict[str, str]:
    """For each folder, the first by name of all that are linked to it by shared clues."""
    leader = {name: name for name in clues}

    def find(name: str) -> str:
        while leader[name] != name:
            leader[name] = leader[leader[name]]
            name = leader[name]
        return name

    first_with: dict[Hashable, str] = {}
    for name, own in clues.items():
        for clue in own:
            low, high = sorted((find(name), find(first_with.setdefault(clue, name))))
            leader[high] = low
    return {name: find(name) for name in clues}
