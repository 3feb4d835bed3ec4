"""Has a model chart songs anew, and scores it against their mappers. Nothing is written."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from lanesmith.charting.engine import Engine
from lanesmith.charting.song import Song
from lanesmith.charting.targets import Progress
from lanesmith.evaluation.cases import Case, ChartedSong
from lanesmith.evaluation.comparison import Comparison, compare
from lanesmith.evaluation.scores import Scores, score
from lanesmith.listening.decoding import decode
from lanesmith_osu.errors import InputError
from lanesmith_osu.notes import Notes


class Trial(NamedTuple):
    scores: Scores
    undecodable: dict[ChartedSong, InputError]  # these are left out


def evaluate(
    engine: Engine,
    songs: Sequence[ChartedSong],
    seeds: Sequence[int] = (1,),
    progress: Progress = lambda share, doing: None,
) -> Trial:
    """Each case is one request, as a user would make it. `songs` may not be empty."""
    comparisons: list[Comparison] = []
    undecodable = {}
    for number, song in enumerate(songs):
        try:
            samples = decode(song.audio)
        except InputError as error:
            undecodable[song] = error
            continue
        listen = cache(partial(engine.listen, samples))
        for done, case in enumerate(song.cases):
            share = (number + done / len(song.cases)) / len(songs)
            progress(share, f"Song {number + 1} of {len(songs)}: {song.name}")
            made = {seed: _chart(engine, listen(case.beats), case, seed) for seed in seeds}
            comparisons += compare(made, case, song, samples)
    if not comparisons:
        raise undecodable[songs[0]]
    progress(1, "Telling the charts apart")
    return Trial(score(comparisons), undecodable)


def _chart(engine: Engine, song: Song, case: Case, seed: int) -> Notes:
    try:
        return engine.generate(song, [case.target], seed)[0].notes
    except InputError:  # it placed no notes, which is the model's failure and is scored as one
        return case.notes[:0]
