"""A whole training run: each part in turn, from new or from existing weights."""

from __future__ import annotations

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from accelerate import Accelerator

from lanesmith.charting.targets import Progress
from lanesmith.models.store import part_file
from lanesmith.models.weights import load_weights, read_config, save_weights
from lanesmith.training.corpus import Corpus
from lanesmith.training.holds import HoldLesson
from lanesmith.training.lanes import LaneLesson
from lanesmith.training.lesson import Lesson
from lanesmith.training.loop import held_out_losses, run_lesson
from lanesmith.training.planner import PlannerLesson
from lanesmith.training.rhythm import RhythmLesson

log = logging.getLogger(__name__)
# Each part's lesson and its share of the time. The Planner needs the rhythm stream trained.
LESSONS: dict[str, tuple[type[Lesson], float]] = {
    "rhythm": (RhythmLesson, 0.55),
    "lanes": (LaneLesson, 0.3),
    "holds": (HoldLesson, 0.06),
    "planner": (PlannerLesson, 0.09),
}
_FINE_TUNING_RATE = 0.3


@dataclass(frozen=True)
class Course:
    songs: Path
    out: Path
    cache: Path
    minutes: float
    parts: Sequence[str] = tuple(LESSONS)
    base: Path | None = None  # the model to fine-tune; None starts anew


def _train_part(
    course: Course, part: str, corpus: Corpus, accelerator: Accelerator, progress: Progress
) -> None:
    kind, share = LESSONS[part]
    seconds = 60 * course.minutes * share / sum(LESSONS[name][1] for name in course.parts)
    torch.manual_seed(0)
    config = read_config(part_file(course.base, part)) if course.base else {}
    if course.base:
        lesson = kind(load_weights(part_file(course.base, part), kind.build), corpus, course.out)
    else:
        lesson = kind(kind.build(**config), corpus, course.out)
        lesson.begin_anew()

    def keep(step: int, recent: dict[str, float]) -> None:
        save_weights(part_file(course.out, part), lesson.model, config)
        losses = {"train": recent, "held out": held_out_losses(lesson, accelerator.device)}
        log.info("%s, step %d: %s", part, step, json.dumps(losses))

    checkpoint = course.out / f"{part}.checkpoint"
    rate = lesson.learning_rate * (_FINE_TUNING_RATE if course.base else 1)
    steps = run_lesson(lesson, accelerator, seconds, rate, checkpoint, progress, keep)
    if accelerator.is_main_process:
        keep(steps, {})
        checkpoint.unlink(missing_ok=True)
    accelerator.wait_for_everyone()


def train(course: Course, progress: Progress) -> None:
    accelerator = Accelerator()
    with accelerator.local_main_process_first():
        corpus = Corpus(course.songs, course.cache, progress)
    for part in course.parts:
        _train_part(course, part, corpus, accelerator, progress)
