"""One tray per user: a later launch hands its order to the first, and exits."""

from __future__ import annotations

import hashlib
import os
import time
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError
from PySide6.QtCore import QLockFile, QObject, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from lanesmith_osu.errors import InputError
from lanesmith_protocol import home

PATIENCE_S = 15


class Order(BaseModel):
    """What a launch asks for. Without sources, `start` shows the window of a running tray."""

    kind: Literal["start", "login", "window", "quit"] = "start"
    sources: list[Path] = []


class Instance(QObject):
    ordered = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        lock = home.daemon_file().with_name("tray.lock")
        lock.parent.mkdir(parents=True, exist_ok=True)
        self._name = f"lanesmith-tray-{hashlib.sha256(os.fsencode(lock)).hexdigest()[:16]}"
        self._lock = QLockFile(str(lock))
        self._lock.setStaleLockTime(0)  # stale only once its process is gone
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._accept)

    def claim(self, order: Order) -> bool:
        """True if this process is to be the tray. Otherwise the order has been carried over."""
        deadline = time.monotonic() + PATIENCE_S
        # Selecting several files in Explorer launches one process for each, all at once.
        while not self._lock.tryLock(50):
            if self._send(order) and order.kind != "quit":
                return False
            if time.monotonic() > deadline:
                raise InputError(f"{self._lock.fileName()}: held by a tray that doesn't answer")
        if order.kind == "quit":
            self._lock.unlock()
            return False
        QLocalServer.removeServer(self._name)
        self._server.listen(self._name)
        return True

    def release(self) -> None:
        self._server.close()
        self._lock.unlock()

    def _send(self, order: Order) -> bool:
        socket = QLocalSocket()
        socket.connectToServer(self._name)
        if not socket.waitForConnected(1000):
            return False
        socket.write(order.model_dump_json().encode() + b"\n")
        socket.waitForDisconnected(PATIENCE_S * 1000)  # the tray hangs up once it has read
        return True

    def _accept(self) -> None:
        while socket := self._server.nextPendingConnection():
            socket.readyRead.connect(lambda socket=socket: self._read(socket))
            socket.disconnected.connect(socket.deleteLater)
            self._read(socket)

    def _read(self, socket: QLocalSocket) -> None:
        if socket.canReadLine():
            line = bytes(socket.readLine().data())
            socket.disconnectFromServer()
            try:
                order = Order.model_validate_json(line)
            except ValidationError:  # from another version
                order = Order()
            self.ordered.emit(order)
