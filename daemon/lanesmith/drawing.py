"""Draws a chart: time runs up each column, as it does in the game, and on from left to right."""

from __future__ import annotations

import io
import math
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo

from lanesmith_osu.errors import InputError
from lanesmith_osu.notes import Notes
from lanesmith_osu.timestamps import format_time
from lanesmith_osu.timing import Timing

Colour = tuple[int, int, int]
PAPER, STAGE, LANE_LINE = (16, 17, 23), (26, 28, 37), (35, 38, 50)
BEAT_LINE, BAR_LINE = (48, 52, 68), (104, 110, 136)
TEXT, FAINT_TEXT, TEMPO_TEXT = (232, 234, 242), (134, 140, 162), (255, 122, 122)
# By the coarsest divisor that a note is on, in the colours of osu!'s editor.
SNAP_COLOURS: dict[int, Colour] = {
    1: (240, 240, 246),
    2: (244, 84, 96),
    3: (196, 112, 244),
    4: (84, 160, 255),
    6: (248, 156, 64),
    8: (248, 220, 84),
    12: (96, 214, 170),
    16: (150, 214, 96),
}
OTHER_SNAP = (140, 144, 158)

MARGIN, HEADER, GUTTER, ROW_GAP = 24, 64, 50, 40
COLUMN_HEIGHT, NOTE_HEIGHT = 1120, 6
WIDEST, MOST_COLUMNS = 3600, 160
# The scale puts a chart's usual fast rows this far apart, within these lengths of a column.
ROW_SPACING = 12
SHORTEST_COLUMN_MS, LONGEST_COLUMN_MS = 4000, 12_000
FEWEST_PIXELS_A_BEAT = 6


@dataclass(frozen=True)
class _Column:
    left: int
    bottom: int
    start_ms: float
    end_ms: float
    lane_width: int
    width: int
    pixels_per_ms: float

    def y(self, ms: float) -> int:
        shown = min(max(ms, self.start_ms), self.end_ms)
        return self.bottom - round((shown - self.start_ms) * self.pixels_per_ms)


def draw_chart(
    notes: Notes,
    timing: Timing | None,
    *,
    title: str = "",
    start_ms: float | None = None,
    end_ms: float | None = None,
) -> bytes:
    """A PNG of the whole chart, or of a range of it."""
    first, last = (int(notes.start[0]), int(notes.end.max())) if len(notes) else (0, 0)
    start = first if start_ms is None else start_ms
    end = max(last, start) + 1 if end_ms is None else end_ms
    if not -math.inf < start < end < math.inf:
        raise InputError("nothing to draw: the range ends before it starts")
    shown = notes[(notes.end >= start) & (notes.start < end)]
    columns = _lay_out(shown, timing, start, end)
    right = max(column.left + column.width for column in columns)
    image = Image.new("RGB", (max(right + MARGIN, 560), columns[-1].bottom + MARGIN), PAPER)
    pen = ImageDraw.Draw(image)
    _draw_header(pen, title, shown, start, end, has_snaps=timing is not None)
    colours, font = _snap_colours(shown, timing), ImageFont.load_default(11)
    for column in columns:
        _draw_stage(pen, column, timing, font)
        _draw_notes(pen, column, shown, colours)
    packed = io.BytesIO()
    info = PngInfo()
    info.add_text("Software", "Lanesmith")  # tells our pictures from ones that must not be replaced
    image.save(packed, "PNG", compress_level=3, pnginfo=info)
    return packed.getvalue()


def _lay_out(notes: Notes, timing: Timing | None, start: float, end: float) -> list[_Column]:
    fast_gap = np.percentile(np.diff(notes.rows), 25) if len(notes.rows) > 1 else math.inf
    column_ms = np.clip(
        fast_gap * COLUMN_HEIGHT / ROW_SPACING, SHORTEST_COLUMN_MS, LONGEST_COLUMN_MS
    )
    if timing:  # whole bars, so that the columns line up for as long as the tempo holds
        red = timing.red_at((start + end) / 2)
        bar = red.beat_length * red.meter
        if bar <= column_ms:
            column_ms = bar * round(column_ms / bar)
            start -= (start - red.time + 1) % bar
    column_ms = max(column_ms, (end - start) / MOST_COLUMNS)
    lane_width = 18 if notes.keys <= 5 else 14 if notes.keys <= 10 else 9
    width = lane_width * notes.keys
    count = math.ceil((end - start) / column_ms)
    per_row = math.ceil(count / math.ceil(count * (width + GUTTER) / WIDEST))
    scale = COLUMN_HEIGHT / column_ms
    height = round(min(column_ms, end - start) * scale)
    return [
        _Column(
            left=MARGIN // 2 + GUTTER + index % per_row * (width + GUTTER),
            bottom=MARGIN + HEADER + height + index // per_row * (height + ROW_GAP),
            start_ms=start + index * column_ms,
            end_ms=min(start + (index + 1) * column_ms, end),
            lane_width=lane_width,
            width=width,
            pixels_per_ms=scale,
        )
        for index in range(count)
    ]


