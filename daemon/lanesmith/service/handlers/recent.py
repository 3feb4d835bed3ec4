"""A small bounded cache."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

V = TypeVar("V")


class Recent(Generic[V]):
    """The values last used, up to a total size. The newest stays however large it is."""

    def __init__(self, limit: int, size: Callable[[V], int] = lambda _: 1) -> None:
        self._limit, self._size = limit, size
        self._values: OrderedDict[Hashable, V] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], V]) -> V:
        """Other threads don't wait for `make`, so two of them may both run it."""
        value = self.peek(key)
        if value is None:
            value = make()
        with self._lock:
            self._values[key] = value
            self._values.move_to_end(key)
            sizes = [self._size(each) for each in self._values.values()]
            while len(sizes) > 1 and sum(sizes) > self._limit:
                self._values.popitem(last=False)
                del sizes[0]
            return value

    def peek(self, key: Hashable) -> V | None:
        return self._values.get(key)

    def clear(self) -> None:
        with self._lock:
            self._values.clear()
