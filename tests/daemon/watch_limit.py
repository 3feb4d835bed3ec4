"""Stands in for Linux's limit on watches, in this process alone."""

import ctypes
import errno
import itertools


def limited_watches(limit):
    """What to put in place of watchdog's `inotify_add_watch`."""
    from watchdog.observers.inotify_c import inotify_add_watch

    used = itertools.count()

    def add_watch(*arguments):
        if next(used) < limit:
            return inotify_add_watch(*arguments)
        ctypes.set_errno(errno.ENOSPC)
        return -1

    return add_watch
