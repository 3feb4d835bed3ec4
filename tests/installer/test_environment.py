"""The bootstrap with the real pip, on local indexes that hold tiny stand-ins for torch."""

import os
import shutil
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from lanesmith_installer import environment as module
from lanesmith_installer import torch_builds
from lanesmith_installer.environment import Environment
from lanesmith_installer.errors import SetupError
from lanesmith_installer.torch_builds import NvidiaCard, fitting_builds

ROOT = Path(__file__).parents[2]
BACKEND = """
import shutil
def build_wheel(folder, *_, **__):
    shutil.copy("lanesmith-1-py3-none-any.whl", folder)
    return "lanesmith-1-py3-none-any.whl"
build_editable = build_wheel
"""
PYPROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
[project]
dependencies = ["torch>=2.11"]
"""
COMMAND = "import sys, torch\ndef main():\n    print(torch.version, sys.argv[1:])\n    return 3"


def write_wheel(folder, name, version, source, requires=""):
    folder.mkdir(parents=True, exist_ok=True)
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name}.py": source,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{file},,\n" for file in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for file, text in files.items():
            wheel.writestr(file, text)


def write_index(folder, *versions):
    for version in versions:
        write_wheel(folder / "torch", "torch", version, f"version = {version!r}")
    links = (f'<a href="{wheel.name}">.</a>' for wheel in (folder / "torch").glob("*.whl"))
    (folder / "torch/index.html").write_text("<!DOCTYPE html>" + "".join(links))


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """One for all the tests, since making its environment takes seconds."""
    folder = tmp_path_factory.mktemp("a checkout")
    write_wheel(folder, "lanesmith", "1", COMMAND, "Requires-Dist: torch>=2.11\n")
    (folder / "backend.py").write_text(BACKEND)
    (folder / "pyproject.toml").write_text(PYPROJECT)
    shutil.copy(ROOT / "run.py", folder)
    shutil.copytree(ROOT / "installer", folder / "installer")
    return folder


@pytest.fixture
def environment(checkout, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("PIP_", "LANESMITH_TORCH"))]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    write_index(tmp_path / "pypi", "2.20.0")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
    monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    monkeypatch.setenv("PIP_INDEX_URL", (tmp_path / "pypi").as_uri())
    monkeypatch.setenv("LANESMITH_TORCH_INDEX", (tmp_path / "pytorch").as_uri())
    monkeypatch.setattr(torch_builds, "find_nvidia_card", lambda: None)
    for installed in list(checkout.glob(".venv/**/site-packages/torch*")):
        shutil.rmtree(installed) if installed.is_dir() else installed.unlink()
    return Environment(checkout / ".venv", checkout)


def torch_in(environment):
    return subprocess.run([environment.lanesmith], capture_output=True, text=True).stdout.split()[0]


def test_run_py_sets_up_once_then_only_runs(environment, tmp_path, monkeypatch):
    write_index(tmp_path / "pytorch/cpu", "2.9.0+cpu", "2.12.0+cpu")
    monkeypatch.setenv("LANESMITH_TORCH", "cpu")
    # -S hides every installed package, as on a machine with only Python.
    command = [sys.executable, "-S", environment.checkout / "run.py", "demo", "a b"]
    first, second = (subprocess.run(command, capture_output=True, text=True) for _ in range(2))
    assert (first.stdout, first.returncode) == ("2.12.0+cpu ['demo', 'a b']\n", 3), first.stderr
    assert (second.stdout, second.stderr) == (first.stdout, "")


def test_a_cpu_build_wins_until_a_card_arrives(environment, tmp_path, monkeypatch):
    write_index(tmp_path / "pypi", "2.10.0+cpu", "2.13.0+cpu")
    write_index(tmp_path / "pytorch/cu128", "2.11.0+cu128")
    environment.install([])
    assert torch_in(environment) == ("2.13.0+cpu" if sys.platform == "linux" else "2.20.0")
    monkeypatch.setattr(torch_builds, "find_nvidia_card", lambda: NvidiaCard("RTX", 576, 12.0))
    environment.install([])
    assert torch_in(environment) == "2.11.0+cu128"


def test_an_unreachable_index_falls_back_and_says_so(environment, monkeypatch, capfd):
    monkeypatch.setenv("LANESMITH_TORCH", "cpu")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("LANESMITH_TORCH_INDEX", f"http://127.0.0.1:{unheard.getsockname()[1]}")
        environment.install([])
    assert torch_in(environment) == "2.20.0"
    assert "no cpu build of torch is within reach" in capfd.readouterr().err


def test_a_missing_cpp_runtime_is_installed_or_named(environment, tmp_path, monkeypatch):
    runtime = tmp_path / "msvcp140.dll"
    source = f"""import os
if not os.path.exists({str(runtime)!a}):
    raise OSError("[WinError 126] Error loading c10.dll or one of its dependencies.")
version = "loaded"
"""
    write_wheel(tmp_path / "pypi/torch", "torch", "2.20.0", source)
    monkeypatch.setattr(module, "install_cpp_runtime", lambda: False)
    with pytest.raises(SetupError, match=r"c10\.dll.*Visual C\+\+ runtime"):
        environment.ensure(["tray"])
    monkeypatch.setattr(module, "install_cpp_runtime", lambda: runtime.touch() or True)
    environment.ensure(["tray"])
    assert torch_in(environment) == "loaded"


@pytest.mark.parametrize(
    ("card", "platform", "builds"),
    [
        (None, "linux", ["cpu"]),
        (None, "win32", []),
        (None, "darwin", []),
        (NvidiaCard("RTX 3060", 591, 8.6), "win32", ["cu130", "cu132", "cu128", "cu126"]),
        (NvidiaCard("RTX 5070", 576, 12.0), "win32", ["cu128"]),
        (NvidiaCard("GTX 1060", 581, 6.1), "win32", ["cu126"]),
        (NvidiaCard("RTX 2060", 516, 7.5), "linux", ["cpu"]),
    ],
)
def test_the_build_fits_the_card_and_its_driver(card, platform, builds):
    assert fitting_builds(card, platform) == builds


def test_the_card_is_read_from_the_drivers_tool(tmp_path, monkeypatch):
    monkeypatch.setattr(torch_builds, "DRIVERS_TOOL", [str(tmp_path / "nvidia-smi")])
    assert torch_builds.find_nvidia_card() is None
    for answer, card in {
        "NVIDIA GeForce RTX 4060, 580.65.06, 8.9": NvidiaCard("NVIDIA GeForce RTX 4060", 580, 8.9),
        "NVIDIA-SMI has failed": None,
    }.items():
        tool = [sys.executable, "-c", f"print({answer!r})"]
        monkeypatch.setattr(torch_builds, "DRIVERS_TOOL", tool)
        assert torch_builds.find_nvidia_card() == card
