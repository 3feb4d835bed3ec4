"""Starting from a song: files that a page sends, the songs in them, and their beat."""

from __future__ import annotations

import base64
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import platformdirs

from lanesmith.charting.targets import Progress
from lanesmith.listening.decoding import AUDIO_SUFFIXES, check_audio
from lanesmith.service.handlers.engines import AudioFile, Engines
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.errors import InputError
from lanesmith_osu.files import explained, names_in, replace_file
from lanesmith_osu.mapset import charts_by_audio, main_audio, read_charts
from lanesmith_osu.media import find_background, missing_audio
from lanesmith_osu.names import legal_name
from lanesmith_osu.osz import extract_osz, pack_osz
from lanesmith_protocol import home
from lanesmith_protocol.charts import SongChoice
from lanesmith_protocol.songs import (
    MAX_UPLOAD_BYTES,
    Beat,
    FindTiming,
    ReadUpload,
    Received,
    Upload,
    Uploaded,
)

KEPT_S = 24 * 3600
MAX_UPLOADS = 16
ARCHIVE_SUFFIXES = (".osz", ".olz", ".zip")
_PART, _WHOLE, _UNPACKED = "part", "whole", "unpacked"


def _named(artist: str, title: str) -> str:
    return " - ".join(filter(None, (artist, title))) or "Untitled"


def songs_in(beatmaps: Sequence[Beatmap]) -> list[SongChoice]:
    """One for each audio file of a set, the main one first. Each source is one of its charts."""
    by_audio = charts_by_audio(beatmaps)
    main, songs = main_audio(by_audio), []
    for audio in sorted(by_audio, key=lambda audio: audio != main):
        chart = min(by_audio[audio], key=lambda chart: (not chart.has_timing, chart.is_generated))
        assert chart.path
        title = _named(chart.artist, chart.title)
        songs.append(
            SongChoice(
                name=f"{chart.version} ({audio.name})" if len(by_audio) > 1 else title,
                source=chart.path,
                audio=audio,
                timing=list(chart.timing.reds) if chart.has_timing else [],
            )
        )
    return songs


def upload(request: Upload) -> Received:
    name = Path(request.name.replace("\\", "/")).name
    suffix = Path(name).suffix.lower()
    if request.size > MAX_UPLOAD_BYTES:
        raise InputError(f"{name}: larger than the limit of {MAX_UPLOAD_BYTES >> 20} MB")
    if suffix not in (*AUDIO_SUFFIXES, *ARCHIVE_SUFFIXES):
        raise InputError(f"{name}: not an .osz or a song ({', '.join(AUDIO_SUFFIXES)})")
    try:
        data = base64.b64decode(request.data, validate=True)
    except ValueError:
        raise InputError(f"{name}: its data is not base64") from None
    folder = _root() / request.upload if request.upload else _new_folder()
    if request.upload and not (folder / _PART).exists():
        raise InputError(f"{name}: there is no such upload under way")
    with explained(folder, "written"), (folder / _PART).open("ab") as part:
        if part.tell() + len(data) > request.size:
            raise InputError(f"{name}: has more than the {request.size} bytes that were stated")
        part.write(data)
        is_whole = part.tell() == request.size
    if is_whole:
        (folder / _WHOLE).mkdir()
        (folder / _PART).rename(folder / _WHOLE / f"{legal_name(Path(name).stem, 100)}{suffix}")
    return Received(upload=folder.name)


def read_upload(request: ReadUpload) -> Uploaded:
    whole = _root() / request.upload / _WHOLE
    if not (names := names_in(whole)):
        raise InputError("That file is incomplete, or no longer kept. Send it again.")
    file = whole / names[0]
    try:
        songs = _songs_of_archive(file) if file.suffix in ARCHIVE_SUFFIXES else [_song(file)]
    except InputError as error:  # the user knows the file by its name alone
        message = str(error).replace(str(whole.parent / _UNPACKED), file.name)
        raise type(error)(message.replace(str(file), file.name)) from error
    name = songs[0].name if len(songs) == 1 else file.stem
    return Uploaded(name=name, songs=songs, downloads=platformdirs.user_downloads_path())


def find_timing(request: FindTiming, progress: Progress, engines: Engines) -> Beat:
    audio = AudioFile(request.source)
    timing, remarks = engines.find_timing(audio, request.bpm, request.offset_ms, progress)
    return Beat(timing=list(timing.reds), remarks=list(remarks))


def _song(file: Path) -> SongChoice:
    from lanesmith.listening.tags import read_tags  # its decoders would slow the daemon's start

    check_audio(file)
    tags = read_tags(file)
    return SongChoice(name=_named(tags.artist, tags.title), source=file, audio=file, timing=[])


def _songs_of_archive(archive: Path) -> list[SongChoice]:
    """Each source is an archive, so that `generate` makes a new set of it."""
    folder = archive.parent.with_name(_UNPACKED)
    extract_osz(archive, folder)
    beatmaps, errors = read_charts(folder)
    if not beatmaps:
        raise errors[0] if errors else InputError(f"{archive}: holds no .osu file")
    songs, by_audio = songs_in(beatmaps), charts_by_audio(beatmaps)
    if not songs:
        raise missing_audio(beatmaps[0])
    if len(songs) == 1:
        return [songs[0].model_copy(update={"source": archive})]
    for number, song in enumerate(songs):
        charts = by_audio[song.audio]
        files = [song.audio, *(chart.path for chart in charts), *map(find_background, charts)]
        source = folder.with_name(f"song {number + 1}") / archive.name
        replace_file(source, pack_osz({f.relative_to(folder).as_posix(): f for f in files if f}))
        songs[number] = song.model_copy(update={"source": source})
    return songs


def _root() -> Path:
    return home.cache_dir() / "uploads"


def _new_folder() -> Path:
    """Makes room first. All that is here is our own copy of a file that the user still has."""
    with suppress(FileNotFoundError):  # another upload is tidying too
        ages = sorted((time.time() - old.stat().st_mtime, old) for old in _root().iterdir())
        for newer, (age, old) in enumerate(ages, 1):
            if age > KEPT_S or newer >= MAX_UPLOADS:
                shutil.rmtree(old, ignore_errors=True)
    folder = _root() / uuid4().hex
    with explained(folder, "written"):
        folder.mkdir(parents=True)
    return folder
