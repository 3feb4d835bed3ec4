"""A song at another speed and the same pitch, with each attack where the scaled grid has it.

FFmpeg's `atempo` alone moves attacks by up to 30 ms, each differently. So the song is cut at its
attacks: each is copied to its exact place, and only what lies between them is stretched.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft
from scipy.ndimage import median_filter
from scipy.signal import find_peaks

from lanesmith.listening.converting import ogg_vorbis, stereo
from lanesmith.listening.decoding import SAMPLE_RATE
from lanesmith.listening.formats import open_audio
from lanesmith.listening.waveform import GAME_OFFSET_MS
from lanesmith_osu.timing import Timing

_WINDOW, _HOP, _RISE_HOPS = 192, 16, 6
_FRAMES_AT_ONCE = 1024  # stays in the processor's cache
_FLOOR = 0.03  # of the song's RMS level; a band that stays below this makes no attack
_LEAST_RISE, _USUAL_HOPS = 0.08, 200  # in nepers over all bands, above the rise that is usual there
_SHORTEST_GAP_S = 0.045
_LAGS_MS, _ON_TIME_MS, _FEWEST_VOTES = np.arange(-10, 51), 5, 4
_FADE_S, _LEAD_S, _COPIED_S = 0.008, 0.002, 0.02  # before an attack twice, and after it
_SHORTEST_STRETCH_S = 0.03  # less is simply cut off
_TAIL_S = 0.12  # `atempo` drops up to two of its windows at the end
_SLOWEST_TEMPO, _FASTEST_TEMPO = 0.5, 100  # its limits


def find_attacks(samples: np.ndarray) -> np.ndarray:
    """In seconds and to about 2 ms, for samples from `decode`."""
    frames = sliding_window_view(np.pad(samples, (_WINDOW, 0)), _WINDOW)[::_HOP]
    window = np.hanning(_WINDOW).astype(np.float32)
    floor, rises = _FLOOR * samples.std() * _WINDOW**0.5, []
    for start in range(_RISE_HOPS, len(frames), _FRAMES_AT_ONCE):
        some = frames[start - _RISE_HOPS : start + _FRAMES_AT_ONCE]
        level = np.log(np.abs(rfft(some * window)) + floor)
        # Against the neighbouring bands too, so that vibrato and beating are no attacks.
        wider = np.pad(level[:-_RISE_HOPS], ((0, 0), (1, 1)), "edge")
        before = np.maximum(np.maximum(wider[:, :-2], wider[:, 1:-1]), wider[:, 2:])
        rises.append((level[_RISE_HOPS:] - before).clip(0).mean(1))
    gap = _SHORTEST_GAP_S * SAMPLE_RATE / _HOP
    rise = np.concatenate(rises)
    peaks, _ = find_peaks(rise - median_filter(rise, _USUAL_HOPS), _LEAST_RISE, distance=gap)
    # The rise is greatest just before the attack reaches the middle of the window.
    return ((peaks + _RISE_HOPS) * _HOP - 0.45 * _WINDOW) / SAMPLE_RATE


def find_lag(attacks: np.ndarray, timing: Timing) -> float:
    """How many ms after its half beats the song's attacks come. Stretching keeps this as it is."""
    fits = [(timing.unsnap(1000 * attacks - lag, (2,)) / _ON_TIME_MS) for lag in _LAGS_MS]
    votes = np.exp(-np.square(fits)).sum(1)
    is_clear = votes.max() > _FEWEST_VOTES + 2 * np.median(votes)
    return float(_LAGS_MS[votes.argmax()] if is_clear else GAME_OFFSET_MS)


def _atempo(sound: np.ndarray, hertz: int, tempo: float) -> np.ndarray:
    layout = "stereo" if sound.shape[1] == 2 else "mono"
    graph = av.filter.Graph()
    with suppress(AttributeError):  # older PyAV
        graph.threads = 1  # or each graph starts a thread for every core
    source = graph.add_abuffer(format="flt", sample_rate=hertz, layout=layout)
    graph.link_nodes(source, graph.add("atempo", str(tempo)), graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(sound).reshape(1, -1), "flt", layout)
    frame.sample_rate = hertz
    graph.push(frame)
    graph.push(None)
    pulled = []
    while True:
        try:
            pulled.append(graph.pull().to_ndarray())
        except EOFError:
            return np.hstack(pulled).reshape(-1, sound.shape[1])


