"""Opens an audio file by its content, whatever its name says."""

from __future__ import annotations

import io
import mmap
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, groupby, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, cast

import numpy as np
import soundfile
import soxr

from lanesmith.listening import mp3
from lanesmith_osu.errors import InputError

if TYPE_CHECKING:
    from av import AudioFrame
    from av.container import InputContainer

MIN_SECONDS, MAX_SECONDS = 5, 2 * 3600
MAX_BYTES = 4 << 30  # the most that a WAV holds
_BLOCK = 1 << 16
_SOUNDFILE_MAGIC = (b"OggS", b"RIFF", b"RF64", b"fLaC", b"FORM")
_MATROSKA_MAGIC = b"\x1a\x45\xdf\xa3"
_OGG_STREAM_START = re.compile(rb"OggS\0\x02\0{8}....\0{4}", re.DOTALL)  # page 0, at time 0
# FFmpeg would also follow playlists, to other files and to the network.
_CONTAINERS = "mp3,mov,matroska,aac,asf,ogg,wav,flac,aiff,avi"
_TRUNCATED = "is truncated or damaged; get a complete copy"
_NO_TRACK = "has no sound track, or " + _TRUNCATED
_NOT_AUDIO = "is not audio that can be read (MP3, Ogg, WAV, FLAC, M4A or Opus)"


class Audio(NamedTuple):
    rate: int
    seconds: float | None  # None if only decoding can tell
    game_suffix: str | None  # None if osu! doesn't play this format
    blocks: Iterator[np.ndarray]  # float32, samples by channels


class _UnusableError(Exception):
    """Carries the cause up to where the file's name is known."""


def _cut_short(seconds: float, promised: float) -> _UnusableError:
    has, of = (f"{length // 60:.0f}:{int(length % 60):02}" for length in (seconds, promised))
    return _UnusableError(f"holds only {has} of its {of}, so it {_TRUNCATED}")


def open_container(file: BinaryIO) -> InputContainer:
    import av  # a tenth of a second that Ogg, WAV and FLAC don't need

    file.seek(0)
    options = {"format_whitelist": _CONTAINERS}
    # Older PyAV fails on tags that aren't UTF-8 unless told otherwise. 19 dropped the option.
    is_old = int(av.__version__.partition(".")[0]) < 19
    lenient: dict[str, Any] = {"metadata_errors": "replace"} if is_old else {}
    return av.open(file, "r", container_options=options, **lenient)


def _container_frames(file: BinaryIO) -> Iterator[AudioFrame]:
    import av

    with open_container(file) as container:
        for packet in container.demux(container.streams.audio[0]):
            # Players pass over a bad frame, often a stray tag. Many show as missing length.
            with suppress(av.InvalidDataError):
                yield from packet.decode()


def _mp3_frames(file: BinaryIO, packets: Iterable[range]) -> Iterator[AudioFrame]:
    import av

    decoder = cast(av.AudioCodecContext, av.CodecContext.create("mp3float", "r"))
    for packet in packets:
        file.seek(packet.start)
        with suppress(av.InvalidDataError):
            yield from decoder.decode(av.Packet(file.read(len(packet))))


def _gathered(frames: Iterable[AudioFrame]) -> Iterator[AudioFrame]:
    """Frames of one kind, joined into blocks."""
    import av

    queue = av.AudioFifo()
    for frame in frames:
        frame.pts = None  # or the queue would refuse one that follows a gap
        queue.write(frame)
        while block := queue.read(_BLOCK):
            yield block
    if block := queue.read():
        yield block


def _ffmpeg_blocks(frames: Iterable[AudioFrame], rate: int, skip: int = 0) -> Iterator[np.ndarray]:
    import av

    if skip < 0:
        yield np.zeros((-skip, 1), np.float32)
        skip = 0
    try:
        # Files that were joined can change their rate or channels midway.
        for _, run in groupby(frames, lambda frame: (frame.rate, frame.layout.nb_channels)):
            convert = av.AudioResampler("fltp", rate=rate).resample
            for block in chain.from_iterable(map(convert, chain(_gathered(run), [None]))):
                yield block.to_ndarray().T[skip:]
                skip = max(skip - block.samples, 0)
    except (av.FFmpegError, ValueError) as error:
        raise _UnusableError(_TRUNCATED) from error


def _open_with_ffmpeg(file: BinaryIO, complaint: str) -> Audio:
    import av

    try:
        with open_container(file) as container:
            stream = next(iter(container.streams.audio), None)
            if stream is None or stream.codec_context is None or not stream.rate:
                raise _UnusableError(complaint)
            # These only guess their length from the bit rate.
            exact = container.format.name not in ("aac", "mp3", "avi")
            seconds = None
            if exact and stream.duration and stream.time_base:
                seconds = float(stream.duration * stream.time_base)
            blocks = _ffmpeg_blocks(_container_frames(file), stream.rate)
            return Audio(stream.rate, seconds, None, blocks)
    except (av.FFmpegError, OSError) as error:
        raise _UnusableError(complaint) from error


def _soundfile_blocks(sound: soundfile.SoundFile) -> Iterator[np.ndarray]:
    try:
        while len(block := sound.read(_BLOCK, "float32", always_2d=True)):
            yield block
    except soundfile.LibsndfileError as error:
        raise _UnusableError(_TRUNCATED) from error


