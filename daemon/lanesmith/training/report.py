"""How good a model is on held-out songs, and the report that compares two."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from lanesmith.charting.engine import Engine
from lanesmith.charting.targets import Progress, Target
from lanesmith.listening.decoding import decode
from lanesmith.representation.plan import Origin
from lanesmith.training.data.corpus import Corpus, is_playable
from lanesmith.training.data.examples import Entry
from lanesmith_osu.errors import InputError

_TRIAL_SONGS, _LONGEST_TRIAL_ROWS = 6, 2500
_SAME_NOTE_MS = 20
_NOTICEABLE_LOSS, _NOTICEABLE_F1 = 0.01, 0.01  # a share of the loss; points of F1
_ENOUGH_SONGS = 5
_SKILLS = {
    "rhythm": "when notes come",
    "lanes": "which lanes they take",
    "holds": "how long holds last",
    "planner": "the shape of a song",
    "beats": "where beats fall",
}


@dataclass
class Marks:
    name: str
    losses: dict[str, float] = field(default_factory=dict)  # by part
    onset_f1: float | None = None


def onset_f1(made: np.ndarray, human: np.ndarray) -> float:
    """F1 of two charts' sorted row times, each row matching at most one."""
    hits, free = 0, 0
    for time in made:
        free = max(free, int(np.searchsorted(human, time - _SAME_NOTE_MS)))
        if free < len(human) and human[free] <= time + _SAME_NOTE_MS:
            hits, free = hits + 1, free + 1
    return 2 * hits / (len(made) + len(human))


def trial_charts(corpus: Corpus) -> list[Entry]:
    """A chart each of a few held-out songs: by choice osu!mania's own, and no marathons."""
    chosen: dict[str, Entry] = {}
    for entry in sorted(
        filter(is_playable, corpus.split(True)),
        key=lambda e: (e.origin != Origin.MANIA, e.rows > _LONGEST_TRIAL_ROWS, e.file),
    ):
        chosen.setdefault(entry.song, entry)
    return list(chosen.values())[:_TRIAL_SONGS]


def trial_f1(engine: Engine, corpus: Corpus, charts: Sequence[Entry], progress: Progress) -> float:
    """Makes each chart from its audio, timing, keys and stars, and compares it to the mapper's."""
    scores = []
    for done, entry in enumerate(charts):
        progress(done / len(charts), f"chart {done + 1} of {len(charts)}")
        example = corpus.example(entry.file)
        song = engine.listen(decode(corpus.audio_files[entry.audio or ""]), example.grid.timing)
        try:
            (made,) = engine.generate(song, [Target(entry.keys, min(max(entry.stars, 1), 10))], 0)
        except InputError:  # it placed no notes
            scores.append(0.0)
        else:
            scores.append(onset_f1(made.notes.rows, example.grid.time_of(example.rows.tick)))
    return fmean(scores)


def _trend(gain: float, noticeable: float) -> str:
    return "same" if abs(gain) < noticeable else "better" if gain > 0 else "worse"


def _verdict(trends: Mapping[str, str], before: str, after: str) -> str:
    worse = ", ".join(skill for skill, trend in trends.items() if trend == "worse")
    is_better = "better" in trends.values()
    if worse and is_better:
        return f"Mixed: {after} is WORSE than {before} at: {worse}."
    if worse:
        return f"{after} is WORSE than {before} on these songs."
    if is_better:
        return f"{after} is better than {before} on these songs."
    return f"{after} is about as good as {before} on these songs."


def report(before: Marks, after: Marks, songs: int, trials: int) -> list[str]:
    """A table of what both were measured on, and what it comes to."""
    rows = [
        (_SKILLS[part], f"{part} loss, lower is better", old, new, 1 - new / old, _NOTICEABLE_LOSS)
        for part, new in after.losses.items()
        if (old := before.losses.get(part))
    ]
    if before.onset_f1 is not None and after.onset_f1 is not None:
        old, new = before.onset_f1, after.onset_f1
        measure = "onset F1, higher is better"
        rows.append(("matching the mapper", measure, old, new, new - old, _NOTICEABLE_F1))
    if not rows:
        return ["No held-out song has what these parts learn from, so there is no comparison."]
    lines = [
        f"Before ({before.name}) and after ({after.name}), on {songs:,} held-out "
        f"song{'s' * (songs != 1)}{f' (F1 on {trials} of them)' * (0 < trials < songs)}:",
        f"  {'':<53}{'before':>7}{'after':>8}",
    ]
    trends = {}
    for skill, measure, old, new, gain, noticeable in rows:
        trends[skill] = _trend(gain, noticeable)
        lines.append(f"  {skill:<23}{measure:<30}{old:7.3f}{new:8.3f}  {trends[skill]}")
    lines.append(
        _verdict(trends, "it was" if before.name == after.name else before.name, after.name)
    )
    if songs < _ENOUGH_SONGS:
        lines.append("So few songs give only a rough idea.")
    return lines
