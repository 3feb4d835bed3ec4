"""What the menu's items do. Each blocks, so it runs off the interface's thread; none needs Qt."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

import platformdirs

from lanesmith.settings import load_settings
from lanesmith.tray.preferences import Preferences
from lanesmith_osu import lazer, tosu
from lanesmith_osu.errors import InputError
from lanesmith_osu.timestamps import Timestamp, format_time, parse_timestamp
from lanesmith_protocol.charts import ReadChart, Undo
from lanesmith_protocol.daemon import Status
from lanesmith_protocol.making import Generate, Generated, RegenerateSection, Translate
from lanesmith_protocol.values import Difficulty, Request, Result

R = TypeVar("R", bound=Result)
PRESS_F5 = "Press F5 in osu! to refresh song select."
FINISH_EDITING = "Finish the external edit in osu!lazer to import the change."
LONGEST_TIMESTAMP = 100_000  # characters; a clipboard can hold anything


class DaemonCalls(Protocol):
    def request(self, request: Request[R]) -> R: ...


@dataclass(frozen=True)
class Outcome:
    """What to tell the player. `place` is the file or folder that it is about."""

    title: str
    text: str
    failed: bool = False
    place: Path | None = None


def generate(
    daemon: DaemonCalls, source: Path, difficulties: Sequence[Difficulty] | None, **fields: Any
) -> Outcome:
    """For a mapset, .osu, .osz or song. Without `difficulties`, the saved defaults."""
    songs = daemon.request(Status()).songs
    if not (source.is_dir() or source.suffix.lower() == ".osu"):
        # A new mapset has to reach a game.
        has_stable = songs is not None and songs.is_dir()
        if Preferences.load().prefer_lazer or (not has_stable and lazer.data_folders()):
            return _generate_for_lazer(daemon, source, difficulties, **fields)
        fields |= {"into": songs} if has_stable else {}
    made = daemon.request(_request(source, difficulties, **fields))
    in_lazer = lazer.is_external_edit(source if source.is_dir() else source.parent)
    advice = _load_in_lazer(made.location) if in_lazer else None
    return _report(made, advice or _how_to_load(made.location, songs))


def generate_selected(
    daemon: DaemonCalls, difficulties: Sequence[Difficulty] | None, **fields: Any
) -> Outcome:
    """For the map that is selected in the game at this moment."""
    game, chart = read_selection(daemon)
    if not game.lazer:
        return _report(daemon.request(_request(chart, difficulties, **fields)), PRESS_F5)
    if lent := _lent_copy(chart):
        return generate(daemon, lent, difficulties, **fields)
    audio, background = game.selected_audio(), game.locate(game.background)
    return _generate_for_lazer(
        daemon, chart, difficulties, audio=audio, background=background, **fields
    )


def read_selection(daemon: DaemonCalls) -> tuple[tosu.Game, Path]:
    game = tosu.read_game(load_settings().tosu_address())
    songs = daemon.request(Status()).songs
    return game, game.selected_chart([songs] if songs else [])


def _selected_file(daemon: DaemonCalls) -> Path:
    """The selected map, in a folder that may be written to."""
    game, selected = read_selection(daemon)
    chart = _lent_copy(selected) if game.lazer else selected
    if chart is None:
        raise InputError(
            'osu!lazer\'s maps can only be changed through "Edit externally", in the File menu of '
            "its editor. Choose that, then try again."
        )
    return chart


def translate_selected(daemon: DaemonCalls, keys: int | None, **fields: Any) -> Outcome:
    """New difficulties with the rhythm of the map that is selected in the game."""
    made = daemon.request(Translate(beatmap=_selected_file(daemon), keys=keys, **fields))
    return _report(made, _load_in_lazer(made.location) or PRESS_F5)


def copied_section(clipboard: str) -> Timestamp | None:
    """The clipboard's editor timestamp, if it has one with notes selected."""
    if len(clipboard) > LONGEST_TIMESTAMP:
        return None
    try:
        timestamp = parse_timestamp(clipboard)
    except InputError:
        return None
    return timestamp if timestamp.span else None


