"""The GPU's code path, run on a stand-in: tensors that compute on the CPU but live elsewhere."""

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from lanesmith.charting.engine import Engine
from lanesmith.charting.targets import Rewrite, Style, StyleExample, Target
from lanesmith.networks import device as devices
from lanesmith.networks.model_folder import PARTS
from lanesmith.noter.sampling import Sampling
from tests.charting.test_generating import faults
from tests.helpers import SONG

CARD = torch.device("meta")


class OnCard(torch.Tensor):
    def __new__(cls, values):
        tensor = cls._make_wrapper_subclass(
            cls, values.shape, values.stride(), dtype=values.dtype, device=CARD
        )
        tensor.values_on_host = values
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        raise AssertionError("used outside of Card")


class Card(TorchDispatchMode):
    """Refuses to mix devices, as CUDA does, and counts the waits for a result."""

    trips = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        was_there = is_there = any(isinstance(tensor, OnCard) for tensor in tensors)
        if kwargs.get("device") is not None:
            is_there, kwargs["device"] = kwargs["device"] == CARD, torch.device("cpu")
        if was_there and any(t.ndim and not isinstance(t, OnCard) for t in tensors):
            raise AssertionError(f"{operation} has tensors on two devices")
        args, kwargs = tree_map_only(OnCard, lambda t: t.values_on_host, (args, kwargs))
        result = operation(*args, **kwargs)
        self.trips += was_there and (not is_there or isinstance(result, bool | int | float))
        return tree_map_only(torch.Tensor, OnCard, result) if is_there else result


def use(engine):
    """Every kind of work, with every kind of steering."""
    song = engine.listen(SONG.samples(), SONG.timing)
    (made,) = engine.generate(
        song, [Target(7, 4, Style({"ln": 0.4, "jack": 0.1, "inverse": 0.5}))], 1
    )
    look = Style(like=[StyleExample(made.notes, SONG.timing)])
    (rewritten,) = engine.rewrite(song, made.notes, Rewrite([(5000, 9000)], style=look), 1)
    return made, rewritten, engine.translate(song, made.notes, 4, 1)


def test_no_tensor_is_left_on_the_host_and_passes_never_wait_for_the_card(monkeypatch):
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: torch.no_grad())
    monkeypatch.setattr(torch, "inference_mode", torch.no_grad)  # which subclasses can't view in
    engine, passes = (
        Engine.load(
            device="cpu",
            sampling=Sampling(beat_stride=6, accent_stride=12, lane_stride=12, hold_stride=6),
        ),
        [],
    )
    engine.model.lanes.register_forward_hook(lambda *_: passes.append(card.trips))
    with Card() as card:
        for part in (getattr(engine.model, name) for name in PARTS):
            for module in part.modules():
                for held in (module._parameters, module._buffers):
                    held.update(
                        {
                            name: OnCard(value.data)
                            for name, value in held.items()
                            if value is not None
                        }
                    )
        charts = use(engine)
    assert [faults(made.notes, SONG.timing) for made in charts] == [[], [], []]
    assert len(set(passes)) < len(passes) / 4


def test_half_precision_gives_sound_charts(engine, monkeypatch):
    monkeypatch.setattr(devices, "has_fast_bfloat16", lambda device: True)
    charts = use(engine)
    assert charts[0].stars == pytest.approx(4, abs=0.2)  # a 20-second song gives little to fit with
    assert [faults(made.notes, SONG.timing) for made in charts] == [[], [], []]
