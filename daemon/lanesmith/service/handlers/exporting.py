"""`export_osz`: one chart as a set that can be sent to someone, or opened in lazer."""

from __future__ import annotations

import platformdirs

from lanesmith.service.handlers.destinations import Destination
from lanesmith.service.handlers.generating import describe_song
from lanesmith.service.handlers.opening import OpenChart, check_mania
from lanesmith.service.handlers.sources import Source
from lanesmith.service.history.file_store import FileStore
from lanesmith_osu.media import missing_audio
from lanesmith_osu.song import SongInfo
from lanesmith_osu.writing import UnsavedChart, derived_difficulty, with_notes
from lanesmith_protocol.charts import Exported, ExportOsz


def export_osz(request: ExportOsz, files: FileStore) -> Exported:
    chart = OpenChart.read(request.beatmap, request.notes)
    check_mania(chart.beatmap)
    source = Source.of(chart.beatmap)
    if source.audio is None:
        raise missing_audio(chart.beatmap)
    downloads = platformdirs.user_downloads_path()
    destination = Destination.choose(None, request.out, downloads, archive=True)
    song, media = describe_song(source, chart.beatmap.timing, in_set=False)

    def drafts(song: SongInfo) -> list[UnsavedChart]:
        if chart.beatmap.is_generated:
            return [UnsavedChart(with_notes(chart.beatmap, chart.notes, song))]
        return [derived_difficulty(chart.beatmap, chart.notes, song=song)]

    with files.change(f"Export {chart.label}") as change:
        path, _ = destination.plan(change, song, media, drafts)
    return Exported(path=path)
