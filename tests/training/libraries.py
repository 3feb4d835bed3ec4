"""Made-up Songs folders, and models small enough to train in a test."""

import json
import random

import torch

from lanesmith.demo_song import DemoSong

SECONDS = 14
TINY = {
    "rhythm": {"width": 64, "step_width": 16, "encoder_depth": 1, "depth": 1},
    "rows": {"width": 32, "depth": 1},
    "accents": {"width": 32, "depth": 1},
    "lanes": {"width": 32, "depth": 1},
    "holds": {"width": 32, "depth": 1},
    "planner": {"width": 32, "depth": 1},
}
QUICK = ("--minutes", 0.002)


def chart(seed, *, rate=1, offset=0, holds=True, sample=None, rows=60, jitter=0, **fields):
    """Half beats of the demo song, in lanes that depend on the seed."""
    fields = {
        "AudioFilename": "audio.wav",
        "Mode": 3,
        "Title": f"Song {seed}",
        "Version": "Hard",
        "CircleSize": 4,
        **fields,
    }
    (red,) = DemoSong().timing.reds
    start, beat = red.time / rate + offset, red.beat_length / rate
    chance, keys, lines = random.Random(seed), fields["CircleSize"], []
    for row in range(rows):
        time = int(start + row * beat / 2) + chance.randint(0, 1) * jitter
        x = (chance.randrange(keys) * 512 + 256) // keys
        kind = (
            f"128,0,{int(time + beat / 4)}:"
            if holds and row % 3 == 0
            else f"1,{8 * (row % 4 == 2)},"
        )
        lines.append(f"{x},192,{time},{kind}0:0:0:0:{sample(row) if sample else ''}")
    head = "\n".join(f"{key}:{value}" for key, value in fields.items())
    return (
        f"osu file format v14\n\n[General]\n{head}\n\n[Difficulty]\n"
        f"CircleSize:{keys}\n\n[TimingPoints]\n{start},{beat},4,2,0,30,1,0\n"
        f"{start + 16 * beat},-100,4,2,0,30,0,1\n\n[HitObjects]\n" + "\n".join(lines)
    )


def add_set(songs, name, charts, audio_seed=None):
    folder = songs / name
    folder.mkdir(parents=True)
    for number, text in enumerate(charts):
        (folder / f"{number}.osu").write_text(text, "utf-8")
    if audio_seed is not None:
        DemoSong(SECONDS, seed=audio_seed).write(folder / "audio.wav")
    return folder


def make_library(songs, count=3, audio=True, **options):
    for seed in range(count):
        add_set(songs, f"set {seed}", [chart(seed, **options)], seed if audio else None)
    return songs


def make_encoder(folder, seed=0, mert=False, **settings):
    """A wav2vec2 with random weights, or a HuBERT saved the way that MERT is published."""
    import transformers

    torch.manual_seed(seed)
    kind = transformers.HubertModel if mert else transformers.Wav2Vec2Model
    sizes = {"hidden_size": 16, "intermediate_size": 16, "conv_dim": [8] * 7}
    layout = {"num_hidden_layers": 2, "num_attention_heads": 2, "num_conv_pos_embeddings": 3}
    network = kind(kind.config_class(**sizes, **layout, num_conv_pos_embedding_groups=2)).eval()
    network.save_pretrained(folder)
    config = json.loads((folder / "config.json").read_text())
    if mert:
        (folder / "model.safetensors").unlink()
        old_names = {
            "parametrizations.weight.original0": "weight_g",
            "parametrizations.weight.original1": "weight_v",
        }
        weights = network.state_dict()
        for new, old in old_names.items():
            weights = {name.replace(new, old): value for name, value in weights.items()}
        torch.save(weights, folder / "pytorch_model.bin")
        for module in ("modeling_MERT", "configuration_MERT"):
            (folder / f"{module}.py").write_text("raise SystemExit('remote code was run')")
        config |= {
            "model_type": "mert_model",
            "architectures": ["MERTModel"],
            "auto_map": {
                "AutoConfig": "configuration_MERT.MERTConfig",
                "AutoModel": "modeling_MERT.MERTModel",
            },
            "sample_rate": 24000,
            "feature_extractor_cqt": False,
            "deepnorm": False,
            "attention_relax": -1.0,
        }
    (folder / "config.json").write_text(json.dumps(config | settings))
    preprocessing = {"sampling_rate": 24000 if mert else 16000, "do_normalize": True}
    (folder / "preprocessor_config.json").write_text(json.dumps(preprocessing))
    return network
