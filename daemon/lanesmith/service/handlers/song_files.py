"""What new charts say about their song, and the files that go beside them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath

from lanesmith.service.handlers.destinations import Media
from lanesmith.service.handlers.engines import AudioFile, StretchedAudio
from lanesmith.service.handlers.sources import Source
from lanesmith.service.history.change import state_of
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.files import read_file
from lanesmith_osu.mapset import read_charts
from lanesmith_osu.names import media_name
from lanesmith_osu.song import SongInfo
from lanesmith_osu.timing import Timing
from lanesmith_osu.versions import song_in_pack

MAX_MEDIA_BYTES = 2**30
_PLAYABLE_SUFFIXES = (".mp3", ".ogg", ".wav")


def title_of(song: SongInfo) -> str:
    return " - ".join(filter(None, (song.artist, song.title))) or "Untitled"


def _song(source: Source, timing: Timing, in_set: bool) -> tuple[SongInfo, Media]:
    beatmap, audio, background = source.beatmap, source.audio, source.background
    if beatmap:
        song = SongInfo.of(
            beatmap, in_set=in_set, audio=audio, background=background, timing=timing
        )
        if audio and beatmap.path:
            siblings = read_charts(beatmap.path.parent, Beatmap.read_head)[0]
            song = replace(song, name_in_pack=song_in_pack(audio, siblings))
        media = Media()
        if in_set:
            return song, media
    else:
        from lanesmith.listening.tags import read_tags

        assert audio
        tags = read_tags(audio)
        cover = f"cover{tags.cover_suffix}" if tags.cover else ""
        song = SongInfo(tags.artist, tags.title, "audio", timing, background=cover)
        media = Media(background=tags.cover)
    originals = [source.path] if source.is_archive else filter(None, (audio, background))
    media = media._replace(origins={path.resolve(): state_of(path) for path in originals})
    if background:
        suffix = PurePosixPath(beatmap.background_filename).suffix if beatmap else ".jpg"
        name = media_name(background if background.suffix else Path(f"background{suffix}"))
        song = replace(song, background=name)
        media = media._replace(background=read_file(background, MAX_MEDIA_BYTES))
    return song, media


def describe_song(
    source: Source, timing: Timing, in_set: bool, played: AudioFile | None = None
) -> tuple[SongInfo, Media]:
    """`timing` is the source's own. `played` may have its audio at another rate."""
    (song, media), audio = _song(source, timing, in_set), source.audio
    if isinstance(played, StretchedAudio):
        return song.at_rate(played.rate), media._replace(audio=played.as_file())
    if audio is None or song.in_set:
        return song, media
    if source.beatmap and audio.suffix.lower() in _PLAYABLE_SUFFIXES:
        return song, media._replace(audio=read_file(audio, MAX_MEDIA_BYTES))
    from lanesmith.listening.converting import playable_audio

    data, suffix = playable_audio(audio)
    name = media_name(audio.with_suffix(suffix)) if in_set else f"audio{suffix}"
    return replace(song, audio_filename=name), media._replace(audio=data)


@contextmanager
def describing_meanwhile(
    source: Source, timing: Timing, in_set: bool, played: AudioFile | None
) -> Iterator[Callable[[], tuple[SongInfo, Media]]]:
    """Converting audio takes as long as charting it, so the two run side by side."""
    pool = ThreadPoolExecutor(1)
    try:
        yield pool.submit(describe_song, source, timing, in_set, played).result
    finally:
        pool.shutdown(wait=False)
