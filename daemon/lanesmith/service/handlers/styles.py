"""From a request's style fields to the engine's, and to the words that a chart's tags keep."""

from __future__ import annotations

import secrets
from collections import defaultdict
from pathlib import Path

from lanesmith.charting import targets
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.errors import InputError
from lanesmith_osu.versions import LONGEST_QUOTE
from lanesmith_osu.writing import Presentation
from lanesmith_protocol.values import Fade, Follow, Ingredient, Rules, StyleChoice

FEWEST_NOTES_OF_AN_EXAMPLE = 20
_RANDOM_SEEDS = 1_000_000  # short enough to type again


def choose_seed(asked: int | None) -> int:
    return secrets.randbelow(_RANDOM_SEEDS) if asked is None else asked


def _ingredients(choice: StyleChoice) -> list[Ingredient]:
    preset = [Ingredient(preset=choice.preset)] if choice.preset else []
    return [*preset, *(Ingredient(like=path) for path in choice.like), *choice.blend]


def _axes(choice: StyleChoice) -> dict[str, float]:
    return choice.style.model_dump(exclude_none=True) if choice.style else {}


def rule_tags(rules: Rules) -> dict[str, object]:
    return {"od": rules.od, "hp": rules.hp, "strict": 1 if rules.strict else None}


class StyleReader:
    """Reads each example chart once, however many difficulties name it."""

    def __init__(self) -> None:
        self._examples: dict[Path, Beatmap] = {}

    def style(self, choice: StyleChoice) -> targets.Style:
        presets: dict[str, float] = defaultdict(float)
        like = []
        for part in _ingredients(choice):
            if part.preset:
                presets[part.preset] += part.weight
            elif part.like:
                chart = self._example(part.like)
                like.append(targets.StyleExample(chart.notes, chart.timing, part.weight))
        return targets.Style(_axes(choice), dict(presets), like)

    def fade(self, fade: Fade | None) -> targets.Fade | None:
        return targets.Fade(self.style(fade.to), fade.start_ms, fade.end_ms) if fade else None

    def _example(self, path: Path) -> Beatmap:
        if path not in self._examples:
            chart = self._examples[path] = Beatmap.read(path)
            if not chart.is_mania:
                raise InputError(f"{path}: not an osu!mania chart, so it has no style to take")
            if len(chart.notes) < FEWEST_NOTES_OF_AN_EXAMPLE:
                raise InputError(f"{path}: too few notes to take a style from")
        return self._examples[path]

    def tags(self, choice: StyleChoice, fade: Fade | None = None) -> dict[str, object]:
        """Examples go by their difficulty names, since a path would tell who the user is."""
        words: dict[str, object] = {
            **_axes(choice),
            "preset": choice.preset,
            "like": ",".join(self._name(Ingredient(like=path)) for path in choice.like) or None,
            "blend": ",".join(f"{self._name(p)}:{p.weight:g}" for p in choice.blend) or None,
        }
        if fade:
            to = [*map(self._name, _ingredients(fade.to))]
            to += [f"{axis}:{share:g}" for axis, share in _axes(fade.to).items()]
            words["fade"] = f"{fade.start_ms:.0f}-{fade.end_ms:.0f}:{','.join(to)}"
        return words

    def presentation(
        self, choice: StyleChoice, rules: Rules, follow: Follow = None, with_axes: bool = False
    ) -> Presentation:
        """A name quotes the presets and the weightiest example, or else the axes if told to."""
        parts = sorted(_ingredients(choice), key=lambda part: -part.weight)
        style = "+".join(dict.fromkeys(part.preset for part in parts if part.preset))
        example = next((self._name(part) for part in parts if part.like), "")
        if with_axes and not parts:
            style = " ".join(f"{axis} {share:.0%}" for axis, share in _axes(choice).items())
        return Presentation(f"{style} {follow or ''}".strip(), example, rules.od, rules.hp)

    def _name(self, part: Ingredient) -> str:
        return self._example(part.like).version[:LONGEST_QUOTE] if part.like else str(part.preset)
