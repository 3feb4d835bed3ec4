"""Retakes the tray's picture from made-up songs: python -m benchmarks.tray_screenshot"""

from pathlib import Path

from PySide6.QtGui import QColor, QPainter, QPixmap

from benchmarks.clients.tray import finish, running_tray, until
from benchmarks.harness import scratch_home, warm_daemon
from lanesmith.settings import update_settings
from tests.helpers import make_mapset

PICTURE = Path(__file__).parent.parent / "docs" / "images" / "tray.png"
MARGIN, DESKTOP = 16, "#2b2d3e"
SETS = {
    "Glass Orchard": {"keys": 7},
    "Ninety Lanterns": {"mode": 0},
    "Overpass": {},
    "Paper Comets": {"mode": 0},
    "Signal Fire": {},
}
DIFFICULTIES = [
    {"keys": 4, "stars": 1.5},
    {"keys": 4, "stars": 3, "preset": "jumpstream"},
    {"keys": 7, "stars": 4, "preset": "ln", "style": {"ln": 0.6}},
]


def main() -> None:
    with scratch_home() as scratch:
        for title, chart in SETS.items():
            make_mapset(scratch / "Songs" / title, title=title, **chart)
        update_settings(difficulties=DIFFICULTIES)
        with warm_daemon() as client, running_tray() as tray:
            window, sets = tray.window, tray.window.picker.list
            until(lambda: sets.topLevelItemCount() == len(SETS) and len(window.rows.rows) == 3)
            window.resize(window.width(), 750)
            finish(tray, window.generate.click)
            (change,) = client.call("history", {"limit": 1})["changes"]
            until(lambda: change["label"] in tray.menu.undo.text())
            until(lambda: sets.topLevelItem(0).text(1).count("★") == 2)
            tray.menu.adjustSize()
            left, right = window.grab(), tray.menu.grab()
    picture = QPixmap(left.width() + right.width() + 3 * MARGIN, left.height() + 2 * MARGIN)
    picture.fill(QColor(DESKTOP))
    with QPainter(picture) as painter:
        painter.drawPixmap(MARGIN, MARGIN, left)
        painter.drawPixmap(
            left.width() + 2 * MARGIN, MARGIN + left.height() - right.height(), right
        )
    picture.save(str(PICTURE))
    print(PICTURE)


if __name__ == "__main__":
    main()
