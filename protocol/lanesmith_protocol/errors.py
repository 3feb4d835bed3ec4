"""What a request can fail with. Each message is one line, fit to show a player."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar


class LanesmithError(Exception):
    """The root of the tree. `code` is the JSON-RPC error code."""

    code: ClassVar[int] = -32000

    def to_json(self) -> dict[str, Any]:
        return {"code": self.code, "message": str(self), "data": {"type": type(self).__name__}}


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


class BadInput(LanesmithError):
    """A file or folder can't be read, used or written."""

    code = -32002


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


ERRORS = {error.code: error for error in LanesmithError.__subclasses__()}


def error_from_json(error: Mapping[str, Any]) -> LanesmithError:
    return ERRORS.get(error["code"], LanesmithError)(error["message"])
