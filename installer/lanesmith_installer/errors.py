"""How setting up speaks to the user."""

import sys


class SetupError(Exception):
    """Setting up failed. The message is fit to show the user."""


def say(message: str) -> None:
    # Not on stdout, which belongs to the command that follows.
    print(f"lanesmith: {message}", file=sys.stderr, flush=True)
