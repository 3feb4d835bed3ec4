"""The errors that bad input raises."""


class InputError(Exception):
    """Something that the user gave us can't be used. The message is one line, fit to show them."""


class KeysoundedError(InputError):
    """The set's music lives in its keysounds, so a new chart would have nothing to follow."""
