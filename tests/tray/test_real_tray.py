"""The tray as a player meets it: its own process, a tray host, a mouse and a keyboard."""

import subprocess
import sys
from pathlib import Path

import pytest

from lanesmith.instance import is_locked
from lanesmith.launching import stop_daemon
from lanesmith.settings import update_settings
from lanesmith.tray.preferences import Preferences
from lanesmith_installer.entries import tray_command
from lanesmith_installer.qt_needs import tray_obstacle
from lanesmith_osu.beatmap import Beatmap
from lanesmith_protocol.client import Client
from tests.helpers import copied_notes, make_mapset, snapshot
from tests.tray.tosu_stand_in import TosuStandIn
from tests.tray.x_desktop import MISSING, XDesktop, wait_for

pytestmark = pytest.mark.skipif(bool(MISSING), reason=f"needs {', '.join(MISSING)}")
TRAY = tray_command(Path(sys.executable))


@pytest.fixture
def game(user, monkeypatch):
    with TosuStandIn() as stand_in:
        monkeypatch.setenv("LANESMITH_TOSU", stand_in.address)
        yield stand_in


@pytest.fixture
def desktop(game, songs, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    if obstacle := tray_obstacle():
        pytest.skip(". ".join(obstacle))
    update_settings(port=0, songs=str(songs), stars=[2.0])
    Preferences(welcomed=True).save()
    with XDesktop() as started:
        yield started
    stop_daemon()


def charts(folder):
    return set(folder.glob("*.osu"))


def choose(desktop, keys):
    """Right-clicks the icon and presses the items' keys. Returns once a notification shows."""
    menu = desktop.open_menu()
    desktop.xdotool("sleep", 0.5, "type", "--delay", 200, keys)
    wait_for(lambda: menu not in desktop.ours(), "the menu to close")
    dismiss_notification(desktop)


def dismiss_notification(desktop):
    notification = wait_for(lambda: desktop.ours() - {desktop.tray_icon()}, "a notification").pop()
    desktop.click(
        notification, desktop.geometry(notification)["WIDTH"] - 17, 17
    )  # its close button
    wait_for(lambda: notification not in desktop.ours(), "the notification to close")


def test_from_a_click_to_files_in_the_songs_folder(desktop, game, songs, mapset, human):
    other = make_mapset(songs / "other")
    before = snapshot(mapset)
    game.select(songs, mapset.name, human.name)
    desktop.env |= dict.fromkeys(("http_proxy", "https_proxy"), "http://" + game.address)
    desktop.env |= {"no_proxy": "", "NO_PROXY": ""}
    desktop.start_tray_host()
    tray = desktop.start(*TRAY, stderr=None)

    choose(desktop, "gs")  # Generate difficulties, Selected in osu!
    (made,) = charts(mapset) - {human}
    generated = made.read_bytes()
    chart = Beatmap.read(made)
    assert (chart.keys, chart.is_generated) == (4, True)
    assert chart.stars == pytest.approx(2.0, abs=0.3)

    game.select(songs, mapset.name, made.name)
    notes = zip(chart.notes.start.tolist(), chart.notes.lane.tolist(), strict=True)
    desktop.copy(copied_notes(note for note in notes if 5000 < note[0] < 15_000))
    choose(desktop, "r")  # Regenerate the copied section
    assert made.read_bytes() != generated
    choose(desktop, "u")  # Undo
    assert made.read_bytes() == generated
    choose(desktop, "u")
    assert snapshot(mapset) == before

    # The file manager's entry: a second launch hands its folder over, and exits.
    subprocess.run([*TRAY, "--", other.name], cwd=songs, env=desktop.env, check=True, timeout=60)
    dismiss_notification(desktop)
    assert len(charts(other)) == 2

    desktop.open_menu()
    desktop.xdotool("key", "q")
    assert tray.wait(30) == 0
    wait_for(lambda: not is_locked(), "the daemon to end with the tray")


def test_without_a_tray_the_window_opens_and_others_daemons_stay(desktop, daemon):
    tray = desktop.start(*TRAY, stderr=None)
    (window,) = wait_for(lambda: desktop.windows("--name", "^Lanesmith$"), "the window")
    desktop.xdotool("windowactivate", "--sync", window, "key", "alt+F4")
    assert tray.wait(30) == 0
    with Client() as client:
        assert client.call("status")["pid"] == daemon.process.pid
