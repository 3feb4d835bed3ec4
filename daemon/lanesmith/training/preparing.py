"""Turns one mapset folder into cached training examples."""

from __future__ import annotations

import hashlib
import io
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lanesmith.listening.decoding import decode
from lanesmith.listening.features import measure_lag
from lanesmith.listening.spectrogram import FRAME_MS, spectrogram
from lanesmith.models.plan import MOST_KEYS, Origin, measure_plan
from lanesmith.models.style import measure_style
from lanesmith.models.tokens import Rows
from lanesmith.training.examples import Entry, Example
from lanesmith.training.variants import variants
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.errors import InputError
from lanesmith_osu.files import find_file, replace_file
from lanesmith_osu.grid import BeatGrid
from lanesmith_osu.stars import star_rating

_FEWEST_ROWS = 48
_MOST_STARS = 13
_LONGEST_MS = 30 * 60_000
_ON_GRID_MS, _ON_GRID_SHARE = 8, 0.9
_ORIGIN_BY_TAG = {
    "malody": Origin.KEYBOARD,
    "quaver": Origin.KEYBOARD,
    "robeats": Origin.ROBEATS,
    "bms": Origin.BMS,
    "pms": Origin.BMS,
    "stepmania": Origin.STEPMANIA,
}


class Skipped(Exception):
    """A chart that is no use for training. The message is the kind of reason."""


def digest(data: bytes) -> str:
    return hashlib.sha1(data).hexdigest()


def spectrum_file(cache: Path, audio: str) -> Path:
    return cache / "audio" / f"{audio}.npy"


def _origin(beatmap: Beatmap) -> Origin:
    # A converted chart has its game as its only tag. Mappers use the same words among others.
    tagged = _ORIGIN_BY_TAG.get(beatmap.tags.strip().lower(), Origin.MANIA)
    return tagged if beatmap.mode == 3 else Origin.OTHER_MODE


def _cache_audio(path: Path | None, cache: Path) -> str | None:
    if path is None:
        return None
    name = digest(path.read_bytes())
    if not spectrum_file(cache, name).exists():
        buffer = io.BytesIO()
        np.save(buffer, spectrogram(decode(path)))
        replace_file(spectrum_file(cache, name), buffer.getvalue())
    return name


def _examples(beatmap: Beatmap, song: str, audio: str | None, cache: Path) -> Iterator[Example]:
    origin, stars = _origin(beatmap), beatmap.stars
    name = digest(beatmap.text.encode())
    rng = np.random.default_rng(int(name, 16))
    for number, (notes, timing) in enumerate(
        variants(beatmap.notes, beatmap.timing, stars, origin, rng)
    ):
        if len(notes.rows) < _FEWEST_ROWS:
            continue
        heard = None if number else audio
        spectrum = np.load(spectrum_file(cache, heard), mmap_mode="r") if heard else None
        length_ms = notes.end.max() + 2000 if spectrum is None else len(spectrum) * FRAME_MS
        grid = BeatGrid.over(timing, float(length_ms))
        error = np.abs(grid.time_of(grid.nearest_ticks(notes.rows)) - notes.rows)
        if (error <= _ON_GRID_MS).mean() < _ON_GRID_SHARE:
            raise Skipped("off the beat grid")
        rows = Rows.from_notes(notes, grid)
        entry = Entry(
            file=f"charts/{name}-{number}-{(heard or 'silent')[:8]}.npz",
            song=song,
            keys=notes.keys,
            stars=stars if origin is Origin.OTHER_MODE else star_rating(notes),
            origin=origin,
            rows=len(rows),
            style=measure_style(notes, timing),
            derived=number > 0,
            audio=heard,
            grid=digest(f"{heard}{timing.reds}".encode()),
            lag_ms=0 if spectrum is None else measure_lag(spectrum, grid),
        )
        yield Example(entry, grid, rows, measure_plan(notes, grid))


def _check(beatmap: Beatmap) -> None:
    if beatmap.is_generated:
        raise Skipped("generated")
    if beatmap.mode == 3 and not 4 <= beatmap.keys <= MOST_KEYS:
        raise Skipped("other key count")
    notes = beatmap.notes
    if len(notes.rows) < _FEWEST_ROWS or notes.end.max() > _LONGEST_MS:
        raise Skipped("too short or too long")
    if beatmap.stars > _MOST_STARS:
        raise Skipped("too hard")


def prepare_set(folder: Path, cache: Path) -> tuple[list[Entry], Counter[str]]:
    """Caches the folder's usable charts. Returns them, and how many were skipped for what."""
    entries: list[Entry] = []
    skipped: Counter[str] = Counter()
    audio: dict[str, str | None] = {}
    for path in sorted(folder.glob("*.[oO][sS][uU]")):
        try:
            beatmap = Beatmap.read(path)
            _check(beatmap)
            if (name := beatmap.audio_filename) not in audio:
                audio[name] = _cache_audio(find_file(folder, name), cache)
            if beatmap.mode != 3 and audio[name] is None:
                raise Skipped("other mode without audio")
            for example in _examples(beatmap, folder.name, audio[name], cache):
                example.save(cache)
                entries.append(example.entry)
        except Skipped as reason:
            skipped[str(reason)] += 1
        except InputError:
            skipped["broken"] += 1
    return entries, skipped
