"""Which charts each task learns from, and how often."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from lanesmith.representation.plan import Origin
from lanesmith.training.data.corpus import Corpus, Draw
from lanesmith.training.data.examples import Entry

KEY_SHARES = {4: 0.62, 5: 0.04, 6: 0.05, 7: 0.2, 8: 0.04, 9: 0.05}
# How much each game's charts can teach about hands on a keyboard.
KEYBOARD_WEIGHT = {
    Origin.MANIA: 2.5,
    Origin.KEYBOARD: 1.6,
    Origin.ROBEATS: 1.4,
    Origin.BMS: 0.35,
    Origin.STEPMANIA: 0.25,
    Origin.OTHER_MODE: 0,
}
# And about what to play in a song.
LISTENING_WEIGHT = {
    Origin.MANIA: 3.0,
    Origin.KEYBOARD: 2.0,
    Origin.ROBEATS: 2.0,
    Origin.BMS: 1.0,
    Origin.STEPMANIA: 0.9,
    Origin.OTHER_MODE: 0.5,
}


def keyboard_weight(entry: Entry) -> float:
    # Longer charts have more to teach, but easy charts are short and must not be drowned out.
    length = min(entry.rows, 2000) ** 0.5
    return KEYBOARD_WEIGHT[Origin(entry.origin)] * length * (0.5 if entry.derived else 1)


def keyboard_draw(corpus: Corpus, held_out: bool, share_of_4k: float = KEY_SHARES[4]) -> Draw:
    """Mania charts, with audio or not."""
    return Draw(corpus, corpus.split(held_out), keyboard_weight, {**KEY_SHARES, 4: share_of_4k})


def listening_draw(
    corpus: Corpus, held_out: bool, weights: Mapping[Origin, float] = LISTENING_WEIGHT
) -> Draw:
    """Charts with audio. A song with many charts counts for more, but not in proportion."""
    entries = [entry for entry in corpus.split(held_out) if entry.audio]
    charts = Counter(entry.audio for entry in entries)
    return Draw(corpus, entries, lambda e: weights[Origin(e.origin)] / charts[e.audio] ** 0.6)
