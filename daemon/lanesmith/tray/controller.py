"""Joins the menu and the window to the daemon."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication, QFileDialog, QSystemTrayIcon

from lanesmith.tray import actions, theme
from lanesmith.tray.actions import Outcome
from lanesmith.tray.browser import open_editor
from lanesmith.tray.chart_options import TranslateDialog
from lanesmith.tray.instance import Order
from lanesmith.tray.jobs import Activity, Job, Jobs
from lanesmith.tray.link import Link, Snapshot
from lanesmith.tray.menu import Menu
from lanesmith.tray.preferences import Preferences
from lanesmith.tray.settings_dialog import SettingsDialog
from lanesmith.tray.source_picker import IN_GAME, Source, choose_files, choose_folder
from lanesmith.tray.window import Window
from lanesmith_osu import lazer
from lanesmith_protocol.daemon import AutoFilled, SetSettings
from lanesmith_protocol.values import Difficulty

LOGIN_GRACE_MS = 20_000  # at login, the panel may start after us
NOTIFICATION_MS = 10_000
COPY_FIRST = "Select notes in osu!'s editor and press Ctrl+C, then choose this again."


class Controller(QObject):
    def __init__(self) -> None:
        super().__init__()
        self.link = Link()
        self.jobs = Jobs(self.link.open_client)
        self.menu = Menu()
        self.window = Window(self.link, self.menu)
        self.translate_dialog = TranslateDialog()
        self.icon = QSystemTrayIcon(theme.icon(), self)
        self.icon.setContextMenu(self.menu)
        self._settings_dialog: SettingsDialog | None = None
        self._welcomed = Preferences.load().welcomed
        self._problems: list[str] = []

        menu = self.menu
        menu.aboutToShow.connect(self.link.refresh)
        menu.aboutToShow.connect(self.link.warm_up)
        menu.source_chosen.connect(lambda source: self.generate([source]))
        menu.translation_chosen.connect(lambda keys: self.translate({"keys": keys}))
        menu.translate_options.triggered.connect(self.translate_dialog.show)
        self.translate_dialog.asked.connect(self.translate)
        menu.search.triggered.connect(self.window.present)
        menu.file.triggered.connect(lambda: self.generate(choose_files(None)))
        menu.folder.triggered.connect(lambda: self.generate(choose_folder(None)))
        menu.options.triggered.connect(self.window.present)
        menu.cancel.triggered.connect(self.jobs.cancel)
        menu.regenerate.triggered.connect(self.regenerate)
        menu.undo.triggered.connect(self.undo)
        menu.auto_fill.triggered.connect(self.set_auto_fill)
        menu.editor.triggered.connect(self.open_editor)
        menu.settings.triggered.connect(lambda: self.open_settings())
        menu.quit.triggered.connect(QApplication.exit)
        self.window.generate_asked.connect(self.generate)
        self.window.cancel_asked.connect(self.jobs.cancel)
        self.window.closed.connect(self._quit_without_tray)
        self.icon.activated.connect(self._clicked)
        self.icon.messageClicked.connect(self.window.present)
        self.link.changed.connect(self._show_snapshot)
        self.link.failed.connect(self._show_failure)
        self.link.auto_filled.connect(self._show_auto_filled)
        self.jobs.changed.connect(self._show_activity)
        self.jobs.finished.connect(self.announce)

    def start(self, order: Order) -> None:
        self._show_activity(None)
        self.icon.show()
        self.link.start()
        self.generate([*order.sources])
        if order.kind == "window" or not (self._welcomed or order.sources):
            self.window.present()
        QTimer.singleShot(LOGIN_GRACE_MS if order.kind == "login" else 0, self._stand_in_for_tray)

    def obey(self, order: Order) -> None:
        """Carries out a later launch's order."""
        if order.kind == "quit":
            QApplication.exit()
        elif order.sources:
            self.generate([*order.sources])
        elif order.kind != "login":
            self.window.present()

    def close(self) -> None:
        self.icon.hide()
        self.jobs.cancel()
        self.link.close()

    def generate(
        self,
        sources: list[Source],
        difficulties: list[Difficulty] | None = None,
        fields: dict[str, Any] | None = None,
    ) -> None:
        failure, asked = (
            "No difficulties were made",
            {"difficulties": difficulties, **(fields or {})},
        )
        for source in sources:
            if isinstance(source, Path):
                action = partial(actions.generate, source=source, **asked)
                self.jobs.add(Job(source.name, action, failure, source.parent))
            else:
                assert source == IN_GAME
                game = self.link.snapshot.game
                action = partial(actions.generate_selected, **asked)
                self.jobs.add(Job(game.label if game else "", action, failure, self._songs))

    def translate(self, fields: dict[str, Any]) -> None:
        game = self.link.snapshot.game
        action = partial(actions.translate_selected, **fields)
        self.jobs.add(
            Job(game.label if game else "", action, "Nothing was translated", self._songs)
        )

    def regenerate(self) -> None:
        section = actions.copied_section(QApplication.clipboard().text())
        if section is None:
            self.announce(Outcome("No section is on the clipboard", COPY_FIRST, failed=True))
            return
        chart = None
        if self.link.snapshot.game is None:
            title, start = "Which difficulty was it copied from?", str(self._songs or "")
            name, _ = QFileDialog.getOpenFileName(None, title, start, "Difficulties (*.osu)")
            if not name:
                return
            chart = Path(name)
        action = partial(actions.regenerate, section=section, chart=chart)
        self.jobs.add(Job("The copied section", action, "Nothing was regenerated", self._songs))

    def undo(self) -> None:
        if change := self.link.snapshot.last_change:
            action = partial(actions.undo, change=change.id)
            self.jobs.add(Job("Undo", action, "Nothing was undone", self._songs))

    def set_auto_fill(self, on: bool) -> None:
        self.link.ask(
            lambda client: client.request(SetSettings(changes={"auto_fill": on})),
            lambda _: self.link.refresh(),
        )

    def open_editor(self) -> None:
        """On the set or the chart that was last made, if any."""
        place = self.window.place
        target = place if place and place.exists() and place.suffix != ".osz" else None
        self.link.ask(lambda client: open_editor(client.address, target), self._check_browser)

    def open_settings(self, question: str = "") -> None:
        if self._settings_dialog and self._settings_dialog.isVisible():
            self._settings_dialog.activateWindow()
            return
        self._settings_dialog = SettingsDialog(self.link, question)
        self._settings_dialog.show()

    def announce(self, outcome: Outcome) -> None:
        self.window.show_outcome(outcome)
        self.link.refresh()
        if not QSystemTrayIcon.isSystemTrayAvailable():
            self.window.show()
        elif not self.window.isActiveWindow():
            icons = QSystemTrayIcon.MessageIcon
            kind = icons.Warning if outcome.failed else icons.Information
            title, text = map(theme.without_markup, (outcome.title, outcome.text))
            self.icon.showMessage(title, text, kind, NOTIFICATION_MS)

    @property
    def _songs(self) -> Path | None:
        state = self.link.snapshot.state
        return state.songs if state else None

    def _show_snapshot(self, snapshot: Snapshot) -> None:
        self.menu.show_snapshot(snapshot)
        if snapshot.state is None:
            return
        if not self._welcomed:
            self._welcome(snapshot.state.songs)
        if new := [problem for problem in snapshot.state.problems if problem not in self._problems]:
            self.announce(Outcome("Lanesmith needs a fix", "\n".join(new), failed=True))
        self._problems = snapshot.state.problems

    def _welcome(self, songs: Path | None) -> None:
        self._welcomed = True
        if songs or lazer.data_folders():
            found = f"Found your Songs folder: {songs}" if songs else "Found osu!lazer."
            advice = "Choose a mapset or drop a song here, then press Generate."
            if not self.window.busy:
                self.window.show_outcome(Outcome("Welcome to Lanesmith", f"{found}\n{advice}"))
        else:
            self.open_settings("osu! wasn't found. Where is its folder?")
        Preferences.load().model_copy(update={"welcomed": True}).save()

    def _show_activity(self, activity: Activity | None) -> None:
        self.menu.show_activity(activity)
        self.window.show_activity(activity)
        self.icon.setIcon(theme.icon(activity.fraction if activity else None))
        doing = f": {activity.label}, {activity.fraction:.0%}" if activity else ""
        self.icon.setToolTip(theme.without_markup(f"Lanesmith{doing}"))

    def _show_failure(self, message: str) -> None:
        self.menu.show_snapshot(self.link.snapshot)  # takes back a tick that didn't hold
        self.announce(Outcome("That didn't work", message, failed=True))

    def _show_auto_filled(self, filled: AutoFilled) -> None:
        text = f"Auto-fill added {actions.counted(len(filled.paths), 'difficulty')}."
        self.announce(
            Outcome(filled.folder.name, f"{text}\n{actions.PRESS_F5}", place=filled.folder)
        )

    def _check_browser(self, unopened: str | None) -> None:
        if unopened:
            QApplication.clipboard().setText(unopened)
            text = "The editor's address is on the clipboard. Paste it into a browser."
            self.announce(Outcome("No browser opened", text, failed=True))

    def _clicked(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason == QSystemTrayIcon.ActivationReason.Trigger:
            self.window.present()

    def _stand_in_for_tray(self) -> None:
        if not QSystemTrayIcon.isSystemTrayAvailable():
            self.window.present()

    def _quit_without_tray(self) -> None:
        if not QSystemTrayIcon.isSystemTrayAvailable():
            QApplication.exit()
