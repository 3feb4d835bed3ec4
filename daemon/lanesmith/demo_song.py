"""A song that we synthesise, for the demo, the tests and the benchmarks."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from lanesmith_osu.timing import RedLine, Timing

TITLE, ARTIST = "First Light", "Lanesmith"
FIRST_BEAT_MS = 400
ATTACK_LAG_MS = 23  # where real songs' attacks lie after their mappers' beats
# One letter a bar: intro, verse, build-up, chorus, rest. Longer songs repeat it.
_FORM = "iivvvvvvbbccccccccrrcccc"
_CHORDS = ((45, 48, 52), (41, 45, 48), (48, 52, 55), (43, 47, 50))  # Am F C G as MIDI notes
_MELODY_RHYTHMS = ((1.5, 0.5, 1, 1), (0.5, 0.5, 1, 2), (0.75, 0.75, 0.5, 2), (3, 0.5, 0.5))
_BLOCK = 1 << 16

Voice = Callable[[np.ndarray, float], np.ndarray]  # (seconds since the attack, hertz) to samples
Hit = tuple[float, Voice, int, float, float]  # beat, voice, MIDI note, length in beats, volume


def _noise(time: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).uniform(-1, 1, len(time))


def _overtones(time: np.ndarray, hertz: float, count: int) -> np.ndarray:
    partials = np.arange(1, count + 1)[:, None]
    return (np.sin(2 * np.pi * hertz * partials * time) / partials).sum(0)


def _kick(time: np.ndarray, hertz: float) -> np.ndarray:
    body = np.sin(2 * np.pi * (hertz * time - 3.5 * np.expm1(-40 * time))) * np.exp(-11 * time)
    return body + 0.4 * _noise(time) * np.exp(-250 * time)


def _snare(time: np.ndarray, hertz: float) -> np.ndarray:
    return (_noise(time) + 0.7 * np.sin(2 * np.pi * hertz * time)) * np.exp(-22 * time)


def _hat(time: np.ndarray, hertz: float) -> np.ndarray:
    return np.gradient(_noise(time)) * np.exp(-70 * time)


def _crash(time: np.ndarray, hertz: float) -> np.ndarray:
    return np.gradient(_noise(time)) * np.exp(-3.5 * time)


def _pluck(time: np.ndarray, hertz: float) -> np.ndarray:
    return _overtones(time, hertz, 5) * np.exp(-7 * time)


def _lead(time: np.ndarray, hertz: float) -> np.ndarray:
    vibrato = time + 0.0002 * np.sin(2 * np.pi * 5.5 * time) * np.minimum(3 * time, 1)
    return _overtones(vibrato, hertz, 6) * (0.65 + 0.35 * np.exp(-14 * time))


def _pad(time: np.ndarray, hertz: float) -> np.ndarray:
    return (_overtones(time, hertz, 3) + _overtones(time, hertz * 1.005, 3)) * np.exp(-time)


def _drums(part: str, meter: int, opens_phrase: bool) -> Iterator[Hit]:
    loud = part == "c"
    if opens_phrase and part in "vc":
        yield 0, _crash, 0, 4, 0.3
    for beat in range(meter):
        if part in "bc" or (part == "v" and beat % 2 == 0):
            yield beat, _kick, 31, 0.9, 0.8 if beat == 0 else 0.6
        if part in "vc" and beat % 2 == 1:
            yield beat, _snare, 55, 0.9, 0.4 if loud else 0.25
        for step in (0, 0.25, 0.5, 0.75) if part in "bc" else (0, 0.5):
            if part == "b":
                yield beat + step, _snare, 55, 0.25, 0.1 + 0.2 * (beat + step) / meter
            elif part != "r":
                yield beat + step, _hat, 0, 0.25, 0.08 if step % 0.5 else 0.16


def _harmony(part: str, meter: int, chord: tuple[int, ...]) -> Iterator[Hit]:
    for note in chord:
        yield 0, _pad, note + 12, meter, 0.035
    for eighth in range(2 * meter):
        if part in "bc" or (part == "v" and eighth % 3 == 0):
            yield eighth / 2, _pluck, chord[0] - 12 * (1 - eighth % 2), 0.45, 0.22
        if part in "iv" or (part == "r" and eighth % 2 == 0):
            yield eighth / 2, _pluck, chord[eighth % 3] + 24, 0.9, 0.07


def _melody(meter: int, chord: tuple[int, ...], random: np.random.Generator) -> Iterator[Hit]:
    beat = 0.0
    for length in _MELODY_RHYTHMS[random.integers(len(_MELODY_RHYTHMS))]:
        if beat < meter:
            yield beat, _lead, int(random.choice(chord)) + 24, min(length, meter - beat) - 0.1, 0.16
        beat += length


@dataclass(frozen=True)
class DemoSong:
    """Drums, bass, chords and a sustained lead, in quiet and loud sections."""

    seconds: float = 40
    bpm: float = 150
    seed: int = 0
    meter: int = 4

    @property
    def timing(self) -> Timing:
        return Timing((RedLine(FIRST_BEAT_MS, 60_000 / self.bpm, self.meter),))

    def _bar(self, bar: int) -> Iterator[Hit]:
        part, chord = _FORM[bar % len(_FORM)], _CHORDS[(bar - 2) % len(_CHORDS)]
        yield from _drums(part, self.meter, opens_phrase=bar % 4 == 2)
        yield from _harmony(part, self.meter, chord)
        if part == "c":
            yield from _melody(self.meter, chord, np.random.default_rng([self.seed, bar % 8]))

    def samples(self, sample_rate: int = 16_000) -> np.ndarray:
        """Mono float32 samples."""
        beat_seconds, transpose = 60 / self.bpm, self.seed % 5

        @cache
        def sound(voice: Voice, note: int, beats: float) -> np.ndarray:
            time = np.arange(int(beats * beat_seconds * sample_rate)) / sample_rate
            release = np.minimum(100 * time[::-1], 1)  # a sudden end would click
            hertz = 440 * 2 ** ((note + transpose - 69) / 12)
            return (voice(time, hertz) * release).astype(np.float32)

        mix = np.zeros(int(self.seconds * sample_rate), np.float32)
        first_attack = (FIRST_BEAT_MS + ATTACK_LAG_MS) / 1000
        for bar in range(int((self.seconds - first_attack) / beat_seconds / self.meter) + 1):
            for beat, voice, note, beats, volume in self._bar(bar):
                seconds = first_attack + (bar * self.meter + beat) * beat_seconds
                wave = sound(voice, note, beats)
                span = mix[round(seconds * sample_rate) :][: len(wave)]
                span += volume * wave[: len(span)]
        ending = mix[-sample_rate:]
        ending *= np.linspace(1, 0, len(ending), dtype=np.float32)
        mix *= 0.9 / max(mix.max(), -mix.min(), 0.9)
        return mix

    def write(self, path: Path, sample_rate: int = 44_100) -> Path:
        """Saves the song in the format that the suffix names: .ogg, .mp3, .wav or .flac."""
        samples = self.samples(sample_rate)
        with soundfile.SoundFile(path, "w", sample_rate, 1) as file:
            file.title, file.artist = TITLE, ARTIST
            # libsndfile's Vorbis encoder overflows the stack on one long write.
            for start in range(0, len(samples), _BLOCK):
                file.write(samples[start : start + _BLOCK])
        return path
