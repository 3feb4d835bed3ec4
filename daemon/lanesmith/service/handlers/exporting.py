"""`export_osz`: one chart as a set that can be sent to someone, or opened in lazer."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import platformdirs

from lanesmith.service.handlers.destinations import Destination
from lanesmith.service.handlers.generating import describe_song
from lanesmith.service.handlers.opening import OpenChart, check_mania
from lanesmith.service.handlers.snapshots import read_beatmap
from lanesmith.service.handlers.sources import Source
from lanesmith.service.history.file_store import FileStore
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.errors import InputError
from lanesmith_osu.files import explained
from lanesmith_osu.media import missing_audio
from lanesmith_osu.song import SongInfo
from lanesmith_osu.sounds import sample_files, with_storyboard_samples
from lanesmith_osu.writing import UnsavedChart, derived_difficulty, with_notes
from lanesmith_protocol.charts import Exported, ExportOsz

MAX_SAMPLE_BYTES = 2**29
_NAMED_IN_A_REMARK = 3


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
    samples = sample_files(Beatmap.parse(with_notes(chart.template, chart.notes), chart.path))
    media = media._replace(samples=_read_samples(chart.path.parent, samples.values()))

    def drafts(song: SongInfo) -> list[UnsavedChart]:
        if beatmap.is_generated:
            moved = UnsavedChart(with_notes(chart.template, chart.notes, song))
        else:
            moved = derived_difficulty(chart.template, chart.notes, song=song)
        return [UnsavedChart(with_storyboard_samples(moved.beatmap, beatmap))]

    with files.change(f"Export {chart.label}") as change:
        path, _ = destination.plan(change, song, media, drafts)
    missing = [name for name, file in samples.items() if file is None]
    named = ", ".join(missing[:_NAMED_IN_A_REMARK])
    remarks = [f"The set lacks {len(missing)} of the chart's samples, such as {named}."]
    return Exported(path=path, remarks=remarks if missing else [])


def _read_samples(folder: Path, files: Iterable[Path | None]) -> dict[str, bytes]:
    found = {file.relative_to(folder).as_posix(): file for file in files if file}
    with explained(folder, "read"):
        if sum(file.stat().st_size for file in found.values()) > MAX_SAMPLE_BYTES:
            raise InputError(f"{folder}: its samples pass the limit of {MAX_SAMPLE_BYTES >> 20} MB")
        return {name: file.read_bytes() for name, file in found.items()}
