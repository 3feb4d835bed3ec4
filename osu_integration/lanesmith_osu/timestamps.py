"""Times as people type them, and as osu!'s editor copies them."""

from __future__ import annotations

import math
import re
from typing import NamedTuple
from urllib.parse import unquote

from lanesmith_osu.errors import InputError

_EDITOR = re.compile(r"(\d{1,4}):([0-5]\d):(\d{3})\s*(?:\(([-\d|.,\s]*)\))?\s*(?:-.*)?", re.DOTALL)
_CLOCK = re.compile(r"(?:(?:(\d{1,2}):)?(\d{1,4}):(?=[0-5]?\d(?!\d)))?(\d{1,6}(?:[.,]\d+)?)\s*s?")
_MILLISECONDS = re.compile(r"(\d{1,9})\s*ms")
# Older builds of lazer copy fractions, with the decimal comma of the player's language.
_NOTE = re.compile(r"(-?\d{1,9}(?:[.,]\d+)?)\|(\d{1,2})")
# Lazer copies a note at 1000.6 as 1001, and we read it as 1000.
_ROUNDED_UP_MS = 1


class Timestamp(NamedTuple):
    time_ms: int
    notes: tuple[tuple[int, int], ...] = ()  # start and lane of what was selected

    @property
    def span(self) -> tuple[int, int] | None:
        """From just before the first selected note to just after the last."""
        times = [time for time, _ in self.notes]
        return (min(times) - _ROUNDED_UP_MS, max(times) + 1) if times else None


def parse_timestamp(text: str) -> Timestamp:
    bare = unquote(text).strip().removeprefix("osu://edit/")
    if found := _EDITOR.fullmatch(bare):
        notes = tuple(
            (math.floor(float(time.replace(",", "."))), int(lane))
            for time, lane in _NOTE.findall(found[4] or "")
        )
        return Timestamp(int(found[1]) * 60_000 + int(found[2]) * 1000 + int(found[3]), notes)
    if found := _MILLISECONDS.fullmatch(bare):
        return Timestamp(int(found[1]))
    if found := _CLOCK.fullmatch(bare):
        minutes = int(found[1] or 0) * 60 + int(found[2] or 0)
        return Timestamp(minutes * 60_000 + round(float(found[3].replace(",", ".")) * 1000))
    raise InputError(
        f"{text[:60]!r} is not a time: write 1:23, 83.5 (seconds) or the editor's 01:23:456"
    )


def parse_time(text: str) -> int:
    """In milliseconds."""
    return parse_timestamp(text).time_ms


def parse_start(text: str) -> int:
    """As `parse_time`, but early enough for a range to hold every note that was copied."""
    stamp = parse_timestamp(text)
    return stamp.span[0] if stamp.span else stamp.time_ms


def format_time(ms: float) -> str:
    seconds, rest = divmod(abs(int(ms)), 1000)
    return f"{'-' if ms <= -1 else ''}{seconds // 60:02}:{seconds % 60:02}:{rest:03}"