def _draw_header(
    pen: ImageDraw.ImageDraw, title: str, notes: Notes, start: float, end: float, has_snaps: bool
) -> None:
    small = ImageFont.load_default(13)
    pen.text((MARGIN, 16), _printable(title), TEXT, ImageFont.load_default(22))
    facts = (
        f"{notes.keys}K   {len(notes)} notes, {notes.is_hold.sum()} of them holds   "
        f"{_clock(start)} to {_clock(end)}"
    )
    pen.text((MARGIN, 48), facts, FAINT_TEXT, small)
    x = MARGIN + pen.textlength(facts, small) + 24
    for divisor, colour in SNAP_COLOURS.items() if has_snaps else ():
        pen.text((x, 48), f"1/{divisor}", colour, small)
        x += pen.textlength(f"1/{divisor}  ", small)


def _printable(text: str) -> str:
    """Pillow's own font has little beyond ASCII."""
    plain = unicodedata.normalize("NFKD", text.replace("★", "*")).encode("ascii", "ignore")
    return " ".join(plain.decode().split())[:200]


def _clock(ms: float) -> str:
    return format_time(ms).rpartition(":")[0].removeprefix("0")


def _beats(timing: Timing, column: _Column) -> Iterator[tuple[float, int, bool]]:
    """Each beat's time, its number since its red line, and whether it starts a bar."""
    ends = [*(red.time for red in timing.reds[1:]), math.inf]
    for index, (red, red_end) in enumerate(zip(timing.reds, ends, strict=True)):
        start = max(column.start_ms, red.time) if index else column.start_ms
        end = min(column.end_ms, red_end - 1)
        if start < end and red.beat_length * column.pixels_per_ms >= FEWEST_PIXELS_A_BEAT:
            first, last = (math.ceil((at - red.time) / red.beat_length) for at in (start, end))
            for beat in range(first, last):
                yield red.time + beat * red.beat_length, beat, beat % red.meter == 0


def _draw_stage(
    pen: ImageDraw.ImageDraw,
    column: _Column,
    timing: Timing | None,
    font: ImageFont.ImageFont | ImageFont.FreeTypeFont,
) -> None:
    left, right, top = column.left, column.left + column.width, column.y(column.end_ms)
    pen.rectangle((left, top, right, column.bottom), STAGE)
    for x in range(left, right + 1, column.lane_width):
        pen.line((x, top, x, column.bottom), LANE_LINE)
    seconds = Timing.steady(60)
    labelled_at = math.inf
    for time, beat, starts_bar in _beats(timing or seconds, column):
        y = column.y(time)
        pen.line((left, y, right, y), BAR_LINE if starts_bar else BEAT_LINE)
        if starts_bar and labelled_at - y >= 28:
            labelled_at = y
            pen.text((left - 6, y), _clock(time), FAINT_TEXT, font, anchor="rs")
            if timing and (beat == 0 or (y == column.bottom and left < 2 * GUTTER)):
                bpm = f"{60000 / timing.red_at(time).beat_length:.4g}"
                pen.text((left - 6, y - 13), bpm, TEMPO_TEXT, font, anchor="rs")


def _snap_colours(notes: Notes, timing: Timing | None) -> np.ndarray:
    colours = np.full((len(notes), 3), OTHER_SNAP if timing else SNAP_COLOURS[1])
    if timing:
        for divisor, colour in reversed(SNAP_COLOURS.items()):
            colours[timing.unsnap(notes.start, (divisor,)) < 2] = colour
    return colours


def _draw_notes(
    pen: ImageDraw.ImageDraw, column: _Column, notes: Notes, colours: np.ndarray
) -> None:
    here = (notes.end >= column.start_ms) & (notes.start < column.end_ms)
    drawn = zip(notes[here].columns.T.tolist(), colours[here].tolist(), strict=True)
    for (start, end, lane), colour in drawn:
        left = column.left + lane * column.lane_width + 1
        right, head = left + column.lane_width - 2, column.y(start)
        if end > start and head > column.y(end):
            body = tuple(
                (2 * own + 3 * stage) // 5 for own, stage in zip(colour, STAGE, strict=True)
            )
            pen.rectangle((left + 2, column.y(end), right - 2, head), body)
        if start >= column.start_ms:
            pen.rounded_rectangle((left, head - NOTE_HEIGHT + 1, right, head), 1, tuple(colour))
