"""The window's difficulties: keys, stars and style for each."""

from __future__ import annotations

from typing import Any, get_args

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDoubleSpinBox,
    QGridLayout,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from lanesmith.tray import theme
from lanesmith_protocol.values import Difficulty, Preset, Style

MAX_ROWS = 64
KEY_COUNTS = {f"{keys}K": keys for keys in range(4, 10)}
LAYERS = {"The whole song": None, "The melody": "melody", "The drums": "drums"}
PRESETS = {"Typical": None} | {
    "Long notes" if preset == "ln" else preset.capitalize(): preset for preset in get_args(Preset)
}
AXES = {
    "ln": ("Long notes", "Notes that are held"),
    "inverse": ("Inverse", "Long notes that last nearly until the lane's next note"),
    "short_ln": ("Short holds", "Long notes of 125 ms or less"),
    "jack": ("Jacks", "Notes that quickly repeat a lane"),
    "delay": ("Delay", "Rows so close together that they read as a broken chord"),
    "chords": ("Chords", "Rows with two or more notes"),
}


class AxisControl:
    """A share that is left to the model until its box is ticked."""

    def __init__(self, axis: str, share: float | None, grid: QGridLayout, position: int) -> None:
        name, meaning = AXES[axis]
        self.box = QCheckBox(name)
        self.box.setToolTip(meaning)
        self.slider = theme.slider(name, 0, 100)
        self._value = theme.label("", "hint")
        self._value.setFixedWidth(40)
        self.slider.setValue(round(100 * (0.3 if share is None else share)))
        self.box.setChecked(share is not None)
        self.box.toggled.connect(self._show)
        self.slider.valueChanged.connect(self._show)
        self._show()
        row, half = divmod(position, 2)
        for column, widget in enumerate((self.box, self.slider, self._value), 3 * half):
            grid.addWidget(widget, row, column)

    @property
    def share(self) -> float | None:
        return self.slider.value() / 100 if self.box.isChecked() else None

    def _show(self) -> None:
        self.slider.setEnabled(self.box.isChecked())
        self._value.setText("auto" if self.share is None else f"{self.share:.0%}")


class DifficultyRow(QWidget):
    removal_asked = Signal(object)

    def __init__(self, difficulty: Difficulty) -> None:
        super().__init__()
        self._base = difficulty  # keeps what has no control here, such as example charts
        self.keys = theme.choice("Keys", KEY_COUNTS, difficulty.keys)

        self._slider = theme.slider("Stars", 10, 100)
        self._slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.stars = QDoubleSpinBox(minimum=1, maximum=10, singleStep=0.1, suffix=" ★")
        self.stars.setAccessibleName("Stars")
        self.stars.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self.stars.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.stars.setValue(difficulty.stars)
        self._show_stars(difficulty.stars)
        self.stars.valueChanged.connect(self._show_stars)
        self._slider.valueChanged.connect(lambda tenths: self.stars.setValue(tenths / 10))

        self.preset = theme.choice("Style", PRESETS, difficulty.preset)

        panel = QWidget()
        grid = QGridLayout(panel)
        grid.setContentsMargins(8, 2, 0, 8)
        shares = (difficulty.style or Style()).model_dump()
        self.axes = {axis: AxisControl(axis, shares[axis], grid, i) for i, axis in enumerate(AXES)}
        self.follow = theme.choice("Follow", LAYERS, difficulty.follow)
        grid.addWidget(theme.label("Follow"), len(AXES) // 2, 0)
        grid.addWidget(self.follow, len(AXES) // 2, 1)
        self.tune = theme.button("Tune")
        self.tune.setCheckable(True)
        self.tune.setToolTip("Set the style's shares one by one")
        self.tune.toggled.connect(panel.setVisible)
        self.remove = theme.button("×", lambda: self.removal_asked.emit(self), "quiet")
        self.remove.setAccessibleName("Remove this difficulty")

        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        controls = (self.keys, self._slider, self.stars, self.preset, self.tune, self.remove)
        layout.addLayout(theme.row(*controls))
        layout.addWidget(panel)
        panel.hide()
        self.tune.setChecked(
            any(each is not None for each in (*shares.values(), difficulty.follow))
        )
        for control in (*controls, self.follow, *(axis.slider for axis in self.axes.values())):
            control.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The wheel scrolls the rows, and doesn't change whatever passes under it."""
        if event.type() == QEvent.Type.Wheel:
            event.ignore()
            return True
        return False

    def difficulty(self) -> Difficulty:
        shares = {axis: c.share for axis, c in self.axes.items() if c.share is not None}
        chosen = {
            "keys": self.keys.currentData(),
            "stars": round(self.stars.value(), 2),
            "preset": self.preset.currentData(),
            "follow": self.follow.currentData(),
            "style": Style(**shares) if shares else None,
        }
        return self._base.model_copy(update=chosen)

    def _show_stars(self, stars: float) -> None:
        self._slider.blockSignals(True)
        self._slider.setValue(round(stars * 10))
        self._slider.blockSignals(False)
        fill = f"QSlider::sub-page:horizontal {{ background: {theme.star_colour(stars)}; }}"
        self._slider.setStyleSheet(fill)


class DifficultyRows(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.rows: list[DifficultyRow] = []
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        content = QWidget()
        self._layout = QVBoxLayout(content)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.addStretch()
        self.setWidget(content)

    def difficulties(self) -> list[Difficulty]:
        return [row.difficulty() for row in self.rows]

    def show_difficulties(self, difficulties: list[Difficulty]) -> None:
        for row in list(self.rows):
            self._remove(row)
        for difficulty in difficulties:
            self._add(difficulty)

    def add_harder(self) -> None:
        if 0 < len(self.rows) < MAX_ROWS:
            last = self.rows[-1].difficulty()
            self._add(last.model_copy(update={"stars": min(10.0, last.stars + 1)}))
            self.rows[-1].stars.setFocus()

    def _add(self, difficulty: Difficulty) -> None:
        row = DifficultyRow(difficulty)
        row.removal_asked.connect(self._remove)
        self._layout.insertWidget(len(self.rows), row)
        self.rows.append(row)
        self._keep_one()

    def _remove(self, row: DifficultyRow) -> None:
        self.rows.remove(row)
        self._layout.removeWidget(row)
        row.hide()
        row.deleteLater()
        self._keep_one()

    def _keep_one(self) -> None:
        for row in self.rows:
            row.remove.setEnabled(len(self.rows) > 1)


def as_settings(difficulties: list[Difficulty]) -> dict[str, Any]:
    """Key counts times a star ladder where that says the same, as that is easier to edit."""
    keys, stars = sorted({d.keys for d in difficulties}), sorted({d.stars for d in difficulties})
    listed = [
        difficulty.model_dump(mode="json", exclude_defaults=True) for difficulty in difficulties
    ]
    shared = {name: listed[0][name] for name in ("preset", "style") if name in listed[0]}
    ladder = [{"keys": k, "stars": s, **shared} for k in keys for s in stars]
    if listed != ladder or len(stars) > 10:
        return {"difficulties": listed}
    return {
        "difficulties": [],
        "keys": keys,
        "stars": stars,
        "preset": "",
        "style": {},
    } | shared
