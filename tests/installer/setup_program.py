"""The life of an install, on Windows, with the real Lanesmith-Setup.exe.

It installs for the user who runs it, so only `.ci/windows` names this file to pytest. The tests
run in order, each on what the one before left.
"""

import ctypes
import os
import shutil
import subprocess
import sys
import sysconfig
import winreg
from importlib.metadata import version
from pathlib import Path

import psutil
import pytest

from lanesmith.instance import is_locked
from lanesmith.settings import update_settings
from lanesmith_installer.program_folder import APPS_LIST_KEY, command_in, private_folder
from lanesmith_installer.windows import RUN_KEY
from lanesmith_osu.beatmap import Beatmap
from lanesmith_protocol import home as places
from lanesmith_protocol.client import Client
from lanesmith_protocol.errors import DaemonUnavailable
from lanesmith_protocol.making import Generate
from lanesmith_protocol.values import Difficulty
from tests.daemon.waiting import wait_until
from tests.helpers import make_mapset, snapshot, song_bytes, workers_of

SETUP = os.environ["LANESMITH_SETUP_EXE"]
SCRIPT = Path(__file__).parents[2] / "installer/install.cmd"
FOLDER = private_folder()
GAME = Path(os.environ["LOCALAPPDATA"], "ゲーム 1")
SONGS = GAME / "Songs"
SHORTCUT = Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/Lanesmith.lnk")
VERB_KEY = r"Software\Classes\Directory\shell\Lanesmith\command"
PATIENCE_S = 300


@pytest.fixture(scope="module", autouse=True)
def home():
    """The user's real settings, where other tests have a folder each."""
    assert not FOLDER.exists() and not places.settings_file().exists(), "needs a new user"
    SONGS.mkdir(parents=True)
    update_settings(songs=str(SONGS), port=0, tosu="", keys=[4], stars=[2.0])


def registry(key, name=""):
    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, key) as opened:
            return winreg.QueryValueEx(opened, name)[0]
    except FileNotFoundError:
        return None


def run(*command, **environment):
    done = subprocess.run(
        command, env=os.environ | environment, input=b"", capture_output=True, timeout=900
    )
    output = (done.stdout + done.stderr).decode(errors="replace")
    assert done.returncode == 0, output
    return output


