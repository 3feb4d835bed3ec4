"""Keeps background work out of the game's way, without slowing people's jobs.

Linux lets no ordinary process take its priority back. So background work has threads and
processes of its own, which stay low for good.
"""

from __future__ import annotations

import contextlib
import os
import sys
import threading

import psutil

# Not the lowest: a starved thread that holds Python's lock would hold up the server too.
NICENESS = 10
WINDOWS_THREAD_LOWEST = -2
WINDOWS_BELOW_NORMAL_CLASS = 0x4000
DARWIN_THREAD, DARWIN_BACKGROUND = 3, 0x1000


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


def lower_this_process() -> None:
    """Before it has other threads, which on Linux would keep their own priority."""
    with contextlib.suppress(psutil.AccessDenied):  # it is lower already
        windows = sys.platform == "win32"
        psutil.Process().nice(WINDOWS_BELOW_NORMAL_CLASS if windows else NICENESS)


def keep_to_one_core(pid: int, confined: bool) -> None:
    """Or gives it all of ours again. macOS has no such thing."""
    if sys.platform != "darwin":
        with contextlib.suppress(psutil.Error, OSError):  # it has just ended
            cores, process = psutil.Process().cpu_affinity(), psutil.Process(pid)
            # On Linux, each thread has its own.
            for each in [t.id for t in process.threads()] if sys.platform == "linux" else [pid]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    psutil.Process(each).cpu_affinity(cores[-1:] if confined else cores)


def core_count() -> int:
    """Of those that this process may use."""
    if sys.platform == "darwin":
        return os.cpu_count() or 1
    return len(psutil.Process().cpu_affinity())
