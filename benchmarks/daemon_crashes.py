"""Kills the daemon or a worker while it writes, then fills the disk, and checks for harm.

python -m benchmarks.daemon_crashes [--kills 50]

The full disk is a small tmpfs that only this benchmark sees, so it needs Linux's `unshare`.
"""

import argparse
import itertools
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

from lanesmith_protocol.address import Address
from lanesmith_protocol.client import Client
from lanesmith_protocol.errors import DaemonUnavailable, InternalError, StorageError
from tests.helpers import HUMAN_CHART, make_mapset, running_daemon, snapshot

WRITES = [
    kind
    for slow in ("generate", "clean", "regenerate", "fill")
    for kind in (slow, "save", "undo", "save")
]
FREE_KB = (0, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256)
# Most of these short lives never need the models.
WITHOUT_WARMING = """
from lanesmith.cli import main
from lanesmith.service.server.daemon import Daemon
Daemon._wake = lambda _: None
main()
"""
# As sitecustomize.py, for the daemon and its workers. A process kills itself at one of its first
# steps that change the Songs folder, or a moment after it. A worker may take the daemon along.
DOOMED = """
import os, signal, sys, threading
songs, trigger = {songs!r}, {trigger!r}
def die():
    daemon = [os.getppid()] if {both} and "lanesmith.service.workers" in sys.orig_argv else []
    for pid in (*daemon, os.getpid()):
        os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))
def watch(event, arguments):
    global steps
    changes = event in ("os.link", "os.rename", "os.remove") or (
        event == "open" and arguments[2] & os.O_CREAT)
    if changes and str(arguments[0]).startswith(songs) and os.path.exists(trigger):
        steps -= 1
        if steps == 0:
            threading.Timer({delay}, die).start() if {delay} else die()
steps = {steps}
sys.addaudithook(watch)
"""


class Trial:
    def __init__(self, root):
        self.home, self.songs = root / "home", root.resolve() / "Songs"
        self.folders = [make_mapset(self.songs / name) for name in "ab"]
        self.original = snapshot(self.songs)
        self.chance = random.Random(1)
        self.whole_notes = []  # what an edited chart may hold
        self.history = set()

    @contextmanager
    def daemon(self, **launch):
        with (
            running_daemon(self.home, self.songs, **launch) as daemon,
            Client(Address(daemon.port, daemon.token)) as self.client,
        ):
            yield

    def call(self, method, **params):
        return self.client.call(method, params, timeout=300)

    def prepare(self, kind):
        """A request that will write, with whatever it needs made first."""
        folder = self.folders[0]
        if kind == "generate":
            asked = [{"keys": keys, "stars": 2} for keys in (4, 5)]
            return kind, {"source": str(folder), "difficulties": asked}
        if kind == "fill":
            self.call("clean")
            return kind, {"keys": [6], "stars": [2]}
        if kind == "clean":
            if not self.call(kind, everything=True, dry_run=True)["paths"]:
                self.write(*self.prepare("generate"))
            return kind, {"everything": True}
        if kind == "undo":
            self.write(*self.prepare("save"))
            return kind, {}
        charts = self.call("read_set", folder=str(folder))["difficulties"]
        copies = [chart["path"] for chart in charts if chart["owner"] == "edited"]
        path = str(folder / HUMAN_CHART)
        if kind == "regenerate":
            params = {"beatmap": path, "start_ms": 4000, "end_ms": 9000}
            params["seed"] = self.chance.getrandbits(30)
            preview = self.call("regenerate_section", **params, candidates=1)
            self.whole_notes.append(preview["candidates"][0]["notes"])
            return "regenerate_section", params
        chart = self.call("read_chart", beatmap=copies[0] if copies else path)
        time = chart["notes"][-1][1] + 200
        self.whole_notes.append([*chart["notes"], [time, time, 0]])
        return "save_chart", {
            "beatmap": chart["path"],
            "hash": chart["hash"],
            "notes": self.whole_notes[-1],
        }

    def write(self, method, params):
        history = self.history_now()
        self.history = history - {max(history)} if method == "undo" else history
        return self.call(method, **params)

    def history_now(self):
        return {change["id"] for change in self.call("history", limit=1000)["changes"]}

    def check(self):
        self.call("clean", dry_run=True)  # a job, so it waits for the daemon's tidying up
        now = snapshot(self.songs)
        assert self.original.items() <= now.items(), "an original has changed"
        for name in now.keys() - self.original.keys():
            assert name.endswith(".osu"), f"{name} was left behind"
            chart = self.call("read_chart", beatmap=str(self.songs / name))
            # A generated chart counts as ours only if it has the hash noted before writing it.
            is_whole = chart["owner"] in ("generated", "auto_filled")
            assert is_whole or chart["notes"] in self.whole_notes, f"{name} is partial"
        lost = self.history - self.history_now()
        assert not lost, f"the undo history has lost changes {lost}"

    def undo_everything(self):
        count = 0
        while self.history_now():
            assert not self.call("undo")["kept"]
            count += 1
        assert snapshot(self.songs) == self.original
        print(f"  undoing all {count} changes gave back the original folder, byte for byte")


