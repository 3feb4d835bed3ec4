"""The audio that we make for a rate. Its charts share it, and it goes with the last of them."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from lanesmith.service.history.journal import Journal, hash_of
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.errors import InputError
from lanesmith_osu.files import explained, names_in
from lanesmith_osu.mapset import find_audio, read_charts
from lanesmith_osu.rates import is_rate_audio_name


def is_played(audio: Path, leaving: Collection[Path] = ()) -> bool:
    """By anyone's chart but those that are `leaving`. One that can't be read may play it."""
    charts, unreadable = read_charts(audio.parent, Beatmap.read_head)
    staying = (chart for chart in charts if chart.path not in leaving)
    return bool(unreadable) or any(find_audio(chart) == audio for chart in staying)


def unplayed_audio(
    journal: Journal, folder: Path, leaving: Collection[Path] = ()
) -> dict[Path, bytes]:
    """Those in the folder that are as we made them and that no chart plays, with their content."""
    found = {}
    for path in (folder / name for name in names_in(folder) if is_rate_audio_name(name)):
        with suppress(InputError), explained(path, "read"):
            if not (path.is_symlink() or is_played(path, leaving)):
                data = path.read_bytes()
                if journal.made_by_auto_fill(path.resolve(), hash_of(data)) is not None:
                    found[path] = data
    return found
