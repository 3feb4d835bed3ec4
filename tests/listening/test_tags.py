import io

import pytest
from PIL import Image

from lanesmith.demo_song import ARTIST, TITLE
from lanesmith.listening.decoding import decode
from lanesmith.listening.tags import Tags, read_tags
from tests.listening.audio_files import SONG, delay, encode


@pytest.mark.parametrize(
    ("suffix", "codec"), [(".mp3", "libmp3lame"), (".flac", "flac"), (".m4a", "alac")]
)
def test_title_artist_and_cover(tmp_path, suffix, codec):
    picture = io.BytesIO()
    Image.new("RGB", (4, 4), "red").save(picture, "PNG")
    tags = {"title": "夜に\r\n[Events]", "artist": " Zoë "}
    path = encode(tmp_path / f"a{suffix}", codec, 16_000, tags=tags, cover=picture.getvalue())
    path = path.rename(tmp_path / "no extension")
    assert read_tags(path) == Tags("夜に [Events]", "Zoë", picture.getvalue(), ".png")
    assert delay(decode(path), SONG.samples()) == 0


@pytest.mark.parametrize("suffix", [".ogg", ".wav", ".mp3"])
def test_the_demo_song_is_tagged(tmp_path, suffix):
    assert read_tags(SONG.write(tmp_path / f"a{suffix}", 16_000)) == Tags(TITLE, ARTIST)


@pytest.mark.parametrize(
    ("name", "title", "artist"),
    [
        ("Band - Song - Live.wav", "Song - Live", "Band"),
        ("03. Band - Song.WAV", "Song", "Band"),
        ("03 - Song.wav", "Song", "Unknown Artist"),
        ("Mr. Blue", "Mr. Blue", "Unknown Artist"),
    ],
)
def test_without_tags_the_name_is_used(tmp_path, name, title, artist):
    path = encode(tmp_path / "a.wav", "pcm_s16le", 8_000).rename(tmp_path / name)
    assert read_tags(path) == Tags(title, artist)


def claiming_latin_1(path, title):
    frame = b"TIT2" + (len(title) + 1).to_bytes(4) + bytes(3) + title
    sound = encode(path, "libmp3lame", 8_000, id3v2_version="0").read_bytes()
    path.write_bytes(b"ID3\3\0\0" + len(frame).to_bytes(4) + frame + sound)
    return path


@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        ("Группа крови (Live)", "cp1251"),
        ("Мы", "cp1251"),
        ("Я", "koi8-r"),
        ("夜に駆ける", "shift_jis"),
        ("テスト", "shift_jis"),
        ("恋", "shift_jis"),
        ("晴天", "gbk"),
        ("Café", "utf-8"),
    ],
)
def test_a_garbled_tag_gives_way_to_the_name(tmp_path, title, encoding):
    path = claiming_latin_1(tmp_path / f"Band - {title}.mp3", title.encode(encoding))
    assert read_tags(path) == Tags(title, "Band")


@pytest.mark.parametrize("name", ["track01", "曲"])
@pytest.mark.parametrize("title", ["Été", "Ágætis byrjun", "Déjà vu", "Größe"])
def test_a_tag_that_is_latin_1_is_kept(tmp_path, name, title):
    path = claiming_latin_1(tmp_path / f"{name}.mp3", title.encode("latin-1"))
    assert read_tags(path).title == title
