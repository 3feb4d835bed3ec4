"""Starts the daemon: its log, its port, and the signals that end it."""

from __future__ import annotations

import asyncio
import logging
import signal
import socket
from collections.abc import Callable
from logging.handlers import RotatingFileHandler
from pathlib import Path

from websockets.asyncio.server import serve

from lanesmith import instance
from lanesmith.service.handlers.filling import existing_songs
from lanesmith.service.server.daemon import Daemon
from lanesmith.service.server.web import Web
from lanesmith.settings import load_settings
from lanesmith_protocol import MAX_MESSAGE_BYTES, home
from lanesmith_protocol.address import Address

log = logging.getLogger(__name__)

LOG_BYTES, OLD_LOGS = 2**20, 3
HANDSHAKE_S = 60  # it also covers decoding a marathon for the editor
MAX_UNREAD_MESSAGES = 4


def run_daemon(songs: Path | None, port: int | None, on_ready: Callable[[int], None]) -> None:
    """Returns once the daemon has been told to stop. `songs` and `port` override the settings."""
    settings = load_settings()
    songs = songs and existing_songs(songs)
    with instance.sole_daemon():
        start_log()
        chosen = settings.port if port is None else port
        listener, address = instance.listen(chosen, insist=port is not None)
        with listener:
            asyncio.run(_serve(listener, address, songs, on_ready))
        log.info("Stopped")


def start_log() -> None:
    home.log_file().parent.mkdir(parents=True, exist_ok=True)
    handler = RotatingFileHandler(
        home.log_file(), "a", LOG_BYTES, OLD_LOGS, encoding="utf-8", errors="backslashreplace"
    )
    form = "%(asctime)s %(levelname)s %(message)s"
    logging.basicConfig(handlers=[handler], format=form, level=logging.WARNING, force=True)
    logging.getLogger("lanesmith").setLevel(logging.INFO)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # a full disk costs only the log


async def _serve(
    listener: socket.socket, address: Address, songs: Path | None, on_ready: Callable[[int], None]
) -> None:
    daemon = Daemon(address.token, songs)
    loop = asyncio.get_running_loop()
    for name in (signal.SIGINT, signal.SIGTERM):  # Windows has no add_signal_handler
        signal.signal(name, lambda *_: loop.call_soon_threadsafe(daemon.stopping.set))
    server = await serve(
        daemon.serve,
        sock=listener,
        process_request=Web(address, lambda: daemon.settings.allowed_origins).answer,
        server_header=None,
        compression=None,
        max_size=MAX_MESSAGE_BYTES,
        max_queue=MAX_UNREAD_MESSAGES,
        open_timeout=HANDSHAKE_S,
        close_timeout=2,
        ping_interval=None,  # on loopback the system says when a client has gone
    )
    instance.announce(address)
    log.info("Listening on port %d", address.port)
    on_ready(address.port)
    await daemon.run()
    server.close()
    # Browsers keep spare connections that never finish a handshake.
    await asyncio.wait([asyncio.create_task(server.wait_closed())], timeout=0.5)
