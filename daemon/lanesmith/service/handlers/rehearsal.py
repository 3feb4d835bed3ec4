"""A tiny job whose chart is thrown away, so that the first real one is as quick as the rest."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lanesmith.charting.targets import Progress, Target
from lanesmith.listening.decoding import SAMPLE_RATE
from lanesmith_osu.errors import InputError
from lanesmith_osu.timing import Timing

if TYPE_CHECKING:
    from lanesmith.charting.engine import Engine

BPM, HITS, STARS = 120, 24, 2.0


def rehearse(engine: Engine, model: Path, key_counts: Sequence[int], progress: Progress) -> None:
    """The first use of each part imports libraries, loads small networks or traces graphs."""
    from lanesmith.finishing.finish import hear_finish
    from lanesmith.listening.spectrogram import spectrogram
    from lanesmith.listening.timing import time_spectrogram

    fading = np.exp(-np.linspace(0, 10, SAMPLE_RATE * 30 // BPM))  # over half a beat
    hits = np.random.default_rng(0).uniform(-0.5, 0.5, (HITS, len(fading))) * fading
    samples = hits.astype(np.float32).ravel()
    spectrum = spectrogram(samples)
    with suppress(InputError):  # a user's model may hear no music in it
        song = engine.listen(samples, Timing.steady(BPM), spectrum=spectrum)
        engine.generate(song, [Target(keys, STARS) for keys in key_counts], 0, (), progress)
        hear_finish(spectrum, song.grid, model)
        time_spectrogram(spectrum, None, None)
