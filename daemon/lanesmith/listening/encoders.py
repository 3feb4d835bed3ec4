"""What the rhythm part listens through: the spectrogram, or a pretrained model such as MERT."""

from __future__ import annotations

import hashlib
import json
import math
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import soxr
import torch
from torch.nn import functional as F

from lanesmith.extras import require
from lanesmith.listening.decoding import SAMPLE_RATE
from lanesmith.listening.features import sample_at
from lanesmith.listening.spectrogram import FRAME_MS
from lanesmith.networks.model_folder import BUILT_IN_ENCODER, EncoderRecord, is_same_encoder
from lanesmith_osu.errors import InputError

STEPS_PER_SPREAD = 32  # a pretrained model's features are kept as int8
# MERT learned from five-second clips. The edges of each window only give context.
_WINDOW_S, _EDGE_S = 5, 0.5
# MERT's own code is HuBERT's unless these are set. Its attention_relax leaves a softmax as it is.
_MERT_EXTENSIONS = ("feature_extractor_cqt", "deepnorm")
_CLASSES = {"wav2vec2": "Wav2Vec2Model", "hubert": "HubertModel", "mert_model": "HubertModel"}
_ONLY_FOR_TRAINING = "masked_spec_embed"


class Frames(NamedTuple):
    """A song's features. Frame n is centred on n * frame_ms."""

    values: np.ndarray
    frame_ms: float = FRAME_MS

    def at(self, times: np.ndarray) -> np.ndarray:
        return sample_at(self.values, times, self.frame_ms)


class AudioEncoder(Protocol):
    @property
    def record(self) -> EncoderRecord:
        """What a model stores, to find this encoder again."""

    def encode(self, samples: np.ndarray, spectrum: np.ndarray) -> Frames:
        """`spectrum` is the spectrogram of `samples`, which every song needs anyway."""


class SpectrogramEncoder:
    record = None

    def encode(self, samples: np.ndarray, spectrum: np.ndarray) -> Frames:
        return Frames(spectrum)


def _download(name: str, revision: str | None) -> Path:
    """A snapshot's folder, named after its commit. Only settings and weights are fetched."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    folder = Path(hf_hub_download(name, "config.json", revision=revision)).parent
    hf_hub_download(name, "preprocessor_config.json", revision=folder.name)
    if (folder / "pytorch_model.bin").exists():  # asking for the other again would need a network
        return folder
    try:
        hf_hub_download(name, "model.safetensors", revision=folder.name)
    except EntryNotFoundError:
        hf_hub_download(name, "pytorch_model.bin", revision=folder.name)
    return folder


def _load_network(name: str, folder: Path) -> Any:
    """The model as one of transformers' own classes, so that none of its code is run."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    settings = json.loads((folder / "config.json").read_bytes())
    kind = settings.pop("model_type", None)
    if kind not in _CLASSES:
        raise InputError(f"{name}: a {kind} model; an encoder must be MERT, HuBERT or wav2vec2")
    if extensions := [key for key in _MERT_EXTENSIONS if settings.get(key)]:
        raise InputError(f"{name}: needs its own code for {extensions[0]}; Lanesmith runs none")
    network_class = getattr(transformers, _CLASSES[kind])
    config = network_class.config_class.from_dict(settings)
    network, loading = network_class.from_pretrained(
        folder, config=config, output_loading_info=True
    )
    # transformers would fill these with random numbers and carry on.
    if missing := sorted(set(loading["missing_keys"]) - {_ONLY_FOR_TRAINING}):
        raise InputError(f"{name}: its weights lack {missing[0]}")
    # The upper layers specialise in the task that the model was trained for.
    del network.encoder.layers[math.ceil(config.num_hidden_layers / 2) :]
    return network.float().eval()


