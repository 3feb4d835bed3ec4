"""Reads a .osu file of any mode as the game does, and keeps its lines."""

from __future__ import annotations

import codecs
import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
import rosu_pp_py as rosu

from lanesmith_osu.errors import InputError
from lanesmith_osu.files import explained, read_file
from lanesmith_osu.lines import (
    LARGEST_NUMBER,
    PLAYFIELD_WIDTH,
    SPINNER,
    HitObject,
    TimingPoint,
    number,
)
from lanesmith_osu.musical import musical_reds
from lanesmith_osu.notes import Notes
from lanesmith_osu.timing import RedLine, Timing

TAIKO, MANIA = 1, 3
MAX_KEYS = 18
MAX_BYTES = 32 * 2**20
HEAD_BYTES = 4096
MAX_RED_LINES = 100_000
MAX_OBJECTS = 200_000
PICTURE_SUFFIXES = (".jpg", ".png", ".jpeg")
OUR_TAG = "lanesmith-generated"
OWN_TIMING_TAG = "timing=own"  # on one of ours that was not meant to have its set's red lines
OLD_FORMAT_OFFSET_MS = 24

_FORMAT = re.compile(r"\s*osu file format v(\d{1,9})")
_HEADING = re.compile(r"\n\[(\w*)\][^\S\n]*(?://.*)?(?=\n|\Z)")
# An event goes by its number or its name. The last is the cell that holds its file.
_FILE_EVENTS = {
    written: (kind, cell)
    for code, kind, cell in (
        ("0", "Background", 2),
        ("1", "Video", 2),
        ("4", "Sprite", 3),
        ("5", "Sample", 3),
    )
    for written in (code, kind)
}
Parsed = TypeVar("Parsed")


def marks_in(tags: str) -> dict[str, str]:
    """The settings that one of our charts states in its tags."""
    return dict(word.partition("=")[::2] for word in tags.partition(OUR_TAG)[2].split())


