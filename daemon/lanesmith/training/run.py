"""A whole training run: each part in turn, then the report, then the new weights in place."""

from __future__ import annotations

import shutil
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from torch import nn

from lanesmith.charting.engine import Engine
from lanesmith.charting.targets import Progress
from lanesmith.evaluation.trial import evaluate
from lanesmith.listening.encoders import AudioEncoder, choose_encoder, recorded_encoder
from lanesmith.networks.device import best_device
from lanesmith.networks.model_folder import (
    PARTS,
    SHIPPED,
    encoder_name,
    is_same_encoder,
    part_file,
    read_header,
)
from lanesmith.networks.weights import load_weights, save_weights
from lanesmith.training import report as evaluation
from lanesmith.training.data.corpus import Corpus
from lanesmith.training.loop import held_out_losses, run_task
from lanesmith.training.output_dir import OutputDir
from lanesmith.training.request import FINE_TUNING_RATE, RunRequest
from lanesmith.training.sizes import SIZES
from lanesmith.training.tasks.accents import AccentTask
from lanesmith.training.tasks.beats import BeatTask
from lanesmith.training.tasks.finishing import HitSoundTask, KiaiTask
from lanesmith.training.tasks.holds import HoldTask
from lanesmith.training.tasks.lanes import LaneTask
from lanesmith.training.tasks.listening_task import ListeningTask
from lanesmith.training.tasks.planner import PlannerTask
from lanesmith.training.tasks.rhythm import RhythmTask
from lanesmith.training.tasks.rows import RowTask
from lanesmith.training.tasks.task import Task
from lanesmith_osu.errors import InputError
from lanesmith_osu.files import replace_file

# Each part's task and its share of the time.
TASKS: dict[str, tuple[type[Task], float]] = {
    "rhythm": (RhythmTask, 0.35),
    "rows": (RowTask, 0.1),
    "accents": (AccentTask, 0.15),
    "lanes": (LaneTask, 0.27),
    "holds": (HoldTask, 0.06),
    "planner": (PlannerTask, 0.07),
    "beats": (BeatTask, 0.1),
    "kiai": (KiaiTask, 0.02),
    "hitsounds": (HitSoundTask, 0.03),
}
_LISTENING = ("rhythm", "planner")
_NEEDS = {
    "lanes": "a mania chart",
    "holds": "a mania chart with long notes",
    "kiai": "a chart with kiai and its audio",
    "hitsounds": "a chart with hit sounds and its audio",
}
_PATIENCE = timedelta(days=7)  # the other processes wait while one prepares the library
_NEWS_SECONDS = 60
_FEWEST_SONGS_HEARD = 600


def _reads_rhythm(part: str) -> bool:
    return issubclass(TASKS[part][0], ListeningTask)


def _staged(progress: Progress, stage: str) -> Progress:
    return lambda share, doing: progress(share, f"{stage}: {doing}")


class Run:
    """`tell` is given the lines that should stay on the screen."""

    def __init__(
        self,
        request: RunRequest,
        output_dir: OutputDir,
        progress: Progress,
        tell: Callable[[str], None],
    ) -> None:
        self.request, self.output_dir, self.parts = request, output_dir, request.parts
        self.accelerator = Accelerator(
            cpu=best_device().type == "cpu",
            kwargs_handlers=[InitProcessGroupKwargs(timeout=_PATIENCE)],
        )
        self.device, self.is_main = self.accelerator.device, self.accelerator.is_main_process
        self.progress: Progress = progress if self.is_main else lambda share, doing: None
        self.tell: Callable[[str], None] = tell if self.is_main else lambda line: None
        for part in PARTS if request.base else ():  # a bad one must not show only hours later
            load_weights(request.reference_file(part), TASKS[part][0].build)
        with self.accelerator.local_main_process_first():
            encoder = self._choose_encoder()
            self.encoder = encoder.record if encoder else None
            self.teachers = [self._teacher(folder) for folder in request.teachers]
            self.corpus = Corpus(request.songs, request.cache, self.progress)
            self.tell("\n".join(self.corpus.summary()))
            self._check_data()
            if encoder:
                self.corpus.encode(self.corpus.entries, encoder, self.progress)

    def _teacher(self, folder: Path) -> nn.Module:
        file = part_file(folder, "rhythm")
        if not is_same_encoder(read_header(file).encoder, self.encoder):
            raise InputError(f"--teacher {folder}: listens through another encoder")
        return load_weights(file, RhythmTask.build).requires_grad_(False)

    def _source(self, part: str) -> Path:
        """The file that this part of the finished model comes from."""
        output_dir = self.output_dir
        kept, begun = part_file(output_dir.folder, part), part_file(output_dir.work, part)
        if part in self.parts:
            return begun
        # Another process may be training the rhythm part that these parts are meant for.
        is_wanted = part == "rhythm" and any(map(_reads_rhythm, self.parts))
        if is_wanted and begun.exists() and not output_dir.has_own(part):
            return begun
        return kept if kept.exists() else self.request.reference_file(part)

    def _check_data(self) -> None:
        request, corpus = self.request, self.corpus
        if not corpus.held_out:
            raise InputError(
                f"{request.songs}: too little to train on: it takes at least two different songs "
                "of a kind, as one is held out to measure the result"
            )
        for part in list(self.parts):
            kind = TASKS[part][0]
            with torch.device("meta"):
                if kind(kind.build(), corpus, SHIPPED).has_data(False):
                    continue
            if part != "holds" or request.only:
                raise InputError(
                    f"{request.songs}: the {part} part needs "
                    f"{_NEEDS.get(part, 'a chart with its audio')}, and there is none; "
                    "--only trains other parts"
                )
            self.tell("No chart has enough long notes, so the holds part is not trained.")
            self.parts.remove(part)

    def _choose_encoder(self) -> AudioEncoder | None:
        """None if no part that listens is trained."""
        request, asked = self.request, self.request.encoder
        if "rhythm" not in self.parts:
            if not any(map(_reads_rhythm, self.parts)):
                return None
            return recorded_encoder(read_header(self._source("rhythm")).encoder, self.device)
        self.progress(0, "Loading the encoder")
        if asked:
            encoder = choose_encoder(asked, self.device)
        else:
            inherited = read_header(request.reference_file("rhythm")).encoder
            encoder = recorded_encoder(inherited, self.device)
        if "planner" not in self.parts and not is_same_encoder(
            encoder.record, read_header(self._source("planner")).encoder
        ):
            self.tell("The planner is trained too, as it has to suit the encoder.")
            self.parts.append("planner")
        return encoder

    def _task(self, part: str, seconds: float) -> tuple[Task, dict[str, Any], float]:
        """Also the model's build arguments, and the usual factor on its learning rate."""
        kind, request = TASKS[part][0], self.request
        base = request.reference_file(part) if request.base else None
        config: dict[str, Any] = dict(SIZES[request.size].get(part, {}))
        if base:
            config = read_header(base).config
        if part == "rhythm":
            config.pop("pretrained", None)
            config |= {"pretrained": self.encoder} if self.encoder else {}
        corpus = self.corpus
        if _reads_rhythm(part):
            # The rhythm part first runs over each song, which a short run must not wait for.
            corpus = corpus.with_fewer_heard(max(_FEWEST_SONGS_HEARD, int(seconds)))
        torch.manual_seed(0)
        task = kind(kind.build(**config), corpus, self._source("rhythm").parent)
        if isinstance(task, RhythmTask):
            task.teachers.extend(self.teachers)
        if not base:
            task.begin_anew()
            return task, config, 1
        known = load_weights(base, kind.build).state_dict()
        if part == "rhythm" and not is_same_encoder(read_header(base).encoder, self.encoder):
            known = {name: value for name, value in known.items() if ".reader." not in name}
            task.model.load_state_dict(known, strict=False)
            return task, config, 1
        task.model.load_state_dict(known)
        return task, config, FINE_TUNING_RATE

    def _songs_heard(self, part: str) -> set[str]:
        """By this run and, as far as it says, by its base and its teachers."""
        heard = {entry.audio for entry in self.corpus.split(False) if entry.audio}
        if self.request.base:
            heard |= read_header(self.request.reference_file(part)).songs or set()
        for folder in self.request.teachers if part == "rhythm" else ():
            heard |= read_header(part_file(folder, part)).songs or set()
        return heard

    def _train_part(self, part: str) -> None:
        request, output_dir = self.request, self.output_dir
        if steps := output_dir.record(part).get("steps"):
            self.tell(f"{part}: already trained, to step {steps:,}")
            return
        stage = f"Training {part} ({self.parts.index(part) + 1} of {len(self.parts)})"
        self.progress(0, stage)
        seconds = 60 * request.minutes * TASKS[part][1] / sum(TASKS[p][1] for p in self.parts)
        task, config, usual_rate = self._task(part, seconds)
        task.prepare(_staged(self.progress, stage))
        told_at = time.monotonic()

        def save() -> None:
            encoder = self.encoder if part in _LISTENING else None
            songs = self._songs_heard(part)
            save_weights(part_file(output_dir.work, part), task.model, config, encoder, songs)

        def on_checkpoint(step: int, recent: Mapping[str, float]) -> None:
            nonlocal told_at
            save()
            if time.monotonic() - told_at > _NEWS_SECONDS:
                held_out, told_at = held_out_losses(task, self.device), time.monotonic()
                losses = (f"{n} {recent.get(n, 0):.3f}/{v:.3f}" for n, v in held_out.items())
                self.tell(f"{part}, step {step:,}, loss trained/held out: {', '.join(losses)}")

        steps = run_task(
            task,
            self.accelerator,
            seconds,
            task.learning_rate * (request.learning_rate or usual_rate),
            output_dir.checkpoint(part),
            _staged(self.progress, stage),
            lambda step: self.tell(f"{part}: going on from step {step:,}"),
            on_checkpoint,
        )
        if self.is_main:
            save()
            output_dir.write_record(part, steps=steps)
            output_dir.checkpoint(part).unlink(missing_ok=True)
        self.tell(f"{part}: trained, to step {steps:,}")

    def _marks(self, name: str, files: Mapping[str, Path], stage: str) -> evaluation.Marks:
        marks, progress = evaluation.Marks(name), _staged(self.progress, stage)
        trials = evaluation.trial_songs(self.corpus) if set(PARTS) <= set(files) else []
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
            folder = Path(temporary)
            for part, file in files.items():
                shutil.copyfile(file, part_file(folder, part))
            if trials or any(part == "rhythm" or _reads_rhythm(part) for part in self.parts):
                engine = Engine.load(folder, str(self.device))
                self.corpus.encode(self.corpus.split(True), engine.model.encoder, progress)
            for done, part in enumerate(self.parts):
                progress(done / len(self.parts), f"the {part} part")
                kind = TASKS[part][0]
                model = load_weights(part_file(folder, part), kind.build)
                if losses := held_out_losses(kind(model, self.corpus, folder), self.device):
                    marks.losses[part] = sum(losses.values())
            if trials:
                marks.scores = evaluate(engine, trials, progress=progress).scores
        return marks

    def _finish(self) -> None:
        request, output_dir, corpus = self.request, self.output_dir, self.corpus
        whole = {*self.parts, *PARTS} if set(PARTS) & set(self.parts) else set(self.parts)
        name = "default" if request.reference == SHIPPED else request.reference.name
        old = {part: request.reference_file(part) for part in whole}
        new = {part: self._source(part) for part in whole}
        try:
            lines = evaluation.report(
                self._marks(name, old, "Measuring before"),
                self._marks(output_dir.folder.name, new, "Measuring after"),
                len(corpus.held_out),
            )
        except InputError as error:  # hours of training are not lost over a song that has moved
            for part in self.parts:
                load_weights(new[part], TASKS[part][0].build)
            lines = [f"There is no comparison: {error}"]
        others = {part: new[part] for part in PARTS if part in whole - set(self.parts)}
        if borrowed := output_dir.publish(self.parts, others):
            lines.append(f"Copied from {name}: {', '.join(borrowed)}.")
        text = "\n".join([*corpus.summary(), *lines, ""])
        replace_file(output_dir.work / f"report-{'-'.join(self.parts)}.txt", text.encode())
        self.tell("\n".join(["", *lines]))

    def train(self) -> None:
        request, output_dir, accelerator = self.request, self.output_dir, self.accelerator
        claim = output_dir.claimed(self.parts, request.settings, request.replace)
        with claim if self.is_main else nullcontext():
            accelerator.wait_for_everyone()
            if not output_dir.record(self.parts[0]):
                raise InputError(f"{output_dir.folder}: must be one folder that all machines share")
            count = accelerator.num_processes
            self.tell(
                f"{'Fine-tuning' if request.base else 'Training anew'} for {request.minutes:g} "
                f"minutes on {self.device.type}{f', in {count} processes' * (count > 1)}"
                f"{f', through {encoder_name(self.encoder)}' if self.encoder else ''}. "
                "If it is stopped, the same command carries on."
            )
            for part in self.parts:
                try:
                    self._train_part(part)
                except torch.OutOfMemoryError as error:
                    raise InputError(
                        f"{self.device} has too little free memory for the {part} part; "
                        "close other programs, or choose a smaller --size"
                    ) from error
                accelerator.wait_for_everyone()
            accelerator.end_training()
            if self.is_main:
                self._finish()
