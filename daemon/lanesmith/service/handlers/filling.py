"""Filling one set, and `clean`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from lanesmith.charting.targets import Progress
from lanesmith.service.handlers.dispatch import Handlers
from lanesmith.service.handlers.generating import Filling
from lanesmith.service.handlers.needs import Need, needs_of
from lanesmith.service.history.file_store import FileStore
from lanesmith.settings import load_settings
from lanesmith_osu.errors import InputError
from lanesmith_osu.lazer import refuse_store
from lanesmith_osu.summary import summarise
from lanesmith_protocol.daemon import Clean, Cleaned, Skipped
from lanesmith_protocol.making import Generate
from lanesmith_protocol.values import Difficulty


def fill_set(
    handlers: Handlers,
    folder: Path,
    wanted: Sequence[Difficulty],
    progress: Progress,
    model: str | None = None,
    run: str | None = None,
) -> list[Path]:
    """Goes by what is on disk now, so that doing it twice adds nothing twice."""

    def look() -> list[Need]:
        return needs_of(folder, summarise(folder), wanted, handlers.files)

    needs = look()
    if not needs:
        return []
    request = Generate(source=folder, difficulties=[n.difficulty for n in needs], model=model)
    made = handlers.auto_fill(request, Filling(needs, look, run), progress)
    return [written.path for written in made.difficulties if written.new]


def existing_songs(songs: Path | None) -> Path:
    songs = songs or load_settings().songs_folder()
    if songs is None:
        raise InputError(
            "osu!'s Songs folder wasn't found. Name it with --songs, "
            "or for good with `lanesmith settings songs FOLDER`."
        )
    if not songs.is_dir():
        raise InputError(f"{songs}: there is no such folder")
    refuse_store(songs)
    return songs


def clean(request: Clean, files: FileStore, progress: Progress) -> Cleaned:
    songs = existing_songs(request.songs)
    files.check()
    paths = files.removable(songs, request.everything)
    if request.dry_run or not paths:
        return Cleaned(songs=songs, paths=paths)
    progress(0.5, "Removing")
    paths, refused = files.remove(paths, f"Clean {songs.name}")
    skipped = [Skipped(folder=path.parent, reason=reason) for path, reason in refused.items()]
    return Cleaned(songs=songs, paths=paths, skipped=skipped)
