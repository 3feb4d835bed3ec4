import copy

import numpy as np
import pytest
import torch
from torch.utils._pytree import tree_leaves

from lanesmith.networks.model_folder import PARTS, part_file
from lanesmith.networks.weights import load_weights
from lanesmith.training.data.corpus import Corpus
from lanesmith.training.loop import _load_checkpoint, _save_checkpoint
from lanesmith.training.optimisers import Float32Muon, optimisers_for
from lanesmith.training.run import TASKS
from lanesmith.training.sizes import SIZES
from tests.training.libraries import TINY

CPU = torch.device("cpu")


def test_the_large_size_is_a_6m_planner_and_a_62m_noter():
    with torch.device("meta"):
        models = {part: TASKS[part][0].build(**SIZES["large"][part]) for part in PARTS}
    millions = {part: sum(w.numel() for w in m.parameters()) / 1e6 for part, m in models.items()}
    assert round(millions.pop("planner")) == 6
    assert round(sum(millions.values())) == 62


@pytest.mark.parametrize("part", PARTS)
def test_batches_suit_every_device_and_reach_every_weight(part, library, cache, tiny):
    kind = TASKS[part][0]
    model = load_weights(part_file(tiny, part), kind.build)
    task = kind(model, Corpus(library, cache, lambda *_: None), tiny)
    batch = task.batch(np.random.default_rng(0), False)
    assert torch.float64 not in {
        tensor.dtype for tensor in tree_leaves(batch) if torch.is_tensor(tensor)
    }  # MPS has none
    sum(task(batch).values()).backward()
    # Training in several processes fails on a weight without a gradient.
    assert [name for name, weight in task.named_parameters() if weight.grad is None] == []


def test_teachers_pull_the_rhythm_part_their_way_but_not_its_held_out_loss(library, cache, tiny):
    kind = TASKS["rhythm"][0]
    model = load_weights(part_file(tiny, "rhythm"), kind.build)
    task = kind(model, Corpus(library, cache, lambda *_: None), tiny)
    batch, pulls, measured = task.batch(np.random.default_rng(0), False), [], []
    for rows in (-20.0, 20.0):
        teacher = copy.deepcopy(model).requires_grad_(False)
        teacher.tick_scores.bias.fill_(rows)
        task.teachers = torch.nn.ModuleList([teacher])
        pulls.append(torch.autograd.grad(task.train()(batch)["row"], model.tick_scores.bias)[0][0])
        measured.append(task.eval()(batch)["row"])
    assert pulls[1] < min(0, pulls[0])
    assert measured[0] == measured[1]


@pytest.mark.parametrize("part", TASKS)
def test_each_task_overfits_one_batch(part, library, cache, tiny):
    torch.manual_seed(0)
    kind, corpus = TASKS[part][0], Corpus(library, cache, lambda *_: None)
    task = kind(kind.build(**TINY.get(part, {})), corpus, tiny).eval()
    task.begin_anew()
    batch, losses = task.batch(np.random.default_rng(0), False), []
    optimiser = torch.optim.Adam(task.parameters(), 0.01)
    while len(losses) < 150 and not (losses and losses[-1] < 0.3 * losses[0]):
        loss = sum(task(batch).values())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    assert losses[-1] < 0.3 * losses[0]


def take_steps(model, optimisers, seed):
    for inputs in torch.randn(3, 200, 48, generator=torch.Generator().manual_seed(seed)):
        (model(inputs) - inputs[:, :1]).square().mean().backward()
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad()


def test_muon_without_bfloat16_takes_the_same_steps():
    start, moves = torch.nn.Linear(48, 64, bias=False), []
    for kind in (torch.optim.Muon, Float32Muon):
        model = copy.deepcopy(start)
        take_steps(model, [kind(model.parameters(), adjust_lr_fn="match_rms_adamw")], 0)
        moves.append((model.weight - start.weight).detach())
    assert (moves[0] - moves[1]).norm() < 0.05 * moves[0].norm()


@pytest.mark.parametrize("precision", ["", "fp32"])
def test_a_checkpoint_carries_on_exactly(tmp_path, monkeypatch, precision):
    monkeypatch.setenv("LANESMITH_PRECISION", precision)
    models = [torch.nn.Linear(48, 64), torch.nn.Linear(48, 64)]
    first, second = ((model, optimisers_for(model, 0.1, CPU)) for model in models)
    take_steps(*first, 0)
    _save_checkpoint(tmp_path / "checkpoint", *first, 3, 1.5)
    assert _load_checkpoint(tmp_path / "checkpoint", *second) == (3, 1.5)
    for learner in (first, second):
        take_steps(*learner, 1)
    assert all(map(torch.equal, *(model.parameters() for model in models)))
