"""Where a running daemon says that it can be reached."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import NamedTuple

import platformdirs

from lanesmith_protocol.errors import DaemonUnavailable


class Address(NamedTuple):
    port: int
    token: str


def state_dir() -> Path:
    """The folder of daemon.json."""
    home = os.environ.get("LANESMITH_HOME")
    if home:
        return Path(home).expanduser().absolute()
    return platformdirs.user_state_path("lanesmith", appauthor=False)


def daemon_file() -> Path:
    return state_dir() / "daemon.json"


def read_address() -> Address:
    """What the last daemon wrote. It may have been killed since."""
    try:
        written = json.loads(daemon_file().read_bytes())
        return Address(int(written["port"]), str(written["token"]))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise DaemonUnavailable("Lanesmith's daemon is not running.") from error
