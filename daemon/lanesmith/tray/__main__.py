"""`python -m lanesmith.tray`: what the desktop entries run."""

import sys

from lanesmith.cli import main

sys.argv.insert(1, "tray")
main()