def _ends_early(data: mmap.mmap | bytes) -> bool:
    """libsndfile reads what is left of a cut WAV or Ogg as if it were all."""
    if data[:4] in (b"RIFF", b"FORM"):
        promised = int.from_bytes(data[4:8], "little" if data[:4] == b"RIFF" else "big")
        # Programs that write to a pipe put a huge size here.
        return len(data) + 1024 < promised < 0x7FFF0000
    if data[:4] == b"OggS":
        page = data[data.rfind(b"OggS\0") :]
        segments = int.from_bytes(page[26:27])
        return len(page) < 27 + segments + sum(page[27 : 27 + segments])
    return False


def _joined_oggs(data: mmap.mmap) -> list[bytes]:
    """The files that this one was joined from, end to end; none if it is only one."""
    pages = [found.start() for found in _OGG_STREAM_START.finditer(data)]
    # Streams that play together, such as video and sound, have their first pages together.
    starts = [at for before, at in pairwise(pages) if data.find(b"OggS", before + 1) < at]
    return [data[start:end] for start, end in pairwise([0, *starts, len(data)])] if starts else []


def _resampled(audio: Audio, rate: int) -> Iterator[np.ndarray]:
    for channels, blocks in groupby(audio.blocks, lambda block: block.shape[1]):
        resampler = soxr.ResampleStream(audio.rate, rate, channels)
        yield from (resampler.resample_chunk(np.ascontiguousarray(block)) for block in blocks)
        yield resampler.resample_chunk(np.zeros((0, channels), np.float32), last=True)


def _open_joined(files: list[bytes], stack: ExitStack) -> Audio:
    """Each by itself: decoders stop after the first, or keep the padding between them."""
    if any(map(_ends_early, files)):
        raise _UnusableError(_TRUNCATED)
    parts = [_open_with_soundfile(io.BytesIO(file), stack) for file in files]
    rate, lengths = parts[0].rate, [part.seconds or 0 for part in parts]
    blocks = chain.from_iterable(_resampled(part, rate) for part in parts)
    return Audio(rate, sum(lengths) if all(lengths) else None, None, blocks)


def _open(file: BinaryIO, stack: ExitStack) -> Audio:
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        head = data[(at := mp3.after_id3(data)) : at + 12]
        if _ends_early(data):
            raise _UnusableError(_TRUNCATED)
        if head[4:8] == b"ftyp" or head[:4] == _MATROSKA_MAGIC or head[8:] == b"AVI ":
            return _open_with_ffmpeg(file, _NO_TRACK)
        if head[:4] == b"RIFF" and len(head) == 12 and head[8:] != b"WAVE":
            raise _UnusableError(_NOT_AUDIO)
        if head[:4] == b"OggS" and (files := _joined_oggs(data)):
            return _open_joined(files, stack)
        if head[:4] not in _SOUNDFILE_MAGIC:
            layout = mp3.read_layout(data, MAX_SECONDS)
            if layout is None:
                return _open_with_ffmpeg(file, _NOT_AUDIO if head else _TRUNCATED)
            if layout.truncated_from:
                raise _cut_short(layout.seconds, layout.truncated_from)
            # Not libsndfile: it stops early in VBR files without a tag, and prints warnings.
            blocks = _ffmpeg_blocks(_mp3_frames(file, layout.packets), layout.rate, layout.skip)
            return Audio(layout.rate, layout.seconds, ".mp3", blocks)
    return _open_with_soundfile(file, stack)


def _open_with_soundfile(file: BinaryIO, stack: ExitStack) -> Audio:
    try:
        sound = stack.enter_context(soundfile.SoundFile(file))
    except soundfile.LibsndfileError:
        return _open_with_ffmpeg(file, _TRUNCATED)
    if not 0 < sound.frames < 1 << 62:  # written to a pipe, so the header has no length
        return _open_with_ffmpeg(file, "holds no sound")
    suffix = ".ogg" if sound.subtype == "VORBIS" else None
    return Audio(
        sound.samplerate, sound.frames / sound.samplerate, suffix, _soundfile_blocks(sound)
    )


def _check_length(seconds: float, shortest: float = MIN_SECONDS) -> None:
    if seconds > MAX_SECONDS:
        raise _UnusableError(f"is longer than the limit of {MAX_SECONDS // 3600} hours")
    if seconds < shortest:
        lasts = int(seconds * 10) / 10
        raise _UnusableError(f"is too short: {lasts} seconds, and a song needs {MIN_SECONDS}")


def _checked(blocks: Iterable[np.ndarray], rate: int, promised: float) -> Iterator[np.ndarray]:
    seconds = 0.0
    for block in blocks:
        seconds += len(block) / rate
        _check_length(seconds, shortest=0)
        yield block if np.isfinite(block).all() else np.nan_to_num(block, posinf=0, neginf=0)
    if seconds < 0.98 * promised - 1:
        raise _cut_short(seconds, promised)
    _check_length(max(seconds, promised))


@contextmanager
def open_audio(path: Path) -> Iterator[Audio]:
    """Raises InputError for a bad file: at once if its headers show it, else from the blocks."""
    try:
        if not path.is_file():
            raise _UnusableError("is not a file" if path.exists() else "does not exist")
        if not 0 < (size := path.stat().st_size) <= MAX_BYTES:
            raise _UnusableError(
                f"is over the limit of {MAX_BYTES >> 30} GB" if size else "is empty"
            )
        with ExitStack() as stack:
            audio = _open(stack.enter_context(path.open("rb")), stack)
            if audio.seconds is not None:
                _check_length(audio.seconds)
            yield audio._replace(blocks=_checked(audio.blocks, audio.rate, audio.seconds or 0))
    except _UnusableError as error:
        raise InputError(f"{path}: the file {error}") from error
    except OSError as error:
        raise InputError(f"{path}: can't be read: {error.strerror}") from error