def _continued(sound: np.ndarray, hertz: int, more: int) -> np.ndarray:
    """Longer by a loop of its own end. What really follows is an attack, which must come later."""
    mono, compared = sound @ np.ones(sound.shape[1], np.float32), round(_FADE_S * hertz)
    earlier = mono[len(mono) // 4 : -compared]
    if len(earlier) < compared:
        return np.pad(sound, ((0, more), (0, 0)))
    totals = np.r_[0, np.cumsum(earlier**2, dtype=float)]
    energy = totals[compared:] - totals[:-compared]
    distance = energy - 2 * np.correlate(earlier, mono[-compared:])
    start = len(mono) // 4 + int(distance.argmin()) + compared
    fading = np.linspace(1, 0, len(sound) - start, dtype=np.float32)[:, None]
    loop = sound[start:] + (sound[-1] - sound[start - 1]) * fading  # joins without a step
    return np.vstack([sound, np.resize(loop, (more, sound.shape[1]))])


def _fitted(piece: np.ndarray, hertz: int, length: int) -> np.ndarray:
    """With its start as it is, and the rest stretched to give `length` samples in all."""
    copied = min(round((_FADE_S + _LEAD_S + _COPIED_S) * hertz), len(piece) // 2)
    rest, wanted = piece[copied:], length - copied
    if length <= min(len(piece), copied + _SHORTEST_STRETCH_S * hertz):
        return piece[:length]
    tempo = min(max(len(rest) / wanted, _SLOWEST_TEMPO), _FASTEST_TEMPO)
    more = max(round(wanted * tempo) - len(rest), 0) + round(_TAIL_S * hertz * max(tempo, 1))
    rest = _atempo(_continued(rest, hertz, more), hertz, tempo)
    return np.vstack([piece[:copied], rest[:wanted]])


def _pieces(blocks: Iterable[np.ndarray], cuts: np.ndarray) -> Iterator[np.ndarray]:
    """The blocks as one piece up to each cut and one after the last, unless they end early."""
    held: list[np.ndarray] = []
    position = 0
    for block in blocks:
        inside = cuts[slice(*cuts.searchsorted([position, position + len(block)]))]
        *ends, rest = np.split(block, inside - position)
        for end in ends:
            yield np.vstack([*held, end])
            held = []
        held.append(rest)
        position += len(block)
    yield np.vstack(held)


def stretched(
    blocks: Iterable[np.ndarray], hertz: int, attacks: np.ndarray, timing: Timing, rate: float
) -> Iterator[np.ndarray]:
    """Blocks of samples by channels. What was at map time t comes to be at t / rate."""
    zero = find_lag(attacks, timing) / 1000

    def place(seconds: np.ndarray) -> np.ndarray:
        return (((seconds - zero) / rate + zero - _FADE_S - _LEAD_S) * hertz).round().astype(int)

    attacks = attacks[attacks > _SHORTEST_GAP_S]
    cuts = ((attacks - _FADE_S - _LEAD_S) * hertz).round().astype(int)
    lengths = np.diff(place(attacks), prepend=0).tolist()
    fade = round(_FADE_S * hertz)
    rising = np.sin(np.linspace(0, np.pi / 2, fade, dtype=np.float32))[:, None] ** 2
    overlap = None
    for piece, exact in zip(_pieces(blocks, cuts), [*lengths, 0], strict=False):
        length = exact or round(len(piece) / rate)
        sound = _fitted(piece, hertz, length + fade).copy()
        if overlap is not None:
            sound[:fade] = sound[:fade] * rising + overlap * (1 - rising)
        overlap = sound[length:]
        yield sound[:length]


def samples_at_rate(
    samples: np.ndarray, attacks: np.ndarray, timing: Timing, rate: float
) -> np.ndarray:
    return np.vstack(list(stretched([samples[:, None]], SAMPLE_RATE, attacks, timing, rate)))[:, 0]


def file_at_rate(path: Path, attacks: np.ndarray, timing: Timing, rate: float) -> bytes:
    """As Ogg Vorbis."""
    with open_audio(path) as audio:
        blocks = stretched(map(stereo, audio.blocks), audio.rate, attacks, timing, rate)
        return ogg_vorbis(blocks, audio.rate)
