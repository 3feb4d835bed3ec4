"""`export_osz`: one chart as a set that can be sent to someone, or opened in lazer."""

from __future__ import annotations

import platformdirs

from lanesmith.service.destinations import Destination
from lanesmith.service.generating import describe_song
from lanesmith.service.keeper import FileKeeper
from lanesmith.service.opening import OpenChart, check_mania
from lanesmith.service.sources import Source
from lanesmith_osu.media import missing_audio
from lanesmith_osu.song import Song
from lanesmith_osu.writing import Draft, derived_difficulty, with_notes
from lanesmith_protocol.charts import Exported, ExportOsz


def export_osz(request: ExportOsz, files: FileKeeper) -> Exported:
    chart = OpenChart.read(request.beatmap, request.notes)
    check_mania(chart.beatmap)
    source = Source.of(chart.beatmap)
    if source.audio is None:
        raise missing_audio(chart.beatmap)
    downloads = platformdirs.user_downloads_path()
    destination = Destination.choose(None, request.out, downloads, archive=True)
    song, media = describe_song(source, chart.beatmap.timing, in_set=False)

    def drafts(song: Song) -> list[Draft]:
        if chart.beatmap.is_generated:
            return [Draft(with_notes(chart.beatmap, chart.notes, song))]
        return [derived_difficulty(chart.beatmap, chart.notes, song=song)]

    with files.change(f"Export {chart.label}") as change:
        path, _ = destination.plan(change, song, media, drafts)
    return Exported(path=path)
