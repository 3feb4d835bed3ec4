import os
import shutil
import sys

import numpy as np
import pytest
import torch
from huggingface_hub.errors import EntryNotFoundError

from lanesmith.listening.encoders import PretrainedEncoder, recorded_encoder
from lanesmith.networks.model_folder import check_model, part_file
from lanesmith_osu.errors import InputError
from tests.training.libraries import make_encoder, make_library

CPU = torch.device("cpu")
HUB_ENCODER = os.environ.get("LANESMITH_TEST_ENCODER")


def test_generation_listens_through_the_encoder_that_was_trained_with(
    train, lanesmith, tiny, home, mapset, tmp_path
):
    encoder = tmp_path / "encoder"
    make_encoder(encoder)
    outcome = train("--encoder", encoder, "--only", "rhythm")
    assert "The planner is trained too" in outcome.out, outcome.err
    assert "onset F1" in outcome.out
    assert f"listens through {encoder}" in lanesmith("models").out
    generate = ("generate", mapset, "--stars", 2, "--model", "mine")
    assert lanesmith(*generate).code == 0

    assert train("--only", "rhythm", "--out", "again", base="mine").code == 0
    assert check_model(home / "models" / "again")["rhythm"].encoder["name"] == str(encoder)

    make_encoder(encoder, seed=1)
    assert "no longer the encoder" in lanesmith(*generate).err
    shutil.rmtree(encoder)
    assert "folder is not there" in lanesmith(*generate).err
    shutil.copy(part_file(tiny, "planner"), home / "models" / "mine")
    assert "the planner was trained for another encoder" in lanesmith(*generate).err


@pytest.mark.skipif(not HUB_ENCODER, reason="LANESMITH_TEST_ENCODER names none to download")
def test_an_encoder_from_the_hub(train, lanesmith, songs, home):
    outcome = train("--encoder", HUB_ENCODER, "--only", "rhythm", songs=make_library(songs, 2))
    assert "onset F1" in outcome.out, outcome.err
    recorded = check_model(home / "models" / "mine")["rhythm"].encoder
    assert (recorded["name"], len(recorded["revision"])) == (HUB_ENCODER, 40)
    assert lanesmith("generate", songs / "set 0", "--stars", 2, "--model", "mine").code == 0


def test_only_settings_and_weights_are_downloaded_and_only_once(tmp_path, monkeypatch):
    published, snapshot, fetched = tmp_path / "hub", tmp_path / ("c0" * 20), []
    make_encoder(published, mert=True)
    snapshot.mkdir()

    def download(name, file, revision):
        if not (snapshot / file).exists():
            fetched.append(file)
            if not (published / file).exists():
                raise EntryNotFoundError(file)
            shutil.copy(published / file, snapshot)
        return snapshot / file

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    record = PretrainedEncoder("made-up/MERT", CPU).record
    assert record["revision"] == snapshot.name
    assert recorded_encoder(record, CPU).record == record
    assert fetched == [
        "config.json",
        "preprocessor_config.json",
        "model.safetensors",
        "pytorch_model.bin",
    ]


def test_merts_layout_loads_whole_without_its_code(tmp_path):
    saved = make_encoder(tmp_path, mert=True).state_dict()
    encoder = PretrainedEncoder(str(tmp_path), CPU)
    assert encoder.record["frame_ms"] == pytest.approx(1000 / 75)
    loaded = encoder._network.state_dict()
    assert set(loaded) == {name for name in saved if "encoder.layers.1." not in name}
    assert all(torch.equal(value, saved[name]) for name, value in loaded.items())


@pytest.mark.parametrize("mert", [False, True])
def test_frames_are_where_the_sound_is_in_every_window(tmp_path, mert):
    make_encoder(tmp_path, mert=mert)
    samples, clicks_ms = np.zeros(13 * 16000, np.float32), [1000, 4000, 7960, 12400]
    for click in clicks_ms:
        samples[click * 16 - 40 : click * 16 + 40] = np.random.default_rng(0).normal(size=80)
    frames = PretrainedEncoder(str(tmp_path), CPU).encode(samples, None)
    assert len(frames.values) == round(13000 / frames.frame_ms) + 1
    for click in clicks_ms:
        near = click + np.arange(-8, 9) * frames.frame_ms
        change = np.abs(frames.at(near) - frames.at(near[:1])).sum(1)
        assert np.average(near, weights=change) == pytest.approx(click, abs=frames.frame_ms / 2)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"feature_extractor_cqt": True}, "needs its own code"),
        ({"deepnorm": True}, "needs its own code"),
        ({"model_type": "bert"}, "must be MERT"),
        ({"num_hidden_layers": 3}, "weights lack encoder.layers.2"),
        ({"intermediate_size": 32}, "can't be loaded"),
    ],
)
def test_an_encoder_that_would_load_wrongly_is_refused(tmp_path, settings, cause):
    make_encoder(tmp_path, mert=True, **settings)
    with pytest.raises(InputError, match=cause):
        PretrainedEncoder(str(tmp_path), CPU)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match="pip install transformers"):
        PretrainedEncoder("m-a-p/MERT-v1-95M", CPU)
