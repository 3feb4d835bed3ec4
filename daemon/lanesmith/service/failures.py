"""From whatever a job raises to an error that a client can be given."""

from __future__ import annotations

import logging

from lanesmith_protocol.errors import InternalError, LanesmithError, OutOfMemory, error_from_os

log = logging.getLogger(__name__)


def as_protocol_error(error: Exception) -> LanesmithError:
    """A new error for the client, which holds no traceback and so none of the job's memory."""
    if isinstance(error, LanesmithError):
        return type(error)(str(error))
    if isinstance(error, OSError):
        return error_from_os(error)
    if isinstance(error, MemoryError):
        return OutOfMemory("There is not enough free memory for this.")
    log.error("Unexpected failure", exc_info=error)
    return InternalError(f"Lanesmith failed with {type(error).__name__}; its log has the details.")
