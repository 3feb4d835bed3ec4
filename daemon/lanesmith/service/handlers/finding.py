"""`find_chart`: follows a chart that was renamed, or whose folder was renamed or moved."""

from __future__ import annotations

from contextlib import suppress
from itertools import chain
from pathlib import Path

from lanesmith.service.history.change import state_of
from lanesmith.service.history.places import folders_below
from lanesmith_osu.errors import InputError
from lanesmith_osu.media import chart_files
from lanesmith_protocol.charts import FindChart, Found


def find_chart(request: FindChart) -> Found:
    path = request.beatmap
    if path.is_file():
        return Found(path=path, changed=state_of(path) != request.hash)
    if path.parent.is_dir():
        found = _last_moved(chart_files(path.parent), request.hash)
    else:
        searches = [folders_below(path.parent.parent, 1)]
        searches += [folders_below(request.songs)] if request.songs else []
        namesakes = [folder / path.name for folder, names in chain(*searches) if path.name in names]
        found = _last_moved(namesakes, request.hash)
    return Found(path=found, changed=False)


def _last_moved(paths: list[Path], hash: str) -> Path | None:
    """Among twins, the one whose folder was touched last, as a rename does."""
    twins = []
    for path in paths:
        with suppress(InputError, OSError):
            if state_of(path) == hash:
                twins.append((path.parent.stat().st_ctime_ns, path))
    return max(twins)[1] if twins else None
