"""Which build of torch fits this machine's graphics card."""

from __future__ import annotations

import re
import subprocess
import sys
from dataclasses import dataclass

CPU = "cpu"
DRIVERS_TOOL = [
    "nvidia-smi",
    "--query-gpu=name,driver_version,compute_cap",
    "--format=csv,noheader",
]
# Best first: the build, the oldest driver it runs on, and the compute capabilities it holds.
CUDA_BUILDS = (
    ("cu130", 580, 7.5, 99.0),
    ("cu132", 580, 7.5, 99.0),
    ("cu128", 570, 7.5, 12.9),
    ("cu126", 528, 5.0, 9.0),
)


@dataclass(frozen=True)
class NvidiaCard:
    name: str
    driver: int
    capability: float

    @property
    def builds(self) -> list[str]:
        """The CUDA builds that run on it, best first. None does if it or its driver is too old."""
        return [
            build
            for build, driver, oldest, newest in CUDA_BUILDS
            if self.driver >= driver and oldest <= self.capability <= newest
        ]


def find_nvidia_card() -> NvidiaCard | None:
    """Ask the driver's own tool, which works whatever torch is installed."""
    try:
        listing = subprocess.run(
            DRIVERS_TOOL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=15,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(r"^(.+), (\d+)[\d.]*, (\d+\.\d+)\s*$", listing, re.MULTILINE)
    return NvidiaCard(found[1], int(found[2]), float(found[3])) if found else None


def fitting_builds(card: NvidiaCard | None, platform: str = sys.platform) -> list[str]:
    """The builds to look for, best first. Empty where PyPI's plain torch is the right one."""
    cuda = card.builds if card else []
    # PyPI's torch has Metal on macOS and is CPU-only on Windows, but brings CUDA on Linux.
    return cuda or ([CPU] if platform == "linux" else [])


def build_of(version: str) -> str:
    """The build in a version such as 2.11.0+cpu. PyPI's versions name none."""
    return version.partition("+")[2]


def release_of(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", version.partition("+")[0])[:3])
