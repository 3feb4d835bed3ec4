"""Where new charts go: the source's own set, another folder, or an .osz."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

import platformdirs

from lanesmith.service.handlers.engines import AudioFile
from lanesmith.service.history.change import Change, require_folder
from lanesmith_osu.errors import InputError
from lanesmith_osu.files import explained, find_file, names_in
from lanesmith_osu.lazer import lends_online_set, refuse_store
from lanesmith_osu.names import folded, numbered, set_folder_name
from lanesmith_osu.osz import pack_osz
from lanesmith_osu.rates import is_rate_audio_name
from lanesmith_osu.song import SongInfo
from lanesmith_osu.writing import Saved, UnsavedChart

ARCHIVE_SUFFIX = ".osz"
KEEPS_STATUS = "A set of its own, so that the online set keeps its ranked status in osu!lazer."


class Media(NamedTuple):
    """What a set of its own needs besides its charts."""

    audio: bytes | None = None
    background: bytes | None = None
    samples: Mapping[str, bytes] = {}  # by name within the set
    origins: Mapping[Path, str | None] = {}  # the files that these come from, with their hashes


def check_writable(folder: Path) -> None:
    """Refuses, before the slow work, a folder that can't be written to or made."""
    with explained(folder, "written"):
        with suppress(FileNotFoundError, NotADirectoryError):
            folder.stat()  # names any other fault of the path, such as a link to itself
        refuse_store(folder)
        existing = next((each for each in (folder, *folder.parents) if each.exists()), None)
        if existing is None or not existing.is_dir():
            cause = f"{existing} is a file" if existing else "there is no such drive"
            raise InputError(f"{folder}: can't be written: {cause}")
        if os.name == "nt":  # os.access knows nothing of Windows' permissions
            flags = os.O_CREAT | os.O_WRONLY | os.O_TEMPORARY  # type: ignore[attr-defined]
            os.close(os.open(existing / f".lanesmith-{os.getpid()}.probe", flags))
        elif not os.access(existing, os.W_OK | os.X_OK):
            raise InputError(f"{folder}: can't be written: the folder is read-only")


def _holds(path: Path, data: bytes) -> bool:
    with explained(path, "read"):
        return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data


def _place(change: Change, wanted: Path, data: bytes) -> tuple[Path, bool]:
    """The first such name that is free or has these bytes already, and whether it was free."""
    taken = {folded(name): wanted.with_name(name) for name in names_in(wanted.parent)}
    for path in numbered(wanted):
        existing = taken.get(folded(path.name))
        if existing is None:
            break
        if _holds(existing, data):
            return existing, False
    change.create(path, data)
    return path, True


@dataclass(frozen=True)
class Destination:
    path: Path
    is_archive: bool = False
    is_parent: bool = False  # `path` is the folder in which the new set gets a name of its own
    in_set: bool = False
    remarks: Sequence[str] = ()

    @classmethod
    def choose(
        cls, own_set: Path | None, out: Path | None, parent: Path, archive: bool
    ) -> Destination:
        """`out` if given, else the source's own set, else a new set in `parent`."""
        if out and out.suffix.lower() == ARCHIVE_SUFFIX and not out.is_dir():
            check_writable(out.parent)
            return cls(out, is_archive=True)
        folder = out or own_set
        if archive or folder is None:
            check_writable(out or parent)
            return cls(out or parent, is_archive=archive, is_parent=True)
        if out is None and lends_online_set(folder):
            downloads = cls.choose(None, None, platformdirs.user_downloads_path(), archive=True)
            return replace(downloads, remarks=[KEEPS_STATUS])
        check_writable(folder)
        return cls(folder, in_set=own_set is not None and own_set.resolve() == folder.resolve())

    def check_unchanged(self, heard: AudioFile | float) -> None:
        """Charts that join a set must find there the audio that they were made for."""
        if self.in_set and isinstance(heard, AudioFile):
            require_folder(self.path)
            if heard.has_changed():
                raise InputError(f"{heard.path}: changed meanwhile, so nothing was written")

    def plan(
        self,
        change: Change,
        song: SongInfo,
        media: Media,
        unsaved: Callable[[SongInfo], Sequence[UnsavedChart]],
    ) -> tuple[Path, list[Saved]]:
        """Adds the files to `change`. Returns the folder or archive, and where each chart went."""
        change.origins.update(media.origins)
        name = set_folder_name(song.artist, song.title) + f" {song.rate:g}x" * (song.rate != 1)
        if self.is_archive:
            # Under the set's own name, stable would unpack it over the installed set.
            wanted = self.path / f"{name} (Lanesmith).osz" if self.is_parent else self.path
            return _plan_archive(change, wanted, song, media, unsaved(song))
        folder = _folder_for(self.path / name, song, media) if self.is_parent else self.path
        if not self.in_set:
            change.make_folder(folder)
        if media.audio is not None:
            audio, is_new = _place(change, folder / song.audio_filename, media.audio)
            if is_rate_audio_name(audio.name):
                change.generated.append((Saved(audio, media.audio, is_new), audio.resolve()))
            song = replace(song, audio_filename=audio.name)
        if media.background is not None:
            background, _ = _place(change, folder / song.background, media.background)
            song = replace(song, background=background.name)
        own = song.audio_filename, song.background
        for sample, data in media.samples.items():
            if sample not in own and not find_file(folder, sample):
                change.make_folder((folder / sample).parent)
                change.create(folder / sample, data)
        return folder, [change.add_chart(each, folder, generated=True) for each in unsaved(song)]


def _folder_for(wanted: Path, song: SongInfo, media: Media) -> Path:
    """A free name, or the folder that an earlier request made for this very audio."""

    def suits(folder: Path) -> bool:
        audio = find_file(folder, song.audio_filename)
        return not folder.exists() or bool(audio and _holds(audio, media.audio or b""))

    others = (wanted.with_name(f"{wanted.name} ({number})") for number in count(2))
    return next(filter(suits, chain([wanted], others)))


def _plan_archive(
    change: Change, wanted: Path, song: SongInfo, media: Media, unsaved: Sequence[UnsavedChart]
) -> tuple[Path, list[Saved]]:
    inside = Change()
    charts = [inside.add_chart(each, wanted, generated=False) for each in unsaved]
    files = {chart.path.name: chart.data for chart in charts} | dict(media.samples)
    for name, data in zip((song.audio_filename, song.background), media[:2], strict=True):
        if data is not None:
            files[name] = data
    change.make_folder(wanted.parent)
    path, is_new = _place(change, wanted, pack_osz(files))
    return path, [Saved(path, chart.data, is_new and chart.is_new) for chart in charts]
