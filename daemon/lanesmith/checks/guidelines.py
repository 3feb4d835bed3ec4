"""The ranking criteria's guidelines for Easy, Normal and Hard. Mappers bend them, so they warn.

They are written for 180 BPM. Here a "beat" is the song's, halved near 90 BPM and doubled from 240.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lanesmith.checks.problems import Problem
from lanesmith_osu.names import LEVELS, level_of
from lanesmith_osu.notes import Notes
from lanesmith_osu.timing import Timing

SLACK_MS = 2  # times are whole milliseconds
# From 240 BPM snaps halve, and so they double below 120.
SHORTEST_BEAT_MS = 250
PHRASE_BEATS = 16
GRACES = 3
LONGEST_TRILL = 9


@dataclass(frozen=True)
class Limits:
    """Lengths are in beats."""

    chord: tuple[int, int]  # up to 6K, and above
    too_fast: float  # consecutive rows this close
    run_step: float  # the fastest spacing that is allowed, and holds no chords
    run_rows: int | None
    anchor_step: float | None
    anchor_notes: int
    shortest_hold: float
    release_spacing: float | None
    quiet_hold: float | None  # holds up to this long have no notes during them
    rest: float | None  # once in each phrase


LIMITS = {
    "Easy": Limits((2, 2), 1 / 4, 1 / 2, 5, None, 0, 1, 1, 1, None),
    "Normal": Limits((2, 3), 1 / 6, 1 / 4, 5, 1 / 2, 2, 1 / 2, 1 / 2, 1 / 2, 1),
    "Hard": Limits((3, 4), 1 / 8, 1 / 6, None, 1 / 2, 4, 1 / 4, None, None, 1 / 2),
}

MESSAGES = {
    "chord_size": "too many keys down at once",
    "too_fast": "notes too close together",
    "long_run": "a fast run too long",
    "chord_in_run": "a chord inside a fast run",
    "anchor": "one lane repeated too often",
    "short_hold": "a hold too short",
    "release_spacing": "releases too close together",
    "note_during_hold": "a note during a short hold",
    "no_rest": "four bars without a rest, too long",
    "jack": "a 1/4 jack or shield, too fast",
    "long_trill": "a trill too long",
    "dense_stream_chords": "chords in a 1/4 stream too close together",
}


def find_breaches(notes: Notes, timing: Timing, stars: float) -> dict[str, np.ndarray]:
    """For each guideline of the level that `stars` is in, the times that breach it."""
    level = LEVELS[level_of(stars)]
    if level not in LIMITS or not len(notes):
        return {}
    limits, chart = LIMITS[level], _Chart(notes, timing)
    rows, size = notes.rows, notes.pressed.sum(1)
    in_run = chart.follows_within(limits.run_step)
    graces = GRACES if level == "Hard" else 1
    too_short = notes.end - notes.start < limits.shortest_hold * chart.note_beat - SLACK_MS
    found = {
        "chord_size": rows[size + chart.held() > limits.chord[notes.keys > 6]],
        "too_fast": rows[_streak(chart.follows_within(limits.too_fast)) >= graces],
        "chord_in_run": rows[(size > 1) & in_run & _next(in_run)],
        "short_hold": notes.start[notes.is_hold & too_short],
    }
    if limits.run_rows:
        found["long_run"] = rows[_streak(in_run) == limits.run_rows]
    if limits.anchor_step:
        found["anchor"] = chart.repeats(limits.anchor_step, limits.anchor_notes)
        found["jack"] = chart.repeats(1 / 4, 1)
    if limits.release_spacing:
        found["release_spacing"] = chart.close_releases(limits.release_spacing)
    if limits.quiet_hold:
        found["note_during_hold"] = chart.during_holds(limits.quiet_hold)
    if limits.rest:
        found["no_rest"] = chart.restless(limits.rest)
    if level == "Hard":
        found["long_trill"] = chart.long_trills()
        found["dense_stream_chords"] = chart.dense_stream_chords()
    return found


def describe(notes: Notes, timing: Timing, stars: float) -> list[Problem]:
    """The breaches as warnings, sorted by time."""
    level = LEVELS[level_of(stars)]
    found = [
        Problem(kind, time, None, f"{MESSAGES[kind]} for {level}", "warning")
        for kind, times in find_breaches(notes, timing, stars).items()
        for time in np.unique(times).tolist()
    ]
    return sorted(found, key=lambda problem: problem.time_ms)


def scaled_beat(timing: Timing, times: np.ndarray) -> np.ndarray:
    """The beat that the guidelines mean, in ms: the octave of the song's in (250, 500]."""
    beat = timing.beat_length_at(times)
    return beat / 2 ** (np.ceil(np.log2(beat / SHORTEST_BEAT_MS) - 1e-6) - 1)


