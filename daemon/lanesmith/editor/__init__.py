"""The browser editor. The page is in `static/`, and the daemon serves it."""

from __future__ import annotations

from pathlib import Path
from urllib.parse import urlencode

from lanesmith_protocol.tickets import make_ticket

STATIC_DIR = Path(__file__).parent / "static"


def editor_url(port: int, token: str, target: Path | None = None) -> str:
    """The page's address: for a chart, for a mapset's folder, or else for the library.

    It opens the page once. Browsers keep addresses in their history, so it holds a ticket
    in place of the token, and that in the fragment, which they don't send.
    """
    fragment = {"token": make_ticket(token)}
    if target is not None:
        fragment["chart" if target.suffix.lower() == ".osu" else "set"] = str(target.absolute())
    return f"http://127.0.0.1:{port}/#{urlencode(fragment)}"
