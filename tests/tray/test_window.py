"""The window and the menu off screen, in this process, against one real daemon."""

import hashlib
import os
import shutil
import time
import zipfile

import pytest

from lanesmith.settings import load_settings, update_settings
from lanesmith.tray.preferences import Preferences
from lanesmith_osu import lazer
from lanesmith_osu.beatmap import Beatmap
from lanesmith_protocol.daemon import LibrarySet
from tests.helpers import HUMAN_CHART, make_mapset, running_daemon, snapshot, song_bytes
from tests.tray.tosu_stand_in import TosuStandIn

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from lanesmith.tray import theme
from lanesmith.tray.controller import Controller
from lanesmith.tray.instance import Order
from lanesmith.tray.settings_dialog import SettingsDialog
from lanesmith.tray.source_picker import set_choice

AWKWARD_TITLE = "R&B <b>bold</b>"


@pytest.fixture(scope="module")
def app():
    made = QApplication.instance() or QApplication(["lanesmith", "-platform", "offscreen"])
    theme.dress(made)
    return made


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    root = tmp_path_factory.mktemp("tray")
    make_mapset(root / "Songs/1 awkward", title=AWKWARD_TITLE)
    make_mapset(root / "Songs/2 findable", title="Needle", mode=0)
    with running_daemon(root / "home", root / "Songs") as running:
        yield running


@pytest.fixture
def game(monkeypatch, home):
    with TosuStandIn() as stand_in:
        monkeypatch.setenv("LANESMITH_TOSU", stand_in.address)
        yield stand_in


@pytest.fixture
def tray(app, daemon, game, user, monkeypatch):
    monkeypatch.setenv("LANESMITH_HOME", str(daemon.home))
    monkeypatch.setattr(lazer, "find_executable", lambda: None)
    update_settings(keys=[4], stars=[2.0], difficulties=[], auto_fill=False, songs="")
    Preferences(welcomed=True).save()
    controller = Controller()
    controller.start(Order(kind="window"))
    until(lambda: controller.window.picker.sources() and len(controller.window.rows.rows) == 1)
    yield controller
    controller.close()
    controller.window.hide()


def until(condition):
    deadline = time.monotonic() + 180
    while not (result := condition()):
        assert time.monotonic() < deadline
        QApplication.processEvents()
        time.sleep(0.02)
    return result


def outcome_of(tray, action):
    outcomes = []
    tray.jobs.finished.connect(outcomes.append)
    action()
    until(lambda: outcomes and not tray.window.busy)
    assert tray.window.text.text() == outcomes[-1].text
    return outcomes[-1]


def drop(window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *keys))


def ours(folder):
    return [chart for chart in map(Beatmap.read, folder.glob("*.osu")) if chart.is_generated]


