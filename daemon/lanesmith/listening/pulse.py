"""Evidence of where a song's beats are, as curves over map time."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache

import numpy as np
import soxr
import torch

from lanesmith.listening.beat_model import FRAMES_PER_STEP, BeatModel
from lanesmith.listening.spectrogram import FRAME_MS
from lanesmith.networks.device import one_thread
from lanesmith.networks.model_folder import SHIPPED, part_file
from lanesmith.networks.weights import load_weights

ATTACK_LAG_MS = 22  # how long after mappers' beats the spectrum rises fastest
_CLEAR_SALIENCE = 0.25  # on average at beats that we trust; a clear beat has about 0.6
_FEWEST_BEATS = 8
_SILENT_LEVEL = 95  # the loudest band, 50 dB under the song's loud passages
_CHUNK, _CONTEXT = 6000, 400  # frames; chunks bound the memory that a marathon takes
_NEIGHBOURHOOD = 201  # frames


@dataclass(frozen=True)
class Pulse:
    """Each curve has one value a millisecond."""

    beat: np.ndarray  # the chance of a beat
    downbeat: np.ndarray  # the chance of a beat that starts a bar
    salience: np.ndarray  # `beat` less its local mean, so that a wrong grid sums to nothing
    sharp: np.ndarray  # `salience` plus the attacks themselves, for the last milliseconds
    audible: np.ndarray  # whether there is any sound within a second

    @property
    def length(self) -> int:
        return len(self.beat)

    def is_clear(self, beats: np.ndarray) -> bool:
        """Whether these beats are heard. Those in silence say nothing either way."""
        heard = at(self.salience, beats)[at(self.audible, beats)]
        return bool(heard.sum() >= _CLEAR_SALIENCE * max(len(heard), _FEWEST_BEATS))

    @classmethod
    def of(cls, logits: np.ndarray, rise: np.ndarray, audible: np.ndarray) -> Pulse:
        beat, downbeat = 1 / (1 + np.exp(-logits.T))
        salience, attacks = _less_local_mean(beat), _less_local_mean(rise)
        attacks = _per_ms(attacks * (salience.std() / (attacks.std() + 1e-6)))
        sharp = _per_ms(salience) + np.pad(attacks[ATTACK_LAG_MS:], (0, ATTACK_LAG_MS))
        near_sound = np.convolve(audible, np.ones(_NEIGHBOURHOOD), "same") > 0
        curves = _per_ms(beat), _per_ms(downbeat), _per_ms(salience)
        return cls(*curves, sharp, near_sound.repeat(FRAME_MS))


def at(curve: np.ndarray, times: np.ndarray) -> np.ndarray:
    return curve.take((times + 0.5).astype(int), mode="clip")


def _per_ms(frames: np.ndarray) -> np.ndarray:
    # Straight lines between frames would pull every peak onto a frame.
    return soxr.resample(frames.astype(np.float32), 1, FRAME_MS)


def _less_local_mean(frames: np.ndarray) -> np.ndarray:
    window = np.hanning(_NEIGHBOURHOOD)
    padded = np.pad(frames, _NEIGHBOURHOOD // 2, "reflect")
    return frames - np.convolve(padded, window / window.sum(), "valid")


@cache
def _model() -> BeatModel:
    return load_weights(part_file(SHIPPED, "beats"), BeatModel)


def hear_pulse(spectrogram: np.ndarray) -> Pulse:
    spectrogram = spectrogram[: len(spectrogram) // FRAMES_PER_STEP * FRAMES_PER_STEP]
    model = _model()

    @torch.inference_mode()
    def hear_chunk(start: int) -> tuple[np.ndarray, np.ndarray]:
        first, end = max(start - _CONTEXT, 0), start + _CHUNK
        chunk = torch.tensor(spectrogram[first : end + _CONTEXT])
        level, own = chunk[:, 0].float(), slice(start - first, end - first)
        rise = level.diff(dim=0, prepend=level[:1]).relu().mean(1)
        return model(chunk[None])[0, own].numpy(), rise[own].numpy()

    with one_thread(), ThreadPoolExecutor(2) as pool:
        logits, rises = zip(*pool.map(hear_chunk, range(0, len(spectrogram), _CHUNK)), strict=True)
    audible = spectrogram[:, 0].max(1) > _SILENT_LEVEL
    return Pulse.of(np.concatenate(logits), np.concatenate(rises), audible)
