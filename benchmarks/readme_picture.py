"""Draws three generated difficulties under the demo song's waveform, for the README.

python benchmarks/readme_picture.py docs/images/chart.png
"""

import sys

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from lanesmith.charting.engine import Engine
from lanesmith.charting.targets import Style, Target
from lanesmith.demo_song import FIRST_BEAT_MS, TITLE, DemoSong
from lanesmith.drawing import BAR_LINE, FAINT_TEXT, PAPER, SNAP_COLOURS, STAGE, TEXT
from lanesmith.listening.waveform import waveform_peaks

SONG, BARS = DemoSong(60), range(12, 22)  # a chorus, a rest, and the chorus again
TARGETS = [Target(4, 1.8), Target(4, 3.2, Style({"ln": 0.3})), Target(7, 4.2)]
WIDTH, LEFT, LANE, WAVE, GAP = 1800, 130, 22, 150, 24
BAR_MS = 4 * 60_000 / SONG.bpm
START_MS = FIRST_BEAT_MS + BARS.start * BAR_MS - 100
MS_A_PIXEL = len(BARS) * BAR_MS / (WIDTH - LEFT - GAP)


def x_of(ms):
    return np.clip(LEFT + (ms - START_MS) / MS_A_PIXEL, LEFT, WIDTH - GAP)


def draw_strip(pen, top, height, name, detail):
    pen.rectangle((LEFT, top, WIDTH - GAP, top + height), STAGE)
    for bar in BARS:
        x = x_of(FIRST_BEAT_MS + bar * BAR_MS)
        pen.line((x, top, x, top + height), BAR_LINE)
    middle = top + height / 2
    pen.text((GAP - 8, middle), name, TEXT, ImageFont.load_default(22), "ls")
    pen.text((GAP - 8, middle + 24), detail, FAINT_TEXT, ImageFont.load_default(18), "ls")


def draw_waveform(pen, top, samples):
    draw_strip(pen, top, WAVE, "The song", TITLE)
    peaks = waveform_peaks(samples, MS_A_PIXEL)[round(START_MS / MS_A_PIXEL) :]
    for x, peak in zip(range(LEFT, WIDTH - GAP), peaks * (WAVE / 2 / 255), strict=False):
        pen.line((x, top + WAVE / 2 - peak, x, top + WAVE / 2 + peak), FAINT_TEXT)


def draw_notes(pen, top, made):
    notes = made.notes
    draw_strip(pen, top, notes.keys * LANE, f"{notes.keys}K", f"{made.stars:.1f} stars")
    for start, end, lane in notes.columns.T.tolist():
        snap = next(d for d in SNAP_COLOURS if SONG.timing.unsnap(np.array([start]), (d,)) < 2)
        colour, y, head, tail = SNAP_COLOURS[snap], top + lane * LANE, x_of(start), x_of(end)
        if tail > head:
            pen.rectangle((head, y + 5, tail, y + LANE - 5), tuple(part // 2 for part in colour))
        if LEFT < head < WIDTH - GAP:
            pen.rectangle((head - 2, y + 2, head + 3, y + LANE - 2), colour)


def main() -> None:
    engine, samples = Engine.load(), SONG.samples()
    charts = engine.generate(engine.listen(samples, SONG.timing), TARGETS, seed=1)
    tops = np.cumsum([GAP, WAVE + GAP, *(made.notes.keys * LANE + GAP for made in charts)])
    image = Image.new("RGB", (WIDTH, tops[-1]), PAPER)
    pen = ImageDraw.Draw(image)
    draw_waveform(pen, tops[0], samples)
    for top, made in zip(tops[1:], charts, strict=False):
        draw_notes(pen, top, made)
    image.save(sys.argv[1], optimize=True)


if __name__ == "__main__":
    main()
