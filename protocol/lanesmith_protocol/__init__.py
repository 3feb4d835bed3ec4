"""The daemon's messages and a client for them.

`client` and `errors` are quick to import; `messages` loads pydantic.
"""

# Raised when a message changes in a way that breaks clients. New fields and methods don't count.
PROTOCOL_VERSION = 1
MAX_MESSAGE_BYTES = 8 * 2**20
