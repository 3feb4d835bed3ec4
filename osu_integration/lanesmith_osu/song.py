"""What a new difficulty inherits from its set."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.lines import TimingPoint
from lanesmith_osu.names import media_name
from lanesmith_osu.rates import audio_name_at_rate, timing_at_rate
from lanesmith_osu.timing import Timing

NORMAL_SPEED = -100.0
SLOWEST_SPEED, FASTEST_SPEED = 0.01, 10.0


@dataclass(frozen=True)
class SongInfo:
    artist: str
    title: str
    audio_filename: str
    timing: Timing
    artist_unicode: str = ""
    title_unicode: str = ""
    source: str = ""
    tags: str = ""
    background: str = ""
    preview_ms: int = -1
    kiai: tuple[tuple[float, float], ...] = ()  # the last may end at infinity
    set_id: int = -1
    rate: float = 1  # of the audio, if it is ours
    in_set: bool = False  # beside the chart that all this comes from
    name_in_pack: str = ""

    @classmethod
    def of(
        cls,
        beatmap: Beatmap,
        *,
        in_set: bool,
        audio: Path | None = None,
        background: Path | None = None,
        timing: Timing | None = None,
    ) -> SongInfo:
        """For a file beside `beatmap`, or else for a set of its own with copies of the two files.

        A set of its own has no ID, because importing one that has replaces that set in lazer.
        """

        def name(file: Path | None, as_written: str) -> str:
            if not in_set:
                return media_name(file) if file else ""
            if file and beatmap.path and file.is_relative_to(beatmap.path.parent):
                return file.relative_to(beatmap.path.parent).as_posix()
            return as_written

        return cls(
            beatmap.artist,
            beatmap.title,
            name(audio, beatmap.audio_filename) or beatmap.audio_filename,
            timing or beatmap.timing,
            beatmap.fields.get("ArtistUnicode") or beatmap.artist,
            beatmap.fields.get("TitleUnicode") or beatmap.title,
            beatmap.fields.get("Source", ""),
            beatmap.song_tags,
            name(background, beatmap.background_filename),
            beatmap.preview_ms,
            tuple(beatmap.kiai),
            int(beatmap.number("BeatmapSetID", -1)) if in_set else -1,
            beatmap.rate,
            in_set,
        )

    def at_rate(self, rate: float) -> SongInfo:
        """For the same song, this much faster."""
        if rate == 1:
            return self
        overall = round(self.rate * rate, 4)
        return replace(
            self,
            audio_filename=audio_name_at_rate(self.audio_filename, overall),
            timing=timing_at_rate(self.timing, rate),
            preview_ms=int(self.preview_ms / rate) if self.preview_ms >= 0 else -1,
            kiai=tuple((start / rate, end / rate) for start, end in self.kiai),
            rate=overall,
        )

    def points(self, last_ms: float) -> list[TimingPoint]:
        """The red lines, with green lines for kiai and for a constant scroll speed."""
        reds = {red.time: red for red in self.timing.reds}
        red = self.timing.reds[0]
        usual = _usual_beat_length(self.timing, last_ms)
        # Stable misreads a green line that comes before every red one.
        kiai_from = {
            max(time, red.time): is_on
            for span in self.kiai
            for time, is_on in zip(span, (True, False), strict=True)
            if time < float("inf")
        }
        points, kiai = [], False
        for time in sorted({*reds, *kiai_from}):
            red, kiai = reds.get(time, red), kiai_from.get(time, kiai)
            speed = min(max(red.beat_length / usual, SLOWEST_SPEED), FASTEST_SPEED)
            if time in reds:
                points.append(TimingPoint(time, red.beat_length, red.meter, True, kiai))
            if time not in reds or abs(speed - 1) > 1e-5:
                points.append(TimingPoint(time, NORMAL_SPEED / speed, red.meter, False, kiai))
        return points


def _usual_beat_length(timing: Timing, last_ms: float) -> float:
    """The tempo that the game scrolls by: the longest in force from zero to the last note."""
    starts = [0.0, *(min(red.time, last_ms) for red in timing.reds[1:])]
    lasts: Counter[float] = Counter()
    for red, start, end in zip(timing.reds, starts, [*starts[1:], last_ms], strict=True):
        lasts[round(red.beat_length, 3)] += round(end - start)
    usual = lasts.most_common(1)[0][0]
    return next(red.beat_length for red in timing.reds if round(red.beat_length, 3) == usual)
