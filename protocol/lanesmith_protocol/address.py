"""Where a running daemon says that it can be reached."""

from __future__ import annotations

import json
from typing import NamedTuple

from lanesmith_protocol.errors import DaemonUnavailable
from lanesmith_protocol.home import daemon_file


class Address(NamedTuple):
    port: int
    token: str


def read_address() -> Address:
    """What the last daemon wrote. It may have been killed since."""
    try:
        written = json.loads(daemon_file().read_bytes())
        return Address(int(written["port"]), str(written["token"]))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise DaemonUnavailable("Lanesmith's daemon is not running.") from error
