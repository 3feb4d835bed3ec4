"""Finds a set's files, and tells whether its audio file holds the music."""

from __future__ import annotations

import re
from pathlib import Path, PurePosixPath

from lanesmith_osu.beatmap import PICTURE_SUFFIXES, Beatmap
from lanesmith_osu.errors import InputError, KeysoundedError
from lanesmith_osu.files import explained, find_file, names_in

AUDIO_SUFFIXES = (".mp3", ".ogg", ".wav", ".flac", ".m4a", ".opus", "")

# Drum kits have a few sounds, and a piano laid over the whole song has up to 88.
FEWEST_SOUNDS_OF_A_SONG = 100
FEWEST_SOUNDS_OF_A_MELODY = 12
KEYSOUNDED_SHARE = 0.75
# 8 kbit/s: less than that for the chart's length is silence or a short clip.
FEWEST_BYTES_PER_MS = 1
_BACKING_NAME = re.compile(r"(?<![a-z])(bgm?|back(ing)?|base|blank|silen(t|ce))(?![a-z])", re.I)


def chart_files(folder: Path) -> list[Path]:
    # macOS leaves a "._" twin of each file on other systems' drives.
    names = (name for name in names_in(folder) if not name.startswith("._"))
    return [folder / name for name in names if name.lower().endswith(".osu")]


def find_with_any_suffix(beatmap: Beatmap, name: str, suffixes: tuple[str, ...]) -> Path | None:
    if not beatmap.path or not name:
        return None
    stem = name.removesuffix(PurePosixPath(name).suffix)
    names = [name, *(start + suffix for start in (name, stem) for suffix in suffixes)]
    folder = beatmap.path.parent
    return next(filter(None, (find_file(folder, name) for name in dict.fromkeys(names))), None)


def find_audio(beatmap: Beatmap) -> Path | None:
    if beatmap.audio_filename.lower() == "virtual":
        return None
    return find_with_any_suffix(beatmap, beatmap.audio_filename, AUDIO_SUFFIXES)


def find_background(beatmap: Beatmap) -> Path | None:
    return find_with_any_suffix(beatmap, beatmap.background_filename, PICTURE_SUFFIXES)


def missing_audio(beatmap: Beatmap) -> InputError:
    """The error for a beatmap whose audio was not found."""
    name = beatmap.audio_filename
    if PurePosixPath(name).stem.lower() == "virtual" or (
        not name and count_keysounds(beatmap) >= FEWEST_SOUNDS_OF_A_MELODY
    ):
        return KeysoundedError(
            f"{beatmap.name}: its music lives in keysounds (the audio is virtual), "
            "so there is no song to chart"
        )
    cause = f"its audio file {name!r} is missing" if name else "it names no audio file"
    return InputError(f"{beatmap.name}: {cause}")


def count_keysounds(beatmap: Beatmap) -> int:
    """How many sound files the chart plays. 0 unless most of its notes play one."""
    on_notes = [found.sample for _, found in beatmap.objects if found.sample]
    if not on_notes or len(on_notes) < KEYSOUNDED_SHARE * len(beatmap.objects):
        return 0
    return len({*on_notes, *beatmap.storyboard_samples})


def is_backing_track(audio: Path, beatmap: Beatmap) -> bool:
    """Whether the chart's keysounds carry music that its audio file lacks."""
    sounds = count_keysounds(beatmap)
    if sounds < FEWEST_SOUNDS_OF_A_MELODY:
        return False
    with explained(audio, "read"):
        is_stub = audio.stat().st_size < FEWEST_BYTES_PER_MS * beatmap.notes.end.max(initial=0)
    return sounds >= FEWEST_SOUNDS_OF_A_SONG or is_stub or bool(_BACKING_NAME.search(audio.stem))
