"""What the benchmarks of speed and memory share: a scratch daemon, songs, and measures."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import soundfile

from lanesmith.demo_song import DemoSong
from lanesmith.launching import ensure_daemon, stop_daemon
from lanesmith.listening.decoding import decode
from lanesmith_osu.mapset import Mapset
from lanesmith_protocol.client import Client

RATE = 44_100
REST_S = 2  # the daemon tidies up each second


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def python(*arguments: object) -> bytes:
    return subprocess.check_output([sys.executable, *map(str, arguments)])


def command(*arguments: object) -> bytes:
    return python("-m", "lanesmith", *arguments)


@contextmanager
def scratch_home() -> Iterator[Path]:
    """Lanesmith's home for this process and its children, with an empty `Songs` in it."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(LANESMITH_HOME=folder, LANESMITH_TOSU="")
        Path(folder, "Songs").mkdir()
        Path(folder, "settings.toml").write_text(f"port = 0\nsongs = '{Path(folder, 'Songs')}'")
        yield Path(folder)


@contextmanager
def warm_daemon() -> Iterator[Client]:
    """One that has made a chart."""
    ensure_daemon()
    try:
        with Client() as client, tempfile.TemporaryDirectory() as folder:
            song = DemoSong(10).write(Path(folder, "warm-up.mp3"))
            client.call(
                "generate", {"source": str(song), "difficulties": [{"keys": 4, "stars": 2}]}
            )
            yield client
    finally:
        stop_daemon()


def family(pid: int) -> list[psutil.Process]:
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def megabytes(pid: int) -> float:
    """Resident, of a process and its children. Pages that they share are counted for each."""
    total = 0
    for process in family(pid):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 1e6


def megabytes_at_rest(client: Client) -> float:
    client.call("set_settings", {"changes": {"idle_minutes": 0.001}})
    while (state := client.call("status"))["loaded"]:
        time.sleep(0.1)
    time.sleep(REST_S)
    client.call("set_settings", {"changes": {"idle_minutes": None}})
    return megabytes(state["pid"])


def song_of_length(source: Path | None, length_s: int, path: Path) -> Path:
    """An MP3 of a song or a mapset's audio, looped or cut. Without one, the demo song."""
    if source is None:
        return DemoSong(length_s).write(path)
    audio = Mapset.open(source).audio if source.is_dir() else source
    samples = np.resize(decode(audio, RATE), length_s * RATE)
    with soundfile.SoundFile(
        path, "w", RATE, 2, bitrate_mode="CONSTANT", compression_level=0.45
    ) as file:
        file.write(np.c_[samples, np.roll(samples, 1)])
    return path
