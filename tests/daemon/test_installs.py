import getpass
import sys

import pytest

from lanesmith_osu import installs

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="would find a real install")


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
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
        ".local/share/osu-wine",
        ".wine/drive_c/users/someone/AppData/Local/osu!",
        "System Applications/osu!.app/Contents/Resources/drive_c/osu!",
        ".osu",
    ],
)
def test_the_usual_places(user, place):
    songs = folder(user / place / "Songs")
    assert installs.find_songs() == songs


def test_osu_winello_names_its_folder(user):
    songs = folder(user / "games/おす/Songs")
    (folder(user / ".local/share/osuconfig") / "osupath").write_text(f"{songs.parent}\n", "utf-8")
    assert installs.find_songs() == songs


@pytest.mark.parametrize(
    ("setting", "place"),
    [
        (r"maps\mania", ".wine/drive_c/osu!/maps/mania"),
        (r"C:\My Songs", ".wine/drive_c/My Songs"),
        (r"D:\曲", "second disk/曲"),
    ],
)
def test_a_moved_songs_folder(user, setting, place):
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
        windows.setitem(sys.modules, "winreg", registry)
        windows.setattr(sys, "platform", "win32")
        without_key = installs.find_songs()
        registry.command = f'"{chosen.parent}/osu!.exe" "%1"'
        assert (without_key, installs.find_songs()) == (usual, chosen)
