"""What the Python API raises. The messages are one line each, fit to show a player.

LanesmithError
    InvalidParams        an argument is unknown or out of range
    InputError           a file or folder can't be read, used or written
        KeysoundedError  the set's music lives in its keysounds
    StorageError         the disk is full or failing, or a database of ours is broken
    OutOfMemory          the machine or its GPU ran out

The rest of the tree, which only the daemon's clients meet, is in `lanesmith_protocol.errors`.
"""

from lanesmith_osu.errors import KeysoundedError
from lanesmith_protocol.errors import (
    InputError,
    InvalidParams,
    LanesmithError,
    OutOfMemory,
    StorageError,
)

__all__ = [
    "InputError",
    "InvalidParams",
    "KeysoundedError",
    "LanesmithError",
    "OutOfMemory",
    "StorageError",
]
