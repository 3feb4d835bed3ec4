"""What the tasks share that are trained on what the rhythm part hears."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lanesmith.charting.targets import Progress
from lanesmith.networks.model_folder import part_file
from lanesmith.noter.inputs import ChartInputs
from lanesmith.training.data.corpus import Corpus, Draw
from lanesmith.training.data.examples import Example
from lanesmith.training.data.listening import RhythmCache, SongFeatures
from lanesmith.training.tasks.draws import keyboard_draw, listening_draw
from lanesmith.training.tasks.task import Task


class ListeningTask(Task):
    def __init__(self, model: Any, corpus: Corpus, folder: Path) -> None:
        super().__init__(model, corpus, folder)
        self.rhythm = RhythmCache(corpus, part_file(folder, "rhythm"))
        self.songs = SongFeatures(corpus)
        self.heard = [self.heard_draw(held_out) for held_out in (False, True)]
        # Nearly all charts with audio are 4K, so the other key counts come from these.
        self.silent = [keyboard_draw(corpus, held_out, 0.4) for held_out in (False, True)]

    def heard_draw(self, held_out: bool) -> Draw:
        return listening_draw(self.corpus, held_out)

    def prepare(self, progress: Progress) -> None:
        self.rhythm.prepare(self.heard[False].entries, progress)

    def has_data(self, held_out: bool) -> bool:
        return bool(self.heard[held_out])

    def examples(
        self, heard: int, silent: int, rng: np.random.Generator, held_out: bool
    ) -> list[Example]:
        """So many with their audio, and so many without."""
        draw = self.silent[held_out]
        muted = [draw(rng) for _ in range(silent * bool(draw))]
        muted = [replace(each, entry=replace(each.entry, audio=None)) for each in muted]
        return [self.heard[held_out](rng) for _ in range(heard)] + muted

    def inputs(self, example: Example, rng: np.random.Generator) -> ChartInputs:
        scores = self.rhythm.blurred_scores(example.entry, rng) if example.entry.audio else None
        return self.songs.inputs(example, rng, scores)
