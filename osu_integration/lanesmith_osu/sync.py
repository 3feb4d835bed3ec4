"""Whether a set's charts and its audio still belong together."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from lanesmith_osu.beatmap import OWN_TIMING_TAG, Beatmap
from lanesmith_osu.errors import InputError
from lanesmith_osu.mapset import charts_by_audio
from lanesmith_osu.media import find_audio
from lanesmith_osu.timestamps import format_time

IN_SYNC_MS = 5
# A mapper may leave a few notes behind the end, or let them run out a little after it.
STRAY_NOTES, OVERRUN_MS = 4, 3000


def refuse_cut_audio(audio: Path, length_ms: float, charts: Sequence[Beatmap]) -> None:
    for chart in charts:
        if (chart.notes.start > length_ms + OVERRUN_MS).sum() > STRAY_NOTES:
            raise InputError(
                f"{audio}: ends at {format_time(length_ms)}, but the notes of [{chart.version}] "
                f"go on to {format_time(chart.notes.start.max())}. It is cut short or another "
                "song's; download the set again"
            )


def out_of_sync(chart: Beatmap, beatmaps: Sequence[Beatmap]) -> str | None:
    """How one of our charts has come apart from its set, as it does when the set is updated."""
    if not (chart.is_generated and chart.has_timing):
        return None
    by_audio = charts_by_audio([other for other in beatmaps if not other.is_generated])
    audio = find_audio(chart)
    if audio is None:
        return "the set now has another audio file" if by_audio and chart.rate == 1 else None
    people = [other for other in by_audio.get(audio, ()) if other.has_timing]
    if not people or OWN_TIMING_TAG in chart.tags.split():
        return None
    if any(_has_red_lines_of(chart, other) for other in people):
        return None
    # With the same audio, a red line that has moved by whole beats changes nothing.
    if not changed_after(audio, chart) and any(_has_beats_of(chart, other) for other in people):
        return None
    ours = chart.timing.reds[0].time
    shift = min((other.timing.reds[0].time - ours for other in people), key=abs)
    if abs(shift) <= IN_SYNC_MS:
        return "the set's red lines have changed"
    return f"the set's timing now starts {abs(shift):.0f} ms {'later' if shift > 0 else 'earlier'}"


def changed_after(file: Path, chart: Beatmap) -> bool:
    with suppress(OSError):
        stat = file.stat()  # a file from an archive keeps its old mtime
        return max(stat.st_mtime, stat.st_ctime) >= Path(chart.name).stat().st_mtime
    return False


def _has_red_lines_of(chart: Beatmap, other: Beatmap) -> bool:
    """Ours are copies of all of theirs, or of the musical ones."""
    ours = np.array(chart.reds)[:, :2]
    return any(
        len(theirs) == len(ours)
        and np.allclose(np.array(theirs)[:, :2], ours, rtol=0, atol=(IN_SYNC_MS, 0.01))
        for theirs in (other.reds, other.timing.reds)
    ) or (set(chart.reds) <= set(other.reds) and _has_beats_of(chart, other))


def _has_beats_of(chart: Beatmap, other: Beatmap) -> bool:
    rows = chart.notes.rows
    beats = rows[chart.timing.unsnap(rows, (1,)) < 2]
    return not len(beats) or np.quantile(other.timing.unsnap(beats, (1,)), 0.9) <= IN_SYNC_MS + 1
