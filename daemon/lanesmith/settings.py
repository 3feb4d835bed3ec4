"""The settings file: TOML, which people and programs may both edit."""

from __future__ import annotations

import json
import os
import re
import tomllib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from lanesmith_osu.errors import InputError
from lanesmith_osu.files import patiently, replace_file
from lanesmith_osu.installs import find_songs
from lanesmith_protocol import home
from lanesmith_protocol import settings as stored
from lanesmith_protocol.errors import InvalidParams, error_from_os
from lanesmith_protocol.messages import validate

HEADING = "# Lanesmith's settings. A running daemon follows changes to this file.\n"
_NOT_TEXT = re.compile("[\ud800-\udfff]")  # JSON and Linux's file names allow these, and TOML not


class Settings(stored.Settings):
    """The stored values, and what they come to on this machine."""

    def songs_folder(self) -> Path | None:
        return Path(self.songs).expanduser() if self.songs else find_songs()

    def tosu_address(self) -> str:
        """Empty when tosu is not to be asked. LANESMITH_TOSU overrides the file."""
        return os.environ.get("LANESMITH_TOSU", self.tosu)

    def levels(
        self, keys: Sequence[int] | None, stars: Sequence[float] | None, in_saved_style: bool
    ) -> list[dict[str, Any]]:
        """Each of the stars in each key count, not yet checked. None takes the saved ones."""
        style = {"preset": self.preset or None, "style": self.style} if in_saved_style else {}
        return [
            {"keys": count, "stars": level, **style}
            for count in (self.keys if keys is None else keys)
            for level in (self.stars if stars is None else stars)
        ]

    def as_toml(self, name: str) -> str:
        import tomlkit

        return str(tomlkit.item(_toml_value(self._plain(name))).as_string())

    def _plain(self, name: str) -> Any:
        value = getattr(self, name)
        if name == "difficulties":
            return [each.model_dump(mode="json", exclude_defaults=True) for each in value]
        return value


def load_settings() -> Settings:
    """The settings as the file has them now. Cheap enough to call for every request."""
    path = home.settings_file()
    return _parse(_read(path), path)


def update_settings(**changes: Any) -> Settings:
    """Changes some settings, None to the default. Keeps comments, and never a half-made change."""
    import tomlkit
    from filelock import FileLock

    if _NOT_TEXT.search(json.dumps(changes, ensure_ascii=False, default=str)):
        raise InputError("settings can hold only valid Unicode text")
    path = home.settings_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        text = _read(path) or _template()
        kept = _parse(text, path).model_dump() | changes
        unset = {name for name in Settings.model_fields if kept[name] is None}
        settings = _validate({name: kept[name] for name in kept.keys() - unset}, "")
        document = tomlkit.parse(text)
        for name in changes:
            document[name] = tomlkit.value(settings.as_toml(name))
        # The file may be a link into someone's dotfiles.
        replace_file(path.resolve(), tomlkit.dumps(document).encode())
    return settings


def ensure_settings_file() -> Path:
    """The settings file, made with its comments if there is none, ready to open in an editor."""
    if not home.settings_file().exists():
        update_settings()
    return home.settings_file()


def _toml_value(value: Any) -> Any:
    """On one line, and with text in single quotes, inside which a backslash is just that."""
    import tomlkit

    if isinstance(value, str):
        return tomlkit.string(value, literal="'" not in value and value.isprintable())
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_toml_value, value))
        return array
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _toml_value(each) for key, each in value.items()})
        return table
    return value


def _template() -> str:
    defaults = Settings()
    entries = [
        f"# {field.description}\n{name} = {defaults.as_toml(name)}\n"
        for name, field in Settings.model_fields.items()
    ]
    return "\n".join([HEADING, *entries])


def _read(path: Path) -> str:
    try:
        return patiently(lambda: path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise error_from_os(error, path) from None


@lru_cache(maxsize=1)
def _parse(text: str, path: Path) -> Settings:
    try:
        values = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = f"; {stored.BACKSLASH_HINT}" if re.search(r'= *"[^"\n]*\\', text) else ""
        raise InputError(f"{path}: {error}{hint}") from None
    return _validate(values, f"{path}: ")


def _validate(values: dict[str, Any], prefix: str) -> Settings:
    version = values.get("version")
    if isinstance(version, int) and version > stored.SETTINGS_VERSION:
        raise InputError(f"{prefix}settings of version {version} need a newer Lanesmith")
    try:
        return validate(Settings, values)
    except InvalidParams as error:
        raise InputError(f"{prefix}{error}") from None
