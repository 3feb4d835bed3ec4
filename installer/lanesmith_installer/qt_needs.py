"""What Qt needs from the system. Without it, Qt aborts with a message that helps nobody."""

from __future__ import annotations

import ctypes
import importlib.util
import os
import sys

# The libraries that desktops most often lack, with their packages on Debian and Ubuntu.
ALWAYS = {"libEGL.so.1": "libegl1", "libGL.so.1": "libgl1"}
ON_X11 = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def has_desktop() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def tray_obstacle(needs_display: bool = True) -> tuple[str, str] | None:
    """Why the tray can't start, and the fix."""
    if importlib.util.find_spec("PySide6") is None:
        return "PySide6 isn't installed", 'Run the installer, or: pip install ".[tray]"'
    if sys.platform != "linux" or not needs_display:
        return None
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    if not platform and not has_desktop():
        return "there is no desktop here", "Start it from a graphical session."
    on_x11 = platform == "xcb" or not (platform or os.environ.get("WAYLAND_DISPLAY"))
    needed = ALWAYS | (ON_X11 if on_x11 else {})
    if missing := [package for library, package in needed.items() if not _loads(library)]:
        return "system libraries are missing", f"Install {' '.join(missing)} (Debian's names)."
    return None


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
