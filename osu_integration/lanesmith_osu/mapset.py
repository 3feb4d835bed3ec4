"""Opens a mapset: which audio to chart, and whose timing to trust."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.errors import InputError, KeysoundedError
from lanesmith_osu.files import explained
from lanesmith_osu.media import (
    chart_files,
    find_audio,
    find_background,
    is_backing_track,
    missing_audio,
)
from lanesmith_osu.timing import Timing

__all__ = ["Mapset", "chart_files", "find_audio", "find_background", "main_audio", "read_charts"]

# Timings that fit the set's notes within this share of the best are as good as it.
FIT_TOLERANCE = 0.05
LEAST_FIT_OF_A_GUIDE = 0.6
_RATE = re.compile(r"(?<![\d.])(?:x ?(\d[.,]\d+)|(\d(?:[.,]\d+)?) ?x(?![a-z]))", re.IGNORECASE)
_RATE_IN_FILE_NAME = re.compile(r"(?<![\d.])[012][.,]\d+(?![\d.])")


@dataclass(frozen=True)
class Mapset:
    folder: Path
    beatmaps: list[Beatmap]
    charted: list[Beatmap]  # people's charts of this audio in any mode, or without any, ours
    source: Beatmap  # gives the timing and the metadata
    audio: Path
    background: Path | None
    guides: list[Beatmap]  # people's mania charts of this audio
    remarks: tuple[str, ...]

    @property
    def timing(self) -> Timing:
        return self.source.timing

    @classmethod
    def open(cls, source: Path) -> Mapset:
        """From a folder, or from the .osu whose timing and audio are wanted."""
        with explained(source, "read"):
            chosen = None if source.is_dir() else Beatmap.read(source)
        folder = source.parent if chosen else source
        beatmaps, unreadable = read_charts(folder)
        if not chosen and not beatmaps:
            raise unreadable[0] if unreadable else InputError(f"{folder}: holds no .osu file")
        by_audio = charts_by_audio(beatmaps)
        audio = find_audio(chosen) if chosen else main_audio(by_audio)
        if audio is None:
            raise missing_audio(chosen or beatmaps[0])
        charts = by_audio.get(audio, [])
        human = [chart for chart in charts if not chart.is_generated]
        _refuse_backing_track(source, audio, human)
        remarks = []
        if not chosen:
            chosen, disputed = _timing_source(human, charts)
            if (songs := sum(each[0].rate == 1 for each in by_audio.values())) > 1:
                remarks.append(f"the set has {songs} audio files; used {audio.name}")
            if disputed:
                remarks.append(f"the difficulties disagree on timing; used [{chosen.version}]")
        timing = chosen.timing
        guides = [
            chart
            for chart in human
            if chart.is_mania and len(chart.notes) and _fit(timing, chart) >= LEAST_FIT_OF_A_GUIDE
        ]
        background = next(filter(None, map(find_background, [chosen, *charts])), None)
        return cls(
            folder, beatmaps, human or charts, chosen, audio, background, guides, tuple(remarks)
        )


def read_charts(
    folder: Path, read: Callable[[Path], Beatmap] = Beatmap.read
) -> tuple[list[Beatmap], list[InputError]]:
    """The readable ones, and what is wrong with the others."""
    beatmaps, errors = [], []
    for path in chart_files(folder):
        try:
            beatmaps.append(read(path))
        except InputError as error:
            errors.append(error)
    return beatmaps, errors


def charts_by_audio(beatmaps: Sequence[Beatmap]) -> dict[Path, list[Beatmap]]:
    """Leaves out the charts whose audio is missing."""
    one_of_each = {beatmap.audio_filename: beatmap for beatmap in beatmaps}
    files = {name: find_audio(beatmap) for name, beatmap in one_of_each.items()}
    grouped = defaultdict(list)
    for beatmap in beatmaps:
        if audio := files[beatmap.audio_filename]:
            grouped[audio].append(beatmap)
    return dict(grouped)


def main_audio(by_audio: dict[Path, list[Beatmap]]) -> Path | None:
    """The song at its own speed; among different songs, the one that people charted most."""

    def rank(audio: Path) -> tuple[float, int, int]:
        human = [chart for chart in by_audio[audio] if not chart.is_generated]
        off_speed = min(abs(stated_rate(chart, audio) - 1) for chart in human or by_audio[audio])
        return off_speed, -len(human), len(audio.name)

    return min(by_audio, key=rank, default=None)


def stated_rate(chart: Beatmap, audio: Path) -> float:
    """The speed that a rate pack's names state, as in "Hard 1.2x" or "audio 1.2.mp3"."""
    if chart.rate != 1:
        return chart.rate
    found = _RATE.search(f"{chart.version} / {audio.stem}") or _RATE_IN_FILE_NAME.search(audio.stem)
    return float(found[found.lastindex or 0].replace(",", ".")) if found else 1.0


def _refuse_backing_track(source: Path, audio: Path, human: Sequence[Beatmap]) -> None:
    # One chart without keysounds shows that the audio can be played to by itself.
    charted = [chart for chart in human if chart.objects]
    if charted and all(is_backing_track(audio, chart) for chart in charted):
        raise KeysoundedError(
            f"{source}: its music lives in keysounds, and {audio.name} is only a backing track "
            "(if it is the whole song, give that file as the source)"
        )


def _fit(timing: Timing, chart: Beatmap) -> float:
    """The share of the chart's rows that are on this timing's grid."""
    return float(np.mean(timing.unsnap(chart.notes.rows, (8, 6)) < 3))


def _timing_source(human: list[Beatmap], charts: list[Beatmap]) -> tuple[Beatmap, bool]:
    """The chart whose timing suits the whole set best, and whether any other is at odds with it."""
    timed = [chart for chart in human if chart.has_timing]
    timed = timed or [chart for chart in charts if chart.has_timing]
    if not timed:
        return charts[0], False  # its timing raises the error that names the cause
    votes = Counter(chart.timing for chart in timed)
    witnesses = [chart for chart in timed if len(chart.notes)]
    fit = {
        timing: sum(_fit(timing, chart) for chart in witnesses) / max(len(witnesses), 1)
        for timing in votes
    }
    best_fit = max(fit.values())
    best = min(
        (chart for chart in timed if fit[chart.timing] >= best_fit - FIT_TOLERANCE),
        key=lambda chart: (-votes[chart.timing], len(chart.reds), -len(chart.notes), chart.version),
    )
    own_fit_lost = (_fit(chart.timing, chart) - _fit(best.timing, chart) for chart in witnesses)
    return best, max(own_fit_lost, default=0) > 2 * FIT_TOLERANCE
