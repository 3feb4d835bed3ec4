"""Builds dist/Lanesmith-Setup.exe, on Linux or Windows. It needs micromamba and the internet."""

import sys

from windows_setup.build import main

if __name__ == "__main__":
    sys.exit(main())
