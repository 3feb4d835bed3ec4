"""The calls that only Windows has: its registry and its shortcuts."""

# Type checkers on other platforms don't know these parts of winreg and ctypes.
# mypy: disable-error-code="attr-defined, name-defined"

from __future__ import annotations

import contextlib
import ctypes
import subprocess
import sys
import uuid
from pathlib import Path, PureWindowsPath

if sys.platform == "win32":
    import winreg

SHELL_LINK = uuid.UUID("00021401-0000-0000-c000-000000000046").bytes_le
I_SHELL_LINK_W = uuid.UUID("000214f9-0000-0000-c000-000000000046").bytes_le
I_PERSIST_FILE = uuid.UUID("0000010b-0000-0000-c000-000000000046").bytes_le
# Positions in those two interfaces' tables of methods.
QUERY_INTERFACE, RELEASE, SAVE, SET_ARGUMENTS, SET_ICON, SET_PATH = 0, 2, 6, 11, 17, 20


def missing_keys(key: str) -> list[str]:
    """The keys that setting a value in `key` would make, outermost first."""
    chain = [key, *map(str, PureWindowsPath(key).parents[:-1])]
    return [name for name in reversed(chain) if _key_size(name) is None]


def set_value(key: str, name: str, value: str) -> None:
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, key) as handle:
        winreg.SetValueEx(handle, name, 0, winreg.REG_SZ, value)


def delete_value(key: str, name: str) -> None:
    with (
        contextlib.suppress(FileNotFoundError),
        winreg.OpenKey(winreg.HKEY_CURRENT_USER, key, 0, winreg.KEY_SET_VALUE) as handle,
    ):
        winreg.DeleteValue(handle, name)


def delete_key(key: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        winreg.DeleteKey(winreg.HKEY_CURRENT_USER, key)


def delete_key_if_empty(key: str) -> None:
    if _key_size(key) == 0:
        delete_key(key)


def _key_size(key: str) -> int | None:
    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, key) as handle:
            return sum(winreg.QueryInfoKey(handle)[:2])
    except FileNotFoundError:
        return None


def write_shortcut(path: Path, command: list[str], icon: Path) -> None:
    """Through COM: WScript.Shell, the usual way, fails on names outside the system's code page."""
    link, file = ctypes.c_void_p(), ctypes.c_void_p()
    ctypes.oledll.ole32.CoInitialize(None)
    ctypes.oledll.ole32.CoCreateInstance(SHELL_LINK, None, 1, I_SHELL_LINK_W, ctypes.byref(link))
    _call(link, SET_PATH, command[0])
    _call(link, SET_ARGUMENTS, subprocess.list2cmdline(command[1:]))
    _call(link, SET_ICON, str(icon), 0)
    _call(link, QUERY_INTERFACE, I_PERSIST_FILE, ctypes.byref(file))
    _call(file, SAVE, str(path), 1)
    _call(file, RELEASE)
    _call(link, RELEASE)


def _call(interface: ctypes.c_void_p, position: int, *arguments: object) -> None:
    """Call a COM method. ctypes raises OSError for a failing result."""
    method = ctypes.WINFUNCTYPE(ctypes.HRESULT, *[ctypes.c_void_p] * len(arguments))
    method(position, "method")(interface, *arguments)
