"""What training needs to know of a song besides its spectrogram: its tune, and its two layers."""

from __future__ import annotations

import numpy as np

from lanesmith.listening.pitch import onset_pitches
from lanesmith.listening.spectrogram import FRAME_MS, RANGE_DB

TRACK_MS = 2 * FRAME_MS
# A sound counts as harmonic only once it has lasted, so that layer's attacks come late.
_HARMONIC_LAG_MS, _PERCUSSIVE_LAG_MS = 42, -8
_MEDIAN_FRAMES, _MEDIAN_BANDS = 9, 7


def _layer_attacks(spectrum: np.ndarray) -> np.ndarray:
    """Frames by 2: how strongly the harmonic and the percussive layer set in."""
    from librosa.decompose import hpss  # slow to import, and only preparing needs it

    magnitude = 10 ** (spectrum[::2, -1].astype(np.float32) * (RANGE_DB / 255 / 20))
    layers = np.sqrt(hpss(magnitude.T, kernel_size=(_MEDIAN_FRAMES, _MEDIAN_BANDS), margin=2))
    rise = (layers[..., 2:] - layers[..., :-2]).clip(0).mean(1)
    return np.pad(rise, ((0, 0), (1, 1))).T


def measure_tracks(samples: np.ndarray, spectrum: np.ndarray) -> np.ndarray:
    """Frames of TRACK_MS by 4: `onset_pitches`, then the attacks of each layer."""
    layers = _layer_attacks(spectrum)
    pitches = onset_pitches(samples, np.arange(len(layers)) * float(TRACK_MS))
    return np.c_[pitches, layers].astype(np.float16)


def _at(tracks: np.ndarray, times: np.ndarray) -> np.ndarray:
    frames = (times / TRACK_MS).round().astype(int).clip(0, len(tracks) - 1)
    return tracks[frames].astype(np.float32)


def pitches_at(tracks: np.ndarray, times: np.ndarray) -> np.ndarray:
    return _at(tracks, times)[:, :2]


def layers_at(tracks: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Times by 2: the harmonic and the percussive attack, beside the song's usual ones."""
    harmonic, percussive = (
        _at(tracks, times + lag) for lag in (_HARMONIC_LAG_MS, _PERCUSSIVE_LAG_MS)
    )
    usual = tracks[::5, 2:].mean(0, dtype=np.float32) + 1e-6
    return np.log1p(np.c_[harmonic[:, 2], percussive[:, 3]] / usual)
