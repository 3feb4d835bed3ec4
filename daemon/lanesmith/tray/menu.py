"""The tray icon's menu. The window offers the same one."""

from __future__ import annotations

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from lanesmith.tray.jobs import Activity
from lanesmith.tray.link import Snapshot
from lanesmith.tray.source_picker import IN_GAME, Choice, lent_choices, set_choice

LONGEST_ITEM = 56


class Menu(QMenu):
    source_chosen = Signal(object)
    translation_chosen = Signal(int)  # the key count

    def __init__(self) -> None:
        super().__init__()
        self.progress = self._caption(self)
        self.cancel = self.addAction("&Cancel")
        self.addSeparator()

        self.generate = self.addMenu("&Generate difficulties")
        self.selected = self.generate.addAction("")
        self.selected.triggered.connect(lambda: self.source_chosen.emit(IN_GAME))
        self.generate.addSeparator()
        self._recent_caption = self._caption(self.generate, "Recently added")
        self._after_recent = self.generate.addSeparator()
        self.search = self.generate.addAction("Searc&h…")
        self.file = self.generate.addAction("From a &file…")
        self.folder = self.generate.addAction("From a f&older…")
        self.options = self.addAction("Choose &keys, stars and style…")
        self.addSeparator()

        self.translate = self.addMenu("Trans&late the selected map")
        for keys in range(4, 10):
            action = self.translate.addAction(f"To &{keys}K")
            action.triggered.connect(lambda _=False, to=keys: self.translation_chosen.emit(to))
        self.translate.addSeparator()
        self.translate_options = self.translate.addAction("To other &stars, style or rate…")
        self.regenerate = self.addAction("&Regenerate the copied section")
        self.undo = self.addAction("")
        self.addSeparator()
        self.auto_fill = self.addAction("&Auto-fill new mapsets")
        self.auto_fill.setCheckable(True)
        self.editor = self.addAction("Open the &editor")
        self.settings = self.addAction("Se&ttings…")
        self.addSeparator()
        self.device = self._caption(self)
        self.quit = self.addAction("&Quit")

        self._choices: list[Choice] = []
        self._choice_actions: list[QAction] = []
        self.show_snapshot(Snapshot())

    def show_snapshot(self, snapshot: Snapshot) -> None:
        # Always enabled: the game is asked afresh on a click, and the answer says what is missing.
        label = snapshot.game.label if snapshot.game else ""
        selected = f"&Selected in osu!: {item_text(label)}" if label else "&Selected in osu!"
        self.selected.setText(selected)
        change = snapshot.last_change
        self.undo.setText(f"&Undo: {item_text(change.label)}" if change else "&Undo")
        self.undo.setEnabled(change is not None)
        self.auto_fill.setChecked(bool(snapshot.state and snapshot.state.auto_fill))
        self.device.setText(item_text(snapshot.device))
        self._show_choices([*lent_choices(snapshot), *map(set_choice, snapshot.recent)])

    def show_activity(self, activity: Activity | None) -> None:
        self.progress.setVisible(activity is not None)
        self.cancel.setVisible(activity is not None)
        if activity:
            self.progress.setText(f"{item_text(activity.label)}: {activity.fraction:.0%}")

    def _show_choices(self, choices: list[Choice]) -> None:
        self._recent_caption.setVisible(bool(choices))
        if choices == self._choices:
            return
        for action in self._choice_actions:
            self.generate.removeAction(action)
            action.deleteLater()
        self._choices = choices
        self._choice_actions = [QAction(item_text(choice.name), self) for choice in choices]
        for action, choice in zip(self._choice_actions, choices, strict=True):
            action.triggered.connect(lambda _=False, to=choice.source: self.source_chosen.emit(to))
        self.generate.insertActions(self._after_recent, self._choice_actions)

    @staticmethod
    def _caption(menu: QMenu, text: str = "") -> QAction:
        action = menu.addAction(text)
        action.setEnabled(False)
        return action


def item_text(text: str) -> str:
    """A user's text, where & would mark a key and a tab would start a shortcut."""
    text = " ".join(text.split())
    shortened = text if len(text) <= LONGEST_ITEM else text[: LONGEST_ITEM - 1] + "…"
    return shortened.replace("&", "&&")
