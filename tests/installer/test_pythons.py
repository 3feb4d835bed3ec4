import re
import sys
from pathlib import Path

import pytest

from lanesmith_installer import pythons
from lanesmith_installer.environment import Environment
from lanesmith_installer.errors import SetupError


@pytest.mark.parametrize(
    ("version", "platform", "free_threaded", "fits"),
    [
        ("3.14", "win-amd64", False, True),
        ("3.15", "win-amd64", False, False),
        ("3.13", "win-amd64", True, False),
        ("3.13", "win32", False, False),
        ("3.13", "win-arm64", False, False),
        ("3.15", "linux-x86_64", False, True),
    ],
)
def test_which_pythons_have_wheels(version, platform, free_threaded, fits):
    assert pythons.has_wheels(version, platform, free_threaded) == fits


def test_a_python_without_wheels_gives_way_to_another(monkeypatch, tmp_path):
    found = [[str(tmp_path / "absent")], [sys.executable, "-c", "exit(1)"]]
    monkeypatch.setattr(pythons, "this_one_has_wheels", lambda: False)
    monkeypatch.setattr(pythons, "installed_on_windows", lambda: found)
    with pytest.raises(SetupError, match=r"64-bit Python from 3\.11 to 3\.14"):
        Environment(tmp_path / "venv", tmp_path).install([])
    assert not (tmp_path / "venv").exists()
    found.append([sys.executable, "-B"])
    assert pythons.choose() == found[-1]


def test_the_script_looks_for_the_same_versions():
    script = (Path(__file__).parents[2] / "installer/install.cmd").read_text()
    by_launcher, by_folder = re.findall(r"for %%V in \((.*?)\)", script)
    assert by_launcher.split() == list(pythons.ON_WINDOWS)
    assert by_folder == by_launcher.replace(".", "")
