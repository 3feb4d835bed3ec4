"""The browser editor. The page is in `static/`, and the daemon serves it."""

from __future__ import annotations

from pathlib import Path
from urllib.parse import urlencode

STATIC_DIR = Path(__file__).parent / "static"


def editor_url(port: int, token: str, target: Path | None = None) -> str:
    """The page's address: for a chart, for a mapset's folder, or else for the library.

    Browsers don't send the fragment, and the page takes the token out of it at once.
    """
    fragment = {"token": token}
    if target is not None:
        fragment["chart" if target.suffix.lower() == ".osu" else "set"] = str(target.absolute())
    return f"http://127.0.0.1:{port}/#{urlencode(fragment)}"
