"""The bounded values that messages are built from."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated, ClassVar, Generic, Literal, Self, TypeVar, cast

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

MAX_NOTES = 200_000
MAX_SNAPSHOT_LENGTH = 4 * 2**20
MAX_TIME_MS = 24 * 3_600_000
MAX_SEED = 2**53 - 1  # the largest whole number that JavaScript keeps exact


class Params(BaseModel):
    """Sent by a client. A misspelt field is refused, since ignoring it gives a wrong result."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        defer_build=True,
    )


class Result(BaseModel):
    """Sent by the daemon. Clients skip unknown fields, so that later daemons can add some."""

    model_config = ConfigDict(frozen=True, defer_build=True)


R = TypeVar("R", bound=Result)


class Request(Params, Generic[R]):
    """The params of one method. A job is queued, reports progress and can be cancelled."""

    method: ClassVar[str]
    is_job: ClassVar[bool] = False

    @classmethod
    def result_type(cls) -> type[R]:
        bases = [base for base in cls.__mro__ if issubclass(base, Request)]
        arguments = (base.__pydantic_generic_metadata__["args"] for base in bases)
        return cast("type[R]", next(filter(None, arguments))[0])


def _absolute(path: Path) -> Path:
    if not path.is_absolute():
        raise ValueError("must be an absolute path")
    if b"\0" in os.fsencode(path) or len(str(path)) > 4096:
        raise ValueError("is not a usable path")
    return path


# The daemon's working folder is not the client's, so a relative path would mean something else.
AbsolutePath = Annotated[Path, AfterValidator(_absolute)]
Keys = Annotated[int, Field(ge=4, le=9, strict=True)]
Stars = Annotated[float, Field(ge=1, le=10, strict=True)]
Rate = Annotated[float, Field(ge=0.5, le=2, strict=True)]
Strictness = Annotated[float, Field(ge=0, le=10, strict=True)]
Share = Annotated[float, Field(ge=0, le=1, strict=True)]
Weight = Annotated[float, Field(gt=0, le=1000, strict=True)]
Seed = Annotated[int, Field(ge=0, le=MAX_SEED, strict=True)]
Time = Annotated[float, Field(ge=-MAX_TIME_MS, le=MAX_TIME_MS, strict=True)]
NoteTime = Annotated[int, Field(ge=-MAX_TIME_MS, le=MAX_TIME_MS)]
Lane = Annotated[int, Field(ge=0, lt=18)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
ModelName = Annotated[str, Field(min_length=1, max_length=4096)]
FileHash = Annotated[str, Field(pattern="^[0-9a-f]{32}$", description="MD5, as the game's")]
NoteList = Annotated[
    list[tuple[NoteTime, NoteTime, Lane]],
    Field(max_length=MAX_NOTES, description="[start, end, lane]; a tap ends where it starts"),
]
Sounds = Annotated[
    list[Annotated[str, Field(pattern=r"^(-?[0-9]{1,10},[^,\r\n]{0,1000})?$")]],
    Field(max_length=MAX_NOTES, description='For each note: "hitSound,hitSample", or "" if plain'),
]
Snapshot = Annotated[
    str,
    Field(
        max_length=MAX_SNAPSHOT_LENGTH,
        description="A whole .osu, packed. As `base`, it stands in for the file at `beatmap`",
    ),
]
Preset = Literal["stream", "jumpstream", "handstream", "chordjack", "bracket", "ln", "inverse"]
Follow = Annotated[
    Literal["melody", "drums"] | None, Field(description="The layer that the rows follow")
]
Channel = Literal["stars", "ln", "inverse", "short_ln", "jack", "delay", "chords"]
# "edited" is one of ours that has been changed since; "human" is any file that we did not make.
Owner = Literal["human", "generated", "auto_filled", "edited"]


class Style(Params):
    """Shares from 0 to 1. An axis left out takes a typical value."""

    ln: Share | None = None
    inverse: Share | None = None
    short_ln: Share | None = None
    jack: Share | None = None
    delay: Share | None = None
    chords: Share | None = None


class Ingredient(Params):
    """One part of a blend: a preset or an example chart."""

    preset: Preset | None = None
    like: AbsolutePath | None = None
    weight: Weight = 1.0

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.preset is None) == (self.like is None):
            raise ValueError("needs either preset or like")
        return self


class StyleChoice(Params):
    """How a chart plays. `preset`, `like` and `blend` are mixed; `style` overrides them."""

    style: Style | None = None
    preset: Preset | None = None
    like: list[AbsolutePath] = Field(default=[], max_length=32)
    blend: list[Ingredient] = Field(default=[], max_length=32)


class Span(Params):
    """From `start_ms` up to, and not including, `end_ms`."""

    start_ms: Time
    end_ms: Time

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.end_ms <= self.start_ms:
            raise ValueError("the range must end after it starts")
        return self


class Fade(Span):
    """A change to another style: gradual over the span, and kept after it."""

    to: StyleChoice


class Rules(Params):
    """How a new difficulty is judged, and what it must keep to."""

    od: Strictness | None = Field(default=None, description="Left out: by its level")
    hp: Strictness | None = Field(default=None, description="Left out: by its level")
    strict: bool | None = Field(default=None, description="Breach no guideline of Easy to Hard")


class Difficulty(Rules, StyleChoice):
    """One chart to make."""

    keys: Keys
    stars: Stars
    fade: Fade | None = None
    follow: Follow = None


class Empty(Result):
    """The result of a method that has nothing to report."""
