"""One daemon per user: its lock, its port and token, and the daemon.json that names them."""

from __future__ import annotations

import json
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from lanesmith_osu.errors import InputError
from lanesmith_osu.files import delete_file, replace_file
from lanesmith_protocol import home
from lanesmith_protocol.address import Address

LOOPBACK = "127.0.0.1"
LOCK_PATIENCE_S = 0.5  # `is_locked` takes the lock for a moment
_TURN_PATIENCE_S = 5


@contextmanager
def sole_daemon() -> Iterator[None]:
    """Held for the daemon's life. The system releases it if the process is killed."""
    lock = _lock()
    try:
        lock.acquire(timeout=LOCK_PATIENCE_S)
    except Timeout:
        raise InputError("The daemon is already running. `lanesmith stop` ends it.") from None
    try:
        delete_file(home.daemon_file())
        yield
    finally:
        with suppress(OSError):  # on Windows, while a client reads it
            delete_file(home.daemon_file())
        lock.release()


def is_locked() -> bool:
    """Whether a daemon is starting, running or stopping."""
    lock = _lock()
    try:
        # Askers take turns, or each would take the other's moment with the lock for a daemon.
        turn = FileLock(f"{lock.lock_file}.asking").acquire(_TURN_PATIENCE_S, poll_interval=0.002)
        with turn, lock.acquire(timeout=0):
            return False
    except Timeout:
        return True


def listen(port: int, insist: bool) -> tuple[socket.socket, Address]:
    """Keeps the last run's token, and its port where it can, so that open pages can reconnect."""
    last = _last_address()
    choices = [port] if port and insist else [*filter(None, [port, last and last.port]), 0]
    listener = _bind_first(choices)
    bound = listener.getsockname()[1]
    # Whoever holds the old port may have been sent the old token.
    port_was_lost = last is not None and last.port in choices[: _rank(choices, bound)]
    token = last.token if last and not port_was_lost else secrets.token_urlsafe(32)
    address = Address(bound, token)
    if address != last:
        _write(_last_address_file(), address)
    return listener, address


def announce(address: Address) -> None:
    _write(home.daemon_file(), address)


def _rank(choices: list[int], bound: int) -> int:
    return choices.index(bound if bound in choices else 0)


def _bind_first(ports: list[int]) -> socket.socket:
    for port in ports[:-1]:
        with suppress(OSError):
            return socket.create_server((LOOPBACK, port))
    try:
        return socket.create_server((LOOPBACK, ports[-1]))
    except OSError as error:
        raise InputError(f"Port {ports[-1]} can't be used: {error.strerror}") from None


def _lock() -> FileLock:
    path = home.daemon_file().with_name("daemon.lock")
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path)


def _last_address_file() -> Path:
    return home.daemon_file().with_name("token.json")


def _last_address() -> Address | None:
    try:
        written = json.loads(_last_address_file().read_bytes())
        last = Address(int(written["port"]), str(written["token"]))
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return last if len(last.token) >= 32 and 0 < last.port < 65536 else None


def _write(path: Path, address: Address) -> None:
    replace_file(path, json.dumps(address._asdict()).encode(), private=True)
