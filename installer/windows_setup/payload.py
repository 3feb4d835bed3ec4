"""The files that the set-up program installs."""

from __future__ import annotations

import io
import shutil
import zipfile
from pathlib import Path

from lanesmith_installer.errors import SetupError
from windows_setup.licences import licence_notices
from windows_setup.runtime import PYTHON, make_runtime, site_packages
from windows_setup.tools import Tools

UNUSED_IN_PYTHON = ("Lib/test", "Lib/idlelib", "Lib/tkinter", "Lib/turtledemo", "DLLs/_tk*")
UNUSED_IN_PACKAGES = (
    *("bin", "torch/include", "torch/bin/protoc.exe", "**/*.lib", "**/*.dll.a"),
    *("shiboken6/msvcp*", "shiboken6/vc*", "shiboken6/concrt*"),  # an older C++ runtime
    *(f"{package}/**/tests" for package in ("networkx", "numpy", "scipy", "sklearn", "sympy")),
)
QT_MODULES = ("Core", "Gui", "Network", "Svg", "Widgets")
QT_PLUGINS = ("iconengines", "imageformats", "platforms", "styles")
# Windows allows 259 characters, and the folder above takes 45 and the user's name.
LONGEST_PATH = 175
COMMAND = "import sys\nfrom lanesmith.cli import main\nsys.exit(main())\n"


def make_payload(tools: Tools, folder: Path) -> None:
    runtime = folder / "runtime"
    # pip lets a user add the packages for training.
    make_runtime(tools, runtime, ["tray"], ["pip"])
    packages = site_packages(runtime)
    if "+cpu" not in (packages / "torch/version.py").read_text("utf-8"):
        raise SetupError("PyPI's torch for Windows is no longer the CPU build")
    (folder / "Licences.txt").write_text(licence_notices(tools, packages), "utf-8", newline="\r\n")
    _remove([path for pattern in UNUSED_IN_PYTHON for path in runtime.glob(pattern)])
    _remove([path for pattern in UNUSED_IN_PACKAGES for path in packages.glob(pattern)])
    _remove(_unused_in_qt(packages / "PySide6"))
    # With this file, Python ignores PYTHONPATH and the packages of the user's other Pythons.
    paths = runtime / f"python{PYTHON.replace('.', '')}._pth"
    paths.write_text("DLLs\nLib\nLib\\site-packages\n")
    # The uninstaller waits for python.exe to end, so its own steps run under another name.
    shutil.copy(runtime / "python.exe", runtime / "setup-steps.exe")
    _write_command(folder / "Scripts/lanesmith.exe", packages)
    longest = max((str(path.relative_to(folder)) for path in folder.rglob("*")), key=len)
    if len(longest) > LONGEST_PATH:
        raise SetupError(f"{longest}: too long a path for Windows")


def _unused_in_qt(qt: Path) -> list[Path]:
    kept = {"plugins", "support", "pyside6.abi3.dll"}
    kept |= {name for module in QT_MODULES for name in (f"Qt{module}.pyd", f"Qt6{module}.dll")}
    unused = [path for path in qt.iterdir() if path.name not in kept and path.suffix != ".py"]
    return unused + [path for path in (qt / "plugins").iterdir() if path.name not in QT_PLUGINS]


def _remove(paths: list[Path]) -> None:
    for path in paths:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def _write_command(path: Path, packages: Path) -> None:
    """The launcher that pip would make, but finding Python from its own place."""
    script = io.BytesIO()
    with zipfile.ZipFile(script, "w") as archive:
        archive.writestr("__main__.py", COMMAND)
    launcher = (packages / "pip/_vendor/distlib/t64.exe").read_bytes()
    path.parent.mkdir()
    path.write_bytes(
        launcher + b"#!<launcher_dir>\\..\\runtime\\python.exe\r\n" + script.getvalue()
    )
