"""The last word on playability. It changes only new notes, and should rarely have to."""

from __future__ import annotations

import numpy as np

from lanesmith.checks.limits import FASTEST_JACK_MS, SHORTEST_MS
from lanesmith_osu.notes import Notes


def crowded_by(kept: Notes, times: np.ndarray) -> np.ndarray:
    """Times by lanes: whether a note there would run into one of `kept`. Times are sorted."""
    changes = np.zeros((len(times) + 1, kept.keys), int)
    np.add.at(
        changes, (np.searchsorted(times, kept.start - FASTEST_JACK_MS, "right"), kept.lane), 1
    )
    clear = np.maximum(kept.end + SHORTEST_MS, kept.start + FASTEST_JACK_MS)
    np.add.at(changes, (np.searchsorted(times, clear), kept.lane), -1)
    return changes.cumsum(0)[:-1] > 0


def playable(new: Notes, kept: Notes) -> Notes:
    """Both together, less the new notes that clash; a new hold without room becomes a tap."""
    new = new[~crowded_by(kept, new.rows)[new.row_of_note, new.lane]]
    new = new[new.next_in_lane - new.start >= FASTEST_JACK_MS]
    following = new.next_in_lane.copy()
    for lane in np.unique(kept.lane):
        starts, mine = np.r_[kept.start[kept.lane == lane], np.inf], new.lane == lane
        following[mine] = np.minimum(following[mine], starts[starts.searchsorted(new.start[mine])])
    fits = (following - new.end >= SHORTEST_MS) & (new.end - new.start >= SHORTEST_MS)
    return Notes(new.keys, new.start, np.where(fits, new.end, new.start), new.lane) + kept


def with_every_lane_used(notes: Notes) -> Notes:
    """Moves a note from the busiest lane into each empty one. Only very short charts have any."""
    lane = notes.lane.copy()
    for empty in np.setdiff1d(np.arange(notes.keys), lane):
        use = np.bincount(lane, minlength=1)
        if use.max() > 1:
            lane[np.flatnonzero(lane == use.argmax())[use.max() // 2]] = empty
    return Notes.of(notes.keys, notes.start, notes.end, lane)
