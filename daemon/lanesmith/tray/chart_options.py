"""The rate, OD, HP and strictness of new difficulties, and the dialog that translates a map."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QVBoxLayout,
    QWidget,
)

from lanesmith.tray import theme
from lanesmith.tray.difficulty_rows import KEY_COUNTS, PRESETS

HOLDS = {"As they are": None, "None": 0.0, "Half of the notes": 0.5, "All notes": 1.0}
_AUTOMATIC = -0.1  # one step below the scale


def _number(name: str, lowest: float, highest: float, step: float, value: float) -> QDoubleSpinBox:
    box = QDoubleSpinBox(minimum=lowest, maximum=highest, singleStep=step, prefix=f"{name} ")
    box.setAccessibleName(name)
    box.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
    box.setValue(value)
    return box


class ChartOptions(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.rate = _number("Rate", 0.5, 2, 0.05, 1)
        self.rate.setToolTip("The song's speed. Its pitch stays")
        self.od, self.hp = (_number(name, _AUTOMATIC, 10, 0.1, _AUTOMATIC) for name in ("OD", "HP"))
        for box in (self.od, self.hp):
            box.setDecimals(1)
            box.setSpecialValueText(f"{box.prefix()}auto")
        self.strict = QCheckBox("Strict")
        self.strict.setToolTip("Breach no ranking guideline of Easy to Hard")
        layout = theme.row(self.rate, self.od, self.hp, self.strict)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)

    def fields(self) -> dict[str, Any]:
        """Of a `generate` or a `translate` request."""
        od, hp = (box.value() if box.value() >= 0 else None for box in (self.od, self.hp))
        strict = self.strict.isChecked() or None
        return {"rate": self.rate.value(), "od": od, "hp": hp, "strict": strict}


class TranslateDialog(QDialog):
    asked = Signal(object)  # the request's fields

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Translate the selected map")
        self.keys = theme.choice("Keys", {"As they are": None, **KEY_COUNTS})
        self.stars = QLineEdit(placeholderText="As they are, or several: 1.5 2.3 3.2")
        self.preset = theme.choice("Style", {n if p else "As it is": p for n, p in PRESETS.items()})
        self.holds = theme.choice("Long notes", HOLDS)
        self.options = ChartOptions()
        self.problem = theme.label("", "problem", wrap=True)
        self.translate = theme.button("Translate", self._ask, "primary")
        self.translate.setDefault(True)
        form = QFormLayout()
        form.addRow("Keys", self.keys)
        form.addRow("Stars", self.stars)
        form.addRow("Style", self.preset)
        form.addRow("Long notes", self.holds)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(18, 16, 18, 16)
        layout.addLayout(form)
        layout.addWidget(self.options)
        layout.addWidget(self.problem)
        layout.addLayout(theme.row(None, theme.button("Cancel", self.reject), self.translate))

    def _ask(self) -> None:
        try:
            stars = [float(part) for part in self.stars.text().replace(",", " ").split()]
        except ValueError:
            stars = [0]
        if not all(1 <= each <= 10 for each in stars):
            self.problem.setText("Stars are numbers from 1 to 10, such as 1.5 2.3.")
            return
        holds = self.holds.currentData()
        chosen = {"keys": self.keys.currentData(), "preset": self.preset.currentData()}
        chosen |= {"stars": stars or None, "style": None if holds is None else {"ln": holds}}
        self.problem.clear()
        self.accept()
        self.asked.emit(chosen | self.options.fields())
