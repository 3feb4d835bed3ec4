"""A virtual environment that holds Lanesmith and the torch build that fits the machine."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterable
from pathlib import Path

from lanesmith_installer import program_folder, pythons, torch_builds
from lanesmith_installer.errors import SetupError, say
from lanesmith_installer.torch_builds import CPU, build_of, release_of

TORCH_INDEX = "https://download.pytorch.org/whl"
INDEX_TIMEOUT_S = 8
CPP_RUNTIME = "Microsoft's Visual C++ runtime (https://aka.ms/vs/17/release/vc_redist.x64.exe)"


def install_cpp_runtime() -> bool:
    """False if there is no winget to try it with."""
    winget = shutil.which("winget")
    if winget:
        say(f"torch needs {CPP_RUNTIME}. Windows asks for permission to install it")
        package = ["--exact", "--id", "Microsoft.VCRedist.2015+.x64", "--source", "winget"]
        subprocess.call([winget, "install", *package], stdout=sys.stderr)
    return winget is not None


class Environment:
    def __init__(self, folder: Path, checkout: Path) -> None:
        self.folder = folder
        self.checkout = checkout
        self.scripts = folder / ("Scripts" if os.name == "nt" else "bin")
        self.python = self.scripts / ("python.exe" if os.name == "nt" else "python")
        self.lanesmith = program_folder.command_in(folder)
        self.stamp = folder / program_folder.STAMP

    def ensure(self, extras: Iterable[str]) -> None:
        """Hold an editable install with these extras. Costs two file reads when it already does."""
        try:
            stamp = json.loads(self.stamp.read_bytes())
        except (OSError, ValueError):
            stamp = {}
        held = set(stamp.get("extras", ()))
        current = stamp.get("project") == self._fingerprint() and self.python.exists()
        if not (current and held.issuperset(extras)):
            self.install(held.union(extras), editable=True)

    def install(self, extras: Iterable[str], editable: bool = False) -> None:
        """Install or upgrade from the checkout."""
        extras = sorted(extras)
        self._create()
        self.stamp.write_text("{}")  # the folder is ours, but not ready
        torch = self._install_torch()
        say(f"installing from {self.checkout}")
        project = f".[{','.join(extras)}]" if extras else "."
        # The pin keeps pip from trading this torch for another build.
        self._pip_install(*(["--editable"] if editable else []), project, *torch)
        self._check_torch()
        stamp = {"version": 1, "project": self._fingerprint(), "extras": extras}
        self.stamp.write_text(json.dumps(stamp))

    def _fingerprint(self) -> str:
        project = (self.checkout / "pyproject.toml").read_bytes()
        asked = os.environ.get("LANESMITH_TORCH", "")
        return hashlib.sha256(project + os.fsencode(f"{self.checkout}\n{asked}")).hexdigest()

    def _create(self) -> None:
        if self._output("-m", "pip", "--version") and pythons.will_do([str(self.python)]):
            return
        python = pythons.choose()
        if python is None:
            versions = sorted(pythons.ON_WINDOWS)
            raise SetupError(
                f"on Windows it needs a 64-bit Python from {versions[0]} to {versions[-1]}: its "
                f"packages aren't built for {sys.version}. Install one beside this from "
                "https://www.python.org/downloads/ and run this again."
            )
        say(f"making an environment in {self.folder}")
        if self.stamp.exists():  # ours, but the set-up program's, or on a Python that won't do
            program_folder.clear(self.folder)
        if subprocess.call([*python, "-m", "venv", self.folder], stdout=sys.stderr):
            raise SetupError(
                f"{self.folder}: Python can't make an environment here. "
                "On Debian and Ubuntu it needs the python3-venv package."
            )

    def _check_torch(self) -> None:
        """pip installs torch whether or not the system has the libraries that it links to."""
        fault = self._torch_fault()
        lacks_runtime = "DLL" in fault or "WinError" in fault
        if lacks_runtime and install_cpp_runtime():
            fault = self._torch_fault()
        if fault:
            fix = f" Install {CPP_RUNTIME}, then run this again." if lacks_runtime else ""
            raise SetupError(f"torch doesn't load: {fault}{fix}")

    def _torch_fault(self) -> str:
        command = [str(self.python), "-P", "-X", "utf8", "-c", "import torch"]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
        lines = done.stderr.strip().splitlines() or [f"Python ended with {done.returncode}."]
        return lines[-1] if done.returncode else ""

    def _install_torch(self) -> list[str]:
        """Install a fitting build, and return its pin. Without one, pip takes PyPI's torch."""
        builds = self._wanted_builds()
        if not builds:
            return []
        installed = self._output("-c", "import importlib.metadata as m; print(m.version('torch'))")
        if self._newest([installed], builds):
            return [f"torch=={installed}"]
        found = self._find_torch(builds)
        if found is None:
            if not installed:
                size = ", which brings several GB of CUDA" if sys.platform == "linux" else ""
                say(f"no {builds[0]} build of torch is within reach; taking PyPI's{size}")
            return []
        version, source = found
        say(f"installing torch {version}")
        # What torch needs comes with the project, from the usual index.
        self._pip_install("--no-deps", f"torch=={version}", *source)
        return [f"torch=={version}"]

    def _wanted_builds(self) -> list[str]:
        if asked := os.environ.get("LANESMITH_TORCH"):
            return [asked]
        card = torch_builds.find_nvidia_card()
        if card and not card.builds:
            say(f"{card.name} or its driver is too old for torch; using the {CPU.upper()}")
        return torch_builds.fitting_builds(card)

    def _find_torch(self, builds: list[str]) -> tuple[str, list[str]] | None:
        """Look where pip already looks, such as a company's mirror, then in PyTorch's index."""
        index = os.environ.get("LANESMITH_TORCH_INDEX", TORCH_INDEX).rstrip("/")
        for source in ([], *(["--index-url", f"{index}/{build}"] for build in builds)):
            patience = ["--retries", "0", "--timeout", str(INDEX_TIMEOUT_S)]
            listing = self._output("-m", "pip", "index", "versions", "torch", *patience, *source)
            offered = re.search(r"^Available versions: (.*)$", listing, re.MULTILINE)
            if offered and (version := self._newest(offered[1].strip().split(", "), builds)):
                return version, source
        return None

    def _newest(self, versions: list[str], builds: list[str]) -> str | None:
        project = tomllib.loads((self.checkout / "pyproject.toml").read_text("utf-8"))["project"]
        requirement = next(line for line in project["dependencies"] if line.startswith("torch>="))
        oldest = release_of(requirement.partition(",")[0])
        fitting = [v for v in versions if build_of(v) in builds and release_of(v) >= oldest]
        return max(fitting, key=release_of, default=None)

    def _output(self, *arguments: str) -> str:
        """What the environment's Python prints; nothing if it fails."""
        try:
            done = subprocess.run(
                [self.python, "-P", *arguments], capture_output=True, text=True, errors="replace"
            )
        except OSError:
            return ""
        return "" if done.returncode else done.stdout.strip()

    def _pip_install(self, *arguments: str) -> None:
        command = [str(self.python), "-m", "pip", "install", "--disable-pip-version-check"]
        if subprocess.call([*command, *arguments], cwd=self.checkout, stdout=sys.stderr):
            raise SetupError("pip failed, for the reason above. Running this again carries on.")
