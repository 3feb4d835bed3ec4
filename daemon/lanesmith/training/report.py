"""How good a model is on held-out songs, and the report that compares two."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lanesmith.evaluation.cases import Case, ChartedSong
from lanesmith.evaluation.scores import Scores
from lanesmith.evaluation.table import table
from lanesmith.representation.plan import Origin
from lanesmith.training.data.corpus import Corpus, is_playable
from lanesmith.training.data.examples import Entry

_TRIAL_SONGS, _TRIAL_CHARTS_A_SONG, _LONGEST_TRIAL_ROWS = 12, 3, 2500
_NOTICEABLE_LOSS = 0.01  # as a share of the loss
_ENOUGH_SONGS = 5
_SKILLS = {
    "rhythm": "hearing what to play",
    "rows": "each beat's rhythm",
    "accents": "chords and holds",
    "lanes": "which lanes they take",
    "holds": "how long holds last",
    "planner": "the shape of a song",
    "beats": "where beats fall",
}


@dataclass
class Marks:
    name: str
    losses: dict[str, float] = field(default_factory=dict)  # by part
    scores: Scores | None = None


class _Measure(NamedTuple):
    skill: str
    name: str
    before: float | None
    after: float | None
    gain: float  # the least change that counts as one, in the direction of better


def trial_songs(corpus: Corpus) -> list[ChartedSong]:
    """Some held-out songs: by choice those with osu!mania's own charts, and no marathons."""
    by_audio = defaultdict(list)
    for entry in sorted(
        filter(is_playable, corpus.split(True)),
        key=lambda e: (e.origin != Origin.MANIA, e.rows > _LONGEST_TRIAL_ROWS, e.file),
    ):
        by_audio[entry.audio or ""].append(entry)
    songs: dict[str, ChartedSong] = {}
    for audio, entries in by_audio.items():
        if len(songs) < _TRIAL_SONGS and (cases := _easiest_to_hardest(corpus, entries)):
            path = corpus.audio_files[audio]
            songs.setdefault(entries[0].song, ChartedSong(path.parent.name, path, cases))
    return list(songs.values())


def _easiest_to_hardest(corpus: Corpus, entries: list[Entry]) -> tuple[Case, ...]:
    cases = []
    for entry in sorted(entries, key=lambda entry: entry.stars):
        example = corpus.example(entry.file)
        cases.append(Case(example.rows.to_notes(example.grid), example.grid.timing, entry.stars))
    cases = [case for case in cases if case.is_usable]
    spread = np.linspace(len(cases) - 1, 0, min(len(cases), _TRIAL_CHARTS_A_SONG))
    return tuple(cases[int(at)] for at in spread[::-1])


def _measures(before: Marks, after: Marks) -> Iterator[_Measure]:
    for part, loss in after.losses.items():
        if was := before.losses.get(part):
            yield _Measure(
                _SKILLS.get(part, part), f"{part} loss", was, loss, -_NOTICEABLE_LOSS * was
            )
    if (old := before.scores) and (new := after.scores):
        # A smaller change than these can come from the seed alone.
        yield _Measure("matching the mapper's rows", "onset F1", old.onset_f1, new.onset_f1, 0.01)
        chords = old.chord_agreement, new.chord_agreement
        yield _Measure("matching their chords", "correlation", *chords, 0.05)
        auc = old.tell_apart_auc["all"], new.tell_apart_auc["all"]
        yield _Measure("passing for a mapper", "tell-apart AUC", *auc, -0.05)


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


def report(before: Marks, after: Marks, songs: int) -> list[str]:
    """What `evaluate` says of both, then the measures that decide, and what it comes to."""
    trends, rows = {}, []
    for skill, name, old, new, gain in _measures(before, after):
        if old is not None and new is not None:
            gains = (new - old) / gain
            trends[skill] = "better" if gains >= 1 else "worse" if gains <= -1 else "same"
            measure = f"{name}, {'higher' if gain > 0 else 'lower'} is better"
            rows.append(f"  {skill:<28}{measure:<33}{old:7.3f}{new:8.3f}  {trends[skill]}")
    if not rows:
        return ["No held-out song has what these parts learn from, so there is no comparison."]
    lines = [
        f"Before ({before.name}) and after ({after.name}), on {songs:,} held-out "
        f"song{'s' * (songs != 1)}:"
    ]
    if before.scores and after.scores:
        lines += [*table({"before": before.scores, "after": after.scores}), ""]
    lines += [f"  {'':<61}{'before':>7}{'after':>8}", *rows]
    lines.append(
        _verdict(trends, "it was" if before.name == after.name else before.name, after.name)
    )
    if songs < _ENOUGH_SONGS:
        lines.append("So few songs give only a rough idea.")
    return lines
