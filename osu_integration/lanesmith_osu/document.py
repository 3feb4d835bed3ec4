"""A .osu file's sections as lines to change and write out."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.lines import note_line

_LINE_BREAKS = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]+")


def one_line(text: object) -> str:
    """Users' text must not start a line, and so a field or a section, of its own."""
    return _LINE_BREAKS.sub(" ", str(text)).strip()


class Document:
    def __init__(self, format_version: int = 14) -> None:
        self.format_version = format_version
        self.sections: dict[str, list[str]] = defaultdict(list)

    @classmethod
    def of(cls, beatmap: Beatmap) -> Document:
        document = cls(beatmap.format_version)
        for name in dict.fromkeys(name for name, _ in beatmap.sections):
            document.sections[name] = beatmap.lines(name)
        general = document.sections["General"]  # which has all that comes before any heading
        general[:] = [x for x in general if not x.lstrip().startswith("osu file format")]
        return document

    def set(self, section: str, **fields: object) -> None:
        """Changes each field where it stands, or adds it."""
        lines = self.sections[section]
        space = " " if section in ("General", "Editor") else ""
        for key, value in fields.items():
            line = f"{key}:{space}{one_line(value)}"
            places = [at for at, old in enumerate(lines) if old.partition(":")[0].strip() == key]
            for at in places:
                lines[at] = line
            if not places:
                lines.append(line)

    def set_events(self, background: str, breaks: Iterable[tuple[float, float]]) -> None:
        self.sections["Events"] = [
            *([f'0,0,"{one_line(background)}",0,0'] if background else []),
            *(f"2,{start:.0f},{end:.0f}" for start, end in breaks),
        ]

    def set_notes(
        self, notes: Sequence[tuple[int, int, int]], old: Beatmap, sounds: Sequence[str] | None
    ) -> None:
        """In the order of `notes`, which the rating depends on.

        Those in `old` keep their lines, unless `sounds` gives them another sound.
        """
        kept: dict[tuple[object, str], list[str]] = defaultdict(list)
        places = zip(*old.object_columns.tolist(), strict=True)
        for (line, found), note in zip(old.objects, places, strict=True):
            kept[note, "" if sounds is None else found.sound].append(line)
        keys, offset = old.keys, old.offset
        self.sections["HitObjects"] = [
            lines.pop(0)
            if (lines := kept.get((note, sound)))
            else note_line(keys, note[0] - offset, note[1] - offset, note[2], sound)
            for note, sound in zip(notes, sounds or [""] * len(notes), strict=True)
        ]

    def pack(self) -> bytes:
        """As stable wants it: the version on line one, and the objects last."""
        lines = [f"osu file format v{self.format_version}"]
        for name in sorted(self.sections, key=lambda name: name == "HitObjects"):
            lines += ["", f"[{name}]", *self.sections[name]]
        return "\r\n".join([*lines, ""]).encode()
