"""The settings that a player needs, and the doctor's report. The file has the rest."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from PySide6.QtCore import QProcess, QUrl
from PySide6.QtGui import QDesktopServices, QFontDatabase
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QVBoxLayout,
)

from lanesmith.settings import ensure_settings_file
from lanesmith.tray import theme
from lanesmith.tray.link import Link
from lanesmith.tray.preferences import Preferences
from lanesmith_osu import lazer
from lanesmith_osu.errors import InputError
from lanesmith_protocol.charts import ListChoices
from lanesmith_protocol.client import Client
from lanesmith_protocol.daemon import GetSettings, SetSettings, Status
from lanesmith_protocol.settings import MAX_IDLE_MINUTES, Settings

DEVICES = {"Automatic": "", "CPU": "cpu", "NVIDIA GPU": "cuda", "Apple GPU": "mps"}


def songs_folder_in(text: str) -> Path | None:
    """The Songs folder that a player means, who may well have chosen the game's own folder."""
    text = text.strip().strip('"')  # Explorer's "Copy as path" adds quotes
    if not text:
        return None
    folder = Path(text).expanduser()
    if not (folder.is_absolute() and folder.is_dir()):
        raise InputError(f"{folder}: there is no such folder")
    if lazer.in_store(folder) or lazer.in_store(folder / "files"):
        raise InputError("osu!lazer has no Songs folder. Leave it empty, and tick the box below.")
    return folder / "Songs" if (folder / "Songs").is_dir() else folder


class SettingsDialog(QDialog):
    def __init__(self, link: Link, question: str = "") -> None:
        super().__init__()
        self.setWindowTitle("Lanesmith settings")
        self._link = link
        self._loaded: dict[str, Any] = {}
        self.songs = QLineEdit()
        self.prefer_lazer = QCheckBox("Send new songs to osu!lazer")
        self.prefer_lazer.setChecked(Preferences.load().prefer_lazer)
        self.auto_fill = QCheckBox("Add my default difficulties to new mapsets")
        self.hit_sounds = QCheckBox("Give new charts hit sounds")
        self.device = theme.choice("Device", DEVICES)
        self.model = theme.choice("Model", {"Built in": ""})
        self.idle_minutes = QDoubleSpinBox(suffix=" idle minutes")
        self.idle_minutes.setSpecialValueText("Never")
        self.idle_minutes.setRange(0, MAX_IDLE_MINUTES)
        self.idle_minutes.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self.tosu = QLineEdit(placeholderText="Empty: don't ask which map is selected")
        self.problem = theme.label("", "problem", wrap=True)
        self.report = QPlainTextEdit(readOnly=True, placeholderText="Checking…")
        self.report.setMinimumHeight(190)
        self.report.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self._doctor = QProcess(self)
        self._doctor.readyRead.connect(self._show_findings)

        form = QFormLayout()
        form.setVerticalSpacing(10)
        form.addRow("Songs folder", theme.row(self.songs, theme.button("Browse…", self._browse)))
        form.addRow("", self.prefer_lazer)
        form.addRow("Auto-fill", self.auto_fill)
        form.addRow("Hit sounds", self.hit_sounds)
        form.addRow("Device", self.device)
        form.addRow("Model", self.model)
        form.addRow("Unload after", self.idle_minutes)
        form.addRow("tosu", self.tosu)
        self.check = theme.button("Check my setup", self._run_doctor, "quiet")
        self._doctor.finished.connect(lambda: self.check.setEnabled(True))
        file = theme.button("Open the file", self._open_file, "quiet")
        self.save = theme.button("Save", self._save, "primary")
        self.save.setDefault(True)
        self.save.setEnabled(False)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(18, 16, 18, 16)
        layout.setSpacing(12)
        layout.addWidget(theme.label(question or "Settings", "brand"))
        layout.addLayout(form)
        layout.addWidget(self.problem)
        layout.addWidget(self.report)
        close = theme.button("Cancel", self.reject)
        layout.addLayout(theme.row(self.check, file, None, close, self.save))
        self.report.hide()
        self.setMinimumWidth(560)
        link.ask(_fetch, self._show, self.problem.setText)

    def _show(self, fetched: tuple[Settings, Path | None, list[str]]) -> None:
        settings, found, models = fetched
        self.songs.setText(settings.songs)
        self.songs.setPlaceholderText("" if settings.songs else str(found or "Not found"))
        self.auto_fill.setChecked(settings.auto_fill)
        self.hit_sounds.setChecked(settings.hit_sounds)
        self.idle_minutes.setValue(settings.idle_minutes)
        self.tosu.setText(settings.tosu)
        for model in models:
            self.model.addItem(model, model)
        for box, value in ((self.device, settings.device), (self.model, settings.model)):
            if value and box.findData(value) < 0:
                box.addItem(value, value)
            box.setCurrentIndex(max(0, box.findData(value)))
        self._loaded = self._values()
        self.save.setEnabled(True)

    def _values(self) -> dict[str, Any]:
        return {
            "songs": self.songs.text(),
            "auto_fill": self.auto_fill.isChecked(),
            "hit_sounds": self.hit_sounds.isChecked(),
            "device": self.device.currentData(),
            "model": self.model.currentData(),
            "idle_minutes": self.idle_minutes.value(),
            "tosu": self.tosu.text().strip(),
        }

    def _save(self) -> None:
        changes = {name: v for name, v in self._values().items() if v != self._loaded[name]}
        try:
            if "songs" in changes:
                folder = songs_folder_in(changes["songs"])
                changes["songs"] = str(folder or "")
            prefer_lazer = self.prefer_lazer.isChecked()
            Preferences.load().model_copy(update={"prefer_lazer": prefer_lazer}).save()
        except InputError as error:
            self.problem.setText(str(error))
            return
        request = SetSettings(changes=changes)
        self._link.ask(lambda client: client.request(request), self._saved, self.problem.setText)

    def _saved(self, _: object) -> None:
        self._link.refresh()
        self.accept()

    def _browse(self) -> None:
        if name := QFileDialog.getExistingDirectory(
            self, "Choose osu!'s folder", self.songs.text()
        ):
            self.songs.setText(str(Path(name)))

    def _open_file(self) -> None:
        """Falls back on its folder: Windows has no program for .toml files."""
        file = ensure_settings_file()
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(file)):
            QDesktopServices.openUrl(QUrl.fromLocalFile(file.parent))

    def _run_doctor(self) -> None:
        """In a process of its own, since it loads torch."""
        self.check.setEnabled(False)
        self.report.clear()
        self.report.show()
        self.resize(max(self.width(), 760), self.height())
        self._doctor.setProcessChannelMode(QProcess.ProcessChannelMode.MergedChannels)
        self._doctor.start(sys.executable, ["-P", "-X", "utf8", "-m", "lanesmith", "doctor"])

    def _show_findings(self) -> None:
        while self._doctor.canReadLine():
            line = bytes(self._doctor.readLine().data()).decode(errors="replace")
            self.report.appendPlainText(line.rstrip())


def _fetch(client: Client) -> tuple[Settings, Path | None, list[str]]:
    settings = client.request(GetSettings()).settings
    return settings, client.request(Status()).songs, client.request(ListChoices()).models
