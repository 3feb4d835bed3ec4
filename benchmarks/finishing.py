"""Kiai, the preview point and hit sounds against the mappers', on songs that were not trained on.

python benchmarks/finishing.py CORPUS/valid
"""

from __future__ import annotations

import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from lanesmith.finishing.finish import Finish, hear_finish
from lanesmith.finishing.hit_sounds import ADDITIONS, steps_of
from lanesmith.listening.decoding import decode
from lanesmith.listening.spectrogram import FRAME_MS, spectrogram
from lanesmith.listening.timing import find_timing
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.grid import BeatGrid
from lanesmith_osu.sounds import additions_by_time

LEAST_SOUNDED_SHARE = 0.05


def lit(spans: object, length_ms: float) -> np.ndarray:
    return np.ravel(spans).searchsorted(np.arange(0, length_ms, 50), "right") % 2 > 0


def kiai_figures(chart: Beatmap, finish: Finish, name: str) -> dict[str, float]:
    length = finish.grid.length_ms
    real, ours = lit(chart.kiai, length), lit(finish.choruses.spans, length)
    preview = real[finish.choruses.preview_ms // 50 :][:200]
    return {
        f"kiai IoU, {name}": (real & ours).sum() / (real | ours).sum(),
        f"preview's first 10 s in their kiai, {name}": preview.mean(),
        "kiai IoU, all of the song": real.mean(),
    }


def f1(found: np.ndarray, real: np.ndarray) -> float:
    return 2 * (found & real).sum() / max(found.sum() + real.sum(), 1)


def sound_figures(chart: Beatmap, finish: Finish) -> dict[str, float]:
    """On the mapper's own rows. Beats are counted from the chart's red lines."""
    rows, real = additions_by_time(chart)
    steps = steps_of(rows, finish.grid)
    reds = np.array([chart.timing.red_at(row) for row in rows])
    beat = (rows - reds[:, 0]) / reds[:, 1]
    on_two_or_four = (np.abs(beat - beat.round()) < 0.02) & (beat.round() % reds[:, 2] % 2 == 1)
    bits, figures = np.array([*ADDITIONS.values()]), {}
    for name, found in (
        ("learned", np.where(steps >= 0, finish.additions[steps], 0)),
        ("claps on two and four", on_two_or_four * ADDITIONS["clap"]),
    ):
        figures[f"F1 of all additions, {name}"] = f1(
            *(x[:, None] & bits > 0 for x in (found, real))
        )
        figures[f"F1 of rows with any, {name}"] = f1(found > 0, real > 0)
        for addition, bit in ADDITIONS.items():
            if (real & bit).any():
                figures[f"F1 of {addition}, {name}"] = f1(found & bit > 0, real & bit > 0)
    return figures


def main(valid: Path) -> None:
    by_song: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for folder in sorted((valid / "given").glob("*-audio")):
        song, samples = folder.name.removesuffix("-audio"), decode(folder / "audio.ogg")
        spectrum, found = spectrogram(samples), find_timing(samples).timing
        length = len(spectrum) * FRAME_MS
        started = time.process_time()
        alone = hear_finish(spectrum, BeatGrid.over(found, length))
        by_song["CPU seconds a song"][song].append(time.process_time() - started)
        for chart in map(Beatmap.read, sorted((valid / "human").glob(f"{song}-*.osu"))):
            timed, figures = hear_finish(spectrum, BeatGrid.over(chart.timing, length)), {}
            if chart.kiai:
                figures |= kiai_figures(chart, alone, "audio alone")
                figures |= kiai_figures(chart, timed, "their timing")
            if (additions_by_time(chart)[1] > 0).mean() >= LEAST_SOUNDED_SHARE:
                figures |= sound_figures(chart, timed)
            for name, figure in figures.items():
                by_song[name][song].append(figure)
    for name, songs in sorted(by_song.items()):
        mean = np.mean([np.mean(charts) for charts in songs.values()])
        print(f"{name:50} {mean:.3f}  ({len(songs)} songs)")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
