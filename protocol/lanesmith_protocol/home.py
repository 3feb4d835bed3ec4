"""Where Lanesmith keeps its files: all under LANESMITH_HOME when set, else the system's places.

The functions only name paths. Whoever writes to one makes its folder.
"""

import os
from pathlib import Path

from platformdirs import PlatformDirs

_SYSTEM = PlatformDirs("lanesmith", appauthor=False)


def _place(usual: str, within_home: str = "") -> Path:
    home = os.environ.get("LANESMITH_HOME")
    return Path(home).expanduser().absolute() / within_home if home else Path(usual)


def settings_file() -> Path:
    return _place(_SYSTEM.user_config_dir) / "settings.toml"


def data_dir() -> Path:
    """For what can't be made again, such as the undo history."""
    return _place(_SYSTEM.user_data_dir)


def models_dir() -> Path:
    return data_dir() / "models"


def cache_dir() -> Path:
    """For what is safe to delete."""
    return _place(_SYSTEM.user_cache_dir, "cache")


def log_file() -> Path:
    return _place(_SYSTEM.user_log_dir, "logs") / "daemon.log"


def daemon_file() -> Path:
    """Holds the running daemon's port and token."""
    return _place(_SYSTEM.user_state_dir) / "daemon.json"


def environment() -> dict[str, str]:
    """For a child process that is to share our files from another working folder."""
    pinned = {"LANESMITH_HOME": str(data_dir())} if os.environ.get("LANESMITH_HOME") else {}
    return {**os.environ, **pinned}