def _streak(flags: np.ndarray) -> np.ndarray:
    """How many flags in a row are set, up to and with each."""
    place = np.arange(1, len(flags) + 1)
    return place - np.maximum.accumulate(np.where(flags, 0, place))


def _next(flags: np.ndarray) -> np.ndarray:
    return np.append(flags[1:], False)


def _gaps(times: np.ndarray) -> np.ndarray:
    return np.diff(times.astype(float), prepend=-np.inf)


class _Chart:
    def __init__(self, notes: Notes, timing: Timing) -> None:
        self.notes, self.timing, self.rows = notes, timing, notes.rows
        self.holds = notes[notes.is_hold]
        self.beat = scaled_beat(timing, self.rows)
        self.note_beat = self.beat[notes.row_of_note]

    def follows_within(self, beats: float) -> np.ndarray:
        return _gaps(self.rows) <= beats * self.beat + SLACK_MS

    def held(self, holds: Notes | None = None) -> np.ndarray:
        """How many holds go on across each row."""
        holds = self.holds if holds is None else holds
        begun = np.searchsorted(holds.start, self.rows)
        return begun - np.searchsorted(np.sort(holds.end), self.rows + SLACK_MS, "right").clip(
            max=begun
        )

    def repeats(self, beats: float, most: int) -> np.ndarray:
        """Where a lane is first pressed more than `most` times running, `beats` apart or less."""
        found = []
        for lane in self.notes.pressed.T:
            times = self.rows[lane]
            found.append(times[_streak(_gaps(times) <= beats * self.beat[lane] + SLACK_MS) == most])
        return np.sort(np.concatenate(found))

    def close_releases(self, beats: float) -> np.ndarray:
        ends = np.unique(self.holds.end)
        gaps = _gaps(ends)
        return ends[(gaps > SLACK_MS) & (gaps < beats * scaled_beat(self.timing, ends) - SLACK_MS)]

    def during_holds(self, beats: float) -> np.ndarray:
        longest = beats * self.note_beat[self.notes.is_hold] + SLACK_MS
        return self.rows[self.held(self.holds[self.holds.end - self.holds.start <= longest]) > 0]

    def restless(self, beats: float) -> np.ndarray:
        """The end of each whole phrase that passes without a rest this long."""
        gaps = _gaps(self.rows)
        is_rested = gaps >= beats * self.beat - SLACK_MS
        since_rest = self.rows - self.rows[np.arange(len(gaps)) - _streak(~is_rested)]
        phrases = (since_rest - SLACK_MS).clip(0) // (PHRASE_BEATS * self.beat)
        return self.rows[np.diff(phrases, prepend=0) > 0]

    def long_trills(self) -> np.ndarray:
        pressed, fast = self.notes.pressed, self.follows_within(1 / 4)
        alternates = (pressed[2:] == pressed[:-2]).all(1) & ~(pressed[2:] & pressed[1:-1]).any(1)
        return self.rows[2:][_streak(alternates & fast[2:] & fast[1:-1]) == LONGEST_TRILL - 1]

    def dense_stream_chords(self) -> np.ndarray:
        """Chords inside a 1/4 stream that come less than a beat after its last chord."""
        fast, is_chord = self.follows_within(1 / 4), self.notes.pressed.sum(1) > 1
        times, stream = self.rows[is_chord], np.cumsum(~fast)[is_chord]
        same_stream = np.diff(stream, prepend=-1) == 0
        too_soon = _gaps(times) < self.beat[is_chord] - SLACK_MS
        return times[same_stream & too_soon & _next(fast)[is_chord]]
