"""A chart to work on: its file, its notes saved or not, and its audio if it has any."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from lanesmith.listening.decoding import MAX_SECONDS
from lanesmith.service.handlers.engines import AudioFile
from lanesmith.service.handlers.snapshots import read_beatmap
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.errors import InputError
from lanesmith_osu.media import find_audio
from lanesmith_osu.notes import Notes
from lanesmith_osu.sounds import note_sounds, with_sounds
from lanesmith_osu.sync import refuse_cut_audio
from lanesmith_osu.writing import with_notes

Triples = Sequence[tuple[int, int, int]]
_AFTER_LAST_NOTE_MS = 2000


def check_mania(beatmap: Beatmap) -> None:
    if not beatmap.is_mania:
        raise InputError(
            f"{beatmap.name}: not an osu!mania chart; `generate` makes one for its set"
        )


def check_keys(beatmap: Beatmap) -> None:
    """Whether the models can write notes on this chart's own lanes."""
    check_mania(beatmap)
    if not 4 <= beatmap.keys <= 9:
        raise InputError(f"{beatmap.name}: is {beatmap.keys}K, and Lanesmith writes 4K to 9K")


def check_lanes(beatmap: Beatmap, lanes: Sequence[int]) -> None:
    if max(lanes, default=0) >= beatmap.keys:
        raise InputError(f"{beatmap.name}: has only {beatmap.keys} lanes")


def is_too_long(notes: Notes) -> bool:
    return bool(np.abs(notes.columns[:2]).max(initial=0) > MAX_SECONDS * 1000)


def check_length(beatmap: Beatmap, notes: Notes) -> Notes:
    if is_too_long(notes):
        raise InputError(f"{beatmap.name}: has notes past the limit of {MAX_SECONDS // 60} minutes")
    return notes


def from_triples(beatmap: Beatmap, triples: Triples) -> Notes:
    """A client's notes for this chart."""
    check_mania(beatmap)
    start, end, lane = np.array(triples, np.int64).reshape(-1, 3).T
    check_lanes(beatmap, [lane.max(initial=0)])
    if (end < start).any():
        raise InputError(f"{beatmap.name}: the note at {start[end < start][0]} ms ends too early")
    return check_length(beatmap, Notes.of(beatmap.keys, start, end, lane))


@dataclass(frozen=True)
class OpenChart:
    path: Path
    beatmap: Beatmap
    notes: Notes
    sounds: Sequence[str] | None = None  # of each of `notes`; None keeps those of unmoved notes

    @classmethod
    def read(
        cls,
        path: Path,
        unsaved: Triples | None = None,
        base: str | None = None,
        sounds: Sequence[str] | None = None,
    ) -> OpenChart:
        return cls.of(read_beatmap(path, base), unsaved, sounds)

    @classmethod
    def of(
        cls, beatmap: Beatmap, unsaved: Triples | None, sounds: Sequence[str] | None = None
    ) -> OpenChart:
        assert beatmap.path
        if unsaved is None:
            return cls(beatmap.path, beatmap, check_length(beatmap, beatmap.notes))
        notes = from_triples(beatmap, unsaved)
        if sounds is None:
            return cls(beatmap.path, beatmap, notes)
        if len(sounds) != len(unsaved):
            raise InputError(f"{beatmap.name}: {len(sounds)} sounds for {len(unsaved)} notes")
        voiced = with_sounds(beatmap, unsaved, sounds)
        if len(voiced.objects) < len(unsaved):
            raise InputError(f"{beatmap.name}: a note has a sound that osu! can't read")
        return cls(beatmap.path, beatmap, notes, note_sounds(voiced))

    @property
    def is_edited(self) -> bool:
        if self.notes != self.beatmap.notes:
            return True
        return self.sounds is not None and self.sounds != note_sounds(self.beatmap)

    @cached_property
    def as_edited(self) -> Beatmap:
        """`beatmap` with the unsaved notes and sounds."""
        if not self.is_edited:
            return self.beatmap
        return Beatmap.parse(with_notes(self.beatmap, self.notes, sounds=self.sounds), self.path)

    @property
    def label(self) -> str:
        return f"{self.beatmap.title} [{self.beatmap.version}]"

    @cached_property
    def sound(self) -> AudioFile | float:
        """The audio, or without any, how many ms the chart takes."""
        audio = find_audio(self.beatmap)
        if audio is None:
            return float(self.notes.end.max(initial=0) + _AFTER_LAST_NOTE_MS)
        file = AudioFile(audio)
        refuse_cut_audio(audio, file.length_ms, [self.beatmap])
        return file

    @property
    def length_ms(self) -> float:
        return self.sound.length_ms if isinstance(self.sound, AudioFile) else self.sound

    @property
    def remarks(self) -> list[str]:
        if isinstance(self.sound, AudioFile):
            return []
        return ["the chart has no audio file, so the new notes follow the old alone"]
