"""The requests that the editor depends on, without a browser."""

import base64
import io
import shutil
import zipfile
from pathlib import Path

import pytest

from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.sounds import note_sounds
from lanesmith_protocol.address import Address
from lanesmith_protocol.client import Client
from lanesmith_protocol.errors import BadInput, InvalidParams
from tests.daemon.waiting import wait_until
from tests.helpers import HUMAN_CHART, human_chart, make_mapset, song_bytes


@pytest.fixture
def connect(served):
    return lambda: Client(Address(served.port, served.token))


@pytest.fixture
def call(connect):
    with connect() as client:
        yield lambda method, **params: client.call(method, params)


def send(call, name, content):
    upload = None
    for at in range(0, len(content), 100_000):
        data = base64.b64encode(content[at : at + 100_000]).decode()
        upload = call("upload", name=name, size=len(content), data=data, upload=upload)["upload"]
    return call("read_upload", upload=upload)["songs"]


def test_a_base_stands_in_for_a_file_that_is_gone(call, chart):
    read = call("read_chart", beatmap=str(chart), editing=True)
    chart.unlink()
    asked = {"beatmap": str(chart), "base": read["snapshot"]}
    assert call("read_chart", **asked, editing=True) == read
    saved = call("save_chart", **asked, hash=read["hash"], notes=read["notes"][1:])
    assert len(Beatmap.read(saved["path"]).notes) == len(read["notes"]) - 1
    with pytest.raises(BadInput, match="not a snapshot"):
        call("read_chart", beatmap=str(chart), base=read["snapshot"][:-40])


@pytest.mark.parametrize("sound", ["0,0:0:0:0:a\n[Events]", "0,x:y", "hello"])
def test_a_sound_that_would_spoil_the_file_is_refused(call, chart, sound):
    read = call("read_chart", beatmap=str(chart))
    with pytest.raises((BadInput, InvalidParams), match="sound"):
        call("save_chart", beatmap=str(chart), hash=read["hash"], notes=[[5, 5, 0]], sounds=[sound])
    assert list(chart.parent.glob("*.osu")) == [chart]


def test_an_export_packs_the_samples_that_it_plays_and_no_others(call, chart, tmp_path):
    text = chart.read_text().replace("4,2,0,30", "4,2,3,30")
    text = text.replace('"bg.jpg",0,0', '"bg.jpg",0,0\nSample,900,0,"pad.wav",80')
    chart.write_text(text + "64,192,100,1,0,0:0:0:0:Keys\\kick.wav\n64,192,200,1,0,0:0:0:0:no.wav")
    played = {"keys/kick.ogg", "pad.wav", "soft-hitclap3.wav"}
    (chart.parent / "keys").mkdir()
    for name in (*played, "soft-hitclap.wav", "unused.wav"):
        (chart.parent / name).write_text(name)
    exported = call("export_osz", beatmap=str(chart), out=str(tmp_path / "a.osz"))
    with zipfile.ZipFile(exported["path"]) as archive:
        (name,) = set(archive.namelist()) - played - {"audio.mp3", "bg.jpg"}
        assert [archive.read(each).decode() for each in played] == list(played)
        packed = Beatmap.parse(archive.read(name))
    assert packed.storyboard_samples == ["pad.wav"]
    assert note_sounds(packed) == note_sounds(Beatmap.read(chart))
    assert "no.wav" in exported["remarks"][0]


def test_a_chart_is_found_after_its_set_has_moved_into_a_pack(call, served, tmp_path):
    chart = make_mapset(tmp_path / "set", title="Wanderer") / HUMAN_CHART
    asked = {"beatmap": str(chart), "hash": call("read_chart", beatmap=str(chart))["hash"]}
    (served.songs / "pack").mkdir()
    moved = Path(shutil.move(chart.parent, served.songs / "pack" / "other"))
    assert call("find_chart", **asked)["path"] is None
    assert call("find_chart", **asked, songs=str(served.songs))["path"] == str(moved / HUMAN_CHART)


def test_a_deleted_chart_is_not_mistaken_for_its_twin_in_another_set(call, served, chart):
    make_mapset(served.songs / "twin")
    asked = {"beatmap": str(chart), "hash": call("read_chart", beatmap=str(chart))["hash"]}
    chart.unlink()
    assert call("find_chart", **asked, songs=str(served.songs))["path"] is None


@pytest.mark.parametrize(
    ("name", "size", "cause"),
    [
        ("a.mp3", 2**28 + 1, "limit of 256 MB"),
        ("a.exe", 3, "not an .osz"),
        ("a.mp3", 2, "more than"),
    ],
)
def test_an_upload_is_refused_at_its_first_piece(call, name, size, cause):
    with pytest.raises(BadInput, match=cause):
        call("upload", name=name, size=size, data="AAAA")


@pytest.mark.parametrize("name", ["noise.mp3", "noise.osz"])
def test_a_broken_upload_is_named_as_the_user_knows_it(call, name):
    with pytest.raises(BadInput, match=f"^{name}"):
        send(call, name, b"not a song" * 100)


def test_an_upload_stays_in_the_cache_whatever_its_name(call, served):
    (song,) = send(call, "../../up/ward.mp3", song_bytes())
    assert Path(song["source"]).is_relative_to(served.home / "cache" / "uploads")
    assert Path(song["audio"]).read_bytes() == song_bytes()


def test_each_song_of_a_pack_is_a_source_of_its_own(call):
    pack = io.BytesIO()
    with zipfile.ZipFile(pack, "w") as archive:
        for name in ("one", "two"):
            archive.writestr(f"{name}.mp3", song_bytes())
            archive.writestr(f"{name}.osu", human_chart(version=name).replace("audio.", f"{name}."))
    songs = send(call, "pack.osz", pack.getvalue())
    assert [song["name"] for song in songs] == ["one (one.mp3)", "two (two.mp3)"]
    with zipfile.ZipFile(songs[1]["source"]) as archive:
        assert sorted(archive.namelist()) == ["two.mp3", "two.osu"]


def test_a_started_job_outlives_its_connection_and_keeps_its_answer(connect, call, chart):
    def start(source):
        params = {"source": str(source), "difficulties": [{"keys": 4, "stars": 2}]}
        asked = {"request": "generate", "params": params, "label": "A song", "about": {"a": 1}}
        with connect() as leaving:
            return leaving.call("start_job", asked)["job"]

    def listed():
        return {job["job"]: job for job in call("watch_jobs")["jobs"]}

    good, bad = start(chart), start(chart.with_name("gone.osu"))
    wait_until(lambda: listed()[bad]["done"])
    assert (listed()[good]["label"], listed()[good]["about"]) == ("A song", {"a": 1})
    assert Path(call("job_result", job=good)["result"]["difficulties"][0]["path"]).is_file()
    with pytest.raises(BadInput, match=r"gone\.osu"):
        call("job_result", job=bad)
    for job in (good, bad):
        call("forget_job", job=job)
    assert not {good, bad} & set(listed())
    with pytest.raises(InvalidParams, match="shutdown"):
        call("start_job", request="shutdown", params={}, label="No job")
