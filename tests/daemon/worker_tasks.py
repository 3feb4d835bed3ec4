"""What the tests have a worker do. It imports this, so nothing here is slow to import."""

import os
import sys

import psutil

from lanesmith_osu.errors import InputError

_has_slept = False


def pid(handlers, progress):
    print("a library's chatter", flush=True)
    return os.getpid()


def niceness(handlers, progress):
    return psutil.Process().nice()


def cores(handlers, progress):
    progress(0, "")
    return psutil.Process().cpu_affinity()


def count(handlers, progress, mark):
    for step in range(3):
        progress(step / 2, f"step {step}")
    mark.write_text("written")


def refuse(handlers, progress):
    raise InputError("x.osu: bad")


def divide(handlers, progress):
    return 1 / 0


def crash(handlers, progress):
    print("last words", file=sys.stderr, flush=True)
    os._exit(3)


def crash_while_writing(handlers, progress, folder):
    from lanesmith.service.history import file_store

    move = file_store.move

    def move_then_crash(step, data):
        move(step, data)
        (folder / ".lanesmith-half.tmp").write_bytes(b"half")
        os._exit(3)

    file_store.move = move_then_crash
    with handlers.files.change("Two files") as change:
        for name in "ab":
            change.create(folder / name, b"whole")


def sleep_the_machine(handlers, progress):
    global _has_slept
    _has_slept = True


def use_gpu(handlers, progress, is_broken=False):
    if _has_slept or is_broken:
        raise RuntimeError("CUDA error: unspecified launch failure")
    return os.getpid()
