"""Small charts to check."""

from lanesmith_osu.notes import Notes
from lanesmith_osu.timing import Timing

TIMING = Timing.steady(150)  # 400 ms a beat
EASY, NORMAL, HARD = 1.5, 2.5, 3.5


def chart(*notes, keys=4):
    """Each is (start, lane) or (start, lane, end)."""
    start, lane, end = zip(*((*note, note[0])[:3] for note in notes), strict=True)
    return Notes.of(keys, start, end, lane)


def run(step, lanes):
    return chart(*((index * step, int(lane)) for index, lane in enumerate(lanes)))
