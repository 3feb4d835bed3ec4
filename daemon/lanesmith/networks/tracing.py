"""Running a step of many small operations as one graph, outside Python.

On a processor, such a step spends much of its time in Python, and holds its lock so often that a
second thread gains nothing. torch's newer compilers need a C++ compiler, or seconds for each graph.
"""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable, Hashable, Iterator
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

# torch 2.16 has these only here, and no longer in `torch.jit`.
from torch.jit._freeze import freeze
from torch.jit._trace import trace

Step = TypeVar("Step", bound=Callable[..., Tensor])
_tracing = threading.Lock()


def _leaves(tensors: tuple) -> list[Tensor]:
    return [leaf for x in tensors for leaf in (_leaves(x) if isinstance(x, tuple) else (x,))]


def _shaped_like(example: Any, leaves: Iterator[Tensor]) -> Any:
    if not isinstance(example, tuple):
        return next(leaves)
    return getattr(example, "_make", tuple)([_shaped_like(part, leaves) for part in example])


class _Flat(nn.Module):
    """The tracer takes a module, and only tensors as its arguments."""

    def __init__(self, model: nn.Module, call: Callable[[Iterator[Tensor]], Tensor]) -> None:
        super().__init__()
        self.model, self._call = model, call

    def forward(self, *leaves: Tensor) -> Tensor:
        return self._call(iter(leaves))


def _trace(step: Step, model: nn.Module, example: tuple, constants: dict[str, Any]) -> nn.Module:
    flat = _Flat(model, lambda leaves: step(model, *_shaped_like(example, leaves), **constants))
    with torch.inference_mode(False), torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of its age, and of each constant that it records
        copies = [leaf.clone() for leaf in _leaves(example)]  # the step may change its arguments
        return freeze(trace(flat.eval(), copies, check_trace=False))


def traced(step: Step) -> Step:
    """For `step(model, *tensors, **constants)`, where tensors may be in named tuples.

    The step must not branch on a tensor, take its `len` or assign to an index of it: the graph
    would keep the sizes that it first saw.
    """
    graphs: WeakKeyDictionary[nn.Module, dict[Hashable, nn.Module]] = WeakKeyDictionary()

    @wraps(step)
    def run(model: nn.Module, *tensors: Any, **constants: Hashable) -> Tensor:
        leaves, key = _leaves(tensors), tuple(constants.items())
        if not leaves[0].is_cpu:
            return step(model, *tensors, **constants)
        if key not in graphs.get(model, ()):
            with _tracing:
                if key not in graphs.setdefault(model, {}):
                    graphs[model][key] = _trace(step, model, tensors, constants)
        with torch.jit.optimized_execution(False):  # which would compile for each new shape
            return graphs[model][key](*leaves)

    return cast(Step, run)
