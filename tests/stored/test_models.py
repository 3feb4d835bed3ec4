"""Models in format 1. The stored one has random weights; the figures are that release's own."""

from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from lanesmith.charting.engine import Engine
from lanesmith.charting.targets import Target
from lanesmith.networks.model_folder import SHIPPED, find_model, part_file
from lanesmith.noter.audio_encoder import describe_beats
from lanesmith.noter.hearing import score_ticks
from lanesmith.planner.model import REQUEST_FEATURES
from lanesmith.planner.music import Music, no_music
from lanesmith.representation.plan import describe_chart
from lanesmith_osu.errors import InputError
from lanesmith_osu.grid import BeatGrid
from lanesmith_osu.timing import Timing
from tests.charting.test_generating import faults
from tests.helpers import SONG, snapshot

STORED = Path(__file__).parent / "version_1" / "model"


@pytest.fixture(scope="module")
def old():
    return Engine.load(find_model("model", STORED.parent), "cpu")


def wave(*shape):
    return torch.arange(int(np.prod(shape))).mul(0.37).sin().view(shape)


@torch.no_grad()
def test_its_rhythm_part_scores_as_it_did(old, monkeypatch):
    monkeypatch.setenv("LANESMITH_PRECISION", "fp32")
    grid, rhythm = BeatGrid.over(Timing.steady(150), 1600), old.model.rhythm
    beats = torch.from_numpy(describe_beats(grid))[None]
    heard = rhythm.encoder(150 + 50 * wave(1, grid.ticks, 2, 80), beats)
    scores = score_ticks(rhythm, heard, grid, describe_chart(4, 3))
    assert torch.cat([scores.row[:4], scores.size[5, :2], scores.holds[6, :2]]) == pytest.approx(
        [-1.2419, -1.9785, -1.886, -1.0828, 0.1301, 0.8413, -0.5433, -0.1036], abs=2e-4
    )


@torch.no_grad()
def test_its_planner_plans_as_it_did_whatever_else_it_is_now_told(old):
    music = Music(*(torch.from_numpy(part)[None] + 1 for part in no_music(4)))
    music.features[..., :47] = wave(1, 4, 47)
    level, request = torch.full((1, 4, 9), 0.5), wave(1, 4, REQUEST_FEATURES)
    velocity = old.model.planner(wave(1, 4, 9), level, music, request)
    assert velocity[0, 1, :4] == pytest.approx([0.4434, -0.1741, 0.9301, 0.4427], abs=2e-4)


@pytest.mark.parametrize("part", ["lanes", "holds"])
def test_it_keeps_its_own_weights_and_gains_the_shipped_pointers(old, part):
    own, shipped = (load_file(part_file(folder, part)) for folder in (STORED, SHIPPED))
    for name, value in getattr(old.model, part).state_dict().items():
        assert torch.equal(value.half(), (shipped | own)[name]), name


def test_it_makes_charts_and_its_files_stay_as_they_are(old):
    before, song = snapshot(STORED), old.listen(SONG.samples(), SONG.timing)
    (made,) = old.generate(song, [Target(4, 3)], 1)
    assert len(made.notes) and faults(made.notes, SONG.timing) == []
    assert snapshot(STORED) == before
    with pytest.raises(InputError, match="trained before models could follow a layer"):
        old.generate(song, [Target(4, 3, follow="drums")], 1)