def run_script(*arguments):
    """There is no network, so its environment borrows the packages that run these tests."""
    borrowed = sysconfig.get_path("purelib")
    offline = {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0", "PYTHONPATH": borrowed}
    path = f"{Path(sys.executable).parent};{os.environ['PATH']}"
    output = run("cmd", "/c", SCRIPT, *arguments, PATH=path, **offline)
    if (packages := FOLDER / "Lib/site-packages").exists():
        (packages / "borrowed.pth").write_text(borrowed)
    return output


def right_click(folder):
    """As Explorer does it, from within the folder."""
    subprocess.Popen(registry(VERB_KEY).replace("%1", str(folder)), cwd=folder)


def generated_in(folder):
    return [chart for chart in map(Beatmap.read, folder.glob("*.osu")) if chart.is_generated]


def running():
    """The processes of the tray, the daemon and its workers, once the first two are up."""

    def find():
        try:
            with Client() as client:
                daemon = client.call("status")["pid"]
            tray = int(places.daemon_file().with_name("tray.lock").read_bytes().split()[0])
        except (DaemonUnavailable, OSError, IndexError):
            return None
        return [psutil.Process(tray), psutil.Process(daemon), *workers_of(psutil.Process(daemon))]

    return wait_until(find, PATIENCE_S)


def running_with_a_worker():
    running()
    with Client() as client:
        client.call("warm_up")
        wait_until(lambda: client.call("status")["loaded"], PATIENCE_S)
    processes = running()
    assert len(processes) > 2
    return processes


def console_windows():
    user32, found, window = ctypes.windll.user32, set(), 0
    for kind in ("ConsoleWindowClass", "CASCADIA_HOSTING_WINDOW_CLASS", "WineConsoleClass"):
        while window := user32.FindWindowExW(0, window, kind, None):
            found |= {window} if user32.IsWindowVisible(window) else set()
    return found


def have_ended(processes):
    return not psutil.wait_procs(processes, timeout=10)[1]


def what_the_user_has():
    return snapshot(SONGS), places.settings_file().read_bytes()


def assert_removed():
    assert not is_locked() and not SHORTCUT.exists()
    assert registry(RUN_KEY, "Lanesmith") is registry(VERB_KEY) is None
    assert registry(APPS_LIST_KEY, "DisplayName") is None


def test_the_script_installs_in_an_awkward_place():
    assert " " in str(FOLDER) and not str(FOLDER).isascii()
    assert "installed. Its command is" in run_script("--no-start")
    assert r"Scripts\pythonw.exe" in registry(RUN_KEY, "Lanesmith")


def test_a_tray_started_from_explorer_lets_go_of_the_folder():
    folder = make_mapset(GAME / "消す set")
    right_click(folder)
    wait_until(lambda: generated_in(folder), PATIENCE_S)
    wait_until(lambda: shutil.rmtree(folder, ignore_errors=True) or not folder.exists(), 10)
    assert running()


def test_setup_takes_over_the_scripts_install_while_it_runs():
    old, before = running_with_a_worker(), what_the_user_has()
    run(SETUP, "/S", "/NOSTART")
    assert have_ended(old) and what_the_user_has() == before
    assert {path.name for path in FOLDER.iterdir()} == {
        *("Licences.txt", "Scripts", "Uninstall.exe", "lanesmith-setup.json", "runtime")
    }
    assert list(FOLDER.parent.glob("Lanesmith*")) == [FOLDER]
    assert registry(RUN_KEY, "Lanesmith").startswith(f'"{FOLDER}\\runtime\\pythonw.exe"')
    assert registry(APPS_LIST_KEY, "DisplayVersion") == version("lanesmith")
    assert SHORTCUT.exists()


def test_it_holds_the_notices_of_its_parts():
    notices = (FOLDER / "Licences.txt").read_text("utf-8")
    for part in ("torch 2", "python 3", "vc14_runtime", "Intel-oneMKL"):
        assert f"\n{part}" in notices
    # bundled-libraries.txt counts on other packages for these texts.
    for words in (
        *("Version 2, June 1991", "Version 2.1, February 1999", "GCC RUNTIME LIBRARY EXCEPTION"),
        *("VideoLAN and dav1d authors", "= freetype-", "= harfbuzz-", "= libwebp-"),
    ):
        assert words in notices


def test_its_command_works_whatever_other_python_the_user_has(tmp_path):
    (tmp_path / "numpy.py").write_text("raise ImportError('the wrong NumPy')")
    report = run(command_in(FOLDER), "doctor", PYTHONPATH=str(tmp_path), PYTHONHOME=str(tmp_path))
    assert "+cpu" in report and "Qt is ready" in report


def test_trimming_left_what_the_rarer_commands_need():
    python = FOLDER / "runtime/python.exe"
    run(python, "-c", "import lanesmith.drawing, lanesmith.evaluation.trial, numpy.testing")
    run(python, "-c", "import lanesmith.evaluation.tell_apart")
    assert run(python, "-X", "utf8", "-m", "pip", "--version").startswith("pip ")


def test_the_tray_generates():
    folder, consoles = make_mapset(SONGS / "1 歌手 - 100% 曲"), console_windows()
    right_click(folder)
    wait_until(lambda: generated_in(folder), PATIENCE_S)
    (chart,) = generated_in(folder)
    assert (chart.keys, chart.stars) == (4, pytest.approx(2, abs=0.4))
    assert all(Path(process.exe()).is_relative_to(FOLDER) for process in running())
    assert console_windows() <= consoles


def test_the_daemon_generates_from_a_bare_song():
    song = GAME / "歌手 - 新しい 曲.mp3"
    song.write_bytes(song_bytes())
    with Client() as client:
        asked = [Difficulty(keys=7, stars=3)]
        made = client.request(Generate(source=song, into=SONGS, difficulties=asked))
    (chart,) = generated_in(made.location)
    assert made.location.parent == SONGS
    assert (chart.keys, chart.stars) == (7, pytest.approx(3, abs=0.4))


def test_upgrading_over_a_running_tray():
    old, before = running_with_a_worker(), what_the_user_has()
    dropped = FOLDER / "runtime/Lib/site-packages/only_in_the_old_version.py"
    dropped.touch()
    (FOLDER / "my notes.txt").write_text("mine")
    with Client() as client:
        changes = client.call("history")["changes"]
    run(SETUP, "/S")
    assert have_ended(old) and not dropped.exists()
    assert running() and what_the_user_has() == before
    with Client() as client:
        assert changes and client.call("history")["changes"] == changes


def test_uninstalling_from_the_list_of_apps():
    old, before = running_with_a_worker(), what_the_user_has()
    subprocess.run(registry(APPS_LIST_KEY, "QuietUninstallString"), check=True)
    # The uninstaller carries on from a copy of itself.
    wait_until(lambda: list(FOLDER.iterdir()) == [FOLDER / "my notes.txt"], PATIENCE_S)
    assert_removed()
    assert have_ended(old) and what_the_user_has() == before


def test_the_script_takes_over_from_setup_and_removes_all():
    before = what_the_user_has()
    run(SETUP, "/S")
    old = running()
    run_script()
    assert have_ended(old) and not (FOLDER / "runtime").exists()
    assert registry(APPS_LIST_KEY, "DisplayName") is None
    (FOLDER / "my notes.txt").unlink()
    old = running()
    run_script("--remove")
    assert_removed()
    assert have_ended(old) and not FOLDER.exists() and what_the_user_has() == before
