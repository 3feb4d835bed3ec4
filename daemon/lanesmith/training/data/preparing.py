"""Turns one mapset folder into cached training examples."""

from __future__ import annotations

import hashlib
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache as remembered
from pathlib import Path

import numpy as np

from lanesmith.listening.decoding import check_audio, decode
from lanesmith.listening.features import measure_lag
from lanesmith.listening.spectrogram import FRAME_MS, spectrogram
from lanesmith.representation.plan import MOST_KEYS, Origin, measure_plan
from lanesmith.representation.rows import Rows
from lanesmith.representation.style_axes import measure_style
from lanesmith.training.data.dedupe import RATE_EDITS, Fingerprint, originals
from lanesmith.training.data.examples import Entry, Example
from lanesmith.training.data.tracks import measure_tracks
from lanesmith.training.data.variants import variants
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.errors import InputError
from lanesmith_osu.files import explained, replace_file
from lanesmith_osu.grid import BeatGrid
from lanesmith_osu.media import chart_files, find_audio, is_backing_track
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


@dataclass
class PreparedSet:
    """A folder's usable charts, each with its entry first and then those derived from it."""

    charts: list[tuple[Fingerprint, list[Entry]]] = field(default_factory=list)
    audio: dict[str, str] = field(default_factory=dict)  # name in the cache to path in the folder
    skipped: Counter[str] = field(default_factory=Counter)


def digest(data: bytes) -> str:
    return hashlib.sha1(data).hexdigest()


def spectrum_file(cache: Path, audio: str) -> Path:
    return cache / "audio" / f"{audio}.npy"


def tracks_file(cache: Path, audio: str) -> Path:
    return cache / "audio" / f"{audio}-tracks.npy"


def save_array(path: Path, array: np.ndarray) -> None:
    buffer = io.BytesIO()
    np.save(buffer, array)
    replace_file(path, buffer.getvalue())


def _origin(beatmap: Beatmap) -> Origin:
    # A converted chart has its game as its only tag. Mappers use the same words among others.
    tagged = _ORIGIN_BY_TAG.get(beatmap.tags.strip().lower(), Origin.MANIA)
    return tagged if beatmap.is_mania else Origin.OTHER_MODE


def _cache_audio(path: Path, cache: Path) -> str | None:
    """Its name in the cache, or None if it is no usable song."""
    try:
        with explained(path, "read"), path.open("rb") as file:
            name = hashlib.file_digest(file, "sha1").hexdigest()
        if spectrum_file(cache, name).exists() and tracks_file(cache, name).exists():
            return name
        if check_audio(path) * 1000 > _LONGEST_MS:
            return None
        samples = decode(path)
    except InputError:
        return None
    spectrum = spectrogram(samples)
    save_array(tracks_file(cache, name), measure_tracks(samples, spectrum))
    save_array(spectrum_file(cache, name), spectrum)
    return name


def _examples(beatmap: Beatmap, song: str, audio: str | None, cache: Path) -> Iterator[Example]:
    origin, stars = _origin(beatmap), beatmap.stars
    name = digest(beatmap.text.encode())
    rng = np.random.default_rng(int(name, 16))
    for number, (notes, timing) in enumerate(
        variants(beatmap.notes, beatmap.timing, stars, origin, rng)
    ):
        if len(notes.rows) < _FEWEST_ROWS:
            if number:
                continue
            raise Skipped("too short or too long")
        heard = None if number else audio
        spectrum = np.load(spectrum_file(cache, heard), mmap_mode="r") if heard else None
        length_ms = notes.end.max() + 2000 if spectrum is None else len(spectrum) * FRAME_MS
        grid = BeatGrid.over(timing, float(length_ms))
        error = np.abs(grid.time_of(grid.nearest_ticks(notes.rows)) - notes.rows)
        if (error <= _ON_GRID_MS).mean() < _ON_GRID_SHARE:
            if number:
                continue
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
    if not len(beatmap.notes) or not beatmap.has_timing:
        raise Skipped("broken")
    if beatmap.is_mania and not 4 <= beatmap.keys <= MOST_KEYS:
        raise Skipped("of other key counts")
    notes = beatmap.notes
    if len(notes.rows) < _FEWEST_ROWS or max(-notes.start[0], notes.end.max()) > _LONGEST_MS:
        raise Skipped("too short or too long")
    if beatmap.stars > _MOST_STARS:
        raise Skipped(f"above {_MOST_STARS} stars")


@contextmanager
def _counting(skipped: Counter[str]) -> Iterator[None]:
    """One strange chart among thousands must not end the run."""
    try:
        yield
    except Skipped as reason:
        skipped[str(reason)] += 1
    except (InputError, ValueError, IndexError, ArithmeticError):
        skipped["broken"] += 1


def _music(beatmap: Beatmap) -> Path | None:
    """Notes that follow keysounds would teach the models to hear what is not in the file."""
    with suppress(InputError):
        audio = find_audio(beatmap)
        return None if audio is None or is_backing_track(audio, beatmap) else audio
    return None


def prepare_set(folder: Path, cache: Path) -> PreparedSet:
    """Caches the folder's usable charts. Raises InputError only if the cache can't be written."""
    prepared, found = PreparedSet(), []
    for path in chart_files(folder):
        with _counting(prepared.skipped):
            beatmap = Beatmap.read(path)
            _check(beatmap)
            music = _music(beatmap)
            found.append((Fingerprint.of(beatmap, music), (beatmap, music)))
    # Sorted out before any audio is read, as each rate edit brings its own file.
    if any(fingerprint.rate == 1 for fingerprint, _ in found):
        at_own_speed = [chart for chart in found if chart[0].rate == 1]
        prepared.skipped += Counter({RATE_EDITS: len(found) - len(at_own_speed)})
        found = at_own_speed
    cached_audio = remembered(lambda path: _cache_audio(path, cache))
    for fingerprint, (beatmap, music) in originals(found, prepared.skipped):
        audio, examples = cached_audio(music) if music else None, []
        with _counting(prepared.skipped):
            if not beatmap.is_mania and audio is None:
                raise Skipped("of other modes without audio")
            examples = list(_examples(beatmap, folder.name, audio, cache))
        for example in examples:
            example.save(cache)
        if examples:
            entries = [example.entry for example in examples]
            prepared.charts.append((fingerprint._replace(has_audio=bool(audio)), entries))
            if audio and music:
                prepared.audio[audio] = music.relative_to(folder).as_posix()
    return prepared