def kill_while_writing(root, kills):
    trial, trigger = Trial(root), root / "armed"
    killed, kinds, left_temporary = Counter(), itertools.cycle(WRITES), 0
    while killed.total() < kills:
        kind = next(kinds)
        delay = trial.chance.choice([0, trial.chance.uniform(0, 0.003)])
        steps = trial.chance.randint(1, {"generate": 6, "fill": 6, "clean": 1}.get(kind, 3))
        fate = {"delay": delay, "steps": steps, "both": trial.chance.random() < 0.5}
        code = DOOMED.format(songs=str(trial.songs), trigger=str(trigger), **fate)
        (root / "sitecustomize.py").write_text(code)
        path = os.pathsep.join(filter(None, [str(root), os.environ.get("PYTHONPATH")]))
        with (
            mock.patch.dict(os.environ, PYTHONPATH=path, PYTHONDONTWRITEBYTECODE="1"),
            trial.daemon(entry=("-c", WITHOUT_WARMING)),
        ):
            trial.check()
            request = trial.prepare(kind)
            trigger.touch()
            try:
                was_killed = bool(trial.write(*request).get("skipped"))  # one set of a fill
            except (DaemonUnavailable, InternalError):
                was_killed = True
            if was_killed:
                killed[kind] += 1
                left_temporary += any(trial.songs.rglob("*.tmp"))
            trigger.unlink()
    print(f"{kills} kills between a request's first write and its answer: {dict(killed)}")
    with trial.daemon():
        trial.check()
        print(f"  {left_temporary} left a temporary file, which the next start removed")
        print("  no partial chart, no changed original, no change lost from the history")
        trial.undo_everything()


def fill_the_disk(root):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", root], check=True)
    trial, ballast, outcomes = Trial(root), root / "ballast", Counter()
    with trial.daemon():
        for free_kb, kind in itertools.product(FREE_KB, ("save", "generate", "undo", "clean")):
            request = trial.prepare(kind)
            before = snapshot(trial.songs)
            with ballast.open("wb", buffering=0) as file:
                with suppress(OSError):
                    while file.write(bytes(4096)):
                        pass
                file.truncate(max(0, file.tell() - 1024 * free_kb))
            try:
                trial.write(*request)
                outcomes["done"] += 1
            except StorageError:
                outcomes["refused in one line"] += 1
                assert snapshot(trial.songs) == before, f"a refused {kind} changed files"
            assert trial.call("status")["pid"]
            ballast.unlink()
            trial.check()
        print(f"Writes with 0 to {max(FREE_KB)} KB free: {dict(outcomes)}")
        print("  no partial chart, no changed original, no change lost from the history")
        trial.undo_everything()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--small-disk", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.small_disk:
        return fill_the_disk(options.small_disk)
    with tempfile.TemporaryDirectory() as scratch:
        kill_while_writing(Path(scratch), options.kills)
    with tempfile.TemporaryDirectory() as scratch:
        again = [sys.executable, "-m", __spec__.name, "--small-disk", scratch]
        subprocess.run(["unshare", "--map-root-user", "--mount", *again], check=True)


if __name__ == "__main__":
    main()
