import io
import re
import struct
import wave

import numpy as np
import pytest
import soundfile

from lanesmith.demo_song import DemoSong
from lanesmith.listening.converting import playable_audio
from lanesmith.listening.decoding import SAMPLE_RATE, check_audio, decode
from lanesmith.listening.waveform import waveform_peaks
from lanesmith_osu.errors import InputError
from tests.listening.audio_files import SONG, delay, encode

FORMATS = [
    (".mp3", "libmp3lame", 44_100, "stereo"),
    (".mp3", "libmp3lame", 22_050, "mono"),
    (".mp3", "libmp3lame", 8_000, "stereo"),
    (".wav", "pcm_s24le", 96_000, "5.1"),
    (".wav", "pcm_u8", 11_025, "mono"),
    (".flac", "flac", 48_000, "stereo"),
    (".oga", "flac", 44_100, "stereo"),
    (".m4a", "aac", 44_100, "stereo"),
    (".m4a", "alac", 44_100, "stereo"),
    (".opus", "libopus", 48_000, "stereo"),
    (".webm", "libopus", 48_000, "mono"),
    (".avi", "pcm_s16le", 44_100, "stereo"),
]


@pytest.mark.parametrize(("suffix", "codec", "rate", "layout"), FORMATS)
def test_every_format_decodes_and_converts_on_time(tmp_path, suffix, codec, rate, layout):
    path = encode(tmp_path / f"song{suffix}", codec, rate, layout)
    path = path.rename(tmp_path / ("曲 [it's].ogg" if suffix == ".mp3" else "曲 [it's].mp3"))
    samples = decode(path)
    assert samples.dtype == np.float32
    assert len(samples) / SAMPLE_RATE == pytest.approx(6, abs=0.2)
    assert check_audio(path) == pytest.approx(6, abs=0.3)
    assert abs(delay(samples, SONG.samples())) <= 1

    content, game_suffix = playable_audio(path)
    if suffix == ".mp3":
        assert (content, game_suffix) == (path.read_bytes(), ".mp3")
    else:
        converted = tmp_path / f"converted{game_suffix}"
        converted.write_bytes(content)
        assert soundfile.info(converted).subtype == "VORBIS"
        assert delay(decode(converted), samples) == 0


def test_conversion_gives_the_same_bytes_every_time(tmp_path):
    path = SONG.write(tmp_path / "song.flac")
    assert playable_audio(path) == playable_audio(path)


def test_vorbis_is_kept_as_it_is(tmp_path):
    path = SONG.write(tmp_path / "song.ogg").rename(tmp_path / "song")
    assert playable_audio(path) == (path.read_bytes(), ".ogg")


@pytest.fixture(scope="module")
def tagged_mp3(tmp_path_factory):
    path = tmp_path_factory.mktemp("mp3") / "song.mp3"
    return encode(path, "libmp3lame", id3v2_version="0").read_bytes()


def patched(data, at, new):
    return data[:at] + new + data[at + len(new) :]


