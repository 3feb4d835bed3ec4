"""A plain groove with two sounds a beat, straight or swung."""

import numpy as np

from lanesmith.listening.decoding import SAMPLE_RATE
from lanesmith_osu.timing import RedLine, Timing

FIRST_BEAT_MS, LAG_MS = 500, 20


def groove(bpm=130, swing=0.5, seconds=30, hat_ms=30, drone=0.0):
    """Its samples, its timing, and the map time of each sound."""
    beat, rng = 60_000 / bpm, np.random.default_rng(0)
    time = np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE
    samples = drone * np.sin(2 * np.pi * 220 * np.arange(seconds * SAMPLE_RATE) / SAMPLE_RATE)
    sounds = []
    for number in range(int((seconds * 1000 - 1500) / beat)):
        noise = rng.standard_normal((2, len(time)))
        kick = np.sin(2 * np.pi * (50 * time + 3 * (1 - np.exp(-30 * time)))) * np.exp(-14 * time)
        drum = 0.4 * noise[0] * np.exp(-20 * time) if number % 2 else kick
        bass = 0.3 * np.sin(2 * np.pi * 110 * 2 ** (number % 5 / 6) * time) * np.exp(-12 * time)
        hat = 0.15 * np.gradient(noise[1]) * np.exp(-1000 * time / hat_ms)
        for part, sound in ((0, drum + hat), (swing, hat + bass)):
            sounds.append(FIRST_BEAT_MS + (number + part) * beat)
            first = round((sounds[-1] + LAG_MS) * SAMPLE_RATE / 1000)
            samples[first : first + len(time)] += sound
    timing = Timing((RedLine(FIRST_BEAT_MS, beat, 4),))
    return (0.5 * samples).astype(np.float32), timing, np.array(sounds)


def drums_and_tune(bpm=140, seconds=30):
    """Drums on the beats, and a sung tune between them. Also gives the map times of each."""
    beat, rng = 60_000 / bpm, np.random.default_rng(0)
    time = np.arange(round(beat * SAMPLE_RATE / 1000)) / SAMPLE_RATE
    drums = FIRST_BEAT_MS + beat * np.arange(int((seconds * 1000 - 1500) / beat))
    samples, swell = (
        np.zeros(seconds * SAMPLE_RATE),
        np.minimum(80 * time, 40 * time[::-1]).clip(0, 1),
    )
    for start in drums:
        hertz = 330 * 2 ** (rng.choice([0, 2, 4, 5, 7, 9, 12]) / 12)
        voice = sum(np.sin(2 * np.pi * n * hertz * time) / n for n in range(1, 6)) * swell
        drum = rng.standard_normal(len(time)) * np.exp(-30 * time)
        for at, sound in ((start, 0.25 * drum), (start + beat / 2, 0.15 * voice)):
            first = round((at + LAG_MS) * SAMPLE_RATE / 1000)
            samples[first : first + len(time)] += sound
    return (
        samples.astype(np.float32),
        Timing((RedLine(FIRST_BEAT_MS, beat, 4),)),
        drums,
        drums + beat / 2,
    )
