"""The little that the tray remembers for itself. All else is in the daemon's settings."""

from __future__ import annotations

from pathlib import Path

from pydantic import BaseModel, ValidationError

from lanesmith_osu.files import replace_file
from lanesmith_protocol import home


class Preferences(BaseModel):
    version: int = 1
    welcomed: bool = False
    prefer_lazer: bool = False  # for new songs, when both games are installed

    @classmethod
    def load(cls) -> Preferences:
        try:
            return cls.model_validate_json(_file().read_bytes())
        except (OSError, ValidationError):
            return cls()

    def save(self) -> None:
        replace_file(_file(), self.model_dump_json().encode())


def _file() -> Path:
    return home.data_dir() / "tray.json"
