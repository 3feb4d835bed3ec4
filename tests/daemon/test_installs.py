import getpass
import sys

import pytest

from lanesmith_osu import installs
from lanesmith_osu.installs import OPEN_COMMAND_KEYS

not_windows = pytest.mark.skipif(sys.platform == "win32", reason="about Wine or macOS")
windows_only = pytest.mark.skipif(sys.platform != "win32", reason="about Windows")


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setattr(installs, "OPEN_COMMAND_KEYS", ())  # they would name a real install
    monkeypatch.setattr(installs, "MAC_APPLICATIONS", tmp_path / "System Applications")
    for name in ("XDG_DATA_HOME", "WINEPREFIX", "LOCALAPPDATA"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


def folder(path):
    path.mkdir(parents=True)
    return path


def test_nothing_is_found_without_the_game():
    assert installs.find_stable() is None and installs.find_songs() is None


@pytest.mark.parametrize(
    "place",
    [
        pytest.param(".local/share/osu-wine", marks=not_windows),
        pytest.param(".wine/drive_c/users/someone/AppData/Local/osu!", marks=not_windows),
        pytest.param(f"System Applications/{installs.MAC_WRAPPER}", marks=not_windows),
        pytest.param("AppData/Local/osu!", marks=windows_only),
        ".osu",
    ],
)
def test_the_usual_places(user, place):
    songs = folder(user / place / "Songs")
    assert installs.find_songs() == songs


@not_windows
def test_osu_winello_names_its_folder(user):
    songs = folder(user / "games/おす/Songs")
    (folder(user / ".local/share/osuconfig") / "osupath").write_text(f"{songs.parent}\n", "utf-8")
    assert installs.find_songs() == songs


@pytest.mark.parametrize("is_relative", [True, False])
def test_a_songs_folder_that_the_settings_name(user, is_relative):
    game = folder(user / ".osu")
    songs = folder(game / "譜面 2/mania")
    # Wine has the whole disk on Z:.
    setting = r"譜面 2\mania" if is_relative else songs if songs.drive else f"Z:{songs}"
    (game / "osu!.cfg").touch()
    (game / "osu!.player.cfg").write_text(f"BeatmapDirectory = {setting}\n", "utf-8")
    assert installs.find_songs() == songs


@not_windows
@pytest.mark.parametrize(
    ("setting", "place"),
    [
        (r"maps\mania", ".wine/drive_c/osu!/maps/mania"),
        (r"C:\My Songs", ".wine/drive_c/My Songs"),
        (r"D:\曲", "second disk/曲"),
    ],
)
def test_a_moved_songs_folder_under_wine(user, setting, place):
    game = folder(user / ".wine/drive_c/osu!")
    songs = folder(user / place)
    (folder(user / ".wine/dosdevices") / "d:").symlink_to(user / "second disk")
    (game / "osu!.cfg").touch()
    config = f"\ufeffUsername = x\r\nBeatmapDirectory = {setting}\r\nVolume = 3\r\n"
    (game / "osu!.wineuser.cfg").write_bytes(config.encode())
    assert installs.find_songs() == songs


def test_windows_asks_the_registry_and_then_local_app_data(user, monkeypatch):
    class Registry:
        HKEY_CLASSES_ROOT = None
        command = None

        def QueryValue(self, _, key):
            if key != r"osu!\Shell\Open\Command" or not self.command:
                raise FileNotFoundError
            return self.command

    registry = Registry()
    usual, chosen = folder(user / "AppData/Local/osu!/Songs"), folder(user / "Games/osu!/Songs")
    (chosen.parent / f"osu!.{getpass.getuser()}.cfg").write_text("BeatmapDirectory = Songs\n")
    with monkeypatch.context() as windows:
        windows.setattr(installs, "OPEN_COMMAND_KEYS", OPEN_COMMAND_KEYS)
        windows.setitem(sys.modules, "winreg", registry)
        windows.setattr(sys, "platform", "win32")
        without_key = installs.find_songs()
        registry.command = f'"{chosen.parent}/osu!.exe" "%1"'
        assert (without_key, installs.find_songs()) == (usual, chosen)
