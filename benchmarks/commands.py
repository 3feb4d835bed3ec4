"""Times each command and method through each client, on a short song and a long one.

    python benchmarks/commands.py [--through websocket cli api tray editor] [--seconds 30 1800]
                                  [--song SONG] [--keys 4] [--stars 2.5] [--cpu]

All clients but the API use a warm daemon. A step is marked if it grows faster than twelvefold
for ten times the length. With --cpu, the figures are the CPU time of all the processes.
"""

import argparse
import math
import os
import shutil
import sys
import time
from collections import defaultdict
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parent.parent))  # for the tests' helpers

from benchmarks.clients import Case
from benchmarks.harness import family, scratch_home, song_of_length, warm_daemon

CLIENTS = ("websocket", "cli", "api", "tray", "editor")
SHORTEST_S = 0.01  # the CPU clock's step
GROWTH_EXPONENT = math.log10(12)


def cpu_seconds() -> float:
    total = 0.0
    for process in family(os.getpid()):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--through", nargs="+", choices=CLIENTS, default=CLIENTS[:1])
    parser.add_argument("--seconds", type=int, nargs=2, default=[30, 1800])
    parser.add_argument("--song", type=Path, help="a song or mapset to loop; else the demo song")
    parser.add_argument("--keys", type=int, default=4)
    parser.add_argument("--stars", type=float, default=2.5)
    parser.add_argument("--cpu", action="store_true")
    options = parser.parse_args()
    clock = cpu_seconds if options.cpu else time.perf_counter
    short, long = options.seconds
    print(f"| Through | Step | {short} s | {long} s | Times as long |\n|---|---|---|---|---|")
    with scratch_home() as scratch, warm_daemon() as client:
        cases = []
        for length in options.seconds:
            song = song_of_length(options.song, length, scratch / f"{length}.mp3")
            asked = [{"keys": options.keys, "stars": options.stars}]
            params = {"source": song, "out": song.with_suffix(""), "difficulties": asked, "seed": 0}
            chart = Path(client.call("generate", params)["difficulties"][0]["path"])
            cases.append(Case(client, song, chart, length, options.keys, options.stars))
        for name in options.through:
            table = defaultdict(list)
            for case in cases:
                # Copies, which the daemon has not heard.
                folder = shutil.copytree(case.folder, scratch / f"{name}-{case.length_s}")
                song = shutil.copy(case.song, folder.with_suffix(".mp3"))
                own = case._replace(song=song, chart=folder / case.chart.name)
                for step, action in import_module(f"benchmarks.clients.{name}").steps(own):
                    start = clock()
                    action()
                    table[step].append(clock() - start)
            for step, (first, second) in table.items():
                growth = second / max(first, SHORTEST_S)
                mark = " **too steep**" if growth > (long / short) ** GROWTH_EXPONENT else ""
                print(f"| {name} | {step} | {first:.2f} | {second:.2f} | {growth:.0f}{mark} |")
            sys.stdout.flush()


if __name__ == "__main__":
    main()
