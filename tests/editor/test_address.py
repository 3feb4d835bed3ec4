from urllib.parse import parse_qs, urlsplit

import pytest

from lanesmith.editor import editor_url
from lanesmith_protocol.tickets import TicketDesk


def test_the_address_holds_a_ticket_and_not_the_token():
    desk = TicketDesk("secret")
    page, _, ticket = editor_url(24160, "secret").partition("#token=")
    assert page == "http://127.0.0.1:24160/"
    assert "secret" not in ticket
    assert desk.redeem(ticket)


@pytest.mark.parametrize(("name", "kind"), [("歌 [A&B #1+].OSU", "chart"), ("1 A - B.C", "set")])
def test_a_path_survives_the_address(tmp_path, name, kind):
    address = urlsplit(editor_url(1, "key", tmp_path / name))
    assert parse_qs(address.fragment)[kind] == [str(tmp_path / name)]
