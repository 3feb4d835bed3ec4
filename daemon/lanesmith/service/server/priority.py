"""Keeps background work out of the game's way, without slowing people's jobs.

Linux lets no ordinary process take its priority back. So background work has threads of its
own, which stay low for good, and the workers that torch starts from them inherit that.
"""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable

from lanesmith_osu import tosu

# Not the lowest: a starved thread that holds Python's lock would hold up the server too.
NICENESS = 10
WINDOWS_THREAD_LOWEST = -2
WINDOWS_BELOW_NORMAL_CLASS, WINDOWS_NORMAL_CLASS = 0x4000, 0x20
DARWIN_THREAD, DARWIN_BACKGROUND = 3, 0x1000
ASK_TOSU_EVERY_S = 1.0
MOST_TIME_ASKING = 0.05


def lower_this_thread() -> None:
    if sys.platform == "win32":
        import ctypes

        this_thread = ctypes.c_void_p(-2)
        ctypes.windll.kernel32.SetThreadPriority(this_thread, WINDOWS_THREAD_LOWEST)
    else:
        with contextlib.suppress(PermissionError):  # it is lower already
            if sys.platform == "darwin":
                os.setpriority(DARWIN_THREAD, 0, DARWIN_BACKGROUND)
            else:
                os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), NICENESS)


def set_process_low(low: bool) -> None:
    """On Windows new threads inherit no priority, but a process may go down and up again."""
    if sys.platform == "win32":
        import ctypes

        this_process = ctypes.c_void_p(-1)
        level = WINDOWS_BELOW_NORMAL_CLASS if low else WINDOWS_NORMAL_CLASS
        ctypes.windll.kernel32.SetPriorityClass(this_process, level)


class Cores:
    """torch's thread count. Setting it empties caches, so it is set only when it must change."""

    def __init__(self) -> None:
        self._all = 0
        self._reduced = False

    def leave_one_free(self) -> None:
        import torch

        in_use = torch.get_num_threads()
        self._all = self._all or in_use
        if in_use != (fewer := max(1, self._all - 1)):
            self._reduced = True
            torch.set_num_threads(fewer)

    def use_all(self) -> None:
        if self._reduced:
            import torch

            self._reduced = False
            torch.set_num_threads(self._all)


class PlayMonitor:
    """Whether a map is being played. tosu is asked only while there is work to hold back."""

    def __init__(self, address: Callable[[], str]) -> None:
        self._address = address
        self._lock = threading.Lock()
        self._playing = False
        self._ask_at = 0.0

    def is_playing(self) -> bool:
        with self._lock:
            started = time.monotonic()
            if started >= self._ask_at:
                self._playing = tosu.is_playing(self._address())
                # Windows takes a whole second to say that nobody listens.
                took = time.monotonic() - started
                self._ask_at = started + max(ASK_TOSU_EVERY_S, took / MOST_TIME_ASKING)
            return self._playing
