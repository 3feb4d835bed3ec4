"""The small window: what to make difficulties for, which ones, and how it went."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QUrl, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QDesktopServices,
    QDragEnterEvent,
    QDropEvent,
    QHideEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QFrame, QLabel, QMenu, QProgressBar, QVBoxLayout, QWidget

from lanesmith.tray import theme
from lanesmith.tray.actions import Outcome, counted
from lanesmith.tray.chart_options import ChartOptions
from lanesmith.tray.difficulty_rows import DifficultyRows, as_settings
from lanesmith.tray.jobs import Activity
from lanesmith.tray.link import Link, Snapshot
from lanesmith.tray.source_picker import Source, SourcePicker
from lanesmith_protocol.daemon import SetSettings
from lanesmith_protocol.settings import Settings
from lanesmith_protocol.values import Difficulty


class Window(QWidget):
    generate_asked = Signal(object, object, object)  # sources, difficulties, other fields
    cancel_asked = Signal()
    closed = Signal()

    def __init__(self, link: Link, menu: QMenu) -> None:
        super().__init__(windowTitle="Lanesmith", acceptDrops=True)
        self.place: Path | None = None  # what the last outcome was about
        self.busy = False
        self._link = link
        self._defaults: list[Difficulty] = []

        logo = QLabel()
        logo.setPixmap(theme.icon().pixmap(32))
        more = theme.button("Menu")
        more.setMenu(menu)
        self._device = theme.label("", "hint")
        self.picker = SourcePicker(link)
        self.rows = DifficultyRows()
        self.options = ChartOptions()
        self.add = theme.button("+ Add", self.rows.add_harder, "quiet")
        self.save = theme.button("Save as defaults", self._save_defaults, "quiet")
        self.save.setToolTip("The tray's menu, the file manager and auto-fill will make these")

        self._card = QFrame()
        self._card.setObjectName("card")
        self.title = theme.label("", "title", wrap=True)
        self.text = theme.label("", wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._reveal = theme.button("Open folder", self._open_folder)
        words = QVBoxLayout()
        words.addWidget(self.title)
        words.addWidget(self.text)
        card = theme.row(words, self._reveal)
        card.setStretch(0, 1)
        self._card.setLayout(card)

        self._doing = theme.label("", "hint", wrap=True)
        self.progress = QProgressBar(textVisible=False)
        self.cancel = theme.button("Cancel", self.cancel_asked.emit)
        self.generate = theme.button("Generate", self._generate, "primary")

        layout = QVBoxLayout(self)
        layout.setContentsMargins(18, 14, 18, 16)
        layout.setSpacing(10)
        layout.addLayout(
            theme.row(logo, theme.label("Lanesmith", "brand"), None, self._device, more)
        )
        layout.addWidget(self.picker, 6)
        layout.addLayout(theme.row(theme.label("Difficulties", "title"), None, self.add, self.save))
        layout.addWidget(self.rows, 5)
        layout.addWidget(self.options)
        layout.addWidget(self._card)
        layout.addWidget(self.progress)
        bottom = theme.row(self._doing, self.cancel, self.generate)
        bottom.setStretch(0, 1)
        layout.addLayout(bottom)
        self._card.hide()
        self.setMinimumWidth(540)
        self.resize(580, 700)

        self.picker.changed.connect(self._enable_generate)
        self.picker.search.returnPressed.connect(self.picker.list.setFocus)
        self.picker.list.itemActivated.connect(self.generate.click)
        link.changed.connect(self._show_snapshot)
        self._show_defaults(Settings())
        self._show_snapshot(link.snapshot)
        self._enable_generate()

    def present(self) -> None:
        self.showNormal()
        self.raise_()
        self.activateWindow()
        self.picker.search.setFocus()
        self.picker.search.selectAll()

    def show_activity(self, activity: Activity | None) -> None:
        if activity and not self.busy:
            self._card.hide()
        self.busy = activity is not None
        self.progress.setVisible(self.busy)
        self.cancel.setVisible(self.busy)
        self._doing.setText("")
        if activity:
            self.progress.setValue(round(100 * activity.fraction))
            waiting = f" ({activity.waiting} more waiting)" if activity.waiting else ""
            self._doing.setText(f"{activity.label}: {activity.message}{waiting}")

    def show_outcome(self, outcome: Outcome) -> None:
        self.place = outcome.place
        self.title.setText(outcome.title)
        self.text.setText(outcome.text)
        self._reveal.setVisible(outcome.place is not None)
        edge = theme.FAILURE if outcome.failed else theme.SUCCESS
        self._card.setStyleSheet(f"#card {{ border-left-color: {edge}; }}")
        self._card.show()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped(event):
            # A copy, whatever was proposed: after a move the file manager deletes the original.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        self.picker.add(_dropped(event))
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def showEvent(self, event: QShowEvent) -> None:
        self._link.watched = True
        self._link.refresh()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self._link.warm_up()

    def hideEvent(self, event: QHideEvent) -> None:
        self._link.watched = False

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.emit()

    def _show_snapshot(self, snapshot: Snapshot) -> None:
        self._device.setText(snapshot.device)
        if snapshot.settings:
            self._show_defaults(snapshot.settings)

    def _show_defaults(self, settings: Settings) -> None:
        defaults = settings.default_difficulties()
        if defaults != self._defaults:
            self._defaults = defaults
            self.rows.show_difficulties(defaults)

    def _enable_generate(self) -> None:
        count = len(self.picker.sources())
        self.generate.setEnabled(count > 0)
        self.generate.setText(f"Generate for {count}" if count > 1 else "Generate")

    def _generate(self) -> None:
        self.generate_asked.emit(
            self.picker.sources(), self.rows.difficulties(), self.options.fields()
        )

    def _save_defaults(self) -> None:
        difficulties = self.rows.difficulties()
        request = SetSettings(changes=as_settings(difficulties))
        count = counted(len(difficulties), "difficulty")
        saved = Outcome("Defaults saved", f"One click now makes {count}, as listed here.")
        self._link.ask(lambda client: client.request(request), lambda _: self.show_outcome(saved))

    def _open_folder(self) -> None:
        if self.place:
            folder = self.place if self.place.is_dir() else self.place.parent
            QDesktopServices.openUrl(QUrl.fromLocalFile(folder))


def _dropped(event: QDropEvent) -> list[Source]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
