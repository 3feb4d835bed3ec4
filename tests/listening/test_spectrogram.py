import numpy as np
import pytest

from lanesmith.demo_song import DemoSong
from lanesmith.listening.decoding import SAMPLE_RATE, decode
from lanesmith.listening.spectrogram import FRAME_MS, decode_with_spectrogram, spectrogram

PER_FRAME = SAMPLE_RATE * FRAME_MS // 1000


@pytest.mark.parametrize("suffix", [".mp3", ".flac"])
def test_it_is_the_same_while_decoding_as_after(tmp_path, suffix):
    path = DemoSong(23).write(tmp_path / f"song{suffix}")
    samples, spectrum = decode_with_spectrogram(path)
    assert np.array_equal(samples, decode(path))
    assert np.array_equal(spectrum, spectrogram(samples))


@pytest.mark.parametrize("length", [700, 511 * PER_FRAME + 768, 512 * PER_FRAME, 200_001])
def test_each_frame_is_centred_on_its_time(length):
    samples, last = np.zeros(length, np.float32), (length - 1) // PER_FRAME
    samples[last * PER_FRAME] = 1e-3
    spectrum = spectrogram(samples)
    assert len(spectrum) == length // PER_FRAME + 1
    assert spectrum.sum(2).argmax(0).tolist() == [last, last]