def stored_in_lazer(mapset, user, game):
    """Puts a set in a store as lazer keeps it, and selects it."""
    store, names = user / "osu/files", []
    for name in (HUMAN_CHART, "audio.mp3", "bg.jpg"):
        digest = hashlib.sha256((mapset / name).read_bytes()).hexdigest()
        names.append(os.path.join(digest[0], digest[:2], digest))  # noqa: PTH118
        (store / names[-1]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(mapset / name, store / names[-1])
    game.select(store, "", *names, client="lazer")
    return store


def test_a_searched_set_gets_each_rows_keys_stars_and_style(tray, daemon):
    window, folder = tray.window, daemon.songs / "2 findable"
    QTest.keyClicks(window.picker.search, "needle")
    until(lambda: window.picker.list.topLevelItemCount() == 1)
    window.add.click()
    second = window.rows.rows[1]
    second.keys.setCurrentText("7K")
    second.preset.setCurrentText("Chordjack")
    second.axes["ln"].box.setChecked(True)
    second.axes["ln"].slider.setValue(0)

    outcome = outcome_of(tray, window.generate.click)
    four, seven = sorted(ours(folder), key=lambda chart: chart.keys)
    assert (four.keys, seven.keys) == (4, 7)
    assert "chordjack" in seven.tags and "chordjack" not in four.tags
    assert not seven.notes.is_hold.any()
    assert outcome.text.splitlines()[:2] == [
        f"Made 2 difficulties: 4K {four.stars:.1f}★; 7K {seven.stars:.1f}★.",
        "Press F5 in osu! to refresh song select.",
    ]


def test_the_list_shows_each_sets_stars_and_the_menu_translates(tray, daemon, game):
    folder = make_mapset(daemon.songs / "3 rated", title="Rated")
    listing = tray.window.picker.list

    def detail():
        return listing.topLevelItemCount() == 1 and listing.topLevelItem(0).text(1)

    QTest.keyClicks(tray.window.picker.search, "rated")
    four = f"4K {Beatmap.read(folder / HUMAN_CHART).stars:.1f}★"
    until(lambda: detail() == four)
    game.select(daemon.songs, folder.name, HUMAN_CHART)
    (item,) = (each for each in tray.menu.translate.actions() if "7K" in each.text())
    assert "Made 1 difficulty: 7K" in outcome_of(tray, item.trigger).text
    (made,) = ours(folder)
    assert (made.keys, "Mapper" in made.creator) == (7, True)
    until(lambda: detail() == f"{four}  7K {made.stars:.1f}★")


def test_the_options_reach_generating_and_translating(tray, daemon, game):
    folder = make_mapset(daemon.songs / "4 faster", title="Faster")
    game.select(daemon.songs, folder.name, HUMAN_CHART)
    dialog, window = tray.translate_dialog, tray.window
    dialog.stars.setText("many")
    dialog.translate.click()
    assert "numbers" in dialog.problem.text()
    dialog.stars.setText("1.5, 2")
    dialog.options.hp.setValue(0)
    assert "Made 2 difficulties" in outcome_of(tray, dialog.translate.click).text
    assert [chart.fields["HPDrainRate"] for chart in ours(folder)] == ["0", "0"]
    drop(window, folder)
    window.options.rate.setValue(1.25)
    window.options.od.setValue(9.1)
    window.rows.rows[0].follow.setCurrentText("The drums")
    outcome_of(tray, window.generate.click)
    (fast,) = (chart for chart in ours(folder) if chart.rate == 1.25)
    assert fast.fields["OverallDifficulty"] == "9.1" and "follow=drums" in fast.tags


def test_a_long_ladder_is_shortened_and_whole_in_its_tooltip(tmp_path):
    stars = {4: [float(each) for each in range(1, 9)], 7: [2.04]}
    names = {"artist": "", "title": "", "creator": ""}
    found = LibrarySet(folder=tmp_path, **names, added=0, charts=9, keys=[4, 7], stars=stars)
    assert set_choice(found).detail == "4K 1.0…8.0★  7K 2.0★"
    assert set_choice(found).full_detail == "4K 1.0 2.0 3.0 4.0 5.0 6.0 7.0 8.0★  7K 2.0★"


def test_saved_defaults_are_a_ladder_where_they_can_be(tray):
    window = tray.window
    window.add.click()
    window.save.click()
    until(lambda: tray.link.snapshot.settings.stars == [2.0, 3.0])
    assert load_settings().difficulties == []
    window.rows.rows[1].preset.setCurrentText("Long notes")
    window.rows.rows[1].axes["jack"].box.setChecked(True)
    wanted = window.rows.difficulties()
    window.save.click()
    until(lambda: load_settings().difficulties)
    assert [d.model_dump() for d in load_settings().difficulties] == [
        d.model_dump() for d in wanted
    ]


def test_a_dropped_song_becomes_a_set_in_the_songs_folder(tray, daemon, tmp_path):
    song = tmp_path / "Someone - Dropped.mp3"
    song.write_bytes(song_bytes())
    drop(tray.window, song)
    outcome = outcome_of(tray, tray.window.generate.click)
    assert outcome.place.parent == daemon.songs
    assert len(ours(outcome.place)) == 1


def test_recent_sets_are_plain_text_and_one_click(tray, daemon):
    def item():
        return next((a for a in tray.menu.generate.actions() if "bold" in a.text()), None)

    assert until(item).text() == "Test Artist - R&&B <b>bold</b>"
    outcome_of(tray, item().trigger)
    assert len(ours(daemon.songs / "1 awkward")) == 1
    assert AWKWARD_TITLE in tray.window.title.text()
    assert tray.window.title.textFormat() == Qt.TextFormat.PlainText


def test_cancel_stops_the_running_job_and_the_waiting_ones(tray, mapset):
    before = snapshot(mapset)
    for _ in range(11):
        tray.window.add.click()

    def cancel_under_way():
        reports = []
        tray.jobs.changed.connect(reports.append)
        tray.generate([mapset, mapset], tray.window.rows.difficulties())
        until(lambda: reports[-1].message != "Starting")
        tray.menu.cancel.trigger()

    assert outcome_of(tray, cancel_under_way).title == "Cancelled"
    assert snapshot(mapset) == before


def test_errors_are_short_and_plain(tray, tmp_path, mapset, human, monkeypatch):
    broken = tmp_path / "broken.mp3"
    broken.write_text("not audio")
    outcome = outcome_of(tray, lambda: tray.generate([broken]))
    assert outcome.failed and outcome.text.startswith("the file is not audio")
    assert "doesn't see osu!" in outcome_of(tray, tray.menu.selected.trigger).text

    QApplication.clipboard().setText("00:05:000 - ")
    tray.menu.regenerate.trigger()
    assert "Select notes" in tray.window.text.text()
    QApplication.clipboard().setText("00:00:005 (5|0,9|1) - ")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(human), ""))
    assert "aren't in this difficulty" in outcome_of(tray, tray.menu.regenerate.trigger).text
    assert ours(mapset) == []


