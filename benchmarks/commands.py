"""Times each method through the websocket, and each command through a warm daemon.

    python benchmarks/commands.py [--seconds 30 1800]

Every method runs at 1 and 10 stars, in 4K and 9K, on synthesised songs of these lengths.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from lanesmith.demo_song import DemoSong
from lanesmith.launching import ensure_daemon, stop_daemon
from lanesmith_protocol.client import Client

CORNERS = ((4, 1), (4, 10), (9, 1), (9, 10))
Timed = Iterator[tuple[str, float]]


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def command(*arguments: object) -> None:
    line = [sys.executable, "-m", "lanesmith", *map(str, arguments)]
    subprocess.run(line, check=True, stdout=subprocess.DEVNULL)


def time_methods(client: Client, song: Path, keys: int, stars: int, length_s: int) -> Timed:
    results: dict[str, Any] = {}

    def timed(name: str, **params: object) -> tuple[str, float]:
        method = name.split()[0]
        return name, seconds(lambda: results.update({method: client.call(method, params)}))

    # Copies, so that the daemon has heard neither.
    bare = shutil.copy(song, song.with_stem(f"{song.stem}-{keys}-{stars}"))
    folder = str(bare.with_suffix(""))
    asked = {"difficulties": [{"keys": keys, "stars": stars}], "seed": 1}
    yield timed("generate (bare song)", source=str(bare), out=folder, **asked)
    yield timed("generate (mapset)", source=folder, **asked)
    yield timed("generate (heard before)", source=folder, **asked | {"seed": 2})
    beatmap = results["generate"]["difficulties"][0]["path"]
    yield timed("read_set", folder=folder)
    yield timed("read_chart", beatmap=beatmap)
    notes, hash = results["read_chart"]["notes"], results["read_chart"]["hash"]
    yield timed("measure", beatmap=beatmap, notes=notes)
    yield timed("save_chart", beatmap=beatmap, hash=hash, notes=notes[1:])
    yield timed("regenerate_section (10 s)", beatmap=beatmap, start_ms=10_000, end_ms=20_000)
    yield timed("undo")
    yield timed("translate", beatmap=beatmap, keys=13 - keys)
    yield timed("complete (second half)", beatmap=beatmap, from_ms=length_s * 500)
    yield timed("export_osz", beatmap=beatmap, out=folder)
    for name, *arguments in (
        ("--help",),
        ("generate", folder, "--keys", keys, "--stars", stars),
        ("regenerate", beatmap, "--from", 10, "--to", 20),
        ("undo",),
        ("translate", beatmap, "--keys", 13 - keys),
        ("complete", beatmap, "--from", length_s // 2),
        ("inspect", beatmap),
    ):
        yield f"lanesmith {name}", seconds(command, name, *arguments)
    yield "lanesmith inspect --png", seconds(command, "inspect", beatmap, "--png", f"{folder}.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, nargs="+", default=[30, 1800])
    lengths = parser.parse_args().seconds
    table: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(LANESMITH_HOME=scratch, LANESMITH_TOSU="")
        Path(scratch, "Songs").mkdir()
        Path(scratch, "settings.toml").write_text(f"port = 0\nsongs = '{Path(scratch, 'Songs')}'")
        ensure_daemon()
        try:
            with Client() as client:
                warm_up = DemoSong(10).write(Path(scratch, "warm-up.mp3"))
                client.call("generate", {"source": str(warm_up)})
                for length in lengths:
                    song = DemoSong(length).write(Path(scratch, f"{length}.mp3"))
                    for keys, stars in CORNERS:
                        for name, taken in time_methods(client, song, keys, stars, length):
                            table[name].append(taken)
        finally:
            stop_daemon()
    columns = [f"{length} s, {keys}K {stars}*" for length in lengths for keys, stars in CORNERS]
    print("| Seconds |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for name, row in table.items():
        print(f"| `{name}` |", " | ".join(f"{taken:.2f}" for taken in row), "|")


if __name__ == "__main__":
    main()
