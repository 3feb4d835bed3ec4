"""What the commands share: printing, progress, and getting a request answered."""

from __future__ import annotations

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, TypeVar

from lanesmith_osu.errors import InputError
from lanesmith_protocol.errors import DaemonUnavailable, Unauthorized, VersionMismatch, cause_first

if TYPE_CHECKING:
    from lanesmith.service.handlers.dispatch import Handlers
    from lanesmith_protocol.client import Client
    from lanesmith_protocol.values import Request, Result

R = TypeVar("R", bound="Result")
Number = TypeVar("Number", int, float)
Progress = Callable[[float, str], None]
LOG_INTERVAL_S = 10
# A title from a stranger's map must not be able to steer the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: object = "", *, err: bool = False) -> None:
    print(_CONTROL.sub("?", str(text)), file=sys.stderr if err else sys.stdout, flush=True)


def complain(problem: object, where: str = "") -> None:
    if isinstance(problem, OSError) and problem.strerror:
        problem = ": ".join(str(part) for part in (problem.filename, problem.strerror) if part)
    say(f"error: {where}{cause_first(str(problem))}".replace("\n", " "), err=True)


def numbers(text: str, kind: type[Number], option: str) -> list[Number]:
    try:
        return [kind(part) for part in text.split(",")]
    except ValueError:
        what = "whole numbers" if kind is int else "numbers"
        raise InputError(f"{option} {text}: give {what}, with commas between them") from None


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar in a terminal. Elsewhere, a line now and then, so that quick work prints none."""
    if not sys.stderr.isatty():
        last = time.monotonic()

        def log(fraction: float, message: str) -> None:
            nonlocal last
            if time.monotonic() - last >= LOG_INTERVAL_S:
                last = time.monotonic()
                say(f"{fraction:4.0%} {message}", err=True)

        yield log
        return

    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.SpinnerColumn("line"),
        progress.BarColumn(30),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task("", total=1)
        yield lambda fraction, message: bar.update(
            task, completed=fraction, description=_CONTROL.sub("?", message)
        )


def connect() -> Client | None:
    """A connection to the running daemon, if there is one that we can talk to."""
    from lanesmith_protocol.client import Client

    try:
        return Client()
    except (DaemonUnavailable, Unauthorized, VersionMismatch):
        return None


class Runner(ExitStack):
    """Has requests answered by the daemon if one runs, and else by the same handlers here."""

    def __init__(self) -> None:
        super().__init__()
        self._handlers: Handlers | None = None
        self._client = connect()
        if self._client:
            self.enter_context(self._client)

    def run(self, request: Request[R], progress: Progress | None = None) -> R:
        if self._client:
            try:
                return self._client.request(request, progress)
            except KeyboardInterrupt:
                self._client.cancel()
                raise
        if self._handlers is None:
            from lanesmith.service.environment import FOR_THE_MODELS

            if "torch" not in sys.modules:
                os.environ.update(FOR_THE_MODELS)
            from lanesmith.service.handlers.dispatch import Handlers

            self._handlers = Handlers()
        return self._handlers.handle(request, progress)


def run(request: Request[R]) -> R:
    with Runner() as runner:
        if not request.is_job:
            return runner.run(request)
        with progress_bar() as progress:
            return runner.run(request, progress)
