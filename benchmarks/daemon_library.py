"""A large library: the first index, a restart, idle CPU, and the same without watches.

python -m benchmarks.daemon_library [--sets 20000] [--idle 60]
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

from lanesmith_protocol.address import Address
from lanesmith_protocol.client import Client
from tests.helpers import human_chart, running_daemon

CHARTS_PER_SET, OTHER_FILES_PER_SET = 4, 12
WITH_FEW_WATCHES = """
import sys
from watchdog.observers import inotify_c
from lanesmith.cli import main
from tests.daemon.watch_limit import limited_watches
inotify_c.inotify_add_watch = limited_watches({})
sys.exit(main())
"""


def add_set(songs, name, chart):
    """Charts of 25 KB. The audio, picture and hit sounds are links, to spare the disk."""
    folder = songs / f"{name} Artist - Song"
    folder.mkdir()
    for number in range(CHARTS_PER_SET):
        text = chart.replace("Test Song", f"Song {name}").replace("Hard", f"Level {number}")
        (folder / f"Level {number}.osu").write_text(text)
    for shared in (songs.parent / "shared").iterdir():
        os.link(shared, folder / shared.name)
    return folder


def make_library(songs, count, chart):
    songs.mkdir()
    (songs.parent / "shared").mkdir()
    sounds = (f"hit{number}.wav" for number in range(OTHER_FILES_PER_SET - 2))
    for name in ("audio.mp3", "bg.jpg", *sounds):
        (songs.parent / "shared" / name).write_bytes(bytes(1000))
    for number in range(count):
        add_set(songs, number, chart)


def seconds_until(condition):
    started = time.monotonic()
    while not condition():
        time.sleep(0.1)
    return time.monotonic() - started


def cpu_seconds(daemon):
    return sum(psutil.Process(daemon.process.pid).cpu_times()[:2])


def is_resting(daemon):
    """The start's last step, a look at every file, is over."""
    before = cpu_seconds(daemon)
    time.sleep(3)
    return cpu_seconds(daemon) - before < 0.02


def measure(title, root, options, chart, **launch):
    started, waits = time.monotonic(), []
    with (
        running_daemon(root / "home", root / "Songs", **launch) as daemon,
        Client(Address(daemon.port, daemon.token)) as client,
    ):

        def is_indexed():
            asked = time.monotonic()
            page = client.call("library", {"query": "song 12"})
            waits.append(1000 * (time.monotonic() - asked))
            return not page["indexing"]

        def finds(query):
            return client.call("library", {"query": query})["total"] == 1

        known = client.call("library")["total"]
        print(f"{title}\n  answers after {time.monotonic() - started:.1f} s, with {known} sets")
        seconds_until(is_indexed)
        sets, took = client.call("status")["sets"], time.monotonic() - started
        print(f"  {sets} sets indexed after {took:.1f} s ({cpu_seconds(daemon):.1f} s of CPU)")
        print(
            f"  search meanwhile: median {statistics.median(waits):.0f} ms, most {max(waits):.0f}"
        )
        assert sets >= options.sets
        seconds_until(lambda: any(map(client.call("status").get, ("device", "problems"))))
        if title != "Restart":
            seconds_until(lambda: is_resting(daemon))
            before = cpu_seconds(daemon)
            time.sleep(options.idle)
            share = (cpu_seconds(daemon) - before) / options.idle
            print(f"  idle over {options.idle} s: {share:.2%} of one core")
            folder = add_set(root / "Songs", f"added{sets}", chart)
            print(f"  a new set shows after {seconds_until(lambda: finds(f'added{sets}')):.1f} s")
            (folder / "new.osu").write_text(chart.replace("Hard", f"extra{sets}"))
            print(f"  a new chart shows after {seconds_until(lambda: finds(f'extra{sets}')):.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=20_000)
    parser.add_argument("--idle", type=int, default=60, help="seconds")
    options = parser.parse_args()
    chart = human_chart(until_ms=140_000)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        make_library(root / "Songs", options.sets, chart)
        measure("First start", root, options, chart)
        measure("Restart", root, options, chart)
        if sys.platform == "linux":
            entry = ("-c", WITH_FEW_WATCHES.format(options.sets // 2))
            measure("Restart at the watch limit", root, options, chart, entry=entry)
            assert "Polling" in (root / "home/logs/daemon.log").read_text()


if __name__ == "__main__":
    main()
