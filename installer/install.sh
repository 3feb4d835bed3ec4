#!/bin/sh
# Installs or upgrades Lanesmith for this user, on Linux and macOS. --help lists the options.
set -eu

checkout=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)

# Debian and Ubuntu ship ensurepip, which makes environments, in a package of its own.
for python in python3 python3.13 python3.12 python3.11 python3.14 python; do
    if "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        exec "$python" "$checkout/run.py" setup "$@"
    fi
done

echo "Lanesmith needs Python 3.11 or newer, with its venv module." >&2
echo "Debian and Ubuntu: install python3-venv. macOS: https://www.python.org/downloads/" >&2
exit 1
