"""The shipped networks hear a song that they were not trained on, and untrained ones don't."""

import numpy as np
import pytest
import torch

from lanesmith.demo_song import DemoSong
from lanesmith.finishing.features import step_levels, step_times
from lanesmith.finishing.finish import hear_finish
from lanesmith.finishing.hit_sounds import ADDITIONS, HitSoundModel
from lanesmith.finishing.kiai import KiaiModel, bar_features
from lanesmith.listening.spectrogram import spectrogram
from lanesmith.networks.model_folder import part_file
from lanesmith.networks.weights import save_weights
from lanesmith_osu.grid import BeatGrid
from lanesmith_osu.timing import Timing

SONG = DemoSong(seconds=116)
(RED,) = SONG.timing.reds
GRID = BeatGrid.over(SONG.timing, SONG.seconds * 1000)
BEATS = ((step_times(GRID) - RED.time) / RED.beat_length).round(2)
BARS = BEATS // 4 % 24
IN_CHORUS = (BEATS >= 0) & (((BARS >= 10) & (BARS < 18)) | (BARS >= 20))
ON_SNARE = (IN_CHORUS | ((BARS >= 2) & (BARS < 8))) & (BEATS % 2 == 1)


@pytest.fixture(scope="module")
def spectrum():
    return spectrogram(SONG.samples())


@pytest.fixture(scope="module")
def finishes(spectrum, tmp_path_factory):
    """By the shipped networks, and by a model with untrained ones."""
    folder = tmp_path_factory.mktemp("untrained")
    torch.manual_seed(0)
    for part, build in (("kiai", KiaiModel), ("hitsounds", HitSoundModel)):
        save_weights(part_file(folder, part), build(), {})
    return hear_finish(spectrum, GRID), hear_finish(spectrum, GRID, folder)


def overlap(found, real):
    return (found & real).sum() / (found | real).sum()


def test_kiai_lies_on_the_choruses(finishes):
    lit = [np.ravel(f.choruses.spans).searchsorted(step_times(GRID) + 1) % 2 > 0 for f in finishes]
    shipped, untrained = (overlap(each, IN_CHORUS) for each in lit)
    assert shipped > 0.57 > untrained
    assert finishes[0].choruses.preview_ms in [start for start, _ in finishes[0].choruses.spans]


def test_claps_lie_on_the_snares(finishes):
    shipped, untrained = (overlap(f.additions & ADDITIONS["clap"] > 0, ON_SNARE) for f in finishes)
    assert shipped > 0.55 and untrained < 0.2


@pytest.mark.parametrize("timing", [Timing.steady(20), Timing.steady(900, -50)])
def test_a_song_of_five_seconds_is_finished_at_any_tempo(spectrum, timing):
    choruses = hear_finish(spectrum[:500], BeatGrid.over(timing, 5000)).choruses
    assert all(0 <= start < end <= 5000 for start, end in choruses.spans)
    assert 0 <= choruses.preview_ms < 5000


def test_a_marathon_has_features_for_every_bar(spectrum):
    grid = BeatGrid.over(Timing.steady(290), 5 * SONG.seconds * 1000)
    features = bar_features(step_levels(np.tile(spectrum, (5, 1, 1)), grid), grid)
    assert len(features) == grid.bars > 600 and np.isfinite(features).all()
