"""A small synchronous client."""

from __future__ import annotations

import itertools
import json
import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Self, TypeVar

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from lanesmith_protocol import PROTOCOL_VERSION
from lanesmith_protocol.address import Address, read_address
from lanesmith_protocol.errors import DaemonUnavailable, error_from_json

if TYPE_CHECKING:
    from lanesmith_protocol.values import Request, Result

R = TypeVar("R", bound="Result")
OnProgress = Callable[[float, str], None]
OnNotification = Callable[[str, dict[str, Any]], None]
_LOST = "The connection to Lanesmith's daemon was lost."


class Client:
    """One connection, for one call at a time. Another thread may call `cancel` or `close`."""

    def __init__(
        self,
        address: Address | None = None,
        on_notification: OnNotification | None = None,
        timeout: float = 5.0,
    ) -> None:
        """Connects, by default to the daemon named in daemon.json. Raises DaemonUnavailable."""
        self.address = address or read_address()
        self._on_notification = on_notification
        self._ids = itertools.count(1)
        self._waiting_for: int | None = None
        with ExitStack() as stack:
            try:
                self._socket = stack.enter_context(
                    connect(
                        f"ws://127.0.0.1:{self.address.port}/ws",
                        proxy=None,
                        compression=None,
                        max_size=None,
                        open_timeout=timeout,
                        close_timeout=1,
                        ping_interval=None,
                    )
                )
            except (OSError, ValueError, WebSocketException) as error:
                raise DaemonUnavailable("Lanesmith's daemon is not running.") from error
            hello = {"token": self.address.token, "protocol": PROTOCOL_VERSION}
            self.call("hello", hello, timeout=timeout)
            self._cleanup = stack.pop_all()

    def call(
        self,
        method: str,
        params: Mapping[str, Any] | None = None,
        on_progress: OnProgress | None = None,
        timeout: float | None = None,
    ) -> dict[str, Any]:
        """Sends plain JSON and waits for the result, at most `timeout` seconds a message."""
        request_id = self._waiting_for = next(self._ids)
        self._send(request_id, method, params or {})
        while True:
            try:
                message = json.loads(self._socket.recv(timeout))
            except (OSError, WebSocketException) as error:
                raise DaemonUnavailable(_LOST) from error
            if "method" in message:
                self._notified(message["method"], message["params"], on_progress)
            elif message["id"] in (request_id, None):
                if "error" in message:
                    raise error_from_json(message["error"])
                return message["result"]

    def request(self, request: Request[R], on_progress: OnProgress | None = None) -> R:
        """`call` with the types of `messages`."""
        params = request.model_dump(exclude_unset=True)
        return request.result_type().model_validate(self.call(request.method, params, on_progress))

    def cancel(self) -> None:
        """Makes the call in progress raise Cancelled, unless it has finished."""
        self._send(next(self._ids), "cancel", {"id": self._waiting_for})

    def close(self) -> None:
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, request_id: int, method: str, params: Mapping[str, Any]) -> None:
        message = {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}
        try:
            self._socket.send(json.dumps(message, default=os.fspath))
        except (OSError, WebSocketException) as error:
            raise DaemonUnavailable(_LOST) from error

    def _notified(self, name: str, params: dict[str, Any], on_progress: OnProgress | None) -> None:
        if name == "progress" and params["id"] == self._waiting_for and on_progress:
            on_progress(params["fraction"], params["message"])
        elif self._on_notification:
            self._on_notification(name, params)
