"""The lines of a .osu file that hold numbers, read as the game reads them.

Each `parse` raises ValueError or IndexError for a line that the game would skip.
"""

from __future__ import annotations

import math
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

LARGEST_NUMBER = 2**31 - 1
LARGEST_COORDINATE = 131072
MOST_SLIDES = 9000
PLAYFIELD_WIDTH = 512
CIRCLE, SLIDER, SPINNER, HOLD = 1, 2, 8, 128
KIAI = 1
NO_SAMPLE = "0:0:0:0:"
PLAIN_SOUND = f"0,{NO_SAMPLE}"


def number(text: str, limit: float = LARGEST_NUMBER) -> float:
    value = float(text)
    if not -limit <= value <= limit:  # NaN fails this too
        raise ValueError(text)
    return value


def number_text(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(value)).removesuffix(".0")


class TimingPoint(NamedTuple):
    time: float
    beat_length: float  # as written: a green line's is negative
    meter: int = 4
    is_red: bool = True
    kiai: bool = False

    @classmethod
    def parse(cls, line: str, offset: int) -> TimingPoint:
        cells = line.split(",")
        is_red = len(cells) < 7 or cells[6][0] == "1"
        green_nan = not is_red and math.isnan(float(cells[1]))
        meter = 4 if len(cells) < 3 or cells[2][0] == "0" else int(number(cells[2]))
        if is_red and meter < 1:
            raise ValueError(line)
        return cls(
            number(cells[0]) + offset,
            -100.0 if green_nan else number(cells[1]),
            meter,
            is_red,
            len(cells) > 7 and bool(int(cells[7]) & KIAI),
        )

    def pack(self, volume: int) -> str:
        """With the soft sample set."""
        return (
            f"{number_text(self.time)},{number_text(self.beat_length)},{self.meter},2,0,{volume},"
            f"{self.is_red:d},{self.kiai:d}"
        )


@lru_cache(maxsize=1024)
def _coordinate(text: str) -> int:
    return int(number(text, LARGEST_COORDINATE))


def _sample_file(parts: list[str]) -> str:
    """From `normalSet:additionSet:index:volume:file`, of which the end may be left out."""
    if parts == [""]:
        return ""
    for part in (parts[1], *parts[:4]):
        int(part)
    return parts[4] if len(parts) > 4 else ""


@lru_cache(maxsize=1024)  # most notes of a chart have one of a few
def _sounds(additions: str, sample: str) -> tuple[str, str]:
    """A note's own file, and `hitSound,hitSample` or "" if that is plain."""
    sound = f"{int(additions)},{sample or NO_SAMPLE}"
    return _sample_file(sample.split(":")), "" if sound == PLAIN_SOUND else sound


class HitObject(NamedTuple):
    x: int
    start: float
    end: float  # the start again for a tap or a slider
    kind: int
    sample: str  # its own sound file, if it names one
    sound: str  # `hitSound,hitSample` as written, or "" if plain
    pixels: float  # how far a slider travels

    @classmethod
    def parse(cls, line: str, offset: int) -> HitObject:
        cells = line.split(",")
        x, start, flags = _coordinate(cells[0]), number(cells[2]), int(cells[3])
        _coordinate(cells[1])
        additions, extras = cells[4], cells[5] if len(cells) > 5 else ""
        end, pixels = start, 0.0
        if flags & CIRCLE:
            kind = CIRCLE
        elif flags & SLIDER:
            length = number(cells[7], LARGEST_COORDINATE) if len(cells) > 7 else 0
            kind, pixels = SLIDER, max(number(cells[6], MOST_SLIDES), 1) * max(length, 0)
            additions, extras = str(int(additions)), ""
            with suppress(ValueError, IndexError):  # its head has the first of its edges' sounds
                additions = str(int(cells[8].partition("|")[0]))
        elif flags & SPINNER:
            kind, x, end, extras = SPINNER, PLAYFIELD_WIDTH // 2, max(start, number(cells[5])), ""
        elif flags & HOLD:
            kind = HOLD
            if extras:
                until, _, extras = extras.partition(":")
                end = max(start, number(until))
        else:
            raise ValueError(line)
        sample, sound = _sounds(additions, extras)
        # Several times as quick as calling the class.
        return tuple.__new__(cls, (x, start + offset, end + offset, kind, sample, sound, pixels))


def note_line(keys: int, start: int, end: int, lane: int, sound: str = "") -> str:
    """`sound` is `hitSound,hitSample`."""
    x = (lane * PLAYFIELD_WIDTH + PLAYFIELD_WIDTH // 2) // keys
    additions, _, sample = (sound or PLAIN_SOUND).partition(",")
    if end > start:
        return f"{x},192,{start},{HOLD},{additions},{end}:{sample}"
    return f"{x},192,{start},{CIRCLE},{additions},{sample}"


def parse_break(line: str, offset: int) -> tuple[float, float] | None:
    """None for any other event."""
    cells = line.partition("//")[0].split(",")
    if cells[0] in ("2", "Break"):
        with suppress(ValueError, IndexError):
            return number(cells[1]) + offset, number(cells[2]) + offset
    return None
