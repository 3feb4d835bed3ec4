from pathlib import Path

import pytest

from lanesmith.settings import (
    Settings,
    ensure_settings_file,
    load_settings,
    update_settings,
)
from lanesmith_osu.errors import InputError


def wanted(settings, **overrides):
    return [(each.keys, each.stars) for each in settings.default_difficulties(**overrides)]


def test_the_defaults_are_what_a_new_file_says():
    assert wanted(load_settings()) == [(4, 1.5), (4, 2.5), (4, 3.5), (4, 4.5)]
    assert not load_settings().auto_fill
    ensure_settings_file()
    assert load_settings() == Settings()


def test_a_change_keeps_comments_and_other_values(tmp_path):
    path = ensure_settings_file()
    path.write_bytes("\ufeff# mine 私の\r\nkeys = [7, 4]  # both\r\n".encode())
    songs = str(tmp_path / "it's \\new")
    update_settings(songs=songs, stars=[3], difficulties=[{"keys": 5, "stars": 2, "preset": "ln"}])
    update_settings(difficulties=None)
    assert (load_settings().songs, wanted(load_settings())) == (songs, [(4, 3), (7, 3)])
    assert "# mine 私の" in path.read_text("utf-8") and "# both" in path.read_text("utf-8")


def test_a_change_reaches_a_file_that_uses_tables():
    ensure_settings_file().write_text("[style]\nln = 0.2\n[[difficulties]]\nkeys = 5\nstars = 2\n")
    update_settings(auto_fill=True)
    assert load_settings().auto_fill and load_settings().style == {"ln": 0.2}
    changed = update_settings(style={"jack": 0.1}, difficulties=[{"keys": 6, "stars": 3}])
    assert load_settings() == changed and wanted(changed) == [(6, 3)]


def test_listed_difficulties_replace_the_ladder():
    settings = update_settings(difficulties=[{"keys": 7, "stars": 3}, {"keys": 4, "stars": 5}])
    assert wanted(settings) == [(7, 3), (4, 5)]
    assert wanted(settings, keys=[6]) == [(6, 3), (6, 5)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"keys = [4", "array"),
        (b"keys = [3]", "keys"),
        (b"autofill = true", "autofill is not a known"),
        (rb'songs = "C:\Users\me"', "single quotes"),
        (rb'songs = "/D:\new"', "single quotes"),
        (b"allowed_origins = ['*']", "wildcard"),
        (b"allowed_origins = ['null']", "an origin is like"),
        (b"version = 2\nnew_thing = 1", "newer Lanesmith"),
        ("keys = [4]".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_broken_file_is_explained_and_kept(content, cause):
    path = ensure_settings_file()
    path.write_bytes(content)
    for use in (load_settings, lambda: update_settings(auto_fill=True)):
        with pytest.raises(InputError, match=cause) as raised:
            use()
        assert str(path) in str(raised.value) and "\n" not in str(raised.value)
    assert path.read_bytes() == content


def test_origins_are_kept_as_browsers_send_them():
    given = ["https://Tool.example:443/", "http://localhost:8080"]
    tidy = update_settings(allowed_origins=given).allowed_origins
    assert tidy == ["https://tool.example", "http://localhost:8080"]


def test_the_command_shows_and_changes_them(lanesmith):
    assert lanesmith("settings", "stars", "3,2").out == "stars = [2.0, 3.0]\n"
    assert lanesmith("settings", "auto-fill", "on").out == "auto_fill = true\n"
    assert lanesmith("settings", "style", "ln=0.3").out == "style = {ln = 0.3}\n"
    assert lanesmith("settings", "style", "--reset").out == "style = {}\n"
    refused = lanesmith("settings", "keys", "12")
    assert refused.code == 1 and "keys" in refused.err
    assert "keys = [4]\nstars = [2.0, 3.0]\n" in lanesmith("settings").out


def test_a_choice_may_be_typed_in_any_case(lanesmith):
    assert lanesmith("settings", "preset", "Stream").out == "preset = 'stream'\n"
    assert lanesmith("settings", "device", "CPU").out == "device = 'cpu'\n"


@pytest.mark.parametrize(
    ("name", "value", "start"),
    [
        ("preset", "fast", "preset: should be 'stream', "),
        ("style", "x=1", "style.x: should be 'ln'"),
    ],
)
def test_a_wrong_choice_gets_the_choices(lanesmith, name, value, start):
    refused = lanesmith("settings", name, value)
    assert refused.err.startswith(f"error: {start}") and not set("[;") & set(refused.err)


@pytest.mark.parametrize(
    "changes",
    [
        {"model": "\ud800"},
        {"\ud800": 1},
        {"difficulties": [{"keys": 4, "stars": 2, "like": [str(Path.cwd() / "\udce9.osu")]}]},
    ],
)
def test_a_lone_surrogate_is_refused(changes):
    with pytest.raises(InputError, match="valid Unicode"):
        update_settings(**changes)
    assert load_settings() == Settings()


def test_the_daemon_refuses_what_no_setting_can_be(client, tmp_path):
    for changes, cause in (
        ({"model": "\ud800"}, "valid Unicode"),
        ({"songs": str(tmp_path / "\ud800")}, "no such folder"),
        ({"songs": str(tmp_path / "nowhere")}, "there is no such folder.*nowhere"),
    ):
        with pytest.raises(InputError, match=cause):
            client.call("set_settings", {"changes": changes})
