"""A made-up mapset, and a real daemon to run tests against."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil
from PIL import Image

from lanesmith.demo_song import DemoSong
from lanesmith_osu.timestamps import format_time

SONG = DemoSong(seconds=20)
HUMAN_CHART = "Test Artist - Test Song (Mapper) [Hard].osu"


@cache
def song_bytes(suffix=".mp3"):
    with tempfile.TemporaryDirectory() as folder:
        return SONG.write(Path(folder, f"song{suffix}")).read_bytes()


def human_chart(keys=4, until_ms=18_000, version="Hard", title="Test Song", mode=3):
    """Half beats in random lanes, with some chords, holds and hit sounds."""
    (red,) = SONG.timing.reds
    chance, lines, busy = random.Random(keys), [], set()
    for step in range(4, int((until_ms - red.time) / red.beat_length * 2)):
        time, end = (int(red.time + at * red.beat_length / 2) for at in (step, step + 1))
        lanes = chance.sample(sorted(set(range(keys)) - busy), 2 if step % 4 == 0 else 1)
        busy = {lanes[0]} if step % 8 == 6 else set()
        for lane in sorted(lanes):
            x = (lane * 512 + 256) // keys
            kind = f"128,0,{end}:" if lane in busy else f"1,{8 if step % 4 == 2 else 0},"
            lines.append(f"{x},192,{time},{kind}0:0:0:0:")
    objects = "\n".join(lines)
    return f"""osu file format v14

[General]
AudioFilename: audio.mp3
PreviewTime: 5000
Mode: {mode}

[Metadata]
Title:{title}
Artist:Test Artist
Creator:Mapper
Version:{version}
Tags:made up
BeatmapID:4321
BeatmapSetID:1234

[Difficulty]
HPDrainRate:8
CircleSize:{keys}
OverallDifficulty:8

[Events]
0,0,"bg.jpg",0,0

[TimingPoints]
{red.time},{red.beat_length},4,2,0,30,1,0

[HitObjects]
{objects}
"""


def make_mapset(folder, **chart):
    """The demo song, a background and one person's chart, named HUMAN_CHART."""
    folder.mkdir(parents=True)
    (folder / "audio.mp3").write_bytes(song_bytes())
    Image.new("RGB", (64, 36), "navy").save(folder / "bg.jpg")
    (folder / HUMAN_CHART).write_text(human_chart(**chart), "utf-8", newline="\r\n")
    return folder


def copied_notes(notes):
    """What osu!'s editor copies when these notes (start, lane) are selected."""
    ordered = sorted(notes)
    return f"{format_time(ordered[0][0])} ({','.join(f'{t}|{lane}' for t, lane in ordered)}) - "


def snapshot(folder):
    """Everything below a folder, for comparing before and after."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None
        for path in sorted(folder.rglob("*"))
    }


def workers_of(process, argument="lanesmith.service.workers"):
    found = []
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.Error, OSError):  # on Windows, also while it is starting
            found += [child] if argument in child.cmdline() else []
    return found


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


@dataclass
class RunningDaemon:
    process: subprocess.Popen
    port: int
    token: str
    home: Path
    songs: Path


@contextmanager
def running_daemon(home, songs, entry=("-m", "lanesmith"), tosu="", patience_s=60):
    home.mkdir(parents=True, exist_ok=True)
    announcement, output = home / "daemon.json", home / "test-daemon-output.txt"
    announcement.unlink(missing_ok=True)
    command = [sys.executable, *entry, "serve", "--port", "0", "--songs", songs]
    environment = os.environ | {"LANESMITH_HOME": str(home), "LANESMITH_TOSU": tosu}
    with output.open("wb") as log:
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + patience_s
        while not announcement.exists():
            assert process.poll() is None and time.monotonic() < deadline, output.read_text()
            time.sleep(0.05)
        address = json.loads(announcement.read_bytes())
        yield RunningDaemon(process, address["port"], address["token"], home, songs)
    finally:
        process.kill()
        process.wait()
