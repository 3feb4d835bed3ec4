import socket

import pytest

from lanesmith_osu import tosu
from lanesmith_osu.errors import InputError
from tests.tray.tosu_stand_in import TosuStandIn


@pytest.fixture
def chart(tmp_path):
    path = tmp_path / "Songs" / "1 歌 - Title" / "a [Hard].osu"
    path.parent.mkdir(parents=True)
    path.touch()
    return path


@pytest.fixture
def silent_address():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{unheard.getsockname()[1]}"


@pytest.mark.parametrize("kind", ["tosu", "gosumemory"])
def test_reads_the_selection_and_the_state(kind, chart):
    with TosuStandIn(kind) as reader:
        reader.select(chart.parents[1], chart.parent.name, chart.name)
        game = tosu.read_game(reader.address)
        assert (game.selected_chart(), game.label, game.lazer) == (chart, "Artist - Title", False)
        assert not tosu.is_playing(reader.address)
        reader.state = 2
        assert tosu.is_playing(reader.address)


def test_a_wine_drive_letter_falls_back_to_the_known_songs_folder(chart):
    with TosuStandIn() as reader:
        reader.select(r"D:\osu!\Songs", chart.parent.name, chart.name)
        game = tosu.read_game(reader.address)
    assert game.selected_chart([chart.parents[1]]) == chart
    with pytest.raises(InputError, match="isn't on this disk"):
        game.selected_chart()


def test_lazer_reports_hash_paths(tmp_path):
    stored = tmp_path / "files/a/ab" / ("ab" * 32)
    stored.parent.mkdir(parents=True)
    stored.touch()
    with TosuStandIn() as reader:
        reader.select(tmp_path / "files", "", rf"a\ab\{stored.name}", client="lazer")
        game = tosu.read_game(reader.address)
    assert game.lazer
    assert game.selected_chart() == stored


def test_a_dot_means_that_tosu_has_no_name(tmp_path):
    with TosuStandIn() as reader:
        reader.select(tmp_path, ".", ".", ".", ".", client="lazer")
        game = tosu.read_game(reader.address)
    with pytest.raises(InputError, match="No map is selected"):
        game.selected_chart()
    with pytest.raises(InputError, match=r"letter case.*Edit externally"):
        game.selected_audio()


@pytest.mark.parametrize("title", ["100% Orange", "100%"])
def test_gosumemory_gives_a_percent_sign_whole(chart, title):
    first = chart.rename(chart.with_name(f"{title} [Hard].osu"))
    second = chart.with_name(f"{title} [Easy].osu")
    second.touch()
    with TosuStandIn("gosumemory") as reader:
        for selected in (first, second):
            reader.select(chart.parents[1], chart.parent.name, selected.name, title=title)
            game = tosu.read_game(reader.address)
            assert (game.selected_chart(), game.label) == (selected, f"Artist - {title}")
        reader.state = 2
        assert tosu.is_playing(reader.address)
    assert reader.websockets_opened == 2


def test_names_cannot_leave_the_songs_folder(chart, tmp_path):
    (tmp_path / "outside.osu").touch()
    with TosuStandIn() as reader:
        reader.select(chart.parents[1], "..", "outside.osu")
        game = tosu.read_game(reader.address)
    assert game.locate(game.chart) is None


def test_tells_apart_no_reader_no_game_and_no_selection(silent_address):
    for address in (silent_address, ""):
        with pytest.raises(tosu.NoReader):
            tosu.read_game(address)
        assert not tosu.is_playing(address)
    with TosuStandIn() as reader:
        with pytest.raises(tosu.NoGame):
            tosu.read_game(reader.address)
        reader.select()
        with pytest.raises(InputError, match="No map is selected"):
            tosu.read_game(reader.address).selected_chart()


@pytest.mark.parametrize("body", [b"<html>", b"[]", b'{"folders": 3, "files": 4, "menu": null}'])
def test_another_program_on_the_port_is_no_reader(body):
    with TosuStandIn() as reader:
        reader.reply = lambda route: (200, body)
        with pytest.raises(tosu.NoReader, match="neither tosu nor gosumemory"):
            tosu.read_game(reader.address)


def test_a_system_proxy_is_ignored(chart, silent_address, monkeypatch):
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
        monkeypatch.setenv(name, f"http://{silent_address}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with TosuStandIn() as reader:
        reader.select(chart.parents[1], chart.parent.name, chart.name)
        assert tosu.read_game(reader.address).chart == chart.name