XING, LAME = 36, 156  # where they sit in the first frame
VBRI = b"VBRI\0\1" + (1105).to_bytes(2) + bytes(200)
APE = bytes(9000) + b"APETAGEX" + struct.pack("<4I", 2000, 9000, 1, 1 << 31) + bytes(8)
# The encoder puts 1105 samples before the sound. The game keeps those that no tag tells it of.
HEADERS = {
    "delay declared": (lambda data: data, 0),
    "no tag": (lambda data: data[data.index(b"\xff\xfb", LAME + 36) :], 1105),
    "no LAME extension": (lambda data: patched(data, LAME, bytes(36)), 1105),
    "delay of zero": (lambda data: patched(data, LAME + 21, bytes(3)), 1105),
    "unknown encoder": (lambda data: patched(data, LAME, b"Other 1.0"), 0),
    "junk first": (lambda data: b"junk\xff\xfb\x90\0" * 99 + data, 0),
    "two ID3 tags": (lambda data: 2 * (b"ID3\3\0\0\0\0\1\0" + bytes(128)) + data, 0),
    "VBRI": (lambda data: patched(data, XING, VBRI[:156]), 1152),
    "cut": (lambda data: data[: data.index(b"\xff\xfb\x92", len(data) * 9 // 10)], 1105),
    "joined": (lambda data: data + data[data.index(b"\xff\xfb\x92", len(data) * 9 // 10) :], 1105),
    "cut, with no byte count": (lambda data: patched(data, XING + 12, bytes(4))[:-4000], 0),
    "wrong frame count": (lambda data: patched(data, XING + 8, (99).to_bytes(4)), 0),
    "APE and ID3v1 tags": (lambda data: data + APE + b"TAG" + bytes(125), 0),
}


@pytest.mark.parametrize("header", HEADERS)
def test_mp3_starts_where_the_game_starts_it(tmp_path, tagged_mp3, header):
    edit, expected = HEADERS[header]
    path = tmp_path / "song.mp3"
    path.write_bytes(edit(tagged_mp3))
    assert delay(decode(path, 44_100), SONG.samples(44_100)) == expected


def test_joined_mp3s_are_read_to_the_end(tmp_path, tagged_mp3):
    second = encode(tmp_path / "second.mp3", "libmp3lame", 32_000, "mono")
    path = tmp_path / "joined.mp3"
    path.write_bytes(tagged_mp3 + second.read_bytes() + b"TAG" + bytes(125))
    assert len(decode(path)) / SAMPLE_RATE == pytest.approx(12, abs=0.3)


def test_junk_between_mp3_frames_costs_no_time(tmp_path, tagged_mp3):
    middle = tagged_mp3.index(b"\xff\xfb\x92", len(tagged_mp3) // 2)
    (tmp_path / "whole.mp3").write_bytes(tagged_mp3)
    (tmp_path / "junk.mp3").write_bytes(tagged_mp3[:middle] + b"junk" * 50 + tagged_mp3[middle:])
    assert np.array_equal(decode(tmp_path / "junk.mp3"), decode(tmp_path / "whole.mp3"))


def test_an_mp3_cut_between_frames_is_no_error(tmp_path):
    data = encode(tmp_path / "a.mp3", "libmp3lame", samples=DemoSong(12).samples(44_100))
    data = data.read_bytes()
    path = tmp_path / "cut.mp3"
    path.write_bytes(data[: data.index(b"\xff\xfb\x92", len(data) // 2)])
    assert len(decode(path)) / SAMPLE_RATE == pytest.approx(6, abs=0.2)


@pytest.mark.parametrize("second_rate", [44_100, 22_050])
@pytest.mark.parametrize("second", ["b.ogg", "b.opus", "the same"])
def test_joined_oggs_keep_time_and_become_one(tmp_path, second, second_rate):
    first = SONG.write(tmp_path / "a.ogg")
    if second == "b.opus":
        other = encode(tmp_path / second, "libopus", 48_000)
    else:
        other = first if second == "the same" else SONG.write(tmp_path / second, second_rate)
    path = tmp_path / "joined.ogg"
    path.write_bytes(first.read_bytes() + other.read_bytes())
    samples = decode(path)
    assert check_audio(path) == pytest.approx(12, abs=0.05)
    assert [delay(half, SONG.samples()) for half in np.split(samples, [6 * SAMPLE_RATE])] == [0, 0]
    assert soundfile.info(io.BytesIO(playable_audio(path)[0])).duration == pytest.approx(
        12, abs=0.05
    )


def test_an_avi_with_mp3_sound_is_read_whole(tmp_path):
    samples = decode(encode(tmp_path / "video.avi", "libmp3lame"))
    assert len(samples) / SAMPLE_RATE == pytest.approx(6, abs=0.1)


@pytest.mark.parametrize("inverted_from_s", [0, 3])
def test_a_channel_that_is_inverted_cancels_nothing(tmp_path, inverted_from_s):
    centre = DemoSong(12).samples()
    side = np.random.default_rng(0).normal(0, 0.003, len(centre))
    stereo = np.c_[centre + side, centre - side]
    stereo[inverted_from_s * SAMPLE_RATE :, 1] *= -1
    soundfile.write(tmp_path / "song.wav", stereo, SAMPLE_RATE, "FLOAT")
    settled = slice(9 * SAMPLE_RATE if inverted_from_s else 0, None)
    assert np.abs(decode(tmp_path / "song.wav") - centre)[settled].max() < 1e-3


def refusal(path, read=decode):
    with pytest.raises(InputError) as caught:
        read(path)
    assert path.name in str(caught.value)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg", "a.wav", "a.flac", "a.m4a", "faststart.m4a"])
def test_truncated_audio(tmp_path, capfd, name):
    song, path = DemoSong(12), tmp_path / name
    if path.suffix == ".m4a":
        flags = {"movflags": "faststart"} if path.stem == "faststart" else {}
        encode(path, "alac", 16_000, samples=song.samples(), **flags)
    else:
        song.write(path, 16_000)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert "truncated" in refusal(path)
    if name in ("a.mp3", "faststart.m4a"):
        assert re.search(r"only 0:0\d of its 0:12", refusal(path))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"These are the lyrics.\n" * 500, "is not audio"),
        (b"ffconcat version 1.0\nfile other.wav\n", "is not audio"),
        (np.random.default_rng(0).bytes(300_000), "is not audio"),
        (b"ID3\3\0\0\0\1\0\0", "truncated"),
        (b"OggS", "truncated"),
        (b"RIFF\x68\0\0\0WEBPVP8 " + bytes(96), "is not audio"),
    ],
    ids=["empty", "text", "playlist", "noise", "tag only", "magic only", "picture"],
)
def test_files_that_are_not_audio(tmp_path, capfd, content, cause):
    SONG.write(tmp_path / "other.wav", 8_000)
    path = tmp_path / "song.mp3"
    path.write_bytes(content)
    assert cause in refusal(path)
    assert capfd.readouterr().err == ""


def test_missing_short_and_silent(tmp_path):
    assert "does not exist" in refusal(tmp_path / "gone.mp3")
    assert "not a file" in refusal(tmp_path)
    assert "too short: 2.0 seconds" in refusal(DemoSong(2).write(tmp_path / "clip.mp3"))
    soundfile.write(tmp_path / "quiet.flac", np.zeros(80_000), 8_000)
    assert "is silent" in refusal(tmp_path / "quiet.flac")


def test_too_long_is_refused_from_the_headers(tmp_path):
    with wave.open(str(tmp_path / "long.wav"), "wb") as file:
        file.setparams((1, 1, 10, 0, "NONE", ""))
        file.writeframes(bytes(73_000))
    assert "limit of 2 hours" in refusal(tmp_path / "long.wav", check_audio)
    frame_of_72_ms = b"\xff\xe3\x18\xc0" + bytes(68)
    (tmp_path / "long.mp3").write_bytes(frame_of_72_ms * 101_000)
    assert "limit of 2 hours" in refusal(tmp_path / "long.mp3", check_audio)


def test_samples_that_are_not_numbers_become_silence(tmp_path):
    samples = SONG.samples()
    samples[[100, 200]] = np.nan, np.inf
    soundfile.write(tmp_path / "song.wav", samples, SAMPLE_RATE, "FLOAT")
    assert np.abs(decode(tmp_path / "song.wav")).max() < 1


def test_waveform_is_in_map_time():
    samples = np.zeros(SAMPLE_RATE, np.float32)
    samples[[525 * 16, 725 * 16]] = -0.5, 0.1
    peaks = waveform_peaks(samples)
    assert {step: peaks[step] for step in np.flatnonzero(peaks)} == {50: 255, 70: 51}
