"""The shipped networks are models, not dice, and the charts that we make depend on each of them."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

from lanesmith.charting.engine import Engine
from lanesmith.charting.targets import Style, Target
from lanesmith.demo_song import DemoSong
from lanesmith.listening.beat_model import BeatModel
from lanesmith.networks.model_folder import PARTS, SHIPPED, part_file
from lanesmith.networks.weights import load_weights
from lanesmith.training.data.corpus import Corpus
from lanesmith.training.run import TASKS
from tests.training.libraries import chart

SONGS = [DemoSong(40, seed=seed) for seed in (0, 1)]
# The most that each one's loss may be, as a share of an untrained network's.
MARGINS = {
    "rhythm": 0.3,
    "rows": 0.65,
    "accents": 0.2,
    "lanes": 0.65,
    "holds": 0.45,
    "planner": 0.6,
    "beats": 0.45,
}
OUTPUT_LAYERS = {
    "rhythm": ("tick_scores",),
    "rows": ("slot_scores", "figure_scores", "gate.weigh"),
    "accents": ("scores", "trait_scores", "gate.weigh"),
    "lanes": ("scores", "gate.weigh"),
    "holds": ("query", "prior", "gate.weigh"),
    "planner": ("velocity",),
    "beats": (f"layers.{len(BeatModel().layers) - 1}",),
}


def shipped(part):
    return load_weights(part_file(SHIPPED, part), TASKS[part][0].build)


def zeroed(part):
    network = shipped(part)
    for layer in OUTPUT_LAYERS[part]:
        for weight in network.get_submodule(layer).parameters():
            torch.nn.init.zeros_(weight)
    return network


def charted_by(engine, folder):
    """A corpus of the demo songs, as this engine charts them."""
    for demo in SONGS:
        song, mapset = engine.listen(demo.samples(), demo.timing), folder / "Songs" / str(demo.seed)
        (made,) = engine.generate(song, [Target(4, 3, Style({"ln": 0.3}))], demo.seed)
        lines = [
            f"{lane * 128 + 64},192,{start},{f'128,0,{end}:' if end > start else '1,0,'}0:0:0:0:"
            for start, end, lane in made.notes.columns.T
        ]
        mapset.mkdir(parents=True)
        (mapset / "chart.osu").write_text(chart(demo.seed, rows=0) + "\n".join(lines))
        demo.write(mapset / "audio.wav", 16_000)
    return Corpus(folder / "Songs", folder / "cache", lambda *_: None)


@torch.no_grad()
def loss(part, network, corpus):
    task = TASKS[part][0](network, corpus, SHIPPED).eval()
    return float(sum(task(task.batch(np.random.default_rng(0), part != "beats")).values()))


@pytest.fixture(scope="module")
def engine():
    return Engine.load(device="cpu")


@pytest.fixture(scope="module")
def ours(engine, tmp_path_factory):
    return charted_by(engine, tmp_path_factory.mktemp("ours"))


def share_of_untrained(part, network, corpus):
    torch.manual_seed(0)
    untrained = TASKS[part][0].build()
    for name, table in shipped(part).named_buffers():
        untrained.get_buffer(name).copy_(table)
    return loss(part, network, corpus) / loss(part, untrained, corpus)


@pytest.mark.parametrize("part", MARGINS)
def test_it_beats_an_untrained_network(part, ours):
    assert share_of_untrained(part, shipped(part), ours) < MARGINS[part]


@pytest.mark.parametrize("part", MARGINS)
def test_zeroing_its_output_would_fail_that_test(part, engine, ours, tmp_path):
    network, corpus = zeroed(part), ours
    if part in PARTS and part != "rhythm":  # without rhythm there are hardly any notes to chart
        broken = copy.copy(engine)
        broken.model = replace(engine.model, **{part: network})
        corpus = charted_by(broken, tmp_path)
    assert share_of_untrained(part, network, corpus) > MARGINS[part]
