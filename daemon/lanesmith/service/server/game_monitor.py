"""What the game is doing, as far as background work must know."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

import psutil

from lanesmith_osu import tosu

ASK_EVERY_S = 1.0
MOST_TIME_ASKING = 0.05
GAME_PROGRAMS = ("osu!", "osu!.exe")  # stable's and lazer's, under Wine too


class _Remembered:
    """An answer that is sought only when wanted, and less often the longer that takes."""

    def __init__(self, ask: Callable[[], bool]) -> None:
        self._ask = ask
        self._lock = threading.Lock()
        self._answer = False
        self._ask_at = 0.0

    def __call__(self) -> bool:
        with self._lock:
            started = time.monotonic()
            if started >= self._ask_at:
                self._answer = self._ask()
                # Windows takes a whole second to say that nobody listens.
                took = time.monotonic() - started
                self._ask_at = started + max(ASK_EVERY_S, took / MOST_TIME_ASKING)
            return self._answer


class GameMonitor:
    """Only tosu knows whether a map is being played. That the game runs is seen without it too."""

    def __init__(self, address: Callable[[], str]) -> None:
        self.is_playing = _Remembered(lambda: tosu.is_playing(address()))
        self.is_running = _Remembered(lambda: _has_game_process() or tosu.sees_game(address()))


def _has_game_process() -> bool:
    names = (process.info["name"] or "" for process in psutil.process_iter(["name"]))
    return any(name.lower() in GAME_PROGRAMS for name in names)
