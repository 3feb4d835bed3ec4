"""The programs that the build uses. micromamba fetches them from conda-forge."""

from __future__ import annotations

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from lanesmith_installer.errors import SetupError

CHECKOUT = Path(__file__).resolve().parents[2]
RECIPE = Path(__file__).resolve().parent


def run(*command: str | Path, cwd: Path | None = None) -> None:
    if subprocess.call(command, cwd=cwd):
        raise SetupError(f"{Path(command[0]).name} failed, for the reason above")


def conda_packages(folder: Path, *arguments: str) -> Path:
    """Fetches them once: `folder` is kept between builds."""
    stamp, asked = folder / "asked-for.txt", " ".join(arguments)
    if stamp.exists() and stamp.read_text("utf-8") == asked:
        return folder
    micromamba = shutil.which("micromamba")
    if micromamba is None:
        raise SetupError("the build needs micromamba on PATH: https://mamba.readthedocs.io")
    channel = ["--override-channels", "--channel", "conda-forge"]
    run(micromamba, "create", "--yes", "--quiet", "--prefix", folder, *channel, *arguments)
    stamp.write_text(asked, "utf-8")
    return folder


@dataclass(frozen=True)
class Tools:
    work: Path

    def conda_folder(self) -> Path:
        return conda_packages(self.work / "tools", "uv", "nsis>=3.11")

    def program(self, name: str) -> Path:
        folder = self.conda_folder()
        places = (str(folder / place) for place in ("bin", "Library/bin", "Scripts", "NSIS"))
        found = shutil.which(name, path=os.pathsep.join(places))
        if found is None:
            raise SetupError(f"{folder}: {name} is missing; delete the folder and build again")
        return Path(found)
