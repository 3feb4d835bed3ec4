"""`export_osz`: one chart as a set that can be sent to someone, or opened in lazer."""

from __future__ import annotations

import platformdirs

from lanesmith.service.handlers.destinations import Destination
from lanesmith.service.handlers.opening import OpenChart, check_mania
from lanesmith.service.handlers.samples import read_samples
from lanesmith.service.handlers.snapshots import read_beatmap
from lanesmith.service.handlers.song_files import describe_song
from lanesmith.service.handlers.sources import Source
from lanesmith.service.history.file_store import FileStore
from lanesmith_osu.media import missing_audio
from lanesmith_osu.song import SongInfo
from lanesmith_osu.sounds import sample_events, with_events
from lanesmith_osu.writing import UnsavedChart, derived_difficulty, edited_in_place
from lanesmith_protocol.charts import Exported, ExportOsz


def export_osz(request: ExportOsz, files: FileStore) -> Exported:
    beatmap = read_beatmap(request.beatmap, request.base)
    check_mania(beatmap)
    chart = OpenChart.of(beatmap, request.notes, request.sounds)
    source = Source.of(beatmap)
    if source.audio is None:
        raise missing_audio(beatmap)
    downloads = platformdirs.user_downloads_path()
    destination = Destination.choose(None, request.out, downloads, archive=True)
    song, media = describe_song(source, beatmap.timing, in_set=False)

    def drafts(song: SongInfo) -> list[UnsavedChart]:
        if beatmap.is_generated:
            moved = UnsavedChart(edited_in_place(beatmap, chart.notes, song, chart.sounds))
        else:
            moved = derived_difficulty(beatmap, chart.notes, song=song, sounds=chart.sounds)
        return [UnsavedChart(with_events(moved.beatmap, sample_events(beatmap)).data)]

    samples, remarks = read_samples(chart.path.parent, [drafts(song)[0].beatmap])
    media = media._replace(samples=samples)
    with files.change(f"Export {chart.label}") as change:
        path, _ = destination.plan(change, song, media, drafts)
    return Exported(path=path, remarks=remarks)
