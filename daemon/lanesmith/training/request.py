"""What a training run is asked for, checked before anything slow is loaded."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lanesmith.networks.model_folder import PARTS, SHIPPED, part_file
from lanesmith.training.output_dir import EXTRA_PARTS
from lanesmith.training.sizes import SIZES
from lanesmith_osu.errors import InputError

FINE_TUNING_RATE = 0.3
_LONGEST_MINUTES, _HIGHEST_RATE = 60 * 24 * 365, 3


@dataclass(frozen=True)
class RunRequest:
    songs: Path
    cache: Path
    minutes: float
    only: Sequence[str] = ()  # none named is all of a model's
    base: Path | None = SHIPPED  # the model to fine-tune; None starts anew
    size: str = "small"
    encoder: str | None = None  # None keeps the base's
    learning_rate: float | None = None  # a factor on each part's own
    teachers: Sequence[Path] = ()  # models whose rhythm parts the new one also learns from
    replace: bool = False

    def __post_init__(self) -> None:
        if not self.songs.is_dir():
            raise InputError(f"{self.songs}: not a folder; give your osu! Songs folder")
        if not 0 < self.minutes <= _LONGEST_MINUTES:
            raise InputError(f"--minutes {self.minutes:g}: must be above 0, and at most a year")
        if self.learning_rate is not None and not 0 < self.learning_rate <= _HIGHEST_RATE:
            raise InputError(
                f"--learning-rate {self.learning_rate:g}: a factor above 0, at most {_HIGHEST_RATE}"
            )
        if unknown := [part for part in self.only if part not in (*PARTS, *EXTRA_PARTS)]:
            known = ", ".join((*PARTS, *EXTRA_PARTS))
            raise InputError(f"--only {unknown[0]}: no such part (parts: {known})")
        if self.encoder and "rhythm" not in self.parts:
            raise InputError(f"--encoder {self.encoder}: needs the rhythm part among those trained")
        if self.teachers and "rhythm" not in self.parts:
            raise InputError("--teacher: needs the rhythm part among those trained")
        if self.size not in SIZES:
            raise InputError(f"--size {self.size}: no such size (sizes: {', '.join(SIZES)})")

    @property
    def parts(self) -> list[str]:
        """In the order of training: the Planner needs the rhythm part trained."""
        return [part for part in (*PARTS, *EXTRA_PARTS) if part in (self.only or PARTS)]

    @property
    def reference(self) -> Path:
        """The model that lends the parts not trained, and that the result is compared with."""
        return self.base or SHIPPED

    def reference_file(self, part: str) -> Path:
        file = part_file(self.reference, part)
        return file if file.exists() else part_file(SHIPPED, part)

    @property
    def settings(self) -> dict[str, Any]:
        """What must stay the same for a stopped run to go on."""
        return {
            "songs": str(self.songs.resolve()),
            "parts": self.parts,
            "base": "default" if self.base == SHIPPED else self.base and str(self.base),
            "size": self.size,
            "encoder": self.encoder,
            **({"teachers": list(map(str, self.teachers))} if self.teachers else {}),
        }