def _fingerprint(network: torch.nn.Module, preprocessing: object) -> str:
    found = hashlib.sha1(repr(preprocessing).encode())
    for name, weight in sorted(network.named_parameters()):
        if name != _ONLY_FOR_TRAINING:
            found.update(weight.detach().flatten()[:256].numpy().tobytes())
    return found.hexdigest()[:16]


class PretrainedEncoder:
    """A frozen model of the wav2vec2 family, from the Hugging Face hub or from a folder."""

    def __init__(self, name: str, device: torch.device, revision: str | None = None) -> None:
        require("transformers", "encoders", f"The encoder {name}")
        is_local = Path(name).is_dir()
        if not is_local and Path(name).is_absolute():
            raise InputError(f"{name}: the encoder's folder is not there")
        try:
            folder = Path(name) if is_local else _download(name, revision)
            preprocessing = json.loads((folder / "preprocessor_config.json").read_bytes())
            self._rate = int(preprocessing["sampling_rate"])
            self._normalises = bool(preprocessing.get("do_normalize", True))
            network = _load_network(name, folder)
        except InputError:
            raise
        except Exception as error:  # the hub, its HTTP client and the loaders share no base class
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"{name}: can't be loaded as an encoder: {cause}") from error
        strides, kernels = network.config.conv_stride, network.config.conv_kernel
        self._hop = math.prod(strides)
        self._field = 1 + sum((k - 1) * math.prod(strides[:n]) for n, k in enumerate(kernels))
        self.record = {
            "name": str(folder.resolve()) if is_local else name,
            "revision": None if is_local else folder.name,
            "width": network.config.hidden_size,
            "frame_ms": 1000 * self._hop / self._rate,
            "fingerprint": _fingerprint(network, (self._rate, self._normalises)),
        }
        self._network, self._device = network.to(device), device

    def _window(self, samples: np.ndarray) -> np.ndarray:
        signal = torch.from_numpy(samples)[None].to(self._device)
        layers = torch.cat(self._network(signal, output_hidden_states=True).hidden_states)
        return F.layer_norm(layers, layers.shape[-1:]).mean(0).half().cpu().numpy()

    @torch.no_grad()
    def encode(self, samples: np.ndarray, spectrum: np.ndarray) -> Frames:
        """The mean of the lower layers, with each feature standardised over the song."""
        signal, hop = soxr.resample(samples, SAMPLE_RATE, self._rate), self._hop
        if self._normalises:
            signal = (signal - signal.mean()) / (signal.std() + 1e-6)
        count, edge = len(signal) // hop + 1, round(_EDGE_S * self._rate / hop)
        kept = round(_WINDOW_S * self._rate / hop) - 2 * edge
        length = (kept + 2 * edge - 1) * hop + self._field
        padded = np.pad(signal, (edge * hop + self._field // 2, length))
        windows = (padded[first * hop :][:length] for first in range(0, count, kept))
        values = np.concatenate([self._window(part)[edge:-edge] for part in windows])[:count]
        scaled = np.empty(values.shape, np.int8)
        for first in range(0, values.shape[1], 64):  # in bands, so that a marathon fits in memory
            band = values[:, first : first + 64].astype(np.float32)
            band = (band - band.mean(0)) * (STEPS_PER_SPREAD / (band.std(0) + 1e-3))
            scaled[:, first : first + 64] = band.round().clip(-127, 127)
        return Frames(scaled, 1000 * hop / self._rate)


def choose_encoder(name: str, device: torch.device) -> AudioEncoder:
    return SpectrogramEncoder() if name == BUILT_IN_ENCODER else PretrainedEncoder(name, device)


def recorded_encoder(record: EncoderRecord, device: torch.device) -> AudioEncoder:
    """The very encoder that a model was trained with."""
    if not record:
        return SpectrogramEncoder()
    encoder = PretrainedEncoder(record["name"], device, record["revision"])
    if not is_same_encoder(encoder.record, record):
        raise InputError(f"{record['name']}: no longer the encoder that the model was trained with")
    return encoder
