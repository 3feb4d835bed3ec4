"""The errors that reading and writing osu!'s files raise."""

from lanesmith_protocol.errors import InputError, StorageError

__all__ = ["InputError", "KeysoundedError", "StorageError"]


class KeysoundedError(InputError):
    """The set's music lives in its keysounds, so a new chart would have nothing to follow."""
