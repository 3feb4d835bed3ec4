import io

import numpy as np
import pytest
import soundfile

from lanesmith.finishing.stretching import file_at_rate, find_attacks
from lanesmith.listening.decoding import decode
from lanesmith_osu.timing import RedLine, Timing

HERTZ, SECONDS, PITCH = 44_100, 24, 440
HITS = np.arange(0.52, SECONDS - 1, 0.1473)


@pytest.fixture(scope="module")
def song(tmp_path_factory):
    """Noise bursts over a steady tone."""
    sound = 0.05 * np.sin(2 * np.pi * PITCH * np.arange(HERTZ * SECONDS) / HERTZ)
    burst = 0.4 * np.random.default_rng(0).uniform(-1, 1, 2000) * np.exp(-np.arange(2000) / 400)
    for start in (HITS * HERTZ).astype(int):
        sound[start : start + len(burst)] += burst
    path = tmp_path_factory.mktemp("song") / "song.wav"
    soundfile.write(path, sound, HERTZ)
    return path


@pytest.mark.parametrize(("rate", "lag_ms"), [(0.5, 0), (0.5, 30), (0.8, 20), (1.2, 20), (2, 35)])
def test_every_attack_is_on_the_scaled_grid_once_and_the_pitch_stays(song, rate, lag_ms):
    timing = Timing((RedLine(520 - lag_ms, 294.6),))
    data = file_at_rate(song, find_attacks(decode(song)), timing, rate)
    sound = soundfile.read(io.BytesIO(data))[0].mean(1)
    loud = np.flatnonzero(np.abs(np.diff(sound)) > 0.15) / HERTZ
    attacks = loud[np.diff(loud, prepend=0) > 0.015]
    in_map_time = attacks - lag_ms / 1000
    assert in_map_time == pytest.approx((HITS - lag_ms / 1000) / rate, abs=0.002)
    assert len(sound) / HERTZ == pytest.approx(SECONDS / rate, abs=0.04)
    pitch = np.abs(np.fft.rfft(sound)).argmax() * HERTZ / len(sound)
    assert pitch == pytest.approx(PITCH, rel=0.02)


def test_a_song_without_attacks_is_stretched_too(song):
    sound = soundfile.read(io.BytesIO(file_at_rate(song, np.zeros(0), Timing.steady(120), 1.5)))[0]
    assert len(sound) == HERTZ * SECONDS / 1.5 and sound[-HERTZ // 10 :].std() > 0.02