class Beatmap:
    """Each part is parsed when first asked for, so reading only the metadata is cheap."""

    def __init__(self, data: bytes, path: Path | None = None) -> None:
        self.data = data
        utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = data.decode("utf-16" if utf16 else "utf-8-sig", "replace")
        self.text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.path = path
        declared = _FORMAT.match(self.text)
        self.format_version = int(declared[1]) if declared else 14
        self.offset = OLD_FORMAT_OFFSET_MS if self.format_version < 5 else 0
        head, *parts = _HEADING.split("\n" + self.text)
        # The game starts out in [General].
        self.sections = [("General", head), *zip(parts[::2], parts[1::2], strict=True)]
        if not declared and not {"HitObjects", "TimingPoints"} & set(parts[::2]):
            raise InputError(f"{self.name}: not an osu! beatmap")
        if text.count(",") > MAX_OBJECTS and len(self.lines("HitObjects")) > MAX_OBJECTS:
            raise InputError(f"{self.name}: has more than the limit of {MAX_OBJECTS:,} notes")

    @classmethod
    def parse(cls, data: bytes, path: Path | None = None) -> Beatmap:
        return cls(data, path)

    @classmethod
    def read(cls, path: Path | str) -> Beatmap:
        return cls(read_file(Path(path), MAX_BYTES), Path(path))

    @classmethod
    def read_head(cls, path: Path) -> Beatmap:
        """Enough of the file for its fields and background. Timing and notes may be cut short."""
        with explained(path, "read"):
            if path.is_file():
                with path.open("rb") as file:
                    head = file.read(HEAD_BYTES).rpartition(b"\n")[0]
                if all(
                    part in head for part in (b"[Metadata]", b"[Difficulty]", b"[TimingPoints]")
                ):
                    return cls(head, path)
        return cls.read(path)

    @property
    def name(self) -> str:
        """What messages call this file."""
        return str(self.path or "the beatmap")

    def lines(self, section: str) -> list[str]:
        """A section's lines as written, comments and all."""
        bodies = [body for name, body in self.sections if name == section]
        return [line for body in bodies for line in body.split("\n") if line.strip()]

    def _parsed(
        self, section: str, parse: Callable[[str, int], Parsed]
    ) -> Iterator[tuple[str, Parsed]]:
        for line in self.lines(section):
            try:
                yield line, parse(line.partition("//")[0].rstrip(), self.offset)
            except (ValueError, IndexError):
                continue

    @cached_property
    def fields(self) -> dict[str, str]:
        found = {}
        for section in ("General", "Metadata", "Difficulty"):
            for line in self.lines(section):
                whole = section == "Metadata" and not line.lstrip().startswith("//")
                key, colon, value = (line if whole else line.partition("//")[0]).partition(":")
                if colon:
                    found[key.strip()] = value.strip()
        return found

    def number(self, key: str, default: float) -> float:
        with suppress(ValueError):
            return number(self.fields.get(key, ""))
        return default

    @property
    def mode(self) -> int:
        """0 osu!, 1 taiko, 2 catch, 3 mania."""
        mode = self.number("Mode", 0)
        return int(mode) if mode in (TAIKO, 2, MANIA) else 0

    @property
    def keys(self) -> int:
        """1 in other modes than mania."""
        return min(max(round(self.number("CircleSize", 5)), 1), MAX_KEYS) if self.is_mania else 1

    @property
    def is_mania(self) -> bool:
        return self.mode == MANIA

    @property
    def title(self) -> str:
        return self.fields.get("Title", "")

    @property
    def artist(self) -> str:
        return self.fields.get("Artist", "")

    @property
    def creator(self) -> str:
        return self.fields.get("Creator", "")

    @property
    def version(self) -> str:
        """The difficulty's name."""
        return self.fields.get("Version", "")

    @property
    def tags(self) -> str:
        return self.fields.get("Tags", "")

    @property
    def audio_filename(self) -> str:
        return self.fields.get("AudioFilename", "").replace("\\", "/")

    @property
    def is_generated(self) -> bool:
        return OUR_TAG in self.tags.split()

    @property
    def song_tags(self) -> str:
        """The tags without our marks, which come last."""
        return self.tags.partition(OUR_TAG)[0].strip()

    def marked(self, key: str, default: float) -> float:
        with suppress(ValueError):
            return number(marks_in(self.tags).get(key, ""))
        return default

    @property
    def rate(self) -> float:
        """The speed of the audio that we made for this chart; 1 for a song as it came."""
        return max(self.marked("rate", 1), 0) or 1

    @property
    def preview_ms(self) -> int:
        time = int(self.number("PreviewTime", -1))
        return time if time == -1 else time + self.offset

    def _event_files(self) -> Iterator[tuple[str, str]]:
        """The kind of each event that names a file, and that name."""
        for line in self.lines("Events"):
            cells = line.split(",")
            kind, cell = _FILE_EVENTS.get(cells[0], ("", 0))
            if kind and len(cells) > cell:
                yield kind, re.sub(r"\\+", "/", cells[cell].strip().strip('"'))

    @property
    def background_filename(self) -> str:
        """The game also takes a picture that is given as the video, or else the first sprite."""
        found = ""
        for kind, name in self._event_files():
            is_still = kind == "Video" and name.lower().endswith(PICTURE_SUFFIXES)
            if kind == "Background" or is_still or (kind == "Sprite" and not found):
                found = name
        return found

    @property
    def storyboard_samples(self) -> list[str]:
        return [name for kind, name in self._event_files() if kind == "Sample"]

    @cached_property
    def objects(self) -> list[tuple[str, HitObject]]:
        """Each readable object with its line, in the file's order."""
        return list(self._parsed("HitObjects", HitObject.parse))

    @cached_property
    def object_columns(self) -> np.ndarray:
        """Start, end and lane of each of `objects`."""
        numbers = chain.from_iterable([found[:3] for _, found in self.objects])
        x, start, end = np.fromiter(numbers, float).reshape(-1, 3).T
        if self.is_mania and any(pixels := [found.pixels for _, found in self.objects]):
            end = np.minimum(end + pixels * self._ms_per_pixel(start), LARGEST_NUMBER)
        lane = (x * self.keys // PLAYFIELD_WIDTH).clip(0, self.keys - 1)
        return np.floor([start, end, lane]).astype(np.int64)

    def _ms_per_pixel(self, times: np.ndarray) -> np.ndarray:
        """The pace of sliders, which a mania chart plays as holds."""
        points = sorted(self.points, key=lambda point: (point.time, not point.is_red))
        slowness = [1.0, *(-p.beat_length / 100 if p.beat_length < 0 else 1.0 for p in points)]
        in_force = np.searchsorted([point.time for point in points], times, "right")
        beat = Timing(tuple(self.reds) or (RedLine(0, 1000),)).beat_length_at(times)
        pixels_a_beat = 100 * min(max(self.number("SliderMultiplier", 1.4), 0.4), 3.6)
        return beat * np.clip(slowness, 0.1, 10)[in_force] / pixels_a_beat

    @cached_property
    def notes(self) -> Notes:
        """In other modes than mania: when objects start, in one lane, without spinners."""
        if self.is_mania:
            return Notes.of(self.keys, *self.object_columns)
        hit = np.array([found.kind != SPINNER for _, found in self.objects], bool)
        start = np.unique(self.object_columns[0, hit])
        return Notes.of(1, start, start, np.zeros_like(start))

    @cached_property
    def points(self) -> list[TimingPoint]:
        """Red and green lines, sorted by time."""
        found = (point for _, point in self._parsed("TimingPoints", TimingPoint.parse))
        return sorted(found, key=lambda point: point.time)

    @cached_property
    def reds(self) -> list[RedLine]:
        """Every red line that the game obeys, scroll effects too."""
        first_at: dict[float, RedLine] = {}
        for point in self.points:
            if point.is_red:
                beat_length = min(max(point.beat_length, 6.0), 60000.0)
                first_at.setdefault(point.time, RedLine(point.time, beat_length, point.meter))
        return list(first_at.values())

    @cached_property
    def kiai(self) -> list[tuple[float, float]]:
        """Where it starts and ends. The last may never end."""
        greens_last = sorted(self.points, key=lambda point: (point.time, not point.is_red))
        switches: list[float] = []
        for time, is_on in {point.time: point.kiai for point in greens_last}.items():
            if is_on != len(switches) % 2:
                switches.append(time)
        return list(zip(switches[::2], [*switches[1::2], math.inf], strict=False))

    @cached_property
    def _musical_reds(self) -> tuple[RedLine, ...]:
        if len(self.reds) > MAX_RED_LINES:
            return ()
        return musical_reds(self.reds, self.notes.rows if len(self.reds) > 1 else np.zeros(0))

    @property
    def has_timing(self) -> bool:
        return bool(self._musical_reds)

    @cached_property
    def timing(self) -> Timing:
        """The red lines that follow the music."""
        if self.has_timing:
            return Timing(self._musical_reds)
        if len(self.reds) > MAX_RED_LINES:
            cause = f"it has more than the limit of {MAX_RED_LINES} red lines"
        else:
            cause = "no red line has a musical tempo" if self.reds else "it has no red line"
        raise InputError(f"{self.name}: no usable timing: {cause}")

    @cached_property
    def stars(self) -> float:
        """In the map's own mode."""
        try:
            parsed = rosu.Beatmap(content=self.text)
        except rosu.ParseError as error:
            raise InputError(f"{self.name}: can't be rated: {error}") from error
        # Rating endless sliders would take hours.
        if not self.is_mania and parsed.is_suspicious():
            raise InputError(f"{self.name}: can't be rated: its objects are too long or too dense")
        return rosu.Difficulty().calculate(parsed).stars
