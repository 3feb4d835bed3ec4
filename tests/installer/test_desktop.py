import json
import plistlib
import shutil
import subprocess
import sys
import uuid
from pathlib import Path, PureWindowsPath

import pytest

from lanesmith_installer import desktop, linux, macos, windows, windows_shell
from lanesmith_installer.entries import RegistryValue, Shortcut, tray_command

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="about Linux and macOS")
AWKWARD = "a 'b' \"c\" $HOME `id` 歌"


@pytest.fixture
def user(tmp_path, monkeypatch):
    """An empty home folder, in which Lanesmith keeps its record too."""
    folder = tmp_path / "user"
    folder.mkdir()
    for name in ("HOME", "USERPROFILE", "APPDATA"):
        monkeypatch.setenv(name, str(folder))
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LANESMITH_HOME", str(folder / "state/lanesmith"))
    return folder


@pytest.fixture
def echoing_tray(tmp_path):
    """A command, at an awkward path, that prints the arguments it gets."""
    script = tmp_path / AWKWARD / "tray.py"
    script.parent.mkdir()
    script.write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    return [sys.executable, str(script)]


def arguments_from(*command):
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_uninstall_removes_exactly_what_install_added(user, platform):
    (user / ".config/autostart").mkdir(parents=True)
    (user / "Library").mkdir()
    (user / "Library/theirs").write_text("kept")
    before = tree(user)
    entries = desktop.planned_entries(platform)
    assert {e.purpose for e in entries} == {"start at login", "menu entry", "file manager entry"}
    for _ in range(2):
        assert desktop.install(entries) == []
    assert all(entry.path.read_bytes() == entry.content for entry in entries)
    assert desktop.uninstall() == len(entries)
    assert tree(user) == before
    assert desktop.uninstall() == 0


def test_other_files_survive_both(user):
    theirs = user / ".local/share/nautilus/scripts/Generate difficulties"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("their own script")
    assert desktop.install(desktop.planned_entries("linux")) == [theirs]
    later = [user / ".config/autostart/other.desktop", user / "state/lanesmith/settings.toml"]
    for path in later:
        path.touch()
    desktop.uninstall()
    assert {path for path in user.rglob("*") if path.is_file()} == {theirs, *later}
    assert theirs.read_text() == "their own script"


@posix_only
def test_the_file_manager_script_passes_names_untouched(user, echoing_tray):
    desktop.install(linux.entries(echoing_tray))
    script = user / ".local/share/nautilus/scripts/Generate difficulties"
    assert arguments_from(script, "--quit", AWKWARD) == ["--", "--quit", AWKWARD]


@pytest.mark.skipif(
    not (shutil.which("gio") and shutil.which("desktop-file-validate")),
    reason="needs libglib2.0-bin and desktop-file-utils",
)
def test_desktop_files_are_valid_and_launch(user, echoing_tray):
    desktop.install(linux.entries(echoing_tray))
    expected = {
        ".config/autostart": ["--at-login"],
        ".local/share/applications": ["--window"],
        ".local/share/Thunar/sendto": ["--"],
    }
    for folder, arguments in expected.items():
        file = user / folder / "lanesmith.desktop"
        subprocess.run(["desktop-file-validate", file], check=True)
        assert arguments_from("gio", "launch", file) == arguments


@posix_only
def test_what_macos_gets(user, echoing_tray):
    desktop.install(macos.entries(echoing_tray))
    agent = plistlib.loads((user / "Library/LaunchAgents/local.lanesmith.tray.plist").read_bytes())
    assert agent["RunAtLoad"]
    assert arguments_from(*agent["ProgramArguments"]) == ["--at-login"]

    app = user / "Applications/Lanesmith.app/Contents"
    bundle = plistlib.loads((app / "Info.plist").read_bytes())
    assert (app / "Resources" / bundle["CFBundleIconFile"]).read_bytes().startswith(b"icns")
    assert (app / "MacOS" / bundle["CFBundleExecutable"]).stat().st_mode & 0o100

    workflow = user / "Library/Services/Generate difficulties.workflow/Contents/document.wflow"
    step = plistlib.loads(workflow.read_bytes())["actions"][0]["action"]["ActionParameters"]
    script = step["COMMAND_STRING"].removesuffix(">/dev/null 2>&1 &")
    assert arguments_from(step["shell"], "-c", script, "-", AWKWARD) == ["--", AWKWARD]


