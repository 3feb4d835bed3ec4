"""The one tree of Lanesmith's errors. Each message is one line, fit to show a player."""

from __future__ import annotations

import errno
import re
from collections.abc import Mapping
from typing import Any, ClassVar

_LEADING_PATH = re.compile(r"((?:/|\\\\|[A-Za-z]:[\\/]).*?): (.+)", re.DOTALL)


def cause_first(message: str) -> str:
    """For people. Inside, a message starts with its file, whose path would push the cause away."""
    found = _LEADING_PATH.fullmatch(message)
    return f"{cause_first(found[2]).removesuffix('.')} ({found[1]})" if found else message


class LanesmithError(Exception):
    """The root of the tree. `code` is the JSON-RPC error code."""

    code: ClassVar[int] = -32000

    def to_json(self) -> dict[str, Any]:
        message = cause_first(str(self))
        return {"code": self.code, "message": message, "data": {"type": wire_name(self.code)}}


class ParseError(LanesmithError):
    """The message is not JSON."""

    code = -32700


class InvalidRequest(LanesmithError):
    """The message is not a JSON-RPC 2.0 request."""

    code = -32600


class MethodNotFound(LanesmithError):
    """There is no such method."""

    code = -32601


class InvalidParams(LanesmithError):
    """A field is missing, unknown or out of range."""

    code = -32602


class InternalError(LanesmithError):
    """A fault of ours. The daemon's log has the details."""

    code = -32603


class Unauthorized(LanesmithError):
    """The token is wrong, or `hello` did not come first."""

    code = -32001


class InputError(LanesmithError):
    """Something that the user named can't be read, used or written."""

    code = -32002


BadInput = InputError  # its name on the wire


class Cancelled(LanesmithError):
    """The job was cancelled, and wrote nothing."""

    code = -32003


class Busy(LanesmithError):
    """The queue is full."""

    code = -32004


class OutOfMemory(LanesmithError):
    """The job needed more memory than the machine or its GPU has free."""

    code = -32005


class VersionMismatch(LanesmithError):
    """The client speaks another version of the protocol."""

    code = -32006


class DaemonUnavailable(LanesmithError):
    """No daemon runs, or the connection to it was lost. Raised by the client alone."""

    code = -32007


class StorageError(LanesmithError):
    """The disk is full or failing, or a database of ours is broken. Other input would fail too."""

    code = -32008


ERRORS = {error.code: error for error in LanesmithError.__subclasses__()}
_STORAGE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)


def wire_name(code: int) -> str:
    return "BadInput" if code == BadInput.code else ERRORS.get(code, LanesmithError).__name__


def error_from_os(error: OSError, about: object = None) -> InputError | StorageError:
    """Tells a fault of the disk from a fault of the path. `about` begins the message."""
    parts = (about or error.filename, error.strerror or error)
    kind = StorageError if error.errno in _STORAGE_FAULTS else InputError
    return kind(": ".join(str(part) for part in parts if part))


def error_from_json(error: Mapping[str, Any]) -> LanesmithError:
    return ERRORS.get(error["code"], LanesmithError)(error["message"])
