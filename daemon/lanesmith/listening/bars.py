"""Which beats start a bar."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lanesmith.listening.pulse import Pulse, at

# How much better than 4/4 each meter must fit. Nearly all charted music is in four.
_METER_HANDICAPS = {4: 1.0, 3: 1.15, 5: 1.5, 7: 1.5}
# Prices are in evidence, of which a clear bar has about 0.5.
_ODD_METER_PRICE = 1.0
_SHORT_BAR_PRICE = 8.0


class Bars(NamedTuple):
    meter: int
    places: np.ndarray  # of each beat in its bar; 0 is the downbeat
    clarity: float  # by how much downbeats are likelier than the next likeliest place, 0 to 1


def _count(evidence: np.ndarray, meter: int, prices: np.ndarray) -> tuple[float, np.ndarray]:
    """The best score and each beat's place. Starting to count afresh at a beat costs its price."""
    scores, entered = [0.0] * meter, [0] * meter  # by the number of a downbeat
    best, leaders = 0.0, []
    for beat, (gain, price) in enumerate(zip(evidence.tolist(), prices.tolist(), strict=True)):
        for phase in range(meter):
            if best - price > scores[phase]:
                scores[phase], entered[phase] = best - price, beat
        scores[beat % meter] += gain
        leader = scores.index(best := max(scores))
        leaders.append((leader, entered[leader]))
    places, stop = np.zeros(len(evidence), int), len(evidence)
    while stop:
        phase, start = leaders[stop - 1]
        places[start:stop] = (np.arange(start, stop) - phase) % meter
        stop = start
    return best, places


def find_bars(
    pulse: Pulse, beats: np.ndarray, stretches: np.ndarray, downbeat: int | None = None
) -> Bars:
    """`stretches` numbers the steady stretch of each beat. `downbeat` is a known one's index."""
    chance = at(pulse.downbeat, beats)
    evidence = chance - chance.mean()
    new_tempo = np.diff(stretches, prepend=0) > 0
    prices = np.where(new_tempo, _SHORT_BAR_PRICE / 6, _SHORT_BAR_PRICE)
    counts = {meter: _count(evidence, meter, prices) for meter in _METER_HANDICAPS}
    fits = {
        meter: counts[meter][0] / handicap - _ODD_METER_PRICE * (meter != 4)
        for meter, handicap in _METER_HANDICAPS.items()
    }
    meter = max(fits, key=fits.__getitem__)
    if downbeat is not None:
        return Bars(meter, (np.arange(len(beats)) - downbeat) % meter, 1.0)
    places = counts[meter][1]
    totals = np.bincount(places, chance, meter)
    return Bars(meter, places, float(1 - totals[1:].max() / max(totals[0], 1e-6)))
