"""Gives new notes the hit sounds that another chart has at the same times."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from lanesmith_osu.beatmap import TAIKO, Beatmap
from lanesmith_osu.lines import NO_SAMPLE, SPINNER, TimingPoint
from lanesmith_osu.media import count_keysounds
from lanesmith_osu.notes import Notes

SAME_TIME_MS = 5  # also how far ahead the game looks for a note's timing point
_FEWEST_SOUNDED, _LEAST_SOUNDED_SHARE = 8, 0.02  # fewer are slips of the mapper's hand
_SAMPLE_SETS = {"soft": 2, "drum": 3}


class Sounded(NamedTuple):
    start: int
    lane: int
    sound: str  # `hitSound,hitSample`


class Carried(NamedTuple):
    sounds: list[str]  # for each note
    events: list[str]  # storyboard lines that play the keysounds which found no note


def _parts(sound: str) -> tuple[int, list[str]]:
    """The hitSound, and the sample's set, addition set, index, volume and file."""
    bits, _, sample = sound.partition(",")
    given = sample.split(":")[:5]
    return int(bits), given + NO_SAMPLE.split(":")[len(given) :]


def _sounded(beatmap: Beatmap) -> list[Sounded]:
    if beatmap.mode == TAIKO:  # there they are the notes' colours
        return []
    starts, _, lanes = beatmap.object_columns.tolist()
    is_mania = beatmap.is_mania
    return [
        Sounded(start, lane, found.sound)
        for start, lane, (_, found) in zip(starts, lanes, beatmap.objects, strict=True)
        if found.sound and (is_mania or found.kind != SPINNER)
    ]


def _defaults(beatmap: Beatmap) -> Iterator[tuple[float, list[int]]]:
    """From each timing point on: the sample set, index and volume of notes that state none."""
    usual = _SAMPLE_SETS.get(beatmap.fields.get("SampleSet", "").lower(), 1)
    yield -np.inf, [usual, 0, 100]
    for line in beatmap.lines("TimingPoints"):
        with suppress(ValueError, IndexError):
            cells = line.partition("//")[0].rstrip().split(",")
            kind, index, volume = map(int, cells[3:6])
            point = TimingPoint.parse(",".join(cells), beatmap.offset)
            yield point.time - point.is_red / 1000, [kind or usual, index, volume]  # greens win


def _self_contained(beatmap: Beatmap, sounded: Sequence[Sounded]) -> list[Sounded]:
    """Sounds that need none of their chart's timing points."""
    times, defaults = zip(*sorted(_defaults(beatmap), key=lambda pair: pair[0]), strict=True)
    complete = []
    for note in sounded:
        bits, sample = _parts(note.sound)
        point = max(bisect_right(times, note.start + SAME_TIME_MS) - 1, min(1, len(times) - 1))
        for at, default in zip((0, 2, 3), defaults[point], strict=True):
            sample[at] = str(int(sample[at]) or default)
        complete.append(note._replace(sound=f"{bits},{':'.join(sample)}"))
    return complete


def _merged(own: str, other: str) -> str | None:
    """One note's sound for both. None if it can't be, as a file plays in place of all else."""
    if not own or own == other:
        return other
    (bits, sample), (more, other_sample) = _parts(own), _parts(other)
    return None if sample[4] or other_sample[4] else f"{bits | more},{':'.join(sample)}"


def _place(
    sounded: Sequence[Sounded], notes: Notes, same_lanes: bool, is_open: np.ndarray
) -> tuple[list[str], list[Sounded]]:
    """Each note's sound, and the sounds that are left over."""
    sounds, moving, left = [""] * len(notes), [], []
    places = defaultdict(list)
    if same_lanes:
        for index, place in enumerate(zip(notes.start.tolist(), notes.lane.tolist(), strict=True)):
            places[place].append(index)
    for note in sounded:
        if staying := places.get(note[:2]):
            sounds[staying.pop(0)] = note.sound
        else:
            moving.append(note)
    for note in moving:
        span = note.start - SAME_TIME_MS, note.start + SAME_TIME_MS + 1
        row = [index for index in range(*notes.start.searchsorted(span)) if is_open[index]]
        row.sort(key=lambda index: (abs(notes.start[index] - note.start), bool(sounds[index])))
        merges = ((index, _merged(sounds[index], note.sound)) for index in row)
        index, sound = next((merge for merge in merges if merge[1]), (0, None))
        if sound:
            sounds[index] = sound
        else:
            left.append(note)
    return sounds, left


def carried_sounds(source: Beatmap, notes: Notes, is_open: np.ndarray | None = None) -> Carried:
    """For a changed `source`. Notes that stay keep theirs, and only the open ones take others."""
    same_lanes = source.is_mania and source.keys == notes.keys
    sounded = _sounded(source) if same_lanes else _self_contained(source, _sounded(source))
    everywhere = np.ones(len(notes), bool)
    sounds, left = _place(sounded, notes, same_lanes, everywhere if is_open is None else is_open)
    if not count_keysounds(source):
        return Carried(sounds, [])
    samples = ((note.start, _parts(note.sound)[1]) for note in _self_contained(source, left))
    shift = source.offset if same_lanes else 0
    events = [f'Sample,{time - shift},0,"{s[4]}",{s[3]}' for time, s in samples if s[4]]
    return Carried(sounds, events)


def hit_sound_source(charts: Sequence[Beatmap]) -> Beatmap | None:
    """The chart that has hit sounds at the most times, if any has more than a few."""
    counted = [(len({note.start for note in _sounded(chart)}), chart) for chart in charts]
    count, best = max(counted, key=lambda pair: pair[0], default=(0, None))
    if best and count >= max(_FEWEST_SOUNDED, _LEAST_SOUNDED_SHARE * len(best.notes.rows)):
        return best
    return None


def borrowed_sounds(source: Beatmap, notes: Notes) -> list[str]:
    """For a new chart of `source`'s song."""
    sounded = _self_contained(source, _sounded(source))
    return _place(sounded, notes, False, np.ones(len(notes), bool))[0]
