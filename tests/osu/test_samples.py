"""Real files, which can't be committed. These tests skip without ../shared beside the project."""

import tarfile
from pathlib import Path

import numpy as np
import pytest

from lanesmith.checks.problems import find_problems
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.stars import star_rating
from lanesmith_osu.timing import Timing
from lanesmith_osu.writing import SongInfo, new_difficulty, with_notes

SAMPLES = Path(__file__).parents[3] / "shared/samples/samples.tar.xz"


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs the samples")
def test_every_real_file_gives_a_grid_that_carries_its_notes():
    with tarfile.open(SAMPLES) as archive:
        charts = [
            Beatmap.parse(archive.extractfile(member).read(), Path(member.name))
            for member in archive
            if member.name.endswith(".osu")
        ]
    assert sum(chart.path.parent.name == "odd" for chart in charts) == 21
    for chart in charts:
        notes = chart.notes
        ours, mappers = (
            np.mean(timing.unsnap(notes.rows) < 3)
            for timing in (chart.timing, Timing(tuple(chart.reds)))
        )
        assert ours > mappers - 0.03, chart.name
        assert "empty" not in {problem.kind for problem in find_problems(notes, chart.timing)}
        made = new_difficulty(notes, SongInfo.of(chart, in_set=True), seed=0).beatmap
        assert (made.notes, made.reds) == (notes, list(chart.timing.reds)), chart.name
        assert made.stars == star_rating(notes)
        if chart.is_mania:
            same = Beatmap.parse(with_notes(chart, notes))
            assert sorted(same.lines("HitObjects")) == sorted(chart.lines("HitObjects"))
