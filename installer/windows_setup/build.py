"""The command: gathers the files, and has NSIS pack them."""

from __future__ import annotations

import argparse
import os
import re
import tempfile
import tomllib
from pathlib import Path

from lanesmith_installer.entries import ICONS
from lanesmith_installer.errors import SetupError, say
from windows_setup.payload import make_payload
from windows_setup.runtime import make_runtime
from windows_setup.tools import CHECKOUT, RECIPE, Tools, run

OUTPUT = CHECKOUT / "dist/Lanesmith-Setup.exe"
MOST_MB = 250


def main() -> int:
    parser = argparse.ArgumentParser(description=f"Build dist/{OUTPUT.name}.")
    add = parser.add_argument
    add("--work", type=Path, default=OUTPUT.with_name("work"), help="keeps the downloaded tools")
    add("--quick", action="store_true", help="compress less, for trying a change")
    add("--python-for-tests", type=Path, metavar="NEW_FOLDER", help="make only that instead")
    options = parser.parse_args()
    tools = Tools(options.work.absolute())
    try:
        tools.work.mkdir(parents=True, exist_ok=True)
        if options.python_for_tests:
            # With hatchling, the tests can install Lanesmith without a network.
            make_runtime(tools, options.python_for_tests.absolute(), ["dev"], ["pip", "hatchling"])
        else:
            build(tools, options.quick)
    except (SetupError, OSError) as error:
        say(str(error))
        return 1
    return 0


def build(tools: Tools, quick: bool) -> None:
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]
    OUTPUT.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=OUTPUT.parent) as scratch:
        payload, packed = Path(scratch, "files"), Path(scratch, OUTPUT.name)
        make_payload(tools, payload)
        installed = sum(path.stat().st_size for path in payload.rglob("*") if path.is_file())
        say(f"packing {installed / 1e6:.0f} MB")
        defined = {
            "FILES": f"{payload}{os.sep}*",
            "OUTPUT": packed,
            "VERSION": ".".join(re.findall(r"\d+", project["version"])[:3]),
            "SIZE_KB": installed // 1024,
            "ICON": ICONS / "lanesmith.ico",
            "COMPRESSOR": "zlib" if quick else "lzma",
        }
        options = (f"-D{name}={value}" for name, value in defined.items())
        run(tools.program("makensis"), "-V2", "-WX", *options, RECIPE / "setup.nsi")
        size_mb = packed.stat().st_size / 1e6
        if size_mb > MOST_MB and not quick:
            raise SetupError(f"it would be {size_mb:.0f} MB, and must stay under {MOST_MB}")
        packed.replace(OUTPUT)
    say(f"made {OUTPUT}, {size_mb:.0f} MB")
