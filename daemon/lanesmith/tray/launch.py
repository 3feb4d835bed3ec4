"""Starts the tray, or passes an order to the one that runs."""

from __future__ import annotations

import signal
import sys

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QApplication

from lanesmith.tray.instance import Instance, Order


def launch(order: Order) -> None:
    # Quitting must work without a display, as in an upgrade over SSH.
    app = (QCoreApplication if order.kind == "quit" else QApplication)([sys.argv[0]])
    instance = Instance()
    if not instance.claim(order):
        return

    from lanesmith.tray.controller import Controller
    from lanesmith.tray.theme import dress

    assert isinstance(app, QApplication)
    app.setQuitOnLastWindowClosed(False)
    dress(app)
    controller = Controller()
    instance.ordered.connect(controller.obey)
    controller.start(order)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own handler can't run in Qt's loop
    app.exec()
    controller.close()
    instance.release()
