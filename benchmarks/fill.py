"""How fast `fill` goes with and without a running game, and how many cores it takes.

    python -m benchmarks.fill [--sets 100] [--stars 1.5,2.5,3.5,4.5] [--daemon]

The sets are copies of a 20-second song. The game is a stand-in for tosu, at song select.
"""

import argparse
import os
import threading
from contextlib import nullcontext, suppress

import psutil

from benchmarks.harness import command, family, megabytes, scratch_home, seconds, warm_daemon
from tests.helpers import make_mapset, snapshot, workers_of
from tests.tray.tosu_stand_in import TosuStandIn


class Watch(threading.Thread):
    """Follows this process's children, whose CPU time is lost when they end."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.done = threading.Event()
        self.before, self.cpu = self._cpu(), {}
        self.most_workers = self.most_megabytes = 0

    def _cpu(self) -> dict[int, float]:
        found = {}
        for process in family(os.getpid())[1:]:
            with suppress(psutil.NoSuchProcess):
                found[process.pid] = sum(process.cpu_times()[:2])
        return found

    def run(self) -> None:
        me = psutil.Process()
        while not self.done.wait(0.25):
            self.cpu |= self._cpu()
            self.most_workers = max(self.most_workers, len(workers_of(me, "--low")))
            children = megabytes(me.pid) - me.memory_info().rss / 1e6
            self.most_megabytes = max(self.most_megabytes, children)

    @property
    def cpu_seconds(self) -> float:
        return sum(used - self.before.get(pid, 0) for pid, used in self.cpu.items())


def fill(options: argparse.Namespace, game_runs: bool) -> float:
    with scratch_home() as scratch, TosuStandIn() as tosu:
        songs = scratch / "Songs"
        for number in range(options.sets):
            make_mapset(songs / str(number), mode=0)
        if game_runs:
            tosu.select()
        os.environ["LANESMITH_TOSU"], before = tosu.address, snapshot(songs)
        with warm_daemon() if options.daemon else nullcontext():
            watch = Watch()
            watch.start()
            taken = seconds(command, "fill", "--stars", options.stars, "--yes")
            watch.done.set()
            watch.join()
            assert len(list(songs.glob("*/*Lanesmith*"))) >= options.sets
            command("undo")
            assert snapshot(songs) == before and not workers_of(psutil.Process(), "--low")
    print(
        f"| {'Runs' if game_runs else 'None'} | {taken:.1f} | {watch.cpu_seconds / taken:.2f} "
        f"| {watch.most_workers} | {watch.most_megabytes:.0f} |",
        flush=True,
    )
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=100)
    parser.add_argument("--stars", default="1.5,2.5,3.5,4.5")
    parser.add_argument("--daemon", action="store_true", help="through a running daemon")
    options = parser.parse_args()
    print("| The game | Seconds | Cores busy | Workers | Most MB |\n|---|---|---|---|---|")
    one_core, all_cores = fill(options, game_runs=True), fill(options, game_runs=False)
    print(f"\nWithout the game, {one_core / all_cores:.2f} times one core's rate.")


if __name__ == "__main__":
    main()
