"""Set Lanesmith up and run it, on a machine with only Python: `python run.py demo`."""

import sys

if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Lanesmith needs Python 3.11 or newer. This is " + sys.version.split()[0] + ".")

    from pathlib import Path

    checkout = Path(__file__).resolve().parent
    sys.path.insert(0, str(checkout / "installer"))

    from lanesmith_installer.bootstrap import main

    sys.exit(main(checkout, sys.argv[1:]))
