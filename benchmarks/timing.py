"""Times songs from their audio alone, and compares the result with their mappers' red lines.

python benchmarks/timing.py SONGS [--every N]
python benchmarks/timing.py --speed [--audio FILE]

--speed times all that comes before and after the Noter, on FILE looped into a stereo MP3.
"""

from __future__ import annotations

import argparse
import tempfile
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from lanesmith.charting.engine import Engine
from lanesmith.demo_song import DemoSong
from lanesmith.finishing.finish import hear_finish
from lanesmith.finishing.stretching import file_at_rate, find_attacks, samples_at_rate
from lanesmith.listening.decoding import decode
from lanesmith.listening.spectrogram import decode_with_spectrogram
from lanesmith.listening.timing import find_timing, time_spectrogram
from lanesmith_osu.errors import InputError
from lanesmith_osu.mapset import Mapset, chart_files
from lanesmith_osu.timing import Timing

HERTZ = 44_100


def in_bars(timing: Timing) -> Timing:
    """The same red lines, with a whole bar as their beat."""
    return Timing(tuple(r._replace(beat_length=r.beat_length * r.meter) for r in timing.reds))


def nearest_beats(timing: Timing, times: np.ndarray) -> np.ndarray:
    table = np.array(timing.reds)
    origin, length, _ = table[(np.searchsorted(table[:, 0], times, "right") - 1).clip(0)].T
    return origin + ((times - origin) / length).round() * length


def compare(found: Timing, human: Timing, start: float, end: float) -> dict[str, float]:
    """Half and double tempo count as hits."""
    beats = nearest_beats(human, np.arange(start, end, 250))
    octave = np.log2(found.beat_length_at(beats) / human.beat_length_at(beats))
    related = (np.abs(octave - octave.round()) < 0.05) & (np.abs(octave) < 1.5)
    miss = np.where(octave > 0.5, found.unsnap(beats, (2,)), found.unsnap(beats, (1,)))
    found_bars, human_bars = in_bars(found), in_bars(human)
    bars = nearest_beats(human_bars, np.arange(start, end, 1000))
    bar_miss = found_bars.unsnap(bars, (2,) if np.median(octave) > 0.5 else (1,))
    return {
        "beats 10 ms": (related & (miss <= 10)).mean(),
        "beats 20 ms": (related & (miss <= 20)).mean(),
        "downbeats": (bar_miss <= 30).mean(),
        "same octave": np.median(np.abs(octave)) < 0.05,
        "red lines": len(found.reds),
    }


def accuracy(songs: Path, every: int) -> None:
    groups = defaultdict(list)
    for folder in sorted(filter(Path.is_dir, songs.iterdir())):
        if not chart_files(folder) or zlib.crc32(folder.name.encode()) % every:
            continue
        try:
            mapset = Mapset.open(folder)
            rows, human = mapset.source.notes.rows, mapset.timing
            if len(rows) < 2:
                continue
            found, remarks = find_timing(decode(mapset.audio))
        except InputError:
            continue
        lengths = human.beat_length_at(rows)
        scores = compare(found, human, rows[0], rows[-1]) | {"remarked": bool(remarks)}
        groups["steady" if lengths.max() < 1.001 * lengths.min() else "changing"].append(scores)
    for name, group in groups.items():
        means = (f"{key} {np.mean([scores[key] for scores in group]):.3f}" for key in group[0])
        print(f"{name} tempo, {len(group)} songs: {', '.join(means)}")


def steps(engine: Engine, path: Path, stretch: bool) -> Iterator[str]:
    """Does each step, and then gives its name."""
    samples, spectrum = decode_with_spectrogram(path)
    yield "Decoding and the spectrogram"
    timing = time_spectrogram(spectrum).timing
    yield "Finding the timing"
    song = engine.listen(samples, timing, spectrum=spectrum)
    yield "Listening"
    hear_finish(spectrum, song.grid)
    yield "Kiai and hit sounds"
    if stretch:
        samples_at_rate(samples, attacks := find_attacks(samples), timing, 1.2)
        yield "Stretching, to listen to"
        file_at_rate(path, attacks, timing, 1.2)
        yield "Stretching, into a file"


def speed(audio: Path | None) -> None:
    engine = Engine.load()
    samples = np.resize(
        decode(audio, HERTZ) if audio else DemoSong(180).samples(HERTZ), 180 * HERTZ
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "song.mp3"
        stereo = np.c_[samples, np.roll(samples, 1)]
        soundfile.write(path, stereo, HERTZ, bitrate_mode="CONSTANT", compression_level=0.45)
        data = path.read_bytes()
        for copies, runs in ((1, 7), (10, 1)):
            path.write_bytes(data * copies)
            taken = defaultdict(list)
            for run in range(runs):
                before = np.array([time.perf_counter(), time.process_time()])
                for name in steps(engine, path, stretch=run == runs - 1):
                    now = np.array([time.perf_counter(), time.process_time()])
                    taken[name].append(now - before)
                    before = now
            for name, times in taken.items():
                wall, cpu = np.median(times, 0)
                print(f"{3 * copies} minutes. {name}: {wall:.3f} s, {cpu:.3f} CPU s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("songs", type=Path, nargs="?")
    parser.add_argument("--every", type=int, default=1, help="take about one set in so many")
    parser.add_argument("--speed", action="store_true")
    parser.add_argument("--audio", type=Path)
    arguments = parser.parse_args()
    if arguments.songs:
        accuracy(arguments.songs, arguments.every)
    if arguments.speed or not arguments.songs:
        speed(arguments.audio)
