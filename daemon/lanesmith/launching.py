"""Starts and stops the daemon from other programs. Quick to import."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from lanesmith.instance import is_locked
from lanesmith_osu.errors import InputError
from lanesmith_protocol import home
from lanesmith_protocol.address import Address
from lanesmith_protocol.client import Client
from lanesmith_protocol.errors import DaemonUnavailable, Unauthorized

LOOK_EVERY_S = 0.05


def ensure_daemon(timeout_s: float = 60) -> Address:
    """The running daemon's address. If there is none, starts one that outlives this process."""
    deadline = time.monotonic() + timeout_s
    process = None
    with tempfile.TemporaryFile() as complaints:
        while (address := _answering()) is None:
            # A held lock is a daemon on its way up or down, maybe another program's doing.
            if process is None and not is_locked():
                process = _spawn(complaints.fileno())
            elif process and process.poll() is not None and not is_locked():
                complaints.seek(0)
                lines = complaints.read().decode(errors="replace").strip().splitlines()
                cause = lines[-1].removeprefix("error: ") if lines else f"see {home.log_file()}"
                raise InputError(f"Lanesmith's daemon could not start: {cause}")
            if time.monotonic() > deadline:
                raise InputError(f"Lanesmith's daemon doesn't answer; see {home.log_file()}")
            time.sleep(LOOK_EVERY_S)
    return address


def stop_daemon(timeout_s: float = 30) -> bool:
    """Waits until it has ended. False if none was running."""
    deadline = time.monotonic() + timeout_s
    was_running = False
    while is_locked():
        was_running = True
        if address := _answering():
            try:
                with Client(address) as client:
                    client.call("shutdown", timeout=timeout_s)
            except DaemonUnavailable:
                pass  # it was on its way already
        if time.monotonic() > deadline:
            raise InputError(f"Lanesmith's daemon doesn't stop; see {home.log_file()}")
        time.sleep(LOOK_EVERY_S)
    return was_running


def _answering() -> Address | None:
    if not is_locked():
        return None  # a killed daemon leaves daemon.json, and its port may be someone else's now
    try:
        with Client() as client:
            return client.address
    except (DaemonUnavailable, Unauthorized):
        return None


def _spawn(stderr: int) -> subprocess.Popen[bytes]:
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    # -P keeps modules in the working folder from being imported.
    return subprocess.Popen(
        [sys.executable, "-P", "-X", "utf8", "-m", "lanesmith", "serve"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=stderr,
        cwd=Path(sys.executable).anchor,  # Windows can't delete a folder that a process is in
        env=home.environment(),
        start_new_session=True,
        creationflags=flags,
    )