def test_lazer_gets_an_archive_that_replaces_nothing(tray, mapset, user, game):
    store = stored_in_lazer(mapset, user, game)
    before = snapshot(store)
    outcome = outcome_of(tray, tray.menu.selected.trigger)
    assert outcome.place.parent == user / "Downloads" and "into osu!lazer" in outcome.text
    with zipfile.ZipFile(outcome.place) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith(".osu"))
        chart = Beatmap.parse(archive.read(name))
        assert chart.audio_filename.endswith(".mp3")
        assert archive.read(chart.audio_filename) == song_bytes()
        assert archive.read(chart.background_filename) == (mapset / "bg.jpg").read_bytes()
    assert (chart.fields["BeatmapID"], chart.fields["BeatmapSetID"]) == ("0", "-1")
    assert snapshot(store) == before


def test_lazers_external_edit_of_a_local_set_is_written_into(tray, mapset, human, user, game):
    human.write_bytes(human.read_bytes().replace(b"ID:4321", b"ID:0").replace(b"ID:1234", b"ID:-1"))
    stored_in_lazer(mapset, user, game)
    lent = shutil.copytree(mapset, user / "temp" / ("5e" * 32))
    outcome = outcome_of(tray, tray.menu.selected.trigger)
    assert len(ours(lent)) == 1
    assert "Finish the external edit" in outcome.text


def test_the_menu_and_the_settings_follow_each_other(tray):
    tray.menu.auto_fill.trigger()
    until(lambda: load_settings().auto_fill and tray.link.snapshot.state.auto_fill)
    update_settings(auto_fill=False)
    until(lambda: not tray.menu.auto_fill.isChecked())
    until(lambda: tray.menu.device.text().startswith("Device: "))


def test_the_models_unload_as_the_dialog_says_and_the_menu_wakes_them(tray, client):
    def set_idle_minutes(minutes):
        dialog = SettingsDialog(tray.link)
        until(dialog.save.isEnabled)
        dialog.idle_minutes.setValue(minutes)
        dialog.save.click()
        until(lambda: dialog.result() and load_settings().idle_minutes == minutes)

    until(lambda: client.call("status")["loaded"])
    set_idle_minutes(0.01)
    until(lambda: not client.call("status")["loaded"])
    set_idle_minutes(0)
    tray.menu.aboutToShow.emit()
    until(lambda: client.call("status")["loaded"])


def test_the_editor_opens_with_a_ticket(tray, daemon, monkeypatch, lanesmith, human):
    opened = []
    monkeypatch.setattr("webbrowser.open", lambda url: opened.append(url) or True)
    tray.menu.editor.trigger()
    until(lambda: opened)
    assert daemon.token not in lanesmith("edit", human).out
    assert len(opened) == 2 and "Mapper" in opened[1]
    assert all(
        f"127.0.0.1:{daemon.port}/#token=" in url and daemon.token not in url for url in opened
    )
    assert "no such file" in lanesmith("edit", human.with_name("gone.osu")).err


def test_the_first_start_asks_for_a_game_that_it_cannot_find(app, user, tmp_path):
    update_settings(port=0)
    (tmp_path / "osu!/Songs").mkdir(parents=True)
    first, of_earlier_tests = Controller(), set(app.topLevelWidgets())
    first.start(Order())
    try:
        (dialog,) = until(
            lambda: [
                widget
                for widget in set(app.topLevelWidgets()) - of_earlier_tests
                if isinstance(widget, SettingsDialog)
            ]
        )
        until(dialog.save.isEnabled)
        dialog.songs.setText(str(tmp_path / "nowhere"))
        dialog.save.click()
        assert "no such folder" in dialog.problem.text()
        dialog.songs.setText(f'"{tmp_path / "osu!"}"')
        dialog.save.click()
        until(lambda: first.link.snapshot.state.songs == tmp_path / "osu!/Songs")
        assert Preferences.load().welcomed
    finally:
        first.close()
