"""Where an MP3's sound starts for the game, and how long it lasts.

Decoders disagree by up to 50 ms on how much of the start to drop. So we read the headers
ourselves, hand the decoder bare frames, and drop what osu!'s decoder (BASS) drops.
"""

from __future__ import annotations

import re
import struct
from functools import lru_cache
from mmap import mmap
from typing import NamedTuple

DECODER_DELAY = 529  # samples; the game drops them only if a tag also declares an encoder delay
_PACKET_BYTES = 1 << 15  # handing the decoder one frame at a time takes a third longer
_MOST_JUNK = 1 << 18  # bytes that we search for a frame
_STALE_TAG_SHARE = 0.01
_APE_FOOTER, _ID3_V1 = 32, 128  # bytes
_LAYER_3_SYNC = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]")
_KILOBITS_MPEG_1 = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
_KILOBITS_MPEG_2 = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_XING_FIELD_SIZES = (4, 4, 100, 4)  # frames, bytes, seek table, quality; one flag bit each


class Frame(NamedTuple):
    size: int
    rate: int
    samples: int
    body: int  # bytes before the audio data, where a Xing tag would sit


class Mp3Layout(NamedTuple):
    packets: list[range]  # of bytes: frames of sound, with no junk between them
    skip: int  # decoded samples that the game drops; if negative, silence that it adds
    rate: int
    seconds: float
    truncated_from: (
        float | None
    )  # the seconds that its tag promises, if it breaks off short of them


@lru_cache(maxsize=1024)
def _frame(header: bytes) -> Frame | None:
    if len(header) < 4 or not _LAYER_3_SYNC.match(header):
        return None
    version, bitrate, rate_index = header[1] >> 3 & 3, header[2] >> 4, header[2] >> 2 & 3
    if bitrate in (0, 15) or rate_index == 3:
        return None
    mpeg_1, mono = version == 3, header[3] >> 6 == 3
    rate = (44_100, 48_000, 32_000)[rate_index] // {3: 1, 2: 2, 0: 4}[version]
    samples = 1152 if mpeg_1 else 576
    kilobits = (_KILOBITS_MPEG_1 if mpeg_1 else _KILOBITS_MPEG_2)[bitrate - 1]
    side_info = (17 if mono else 32) if mpeg_1 else (9 if mono else 17)
    size = 125 * samples * kilobits // rate + (header[2] >> 1 & 1)
    return Frame(size, rate, samples, 4 + side_info)


def _find_frame(data: mmap, start: int) -> tuple[int, Frame] | None:
    """The next frame that two more follow, since junk can look like one header."""
    for match in _LAYER_3_SYNC.finditer(data[start : start + _MOST_JUNK]):
        at, chain = start + match.start(), list[Frame]()
        while len(chain) < 3 and (frame := _frame(data[at : at + 4])):
            chain.append(frame)
            at += frame.size
        if len(chain) == 3:
            return start + match.start(), chain[0]
    return None


def after_id3(data: mmap) -> int:
    """The first byte after any ID3v2 tags, whose pictures could pass for frames."""
    at = 0
    while data[at : at + 3] == b"ID3":
        size = sum(byte << 7 * (3 - place) for place, byte in enumerate(data[at + 6 : at + 10]))
        at += 10 + size
    return at


def _before_ape(data: mmap) -> int:
    """Where the stream ends, not counting an APEv2 tag. An ID3v1 tag may follow that."""
    footer = data.rfind(b"APETAGEX", max(0, len(data) - _APE_FOOTER - _ID3_V1))
    if footer < 0:
        return len(data)
    size, _, flags = struct.unpack("<3I", data[footer + 12 : footer + 24].ljust(12, b"\0"))
    return len(data) - size - _APE_FOOTER * (flags >> 31)  # that bit says it has a header too


def _read_tag(first: bytes, frame: Frame, stream_bytes: int) -> tuple[int, int, int]:
    """Bytes not to decode, samples to drop, and the number of frames promised (0 if unsaid)."""
    if first[36:40] == b"VBRI":  # the game plays this tag's frame, as silence
        skip = int.from_bytes(first[42:44]) - frame.samples
        return frame.size, skip, int.from_bytes(first[50:54])
    tag = first[frame.body :]
    if tag[:4] not in (b"Xing", b"Info"):
        return 0, 0, 0
    flags = int.from_bytes(tag[4:8])
    lame = tag[8 + sum(size for bit, size in enumerate(_XING_FIELD_SIZES) if flags >> bit & 1) :]
    delay = int.from_bytes(lame[21:23]) >> 4 if lame[:1].strip(b"\0") else 0
    promised_bytes = int.from_bytes(tag[8 + 4 * (flags & 1) :][:4]) * (flags >> 1 & 1)
    if promised_bytes and abs(promised_bytes - stream_bytes) > _STALE_TAG_SHARE * stream_bytes:
        delay = 0  # the file was cut or joined, and the game no longer trusts its tag
    return frame.size, delay and delay + DECODER_DELAY, int.from_bytes(tag[8:12]) * (flags & 1)


def read_layout(data: mmap, most_seconds: float) -> Mp3Layout | None:
    """None if this is no MP3. Counts frames, as headers lie, but not far past most_seconds."""
    found = _find_frame(data, after_id3(data))
    if found is None:
        return None
    at, first = found
    tag_size, skip, promised = _read_tag(data[at : at + first.size], first, _before_ape(data) - at)
    at, seconds, packets = at + tag_size, 0.0, list[range]()
    while at < len(data) and seconds <= most_seconds:
        start = at
        while at < start + _PACKET_BYTES and (frame := _frame(data[at : at + 4])):
            at += frame.size
            seconds += frame.samples / frame.rate
        if at > start:
            packets.append(range(start, at))
        elif found := _find_frame(data, at):
            at = found[0]
        else:
            break
    # MP3 cutters keep the old tag but end on a whole frame, and the game plays their files.
    ends_mid_frame = at > len(data) or 0 < len(data) - at < 4
    whole = promised * first.samples / first.rate
    truncated_from = whole if ends_mid_frame and seconds < whole - 1 else None
    return Mp3Layout(packets, skip, first.rate, seconds, truncated_from)
