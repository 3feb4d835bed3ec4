"""Changes made through the file store, without the models."""

from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.writing import SongInfo, new_difficulty
from tests.helpers import HUMAN_CHART


def unsaved(folder, seed=1):
    chart = Beatmap.read(folder / HUMAN_CHART)
    return new_difficulty(chart.notes, SongInfo.of(chart, in_set=True), seed=seed)


def add(files, folder, seeds=(1,), **how):
    with files.change("Add", **how) as change:
        return [change.add_chart(unsaved(folder, s), folder, generated=True).path for s in seeds]


def edit(files, path):
    old = path.read_bytes()
    with files.change("Edit") as change:
        change.replace(path, old, old + b"64,192,19000,1,0,0:0:0:0:\r\n")
    return old
