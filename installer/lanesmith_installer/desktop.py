"""`install` and `uninstall`. A record of what was added lets exactly that be removed."""

from __future__ import annotations

import contextlib
import json
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path

from lanesmith_installer import linux, macos, windows, windows_shell
from lanesmith_installer.entries import Entry, File, RegistryValue, Shortcut, tray_command
from lanesmith_osu.errors import InputError
from lanesmith_osu.files import delete_file, replace_file
from lanesmith_protocol import home

FORMAT_VERSION = 1


@dataclass
class Record:
    """What `install` made. Folders and keys are listed only if it had to make them."""

    version: int = FORMAT_VERSION
    files: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    values: list[list[str]] = field(default_factory=list)  # [key, name]
    keys: list[str] = field(default_factory=list)

    @staticmethod
    def path() -> Path:
        return home.data_dir() / "installed.json"

    @classmethod
    def load(cls) -> Record:
        try:
            return cls(**json.loads(cls.path().read_bytes()))
        except FileNotFoundError:
            return cls()
        except (ValueError, TypeError):
            raise InputError(f"{cls.path()}: unreadable; delete it and install again") from None

    def save(self) -> None:
        self.note_folders(self.path())
        replace_file(self.path(), json.dumps(asdict(self), indent=1).encode())

    def note_folders(self, file: Path) -> None:
        self.folders += [str(folder) for folder in file.parents if not folder.exists()]


def planned_entries(platform: str = sys.platform) -> list[Entry]:
    plan = {"win32": windows.entries, "darwin": macos.entries}.get(platform, linux.entries)
    return plan(tray_command(Path(sys.executable)))


def install(entries: list[Entry]) -> list[Path]:
    """Replace an earlier install with these entries. Returns others' files that were in the way."""
    uninstall()
    record = Record()
    taken = [entry.path for entry in entries if isinstance(entry, File) and _is_foreign(entry)]
    entries = [e for e in entries if isinstance(e, RegistryValue) or e.path not in taken]
    for entry in entries:
        if isinstance(entry, RegistryValue):
            record.values.append([entry.key, entry.name])
            record.keys += windows_shell.missing_keys(entry.key)
        else:
            record.files.append(str(entry.path))
            record.note_folders(entry.path)
    record.save()  # first, so that an interrupted install can be removed too
    for entry in entries:
        _add(entry)
    return taken


def uninstall() -> int:
    """Remove what `install` added, and return how many files and values that was."""
    record = Record.load()
    for file in record.files:
        delete_file(Path(file))
    for key, name in record.values:
        windows_shell.delete_value(key, name)
    for key in _innermost_first(record.keys):
        windows_shell.delete_key_if_empty(key)
    delete_file(Record.path())
    for folder in _innermost_first(record.folders):
        with contextlib.suppress(OSError):  # it stays if something else has moved in
            Path(folder).rmdir()
    return len(record.files) + len(record.values)


def _innermost_first(names: list[str]) -> list[str]:
    return sorted(set(names), key=len, reverse=True)


def _is_foreign(entry: File) -> bool:
    return entry.path.exists() and entry.path.read_bytes() != entry.content


def _add(entry: Entry) -> None:
    match entry:
        case File():
            replace_file(entry.path, entry.content)
            entry.path.chmod(0o755 if entry.executable else 0o644)
        case Shortcut():
            entry.path.parent.mkdir(parents=True, exist_ok=True)
            windows_shell.write_shortcut(entry.path, entry.command, entry.icon)
        case RegistryValue():
            windows_shell.set_value(entry.key, entry.name, entry.value)
