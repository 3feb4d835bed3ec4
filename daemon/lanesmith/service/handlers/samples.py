"""The sound files that a chart needs when it leaves its set."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.errors import InputError
from lanesmith_osu.files import explained
from lanesmith_osu.sounds import sample_files

MAX_SAMPLE_BYTES = 2**29
_NAMED_IN_A_REMARK = 3


def read_samples(folder: Path, charts: Sequence[Beatmap]) -> tuple[dict[str, bytes], list[str]]:
    """Their bytes by name within the set that is in `folder`, and a remark if any is missing."""
    files: dict[str, Path | None] = {}
    for chart in charts:
        files |= sample_files(Beatmap.parse(chart.data, folder / "chart.osu"))
    found = {file.relative_to(folder).as_posix(): file for file in files.values() if file}
    with explained(folder, "read"):
        if sum(file.stat().st_size for file in found.values()) > MAX_SAMPLE_BYTES:
            raise InputError(f"{folder}: its samples pass the limit of {MAX_SAMPLE_BYTES >> 20} MB")
        samples = {name: file.read_bytes() for name, file in found.items()}
    missing = [name for name, file in files.items() if file is None]
    named = ", ".join(missing[:_NAMED_IN_A_REMARK])
    remark = f"The set lacks {len(missing)} of the chart's samples, such as {named}."
    return samples, [remark] if missing else []
