"""Colours, the icon, and the small widgets that keep users' text plain."""

from __future__ import annotations

import ctypes
import functools
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from string import Template

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPen, QPixmap
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSlider,
    QWidget,
)

from lanesmith_installer.entries import ICONS

HERE = Path(__file__).parent
BACKGROUND, PANEL, RAISED, EDGE = "#0d0e14", "#161822", "#232637", "#343852"
TEXT, MUTED, ACCENT = "#e9eaf2", "#9a9eb6", "#ff66ab"
SUCCESS, FAILURE = "#5fe3b0", "#ff7a7a"
# Each colour holds below these stars, as the game's difficulty names do.
STAR_COLOURS = {2.0: "#5cc8ff", 2.7: "#7cf06b", 4.0: "#f6e05c", 5.3: "#ff8068", 6.5: "#e25cd0"}
TOP_COLOUR = "#8d84ff"


def dress(app: QApplication) -> None:
    app.setApplicationName("Lanesmith")
    app.setDesktopFileName("lanesmith")
    app.setWindowIcon(icon())
    if sys.platform == "win32":  # or the taskbar shows Python's icon
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("Lanesmith")
    app.setStyle("Fusion")
    app.styleHints().setColorScheme(Qt.ColorScheme.Dark)
    palette = QPalette(QColor(RAISED), QColor(BACKGROUND))
    role = QPalette.ColorRole
    for colour, roles in {
        TEXT: (role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText),
        PANEL: (role.Base, role.AlternateBase, role.ToolTipBase),
        MUTED: (role.PlaceholderText,),
        "#4a2b48": (role.Highlight,),
    }.items():
        for each in roles:
            palette.setColor(each, QColor(colour))
    app.setPalette(palette)
    sheet = Template((HERE / "look.qss").read_text("utf-8"))
    colours = {"background": BACKGROUND, "panel": PANEL, "raised": RAISED, "edge": EDGE}
    colours |= {"text": TEXT, "muted": MUTED, "accent": ACCENT, "failure": FAILURE}
    app.setStyleSheet(sheet.substitute(colours, folder=HERE.as_posix()))


def icon(progress: float | None = None) -> QIcon:
    """The logo, with a ring while a job runs."""
    return _icon(None if progress is None else max(1, round(progress * 12)))


@functools.cache
def _icon(twelfths: int | None) -> QIcon:
    logo = QPixmap(ICONS / "lanesmith.png")
    if twelfths is not None:
        ring = QRect(52, 52, 152, 152)
        with QPainter(logo) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(logo.rect().adjusted(28, 28, -28, -28), QColor("#1b1930"))
            for colour, degrees in ((MUTED, 360), (ACCENT, 30 * twelfths)):
                painter.setPen(QPen(QColor(colour), 40))
                painter.drawArc(ring, 90 * 16, -degrees * 16)
    return QIcon(logo)


def star_colour(stars: float) -> str:
    return next((colour for below, colour in STAR_COLOURS.items() if stars < below), TOP_COLOUR)


def without_markup(text: str) -> str:
    """For Linux's notifications and tooltips, which may or may not read their text as HTML."""
    return text.replace("<", "‹").replace(">", "›") if sys.platform == "linux" else text


def label(text: str, kind: str = "", wrap: bool = False) -> QLabel:
    made = QLabel(text, wordWrap=wrap)
    made.setObjectName(kind)
    made.setTextFormat(Qt.TextFormat.PlainText)
    if wrap:
        made.setMinimumWidth(1)  # or one long path widens the window
    return made


def button(text: str, action: Callable[[], object] | None = None, kind: str = "") -> QPushButton:
    made = QPushButton(text, autoDefault=False)
    made.setObjectName(kind)
    if action:
        made.clicked.connect(lambda: action())
    return made


def slider(name: str, lowest: int, highest: int) -> QSlider:
    made = QSlider(Qt.Orientation.Horizontal)
    made.setAccessibleName(name)
    made.setRange(lowest, highest)
    made.setPageStep(5)
    return made


def choice(name: str, options: Mapping[str, object], chosen: object = None) -> QComboBox:
    made = QComboBox()
    made.setAccessibleName(name)
    for text, value in options.items():
        made.addItem(text, value)
    made.setCurrentIndex(max(0, made.findData(chosen)))
    return made


def row(*parts: QWidget | QLayout | None) -> QHBoxLayout:
    """Side by side. None is a gap that takes up the spare width."""
    layout = QHBoxLayout()
    layout.setSpacing(8)
    for part in parts:
        if part is None:
            layout.addStretch()
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout
