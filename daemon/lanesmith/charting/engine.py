"""The one way in to the models. It works on notes and samples, and touches no chart files."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from lanesmith.charting import pipeline, rewriting
from lanesmith.charting.chart_spec import ChartSpec, plan_noise
from lanesmith.charting.model import Model
from lanesmith.charting.remarks import remarks_on
from lanesmith.charting.song import Song, song_without_audio, understand
from lanesmith.charting.strictness import star_goal
from lanesmith.charting.styles import bar_styles
from lanesmith.charting.targets import Made, Progress, Rewrite, Style, Target
from lanesmith.charting.translating import translation_spec
from lanesmith.checks.repairing import repaired
from lanesmith.listening.decoding import SAMPLE_RATE
from lanesmith.listening.spectrogram import spectrogram
from lanesmith.networks.device import best_device
from lanesmith.networks.model_folder import SHIPPED
from lanesmith.noter.sampling import Sampling
from lanesmith.representation.style_axes import measure_style
from lanesmith_osu.errors import InputError
from lanesmith_osu.grid import BeatGrid
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import star_rating
from lanesmith_osu.timing import Timing


def _quiet(share: float, doing: str) -> None:
    """The progress callback of those who want none."""


def _generators(seed: int, count: int) -> list[np.random.Generator]:
    return np.random.default_rng(seed % 2**64).spawn(count)


class Engine:
    def __init__(self, model: Model, description: str, sampling: Sampling) -> None:
        self.model, self.description, self.sampling = model, description, sampling

    @property
    def device(self) -> torch.device:
        return self.model.device

    @classmethod
    def load(
        cls, model: Path | None = None, device: str | None = None, sampling: Sampling | None = None
    ) -> Engine:
        """The shipped weights by default, on CUDA or MPS where there is one."""
        folder = model or SHIPPED
        loaded = Model.load(folder, best_device(device))
        return cls(
            loaded,
            "the shipped weights" if folder == SHIPPED else str(folder),
            sampling or Sampling(),
        )

    def listen(
        self,
        samples: np.ndarray | None,
        timing: Timing,
        length_ms: float | None = None,
        spectrum: np.ndarray | None = None,
    ) -> Song:
        """Understands a song, once. A chart without audio gives `length_ms` instead."""
        if samples is None:
            return song_without_audio(BeatGrid.over(timing, length_ms or 1))
        grid = BeatGrid.over(timing, max(length_ms or 0, len(samples) * 1000 / SAMPLE_RATE))
        spectrum = spectrogram(samples) if spectrum is None else spectrum
        frames = self.model.encoder.encode(samples, spectrum)
        return understand(self.model.rhythm, samples, spectrum, frames, grid)

    def generate(
        self,
        song: Song,
        targets: Sequence[Target],
        seed: int,
        guides: Sequence[Notes] = (),
        progress: Progress | None = None,
    ) -> list[Made]:
        """New charts. Each follows the rhythm of the one among `guides` nearest to its stars."""
        shared, *own = _generators(seed, 1 + len(targets))
        noise, specs = plan_noise(song, shared), []
        rated = [(star_rating(guide), guide) for guide in guides if self._covers(guide, song)]
        with torch.inference_mode():
            for target, rng in zip(targets, own, strict=True):
                keys, stars = target.keys, target.stars
                styles = bar_styles(self.model, song.grid, keys, stars, target.style, target.fade)
                guide = min(rated, key=lambda pair: abs(pair[0] - stars))[1] if rated else None
                goals = [star_goal(stars, target.strict)]
                spec = ChartSpec(song, keys, stars, styles, rng, noise, goals, guide)
                spec.follow, spec.strict = target.follow, target.strict
                specs.append(spec)
            charts = self._write(specs, progress)
        if not all(len(notes) for notes in charts):
            raise InputError("the song has too little sound to place notes on")
        return [self._made(notes, spec) for notes, spec in zip(charts, specs, strict=True)]

    def rewrite(
        self,
        song: Song,
        notes: Notes,
        rewrite: Rewrite,
        seed: int,
        candidates: int = 1,
        progress: Progress | None = None,
    ) -> list[Made]:
        """Whole charts, in which only what `rewrite` opens is new."""
        with torch.inference_mode():
            seeds = _generators(seed, candidates)
            specs, beyond = rewriting.rewrite_specs(self.model, song, notes, rewrite, seeds)
            parts = self._write(specs, progress)
        return [self._made(part, spec, beyond) for part, spec in zip(parts, specs, strict=True)]

    def gaps(self, song: Song, notes: Notes) -> list[tuple[float, float]]:
        """Stretches with music but no notes."""
        return rewriting.gaps(song, notes)

    def translate(
        self,
        song: Song,
        notes: Notes,
        keys: int,
        seed: int,
        style: Style = Style(),  # noqa: B008 (it is immutable)
        stars: float | None = None,
        progress: Progress | None = None,
        strict: bool = False,
    ) -> Made:
        """The same rhythm for other keys or another style; with `stars`, easier or harder."""
        with torch.inference_mode():
            (rng,) = _generators(seed, 1)
            spec = translation_spec(self.model, song, notes, keys, style, stars, rng, strict)
            (translated,) = self._write([spec], progress)
        return self._made(translated, spec)

    @staticmethod
    def _covers(guide: Notes, song: Song) -> bool:
        """An unfinished chart would tell the new one to stop where it does."""
        empty = sum(end - start for start, end in rewriting.gaps(song, guide))
        return len(guide) > 0 and empty < 0.25 * song.grid.length_ms

    def _write(self, specs: Sequence[ChartSpec], progress: Progress | None) -> list[Notes]:
        if any(spec.follow for spec in specs) and not self.model.rhythm.hears_layers:
            raise InputError(
                f"{self.description}: trained before models could follow a layer; "
                "train it further with `lanesmith train --base`, or use the default model"
            )
        return pipeline.write(self.model, specs, self.sampling, progress or _quiet)

    def _made(self, notes: Notes, spec: ChartSpec, beyond: Notes | None = None) -> Made:
        """`beyond` has the chart's notes outside the spec's window."""
        if spec.strict:  # it may have come out at another level than was asked for
            notes = repaired(notes, spec.song.grid.timing, None)
        remarks = remarks_on(notes, spec, self.model.real_styles(spec.keys, spec.stars))
        whole = notes + beyond if beyond else notes
        return Made(whole, star_rating(whole), measure_style(whole, spec.song.grid.timing), remarks)
