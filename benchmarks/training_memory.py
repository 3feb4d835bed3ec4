"""Memory and disk for training on a large library, made up by repeating a small one.

python benchmarks/training_memory.py SONGS_DIR [SETS]
"""

import itertools
import sys
import tempfile
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import psutil
import torch

from lanesmith.listening.spectrogram import FRAME_MS
from lanesmith.networks.device import low_precision
from lanesmith.training.data import corpus as corpora
from lanesmith.training.data import library
from lanesmith.training.data.examples import Example
from lanesmith.training.optimisers import optimisers_for
from lanesmith.training.run import TASKS
from lanesmith.training.sizes import SIZES

CPU = torch.device("cpu")


def quiet(share, doing):
    pass


def resident_mb():
    return psutil.Process().memory_info().rss / 2**20


def disk_mb(folder):
    return sum(file.stat().st_size for file in folder.iterdir()) / 2**20


def repeated(songs, cache, count):
    """Each copy is read from disk as a real set is, and has its own names."""
    indexes = [library.index_file(cache, name) for _, name in library.find_sets(songs)]
    sets = {}
    for number, index in zip(range(count), itertools.cycle(indexes)):
        prepared = sets[songs / str(number)] = library._read_index(index)
        prepared.audio = {f"{name}{number}": at for name, at in prepared.audio.items()}
        prepared.charts = [
            (
                alike._replace(pattern=f"{alike.pattern}{number}", titles=[str(number)]),
                [replace(e, song=str(number), file=f"{e.file}{number}") for e in entries],
            )
            for alike, entries in prepared.charts
        ]
    return sets


def main(songs, sets, cache):
    began = time.process_time()
    small = corpora.Corpus(songs, cache, quiet)
    seconds, count = time.process_time() - began, len(list(library.find_sets(songs)))
    minutes = sum(len(small.spectrum(name)) for name in small.audio_files) * FRAME_MS / 60_000
    print(f"{count} sets, {len(small.entries)} charts, {minutes:.1f} minutes of audio")
    print(f"preparing: {seconds / count:.2f} processor seconds a set (without workers')")
    print(f"disk: {disk_mb(cache / 'audio') / minutes:.2f} MB a minute of audio, ", end="")
    print(f"{1024 * disk_mb(cache / 'charts') / len(small.entries):.0f} kB a chart")

    tracemalloc.start()
    examples = [Example.load(cache, entry) for entry in small.entries]
    for example in examples:
        _ = example.grid.usable, example.grid.bar_edges, example.description
    each = tracemalloc.get_traced_memory()[0] / len(examples) / 2**20
    tracemalloc.stop()
    print(f"charts kept in memory, at their limit: {each * corpora._EXAMPLES_IN_MEMORY:.0f} MB")

    before = resident_mb()
    with mock.patch.object(corpora, "read_library", lambda *_: repeated(songs, cache, sets)):
        large = corpora.Corpus(songs, cache, quiet)
    kind = TASKS["rhythm"][0]
    _ = kind(kind.build(), large, cache)
    print(f"index of {sets} sets, {len(large.entries)} charts: {resident_mb() - before:.0f} MB")

    for size in ("small", "large"):
        task = kind(kind.build(**SIZES[size].get("rhythm", {})), small, cache)
        optimisers = optimisers_for(task.model, 0.1, CPU)
        for seed in range(2):
            with low_precision(CPU):
                losses = task(task.batch(np.random.default_rng(seed), False))
            used = resident_mb()
            sum(losses.values()).backward()
            used = max(used, resident_mb())
            for optimiser in optimisers:
                optimiser.step()
                optimiser.zero_grad()
        print(f"whole process with that index, training {size} rhythm: {used:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 20_000, Path(scratch))
