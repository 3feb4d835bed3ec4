"""What a worker and its parent say to each other, as pickles on two private pipes.

The parent sends a task. The worker says `Taken`, asks leave to go on with each `Report`, and ends
with an `Outcome`. Its log records may come in between.
"""

from __future__ import annotations

import pickle
import threading
from typing import IO, Any, NamedTuple

from lanesmith_protocol.errors import LanesmithError

_LENGTH_BYTES = 8


class Taken(NamedTuple):
    pid: int  # on Windows, a virtual environment's python.exe is only the real one's parent


class Report(NamedTuple):
    fraction: float
    message: str


class Outcome(NamedTuple):
    result: Any = None
    error: LanesmithError | None = None
    device_failed: bool = False
    loaded: tuple[str, str] | None = None  # the device and the weights


class Channel:
    """Any thread may send. Both ways raise EOFError once the other side has gone."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._sending = threading.Lock()

    def send(self, message: object) -> None:
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        try:
            with self._sending:
                self._outgoing.write(len(data).to_bytes(_LENGTH_BYTES) + data)
                self._outgoing.flush()
        except (OSError, ValueError) as error:  # the latter once the pipe is closed here
            raise EOFError from error

    def receive(self) -> bytes:
        """Still pickled, since unpickling may import much."""
        return self._read(int.from_bytes(self._read(_LENGTH_BYTES)))

    def _read(self, count: int) -> bytes:
        try:
            data = self._incoming.read(count)
        except (OSError, ValueError) as error:
            raise EOFError from error
        if len(data) < count:
            raise EOFError
        return data
