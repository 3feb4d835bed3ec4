import numpy as np

from lanesmith.demo_song import DemoSong
from lanesmith.listening.spectrogram import spectrogram
from lanesmith.training.tasks.beats import BeatSong, beat_example, label_beats
from lanesmith_osu.timing import RedLine, Timing


def test_labels_follow_red_lines_and_trust_only_long_ones_with_bars():
    timing = Timing((RedLine(1000, 500, 3), RedLine(21_000, 400)))
    beats, places = label_beats(timing, 0, 22_000, has_bars=True)
    assert beats.tolist() == [*range(0, 21_000, 500), 21_000, 21_400, 21_800]
    assert places.tolist() == [1, 2, 0] * 14 + [-1] * 3
    assert (label_beats(timing, 0, 22_000, has_bars=False)[1] == -1).all()


def test_augmented_targets_stay_just_before_the_attacks():
    song, random = DemoSong(30), np.random.default_rng(0)
    labelled = BeatSong(spectrogram(song.samples()), *label_beats(song.timing, 400, 29_000, True))
    for _ in range(20):
        spectrum, targets, weights = beat_example(labelled, random)
        rise = np.diff(spectrum[:, 0], axis=0, prepend=spectrum[:1, 0]).clip(0).sum(1)
        fits = [np.roll(targets[:, 0] * weights[:, 0], lag) @ rise for lag in range(-6, 7)]
        assert 1 <= np.argmax(fits) - 6 <= 3
