"""Times the main job against a warm daemon, beside an encoder of MERT-95M's size.

    python benchmarks/speed.py [SONG ...] [--runs 5]

The job is five 4K difficulties for a 3-minute MP3 that the daemon has not heard, from the request
to the files on disk. Given songs, or mapset folders, are looped or cut to that length.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
import psutil
import soundfile

from lanesmith.demo_song import DemoSong
from lanesmith.launching import ensure_daemon, stop_daemon
from lanesmith.listening.decoding import decode
from lanesmith_osu.mapset import Mapset
from lanesmith_protocol.client import Client

STARS = (1.5, 2.5, 3.5, 4.5, 5.5)
SECONDS, RATE = 180, 44_100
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


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def python(*arguments: object) -> bytes:
    return subprocess.check_output([sys.executable, *map(str, arguments)])


def three_minutes(source: Path | None, path: Path) -> Path:
    if source is None:
        return DemoSong(SECONDS).write(path)
    audio = Mapset.open(source).audio if source.is_dir() else source
    samples = np.resize(decode(audio, RATE), SECONDS * RATE)
    with soundfile.SoundFile(
        path, "w", RATE, 2, bitrate_mode="CONSTANT", compression_level=0.45
    ) as file:
        file.write(np.c_[samples, np.roll(samples, 1)])
    return path


def time_song(client: Client, song: Path, seed: int) -> dict[str, float]:
    def generate(source: Path, keys: int, **more: object) -> float:
        asked = [{"keys": keys, "stars": stars} for stars in STARS]
        params = {"source": str(source), "difficulties": asked, "seed": seed, **more}
        return seconds(client.call, "generate", params)

    timed = song.with_suffix("")
    found = {"From audio without timing": generate(song, 4, out=str(timed))}
    for name, keys in (("The job", 4), ("The job in 7K", 7)):
        unheard = shutil.copytree(timed, timed.with_name(f"{timed.name}-{keys}K"))
        found[name] = generate(unheard, keys)
    chart = sorted(timed.glob("*.osu"), key=lambda path: path.stat().st_size)[-2]
    sections = [
        {"beatmap": str(chart), "start_ms": start, "end_ms": start + 10_000, "seed": seed}
        for start in range(20_000, 160_000, 20_000)
    ]
    taken = [seconds(client.call, "regenerate_section", section) for section in sections]
    found["Regenerate 10 s"] = median(taken)
    direct = seconds(client.call, "regenerate_section", sections[0] | {"seed": seed + 1})
    line = "regenerate", chart, "--from", 20, "--to", 30, "--seed", seed + 1
    found["A command's overhead"] = seconds(python, "-m", "lanesmith", *line) - direct
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("songs", type=Path, nargs="*", default=[None])
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    table = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        os.environ.update(LANESMITH_HOME=folder, LANESMITH_TOSU="")
        (scratch / "Songs").mkdir()
        (scratch / "settings.toml").write_text(f"port = 0\nsongs = '{scratch / 'Songs'}'")
        songs = [
            three_minutes(arguments.songs[run % len(arguments.songs)], scratch / f"{run}.mp3")
            for run in range(arguments.runs)
        ]
        ensure_daemon()
        try:
            (daemon,) = psutil.Process().children()
            with Client() as client:
                client.call("generate", {"source": str(DemoSong(10).write(scratch / "warm.mp3"))})
                device = client.call("status", {})["device"]
                for seed, song in enumerate(songs):
                    for name, taken in time_song(client, song, seed).items():
                        table[name].append(taken)
            memory = daemon.memory_info().rss
        finally:
            stop_daemon()
        for song in songs:
            line = "generate", song.with_suffix(""), "--stars", 3
            table["Cold start to the first chart"].append(seconds(python, "-m", "lanesmith", *line))
            table["`lanesmith --help`"].append(seconds(python, "-m", "lanesmith", "--help"))
    encoder = float(python("-c", ENCODER))
    print(f"On {device}. The encoder: {encoder:.1f} s. The daemon's memory: {memory / 1e6:.0f} MB.")
    print("\n| | Median, s | Slowest, s | Times faster than the encoder |\n|---|---|---|---|")
    for name, runs in table.items():
        print(f"| {name} | {median(runs):.2f} | {max(runs):.2f} | {encoder / median(runs):.0f} |")


if __name__ == "__main__":
    main()
