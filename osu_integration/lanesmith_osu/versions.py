"""What our difficulties are called: the Version field, in parts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.mapset import charts_by_audio, stated_rate
from lanesmith_osu.names import LEVELS, difficulty_name

OUR_NAME = "Lanesmith"
LONGEST_QUOTE = 40  # of another chart's name

_NUMBER = re.compile(r" \(\d+\)$")
_LEVEL = rf"(?:{'|'.join(map(re.escape, LEVELS))}) (?P<stars>\d+\.\d)"
_EXAMPLE_AND_RATE = r"(?: like (?P<example>.+?))?(?: (?P<rate>\d+(?:\.\d+)?)x)?"
_OWN = re.compile(
    rf"{OUR_NAME} (?P<keys>\d+)K(?: (?P<style>.+?))?? {_LEVEL}{_EXAMPLE_AND_RATE}"
    r"(?P<edit> edit)?(?: - (?P<song>.+))?"
)
_DERIVED = re.compile(
    rf"(?P<source>.*?) ?\({OUR_NAME}(?P<edit> edit)?(?: (?P<keys>\d+)K)?(?: (?P<style>.+?))??"
    rf"{_EXAMPLE_AND_RATE}(?:, {_LEVEL})?\)"
)


def unnumbered(version: str) -> str:
    """Without the number that tells it from a namesake."""
    return _NUMBER.sub("", version)


@dataclass(frozen=True)
class Version:
    """`Lanesmith 4K ln Hard 3.5 1.2x - Song`, or with a `source`, `Another (Lanesmith 7K 1.2x)`."""

    source: str | None = None  # the mapper's name for the chart that this one comes from
    keys: int | None = None
    stars: float | None = None
    style: str = ""
    example: str = ""
    rate: float = 1
    song: str = ""  # in a pack
    is_edit: bool = False

    @classmethod
    def of(cls, beatmap: Beatmap) -> Version:
        text = unnumbered(beatmap.version)
        found = beatmap.is_generated and (_OWN.fullmatch(text) or _DERIVED.fullmatch(text))
        if not found:
            return cls(source=beatmap.version)
        parts = found.groupdict("")
        return cls(
            parts.get("source"),
            int(parts["keys"]) if parts["keys"] else None,
            float(parts["stars"]) if parts["stars"] else None,
            parts["style"],
            parts["example"],
            float(parts["rate"] or 1),
            parts.get("song", ""),
            bool(parts["edit"]),
        )

    def __str__(self) -> str:
        keys, rate = f"{self.keys}K" * bool(self.keys), f"{self.rate:g}x" * (self.rate != 1)
        example = self.example and f"like {self.example}"
        stars = round(self.stars or 0, 1)
        level = "" if self.stars is None else f"{difficulty_name(stars)} {stars:.1f}"
        if self.source is None:
            own = (OUR_NAME, keys, self.style, level, example, rate, "edit" * self.is_edit)
            return " - ".join(filter(None, (" ".join(filter(None, own)), self.song)))
        changes = " ".join(filter(None, (keys, self.style, example, rate))) or "edit"
        return f"{self.source} ({OUR_NAME} {changes}{level and f', {level}'})".strip()


def song_in_pack(audio: Path, beatmaps: Sequence[Beatmap]) -> str:
    """What tells this audio's charts from the others of their set, unless the title does."""
    by_audio = charts_by_audio([chart for chart in beatmaps if not chart.is_generated])
    charts = by_audio.pop(audio, None)
    if not charts:
        ours = charts_by_audio(beatmaps).get(audio, ())
        return next(filter(None, (Version.of(chart).song for chart in ours)), "")
    namesakes = {
        file: each[0] for file, each in by_audio.items() if each[0].title == charts[0].title
    }
    # Beside its own rate edits, the song itself needs no name.
    if all(stated_rate(chart, file) != 1 for file, chart in namesakes.items()) and (
        not namesakes or stated_rate(charts[0], audio) == 1
    ):
        return ""
    columns = zip(*(chart.version.split() for chart in charts), strict=False)
    words = [same[0] for same in takewhile(lambda column: len(set(column)) == 1, columns)]
    return (" ".join(words).rstrip(" -[(") or audio.stem)[:LONGEST_QUOTE]