def regenerate(daemon: DaemonCalls, section: Timestamp, chart: Path | None) -> Outcome:
    """A timestamp names no map, so without `chart` it is the one that is open in the game."""
    chart = chart or _selected_file(daemon)
    saved = daemon.request(ReadChart(beatmap=chart))
    starts = {(start, lane) for start, _, lane in saved.notes}
    # Lazer's editor rounds times that its files truncate.
    if not any((ms + off, lane) in starts for ms, lane in section.notes for off in (-1, 0, 1)):
        raise InputError(
            f"{chart.name}: the copied notes aren't in this difficulty. "
            "Save it in osu!'s editor, or copy from the difficulty that is open."
        )
    assert section.span
    start, end = section.span
    result = daemon.request(RegenerateSection(beatmap=chart, start_ms=start, end_ms=end))
    assert result.path
    in_stable = PRESS_F5 if result.copied else "Press Ctrl+L in osu!'s editor to reload it."
    advice = _load_in_lazer(result.path) or in_stable
    done = f"Saved as a new difficulty, {result.path.stem}." if result.copied else ""
    lines = [f"{done} It is now {result.stars:.2f}★.".strip(), advice, *result.remarks]
    title = f"Regenerated {format_time(start)} to {format_time(end)}"
    return Outcome(title, "\n".join(lines), place=result.path)


def undo(daemon: DaemonCalls, change: int) -> Outcome:
    undone = daemon.request(Undo(id=change))
    counts = {
        "removed": undone.removed,
        "restored": undone.restored,
        "kept, having changed since": undone.kept,
        "kept, as it may be the only copy": undone.only_copies,
        "not restored, as its folder can't be found": undone.homeless,
    }
    done = [f"{counted(len(paths), 'file')} {verb}." for verb, paths in counts.items() if paths]
    text = " ".join([*done, *undone.problems]) or "Its files were gone already."
    failed = bool(undone.homeless or undone.problems)
    if not (undone.removed or undone.restored):
        return Outcome(f"No file was changed: {undone.label}", text, failed)
    title = f"Undone{' in part' if failed else ''}: {undone.label}"
    return Outcome(title, f"{text}\n{PRESS_F5}", failed)


def counted(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def without_folders(message: str, *folders: Path | None) -> str:
    """Notifications cut long text."""
    for folder in folders:
        if folder and folder.name:
            message = message.replace(f"{folder}{os.sep}", "")
    return message


def _request(source: Path, difficulties: Sequence[Difficulty] | None, **fields: Any) -> Generate:
    return Generate(source=source, difficulties=list(difficulties or []) or None, **fields)


def _generate_for_lazer(
    daemon: DaemonCalls,
    source: Path,
    difficulties: Sequence[Difficulty] | None,
    **fields: Any,
) -> Outcome:
    downloads = platformdirs.user_downloads_path()
    made = daemon.request(_request(source, difficulties, osz=True, into=downloads, **fields))
    return _report(made, _hand_over(made.location))


def _hand_over(archive: Path) -> str:
    if lazer.hand_over(archive):
        return "osu!lazer is importing them as a set of their own."
    return f"Drag {archive.name} from {archive.parent.name} into osu!lazer."


def _load_in_lazer(written: Path) -> str | None:
    """What came of a lent set: a change within it, or for an online set an archive."""
    if written.suffix == ".osz" and written.is_file():
        return _hand_over(written)
    folder = written if written.is_dir() else written.parent
    return FINISH_EDITING if lazer.is_external_edit(folder) else None


def _lent_copy(stored: Path) -> Path | None:
    """The stored chart's copy in an "edit externally" folder. The store names files by SHA-256."""
    charts = (chart for folder in lazer.external_edits() for chart in folder.glob("*.osu"))
    same = (c for c in charts if hashlib.sha256(c.read_bytes()).hexdigest() == stored.name)
    return next(same, None)


def _how_to_load(location: Path, songs: Path | None) -> str:
    if songs and location.resolve().is_relative_to(songs.resolve()):
        return PRESS_F5
    return f"They are in {location}, outside osu!'s Songs folder."


def _report(made: Generated, advice: str) -> Outcome:
    ratings: dict[int, list[str]] = {}
    for chart in made.difficulties:
        ratings.setdefault(chart.keys, []).append(f"{chart.stars:.1f}★")
    listing = "; ".join(f"{keys}K {', '.join(stars)}" for keys, stars in ratings.items())
    remarks = [*made.remarks, *(remark for chart in made.difficulties for remark in chart.remarks)]
    count = counted(len(made.difficulties), "difficulty")
    lines = [f"Made {count}: {listing}.", advice, *dict.fromkeys(remarks)]
    return Outcome(made.title, "\n".join(lines), place=made.location)
