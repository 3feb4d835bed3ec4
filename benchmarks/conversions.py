"""What `translate` keeps of people's charts, and what `--strict` leaves to warn of.

python benchmarks/conversions.py SONGS_DIR [CHARTS]
"""

from __future__ import annotations

import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from lanesmith.charting.engine import Engine
from lanesmith.charting.targets import Made, Style, Target
from lanesmith.checks import guidelines
from lanesmith.checks.problems import find_problems
from lanesmith.listening.decoding import decode
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.grid import following_notes
from lanesmith_osu.media import find_audio
from lanesmith_osu.notes import Notes


def holds(notes: Notes) -> set[tuple[int, int]]:
    return {(start, end) for start, end, _ in notes[notes.is_hold].triples}


def figures(chart: Beatmap, made: Made, wanted: float) -> dict[str, float]:
    source, notes = chart.notes, made.notes
    found = find_problems(notes, None, made.stars)
    return {
        "rows kept": np.isin(source.rows, notes.rows).mean(),
        "holds kept": len(holds(source) & holds(notes)) / max(len(holds(source)), 1),
        "ln before": source.is_hold.mean(),
        "ln after": notes.is_hold.mean(),
        "stars off": made.stars - wanted,
        "remarks": len(made.remarks),
        "problems": sum(each.severity == "problem" for each in found),
        "warnings": len(guidelines.describe(notes, chart.timing, made.stars)),
    }


def main(songs: Path, count: int) -> None:
    """On a chart with long notes from each of the first sets that have one."""
    engine, table, done = Engine.load(device="cpu"), defaultdict(list), set()
    for chart in map(Beatmap.read, sorted(songs.glob("*/*.osu"))):
        audio = find_audio(chart)
        if audio is None or audio in done or chart.keys not in (4, 7):
            continue
        if chart.notes.is_hold.mean() < 0.15 or chart.stars < 2.5:
            continue
        notes, stars, keys = chart.notes, chart.stars, chart.keys
        song = engine.listen(decode(audio), following_notes(chart.timing, notes.rows))
        for name, (to, style, level) in {
            f"{keys}K to {11 - keys}K": (11 - keys, {}, None),
            "a star easier": (keys, {}, stars - 1),
            "a star harder": (keys, {}, stars + 1),
            "ln 1": (keys, {"ln": 1}, None),
            "ln 0": (keys, {"ln": 0}, None),
        }.items():
            started = time.process_time()
            made = engine.translate(song, notes, to, 1, Style(style), level)
            seconds = {"CPU s": time.process_time() - started}
            table[name].append(figures(chart, made, level or stars) | seconds)
        for level, strict in ((1.5, True), (2.3, True), (3.5, True), (3.5, False)):
            started = time.process_time()
            (made,) = engine.generate(song, [Target(keys, level, strict=strict)], 1)
            seconds = {"CPU s": time.process_time() - started}
            table[f"generate {level}{' strict' * strict}"].append(
                figures(chart, made, level) | seconds
            )
        done.add(audio)
        if len(done) == count:
            break
    for name, rows in sorted(table.items()):
        means = (f"{key} {np.mean([row[key] for row in rows]):.3f}" for key in rows[0])
        print(f"{name} ({len(rows)}): {', '.join(means)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 8)
