"""A Windows Python that runs from any folder, with Lanesmith and what it needs."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from pathlib import Path

from windows_setup.tools import CHECKOUT, RECIPE, Tools, conda_packages, run

PYTHON = "3.12"
# Python itself, and Microsoft's C++ runtime, which Windows finds beside the program.
BESIDE_PYTHON = ("python*.exe", "python*.dll", "vcruntime140*.dll", "msvcp140*.dll", "vcomp140.dll")
# What Python's own modules link to. Windows finds these beside the module.
BESIDE_MODULES = (
    "ffi-*.dll",
    "libbz2.dll",
    "libcrypto-*.dll",
    "libexpat.dll",
    "liblzma.dll",
    "libssl-*.dll",
    "sqlite3.dll",
)


def conda_python(tools: Tools) -> Path:
    return conda_packages(tools.work / "python", "--platform", "win-64", f"python={PYTHON}")


def site_packages(runtime: Path) -> Path:
    return runtime / "Lib/site-packages"


def make_runtime(tools: Tools, folder: Path, extras: Sequence[str], more: Sequence[str]) -> None:
    """Fills a new folder. `more` names packages that are wanted besides Lanesmith's own needs."""
    source = conda_python(tools)
    left_out = shutil.ignore_patterns("site-packages", "__pycache__", "*.pdb")
    for name in ("Lib", "DLLs"):
        shutil.copytree(source / name, folder / name, ignore=left_out)
    _copy(source, (*BESIDE_PYTHON, "zlib.dll"), folder)
    _copy(source / "Library/bin", BESIDE_MODULES, folder / "DLLs")
    # Unlike pip, uv reads the packages' conditions as Windows would.
    run(
        tools.program("uv"),
        *("pip", "install", "--quiet", "--no-config"),
        *("--python-platform", "x86_64-pc-windows-msvc", "--python-version", PYTHON),
        *("--only-binary", ":all:", "--no-binary", "lanesmith", "--refresh-package", "lanesmith"),
        *("--constraints", str((RECIPE / "constraints.txt").relative_to(CHECKOUT))),
        *("--target", str(site_packages(folder)), f".[{','.join(extras)}]", *more),
        cwd=CHECKOUT,
    )


def _copy(source: Path, patterns: Sequence[str], target: Path) -> None:
    for pattern in patterns:
        files = list(source.glob(pattern))
        if not files:
            raise FileNotFoundError(f"{source}: conda-forge's Python no longer has {pattern}")
        for file in files:
            shutil.copy2(file, target)
