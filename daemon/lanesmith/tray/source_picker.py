"""The window's list of things to make difficulties for."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Final, Literal

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QFileDialog,
    QHeaderView,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from lanesmith.tray import theme
from lanesmith.tray.link import Link, Snapshot
from lanesmith_installer.entries import SOURCE_SUFFIXES
from lanesmith_protocol.daemon import Library, LibraryPage, LibrarySet

IN_GAME: Final = "in game"
Source = Path | Literal["in game"]
SEARCH_DELAY_MS = 150
SHOWN_SETS = 100
LISTED_RATINGS = 8  # more would crowd out the set's name


@dataclass(frozen=True)
class Choice:
    source: Source
    name: str
    detail: str
    full_detail: str = ""  # where `detail` had to be shortened


def set_choice(found: LibrarySet) -> Choice:
    name = " - ".join(filter(None, (found.artist, found.title))) or found.folder.name
    crowded = sum(map(len, found.stars.values())) > LISTED_RATINGS
    detail = _ratings(found, crowded) or "no mania yet"
    return Choice(found.folder, name, detail, _ratings(found, False) if crowded else "")


def _ratings(found: LibrarySet, crowded: bool) -> str:
    """As "4K 1.5 2.4★  7K 3.1★", or only the key counts until the stars are known."""

    def ladder(keys: int) -> str:
        stars = [f"{each:.1f}" for each in found.stars.get(keys, [])]
        listed = f"{stars[0]}…{stars[-1]}" if crowded and len(stars) > 2 else " ".join(stars)
        return f"{keys}K {listed}★" if stars else f"{keys}K"

    return "  ".join(map(ladder, found.keys))


def lent_choices(snapshot: Snapshot) -> list[Choice]:
    """Lazer's "edit externally" folders, whose own names are hashes."""
    charts = (next(folder.glob("*.osu"), None) for folder in snapshot.external_edits)
    return [
        Choice(chart.parent, chart.stem.rpartition(" [")[0] or chart.stem, "edited externally")
        for chart in charts
        if chart
    ]


def choose_files(parent: QWidget | None) -> list[Source]:
    patterns = " ".join(f"*{suffix}" for suffix in SOURCE_SUFFIXES)
    kinds = f"Songs and maps ({patterns});;All files (*)"
    names, _ = QFileDialog.getOpenFileNames(parent, "Choose songs or maps", "", kinds)
    return [Path(name) for name in names]


def choose_folder(parent: QWidget | None) -> list[Source]:
    name = QFileDialog.getExistingDirectory(parent, "Choose a mapset's folder")
    return [Path(name)] if name else []


class SourcePicker(QWidget):
    """Dropped files and the game's selection, above the library's newest sets or a search's."""

    changed = Signal()

    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link = link
        self._added: list[Choice] = []
        self._found: list[Choice] = []
        self._shown: list[Choice] = []
        self._library: object = None
        self._stars: dict[Path, dict[int, list[float]]] = {}  # as last rated

        self.search = QLineEdit(placeholderText="Search your mapsets", clearButtonEnabled=True)
        self.search.setMaxLength(200)
        self.list = QTreeWidget(columnCount=2)
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setAccessibleName("Mapsets")
        self.list.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.list.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self._hint = theme.label("", "hint")
        files = theme.button("File…", lambda: self.add(choose_files(self)))
        folder = theme.button("Folder…", lambda: self.add(choose_folder(self)))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(theme.row(self.search, files, folder))
        layout.addWidget(self.list)
        layout.addWidget(self._hint)

        self._typing = QTimer(self, singleShot=True, interval=SEARCH_DELAY_MS)
        self._typing.timeout.connect(lambda: self._ask_library())
        self.search.textChanged.connect(lambda: self._typing.start())
        self.list.itemSelectionChanged.connect(self.changed)
        link.changed.connect(self._follow)
        self._show()

    def sources(self) -> list[Source]:
        rows = map(self.list.indexOfTopLevelItem, self.list.selectedItems())
        return [self._shown[row].source for row in sorted(rows)]

    def add(self, sources: list[Source]) -> None:
        """Lists these files and folders first, and selects them."""
        paths = list(dict.fromkeys(path for path in sources if isinstance(path, Path)))
        if paths:
            new = [Choice(p, p.name, "folder" if p.is_dir() else "file") for p in paths]
            self._added = new + [choice for choice in self._added if choice not in new]
            self.search.clear()
            self._show(select=sources)

    def _follow(self, snapshot: Snapshot) -> None:
        library = snapshot.state and (snapshot.state.sets, snapshot.recent, snapshot.last_change)
        if library and library != self._library:
            self._library = library
            self._ask_library()
        self._show()

    def _ask_library(self, stars: bool = False) -> None:
        """First without stars, since sets that have never been rated take a while."""
        query = self.search.text().strip()
        request = Library(
            query=query, order="title" if query else "recent", limit=SHOWN_SETS, stars=stars
        )

        def show(page: LibraryPage) -> None:
            if query != self.search.text().strip():  # a later answer is on its way
                return
            if stars:
                self._stars = {found.folder: found.stars for found in page.sets}
            else:
                self._ask_library(stars=True)
            self._found = [
                set_choice(found.model_copy(update={"stars": self._stars.get(found.folder, {})}))
                for found in page.sets
            ]
            self._show()

        self._link.ask(lambda client: client.request(request), show)

    def _show(self, select: list[Source] | None = None) -> None:
        snapshot = self._link.snapshot
        searching = bool(self.search.text().strip())
        pinned = [] if searching else [*self._added, *lent_choices(snapshot)]
        if snapshot.game and snapshot.game.chart and not searching:
            pinned.append(Choice(IN_GAME, snapshot.game.label, "selected in osu!"))
        listed = {choice.source for choice in pinned}
        choices = pinned + [choice for choice in self._found if choice.source not in listed]
        self._hint.setText(self._advice(searching))
        if choices == self._shown and select is None:
            return
        selected = self.sources() if select is None else select
        self.list.clear()
        self._shown = choices
        for choice in choices:
            item = QTreeWidgetItem(self.list, [choice.name, choice.detail])
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            item.setForeground(1, QColor(theme.ACCENT if choice in pinned else theme.MUTED))
            item.setToolTip(1, choice.full_detail)
            item.setSelected(choice.source in selected)
        if (first := self.list.topLevelItem(0)) and not self.list.selectedItems():
            self.list.setCurrentItem(first)

    def _advice(self, searching: bool) -> str:
        state = self._link.snapshot.state
        if state and state.indexing:
            return f"Reading your Songs folder: {state.sets:,} so far…"
        if searching and not self._found:
            return "No mapset matches that."
        return "Or drop a song, an .osz, an .osu or a mapset's folder on this window."
