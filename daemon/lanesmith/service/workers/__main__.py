"""A worker process: does its parent's tasks, one at a time, until its parent's pipe closes."""

from __future__ import annotations

import faulthandler
import gc
import logging
import os
import pickle
import re
import sys
import threading
from contextlib import suppress
from functools import cached_property
from logging.handlers import QueueHandler
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from lanesmith.service import memory, priority
from lanesmith.service.failures import as_protocol_error
from lanesmith.service.workers.channel import Channel, Outcome, Report, Taken
from lanesmith_protocol.errors import Cancelled

if TYPE_CHECKING:
    from lanesmith.service.handlers.dispatch import Handlers

TIDY_AFTER_S = 0.1  # memory that the next task would take again at once is kept
SWITCH_S = 0.0002  # a pass needs Python for a moment, and would wait 5 ms for the other thread
_DEVICE_FAULT = re.compile(r"\b(cuda|cudnn|cublas|cufft|mps)(\b|_)", re.IGNORECASE)


class Serving:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._inbox: SimpleQueue[bytes] = SimpleQueue()
        self._reporting = threading.Lock()

    def run(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        is_frozen = False
        while True:
            task = self._next_task()
            self._channel.send(Taken(os.getpid()))
            self._channel.send(outcome := self._outcome(task))
            if outcome.loaded and not is_frozen:
                is_frozen = True
                gc.collect()
                gc.freeze()  # or each full collection would walk all of torch, in some job's time

    def _listen(self) -> None:
        """The system closes the pipe however the parent ends, so no worker is left behind."""
        with suppress(EOFError):
            while True:
                self._inbox.put(self._channel.receive())
        os._exit(0)

    def _next_task(self) -> bytes:
        with suppress(Empty):
            return self._inbox.get(timeout=TIDY_AFTER_S)
        memory.give_back()
        return self._inbox.get()

    @cached_property
    def _handlers(self) -> Handlers:
        from lanesmith.service.handlers.dispatch import Handlers

        return Handlers()

    def _outcome(self, task: bytes) -> Outcome:
        try:
            outcome = Outcome(pickle.loads(task)(self._handlers, progress=self._report))
        except Exception as error:  # noqa: BLE001 - a task's failure is its answer
            on_device = isinstance(error, RuntimeError) and _DEVICE_FAULT.search(str(error))
            outcome = Outcome(error=as_protocol_error(error), device_failed=bool(on_device))
        return outcome._replace(loaded=self._handlers.loaded)

    def _report(self, fraction: float, message: str) -> None:
        """Waits for the answer, so that a job that was cancelled in time never begins to write."""
        with self._reporting:
            self._channel.send(Report(float(fraction), message))
            if not pickle.loads(self._inbox.get()):
                raise Cancelled("Cancelled.")


class _ToParent(QueueHandler):
    def __init__(self, channel: Channel) -> None:
        super().__init__(SimpleQueue())
        self._channel = channel

    def enqueue(self, record: logging.LogRecord) -> None:
        self._channel.send(record)


def _take_pipes() -> Channel:
    """Away from the standard streams, where a library's printing would garble them.

    On Windows, loading a DLL also hangs while another thread reads the standard input.
    """
    channel = Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1):
        os.dup2(nothing, stream)
    return channel


def main(is_low: bool) -> None:
    if is_low:
        priority.lower_this_process()
    sys.setswitchinterval(SWITCH_S)
    channel = _take_pipes()
    faulthandler.enable(2)
    logging.basicConfig(handlers=[_ToParent(channel)], format="%(message)s")
    logging.captureWarnings(True)
    with suppress(EOFError):
        Serving(channel).run()
    os._exit(0)


if __name__ == "__main__":
    main(is_low="--low" in sys.argv)
