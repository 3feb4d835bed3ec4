"""Opens whatever `generate` is pointed at: a mapset folder, a .osu, an .osz or a song."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from lanesmith.listening.decoding import AUDIO_SUFFIXES
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.errors import InputError, KeysoundedError
from lanesmith_osu.files import explained, names_in
from lanesmith_osu.mapset import Mapset, chart_files, find_audio, find_background, read_charts
from lanesmith_osu.osz import extract_osz

_ARCHIVE_SUFFIXES = (".osz", ".olz", ".zip")


@dataclass(frozen=True)
class Source:
    path: Path
    audio: Path | None
    background: Path | None
    beatmap: Beatmap | None = None  # gives the metadata, and usually the timing
    folder: Path | None = None  # the set that new charts can join, if there is one
    is_archive: bool = False
    is_song: bool = False  # an audio file was named, so its timing is to be found
    guides: Sequence[Beatmap] = ()
    charted: Sequence[Beatmap] = ()  # the charts that tell how long the song is
    remarks: Sequence[str] = ()

    @classmethod
    def of(cls, beatmap: Beatmap) -> Source:
        """One chart, whose audio may be missing."""
        assert beatmap.path
        return cls(beatmap.path, find_audio(beatmap), find_background(beatmap), beatmap)

    def neighbourhood(self) -> Path:
        """Where a new set goes: beside the source, but never inside the set that it belongs to."""
        return self.path.parent.parent if self.is_song and self.beatmap else self.path.parent


def _kind(path: Path) -> Literal["folder", "chart", "archive", "audio"]:
    with explained(path, "read"):
        if path.is_dir():
            return "folder"
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: not a file or a folder")
        with path.open("rb") as file:
            start = file.read(64)
    # Files in lazer's store have no suffix.
    if path.suffix.lower() == ".osu" or b"osu file format" in start:
        return "chart"
    if path.suffix.lower() in _ARCHIVE_SUFFIXES or start.startswith(b"PK\3\4"):
        return "archive"
    return "audio"


def _only_song(folder: Path) -> Path:
    files = [folder / name for name in names_in(folder) if not name.startswith("._")]
    songs = [file for file in files if file.suffix.lower() in AUDIO_SUFFIXES]
    if len(songs) == 1:
        return songs[0]
    if songs:
        raise InputError(f"{folder}: holds no .osu file and several songs; name one of them")
    if any(map(chart_files, files[:20])):
        raise InputError(f"{folder}: holds mapsets; name one, or use `lanesmith fill` for all")
    raise InputError(f"{folder}: holds no .osu file and no audio")


def _open_song(path: Path, background: Path | None) -> Source:
    """A set's own audio seldom has tags, but the set's charts say what it is."""
    charts = (chart for chart in read_charts(path.parent)[0] if find_audio(chart) == path)
    if chart := next(charts, None):
        background = background or find_background(chart)
    return Source(path, path, background, chart, is_song=True)


def _untimed_set(path: Path) -> Source | None:
    """A set that lacks only timing, which the request may bring."""
    folder = path if path.is_dir() else path.parent
    charts = read_charts(folder)[0] if path.is_dir() else [Beatmap.read(path)]
    if any(chart.has_timing for chart in charts):
        return None
    playable = (source for source in map(Source.of, charts) if source.audio)
    return next((replace(source, path=path, folder=folder) for source in playable), None)


def _open_set(path: Path, audio: Path | None, background: Path | None) -> Source:
    if audio and not path.is_dir():
        beatmap = Beatmap.read(path)
        return Source(
            path, audio, background or find_background(beatmap), beatmap, charted=[beatmap]
        )
    if audio:
        raise InputError(f"{path}: with other audio, the source must be one .osu file")
    if path.is_dir() and not chart_files(path):
        return Source(path, _only_song(path), background, folder=path)
    try:
        mapset = Mapset.open(path)
    except KeysoundedError:
        raise
    except InputError:
        if untimed := _untimed_set(path):
            return untimed
        raise
    return Source(
        path,
        mapset.audio,
        background or mapset.background,
        mapset.source,
        mapset.folder,
        guides=mapset.guides,
        charted=mapset.charted,
        remarks=mapset.remarks,
    )


@contextmanager
def open_source(path: Path, audio: Path | None, background: Path | None) -> Iterator[Source]:
    """An archive's files exist only within the block."""
    kind = _kind(path)
    if kind == "audio":
        yield _open_song(audio or path, background)
    elif kind != "archive":
        yield _open_set(path, audio, background)
    else:
        with TemporaryDirectory(prefix="lanesmith-", ignore_cleanup_errors=True) as scratch:
            extract_osz(path, Path(scratch))
            try:
                inside = _open_set(Path(scratch), audio, background)
                yield replace(inside, path=path, folder=None, is_archive=True)
            except InputError as error:
                raise type(error)(str(error).replace(scratch, str(path))) from error