def test_what_windows_gets(user):
    tray = tray_command(PureWindowsPath(r"C:\Users\Zoë Ko\Lanesmith\Scripts\python.exe"))
    run = r'"C:\Users\Zoë Ko\Lanesmith\Scripts\pythonw.exe" -P -m lanesmith.tray'
    entries = windows.entries(tray)
    values = {(e.key, e.name): e.value for e in entries if isinstance(e, RegistryValue)}
    login = values[r"Software\Microsoft\Windows\CurrentVersion\Run", "Lanesmith"]
    assert login == f"{run} --at-login"
    for kind in ("Directory", r"SystemFileAssociations\.osz", r"SystemFileAssociations\.mp3"):
        verb = rf"Software\Classes\{kind}\shell\Lanesmith"
        assert values[verb, "MUIVerb"] == "Generate difficulties"
        assert Path(values[verb, "Icon"]).is_file()
        assert values[rf"{verb}\command", ""] == f'{run} -- "%1"'
    (shortcut,) = (entry for entry in entries if isinstance(entry, Shortcut))
    assert shortcut.path == user / "Microsoft/Windows/Start Menu/Programs/Lanesmith.lnk"
    assert shortcut.command == [*tray, "--window"]


@pytest.mark.skipif(sys.platform != "win32", reason="about Windows' registry and shortcuts")
def test_a_real_key_and_shortcut_come_and_go(user):
    key = rf"Software\Lanesmith test {uuid.uuid4()}\shell\歌"
    missing = windows_shell.missing_keys(key)
    shortcut = Shortcut("", user / "歌 a/Lanesmith.lnk", [sys.executable, "曲 b"], Path("a.ico"))
    desktop.install([RegistryValue("", key, "", "値"), shortcut])
    assert len(missing) == 3 and windows_shell.missing_keys(key) == []
    assert '"曲 b"'.encode("utf-16-le") in shortcut.path.read_bytes()
    assert desktop.uninstall() == 2
    assert windows_shell.missing_keys(key) == missing and tree(user) == {}


def test_windows_uninstall_leaves_other_programs_keys(user, monkeypatch):
    shell = r"Software\Classes\Directory\shell"
    registry = {windows.RUN_KEY: {"Other": "x"}, rf"{shell}\Other": {}}

    def chain(key):
        return [key, *map(str, PureWindowsPath(key).parents[:-1])]

    def set_value(key, name, value):
        for part in chain(key):
            registry.setdefault(part, {})
        registry[key][name] = value

    def delete_key_if_empty(key):
        if not registry[key] and not any(other.startswith(key + "\\") for other in registry):
            del registry[key]

    registry |= {parent: {} for key in registry for parent in chain(key)[1:]}
    before = json.dumps(registry, sort_keys=True)
    for name, stand_in in {
        "missing_keys": lambda key: [part for part in chain(key) if part not in registry],
        "set_value": set_value,
        "delete_value": lambda key, name: registry[key].pop(name),
        "delete_key_if_empty": delete_key_if_empty,
        "write_shortcut": lambda path, *_: path.touch(),
    }.items():
        monkeypatch.setattr(windows_shell, name, stand_in)
    for _ in range(2):
        desktop.install(desktop.planned_entries("win32"))
    assert registry[rf"{shell}\Lanesmith"]["MUIVerb"] == "Generate difficulties"
    desktop.uninstall()
    assert json.dumps(registry, sort_keys=True) == before
    assert tree(user) == {}
