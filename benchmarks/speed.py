"""Times the main job against a warm daemon, beside an encoder of MERT-95M's size.

    python benchmarks/speed.py [SONG ...] [--runs 5] [--encoder SECONDS]

The job is five 4K difficulties for a 3-minute MP3 that the daemon has not heard, from the request
to the files on disk. Given songs, or mapset folders, are looped or cut to that length.
"""

import argparse
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

from harness import (
    command,
    megabytes,
    megabytes_at_rest,
    python,
    scratch_home,
    seconds,
    song_of_length,
    warm_daemon,
)

from lanesmith_protocol.client import Client

STARS = (1.5, 2.5, 3.5, 4.5, 5.5)
SECONDS = 180
JOB, BESIDE = "The job", "The job beside a busy core"
ENCODER = """
import time, torch, transformers
model = transformers.HubertModel(transformers.HubertConfig()).eval()
clips = torch.randn(36, 1, 120_000)
with torch.inference_mode():
    model(clips[0])
    start = time.perf_counter()
    for clip in clips:
        model(clip)
print(time.perf_counter() - start)
"""


@contextmanager
def a_busy_core() -> Iterator[None]:
    spin = [sys.executable, "-c", "print(flush=True)\nwhile True: pass"]
    with subprocess.Popen(spin, stdout=subprocess.PIPE) as spinner:
        try:
            spinner.stdout.readline()
            yield
        finally:
            spinner.kill()


def wake(client: Client) -> None:
    client.call("warm_up")
    while not client.call("status")["loaded"]:
        time.sleep(0.02)


def time_job(client: Client, source: Path, keys: int, seed: int, **more: object) -> float:
    asked = [{"keys": keys, "stars": stars} for stars in STARS]
    params = {"source": str(source), "difficulties": asked, "seed": seed, **more}
    return seconds(client.call, "generate", params)


def time_song(client: Client, song: Path, seed: int) -> dict[str, float]:
    generate = partial(time_job, client, seed=seed)
    timed = song.with_suffix("")
    found = {"From audio without timing": generate(song, 4, out=str(timed))}
    unheard = [shutil.copytree(timed, f"{timed}-{copy}") for copy in range(3)]
    found[JOB] = generate(unheard[0], 4)
    with a_busy_core():
        found[BESIDE] = generate(unheard[1], 4)
    found["The job in 7K"] = generate(unheard[2], 7)
    chart = sorted(timed.glob("*.osu"), key=lambda path: path.stat().st_size)[-2]
    sections = [
        {"beatmap": str(chart), "start_ms": start, "end_ms": start + 10_000, "seed": seed}
        for start in range(20_000, 160_000, 20_000)
    ]
    taken = [seconds(client.call, "regenerate_section", section) for section in sections]
    found["Regenerate 10 s"] = median(taken)
    direct = seconds(client.call, "regenerate_section", sections[0] | {"seed": seed + 1})
    line = "regenerate", chart, "--from", 20, "--to", 30, "--seed", seed + 1
    found["A command's overhead"] = seconds(command, *line) - direct
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("songs", type=Path, nargs="*", default=[None])
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--encoder", type=float, metavar="SECONDS", help="its time, if known")
    arguments = parser.parse_args()
    table = defaultdict(list)
    with scratch_home() as scratch:
        sources = [arguments.songs[run % len(arguments.songs)] for run in range(arguments.runs)]
        songs = [song_of_length(s, SECONDS, scratch / f"{n}.mp3") for n, s in enumerate(sources)]
        with warm_daemon() as client:
            for seed, song in enumerate(songs):
                for name, taken in time_song(client, song, seed).items():
                    table[name].append(taken)
            state = client.call("status")
            working, resting = megabytes(state["pid"]), megabytes_at_rest(client)
            table["Loading the models again"].append(seconds(wake, client))
            first = shutil.copytree(songs[0].with_suffix(""), scratch / "first")
            table["The job just after that"].append(time_job(client, first, 4, 0))
        for song in songs:
            line = "generate", song.with_suffix(""), "--stars", 3
            table["Cold start to the first chart"].append(seconds(command, *line))
            table["`lanesmith --help`"].append(seconds(command, "--help"))
    encoder = arguments.encoder or float(python("-c", ENCODER))
    slowing = median(busy / idle for busy, idle in zip(table[BESIDE], table[JOB], strict=True))
    print(f"On {state['device']}. The encoder: {encoder:.1f} s.")
    print(f"Beside a busy core, the job takes {slowing:.2f} times as long.")
    print(f"The daemon and its children: {working:.0f} MB after the jobs, {resting:.0f} at rest.")
    print("\n| | Median, s | Slowest, s | Times faster than the encoder |\n|---|---|---|---|")
    for name, runs in table.items():
        print(f"| {name} | {median(runs):.2f} | {max(runs):.2f} | {encoder / median(runs):.0f} |")


if __name__ == "__main__":
    main()
