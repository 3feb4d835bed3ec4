"""Opens the editor's page."""

from __future__ import annotations

import webbrowser
from pathlib import Path

from lanesmith.editor import editor_url
from lanesmith_protocol.address import Address


def open_editor(address: Address, target: Path | None) -> str | None:
    """Returns the page's address, which holds the token, only if no browser took it."""
    url = editor_url(address.port, address.token, target)
    return None if webbrowser.open(url) else url
