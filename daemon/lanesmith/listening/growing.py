"""An array whose length is not known beforehand."""

from __future__ import annotations

import numpy as np

_FIRST_ROOM = 1 << 22  # four minutes of a song; it takes no memory until it is written


class Growing:
    """float32 values. Unlike a bytearray it copies without the GIL, which the decoder needs."""

    def __init__(self) -> None:
        self._room = np.empty(_FIRST_ROOM, np.float32)
        self.values = self._room[:0]

    def add(self, more: np.ndarray) -> None:
        start, end = len(self.values), len(self.values) + more.size
        if end > len(self._room):
            self._room = np.empty(2 * end, np.float32)
            self._room[:start] = self.values
        self._room[start:end] = more.ravel()
        self.values = self._room[:end]
