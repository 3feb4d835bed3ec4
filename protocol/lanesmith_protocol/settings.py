"""The user's settings, as the settings file and the protocol both carry them."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, field_validator

from lanesmith_protocol.values import Difficulty, Keys, Name, Params, Preset, Share, Stars, Style

SETTINGS_VERSION = 1
MAX_IDLE_MINUTES = 1_000_000
BACKSLASH_HINT = "put a path with backslashes in 'single quotes'"
_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[a-z0-9.\[\]:_-]+")

Axis = Literal["ln", "inverse", "short_ln", "jack", "delay", "chords"]
_Rising = AfterValidator(lambda values: sorted(set(values)))
KeyCounts = Annotated[list[Keys], Field(min_length=1, max_length=6), _Rising]
Ladder = Annotated[list[Stars], Field(min_length=1, max_length=10), _Rising]


class Settings(Params):
    """Empty text means "not set". Each description is the setting's comment in a new file."""

    version: int = Field(default=SETTINGS_VERSION, description="The format of this file.")
    songs: str = Field(default="", description="osu!'s Songs folder; empty finds it.")
    keys: KeyCounts = Field(default=[4], description="Key counts to make, 4 to 9.")
    stars: Ladder = Field(
        default=[1.5, 2.5, 3.5, 4.5], description="The stars to make in each key count, 1 to 10."
    )
    preset: Literal[Preset, ""] = Field(
        default="",
        description="stream, jumpstream, handstream, chordjack, bracket, ln or inverse; "
        "empty is typical.",
    )
    style: dict[Axis, Share] = Field(
        default={}, description="Shares from 0 to 1 that override the preset, such as {ln = 0.3}."
    )
    difficulties: list[Difficulty] = Field(
        default=[],
        max_length=64,
        description="In place of keys, stars, preset and style, one by one: "
        "[{keys = 7, stars = 3, preset = 'ln'}].",
    )
    hit_sounds: bool = Field(default=True, description="Give new charts hit sounds.")
    auto_fill: bool = Field(default=False, description="Add missing difficulties to new mapsets.")
    model: str = Field(
        default="", description="A trained model's name or path; empty is the shipped one."
    )
    device: Literal["", "cpu", "cuda", "mps"] = Field(
        default="", description="cpu, cuda or mps; empty picks the fastest."
    )
    idle_minutes: float = Field(
        default=10,
        ge=0,
        le=MAX_IDLE_MINUTES,
        description="Unload the models after this long without a job; 0 is never.",
    )
    port: int = Field(
        default=24160, ge=0, le=65535, description="The daemon's port, from its next start."
    )
    allowed_origins: list[Name] = Field(
        default=[],
        max_length=32,
        description="Web tools that may connect with the token: ['https://tool.example'].",
    )
    tosu: str = Field(
        default="127.0.0.1:24050", description="Where tosu listens; empty never asks it."
    )

    @field_validator("songs", "model")
    @classmethod
    def _check_path(cls, path: str) -> str:
        if any(character < " " for character in path):  # in TOML, "D:\new" holds a line break
            raise ValueError(BACKSLASH_HINT)
        return path

    @field_validator("songs")
    @classmethod
    def _check_absolute(cls, path: str) -> str:
        if path and not (Path(path).is_absolute() or Path(path).parts[:1] == ("~",)):
            raise ValueError("must be the folder's full path")
        return path

    @field_validator("allowed_origins")
    @classmethod
    def _check_origins(cls, origins: list[str]) -> list[str]:
        # Browsers send origins in lower case, with no slash and no default port.
        tidy = [origin.lower().removesuffix("/") for origin in origins]
        if not all(_ORIGIN.fullmatch(origin) for origin in tidy):
            raise ValueError("an origin is like https://tool.example, with no path or wildcard")
        return [re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", each) for each in tidy]

    @field_validator("tosu")
    @classmethod
    def _check_address(cls, address: str) -> str:
        if address and not re.fullmatch(r"[\w.-]+:\d{1,5}", address):
            raise ValueError("an address is like 127.0.0.1:24050")
        return address

    def default_difficulties(
        self, keys: list[int] | None = None, stars: list[float] | None = None
    ) -> list[Difficulty]:
        """What is made when a request names no difficulties, or only their keys or stars."""
        if self.difficulties and not keys and not stars:
            return self.difficulties
        style = Style.model_validate(self.style) if self.style else None
        return [
            Difficulty(keys=count, stars=rung, preset=self.preset or None, style=style)
            for count in keys or sorted({each.keys for each in self.difficulties}) or self.keys
            for rung in stars or sorted({each.stars for each in self.difficulties}) or self.stars
        ]
