from urllib.parse import parse_qs, urlsplit

import pytest

from lanesmith.editor import editor_url


def test_the_token_is_only_in_the_fragment():
    assert editor_url(24160, "a+b") == "http://127.0.0.1:24160/#token=a%2Bb"


@pytest.mark.parametrize(("name", "kind"), [("歌 [A&B #1+].OSU", "chart"), ("1 A - B.C", "set")])
def test_a_path_survives_the_address(tmp_path, name, kind):
    address = urlsplit(editor_url(1, "key", tmp_path / name))
    assert parse_qs(address.fragment) == {"token": ["key"], kind: [str(tmp_path / name)]}
