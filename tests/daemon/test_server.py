"""The port of a real daemon: who gets in, and what each message is answered with."""

import http.client
import io
import json
import socket
import stat
import sys
import wave
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import urlencode

import numpy as np
import psutil
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from lanesmith.listening.decoding import decode
from lanesmith.service.server.web import MAX_CONNECTIONS
from lanesmith_protocol import MAX_MESSAGE_BYTES, errors, tickets
from lanesmith_protocol.address import Address
from lanesmith_protocol.client import Client
from tests.daemon.waiting import wait_until
from tests.helpers import HUMAN_CHART, make_mapset, running_daemon


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    songs = tmp_path_factory.mktemp("Songs")
    make_mapset(songs / "曲 [1]")
    with running_daemon(tmp_path_factory.mktemp("home"), songs) as running:
        yield running


def request(method, id=1, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def ask(websocket, message):
    websocket.send(message if isinstance(message, str | bytes) else json.dumps(message))
    while isinstance(reply := json.loads(websocket.recv(30)), dict) and "method" in reply:
        pass
    return reply


def opened(daemon, **options):
    return connect(f"ws://127.0.0.1:{daemon.port}/ws", proxy=None, **options)


@contextmanager
def greeted(daemon, **options):
    with opened(daemon, **options) as websocket:
        assert ask(websocket, request("hello", token=daemon.token))["result"]["protocol"] == 1
        yield websocket


def get(daemon, path, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", daemon.port, timeout=30)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.headers, response.read()


def test_listens_on_loopback_alone(daemon):
    sockets = psutil.Process(daemon.process.pid).net_connections()
    listening = [tuple(each.laddr) for each in sockets if each.status == psutil.CONN_LISTEN]
    assert listening == [("127.0.0.1", daemon.port)]


@pytest.mark.skipif(sys.platform == "win32", reason="there the profile's permissions apply")
def test_only_the_user_can_read_the_token(daemon):
    files = [path for path in daemon.home.rglob("*") if path.is_file()]
    holders = [path for path in files if daemon.token.encode() in path.read_bytes()]
    assert {path.name: stat.S_IMODE(path.stat().st_mode) for path in holders} == {
        "daemon.json": 0o600,
        "token.json": 0o600,
    }


@pytest.mark.parametrize(
    "first",
    [
        request("status"),
        request("shutdown"),
        request("hello", token="wröng"),
        request("hello"),
        "not JSON",
        [request("status")],
    ],
)
def test_nothing_is_served_before_the_token(daemon, first):
    with opened(daemon) as websocket:
        assert "error" in ask(websocket, first)
        with pytest.raises(ConnectionClosed):
            ask(websocket, request("status"))


@pytest.mark.parametrize(
    "origin",
    [
        "https://page.example",
        "null",
        "http://127.0.0.1",
        "http://127.0.0.1:{}.page.example",
        "https://127.0.0.1:{}",
        "",
    ],
)
def test_foreign_origins_are_refused(daemon, origin):
    headers = {"Origin": origin.format(daemon.port)}
    with pytest.raises(InvalidStatus, match="403"), opened(daemon, additional_headers=headers):
        pass


def test_a_ticket_buys_the_token_once(daemon):
    def hello(ticket):
        with opened(daemon) as websocket:
            return ask(websocket, request("hello", token=ticket))

    ticket = tickets.make_ticket(daemon.token)
    assert hello(ticket)["result"]["token"] == daemon.token
    for refused in (ticket, tickets.make_ticket("another token")):
        assert hello(refused)["error"]["code"] == errors.Unauthorized.code


def test_a_ticket_expires(monkeypatch):
    desk = tickets.TicketDesk("token")
    first, second = tickets.make_ticket("token"), tickets.make_ticket("token")
    assert desk.redeem(first)
    monkeypatch.setattr(tickets, "LIFE_S", -1)
    assert not desk.redeem(second)


def test_a_tool_can_be_allowed_by_its_origin(daemon):
    with greeted(daemon, origin=f"http://127.0.0.1:{daemon.port}") as websocket:
        ask(websocket, request("set_settings", changes={"allowed_origins": ["https://a.example"]}))
    with greeted(daemon, origin="https://a.example"):
        assert get(daemon, "/ws", Origin="https://a.example.org")[0] == 403


@pytest.mark.parametrize("host", ["page.example:{}", "127.0.0.1", "localhost.page.example:{}"])
@pytest.mark.parametrize("path", ["/", "/ws"])
def test_other_host_names_are_refused(daemon, host, path):
    assert get(daemon, path, Host=host.format(daemon.port))[0] == 403


def test_serves_the_editor_and_nothing_else(daemon):
    status, headers, page = get(daemon, "/")
    assert (status, headers["Content-Type"]) == (200, "text/html; charset=utf-8")
    assert b"<script" in page and "default-src 'self'" in headers["Content-Security-Policy"]
    assert get(daemon, "/daemon/connection.js")[1]["Content-Type"].startswith("text/javascript")
    for path in ("/../__init__.py", "/%2e%2e/__init__.py", "/daemon", "/daemon.json", "/%00"):
        assert get(daemon, path)[0] == 404


def test_media_needs_the_token_and_audio_is_in_map_time(daemon):
    folder = daemon.songs / "曲 [1]"
    query, token = urlencode({"beatmap": folder / HUMAN_CHART}), f"Bearer {daemon.token}"
    assert get(daemon, f"/media/audio?{query}")[0] == 401
    assert get(daemon, f"/media/audio?{query}x", Authorization=token)[0] == 400
    picture = get(daemon, f"/media/background?{query}", Authorization=token)[2]
    assert picture == (folder / "bg.jpg").read_bytes()
    with wave.open(io.BytesIO(get(daemon, f"/media/audio?{query}", Authorization=token)[2])) as wav:
        served = np.frombuffer(wav.readframes(wav.getnframes()), np.int16)[::2] / 32767
    assert served == pytest.approx(decode(folder / "audio.mp3", 44_100)[882:].clip(-1, 1), abs=1e-3)


@pytest.mark.parametrize(
    ("message", "error", "id"),
    [
        ("{", errors.ParseError, None),
        (b"\xff\x00\xfe", errors.ParseError, None),
        pytest.param("[" * 100_000, errors.ParseError, None, id="deep"),
        ("[]", errors.InvalidRequest, None),
        ("3", errors.InvalidRequest, None),
        ({"id": 4, "method": "status"}, errors.InvalidRequest, 4),
        (request("status", id=[1]), errors.InvalidRequest, None),
        (request("status", id=float("nan")), errors.InvalidRequest, None),
        (request("dance", id="a"), errors.MethodNotFound, "a"),
        (request("library", limit=0), errors.InvalidParams, 1),
        (request("status") | {"params": [1]}, errors.InvalidParams, 1),
        (request("set_settings", changes={"keys": [1]}), errors.BadInput, 1),
    ],
)
def test_a_bad_message_gets_its_error_and_the_connection_goes_on(daemon, message, error, id):
    with greeted(daemon) as websocket:
        reply = ask(websocket, message)
        assert (reply["id"], reply["error"]["code"]) == (id, error.code)
        assert "result" in ask(websocket, request("status"))


def test_batches_and_notifications(daemon):
    unanswered = {"jsonrpc": "2.0", "method": "status"}
    with greeted(daemon) as websocket:
        websocket.send(json.dumps(unanswered))
        replies = ask(websocket, [request("status", 0), unanswered, request("dance", 2)])
    assert [(reply["id"], "result" in reply) for reply in replies] == [(0, True), (2, False)]


def test_messages_are_bounded(daemon):
    with greeted(daemon) as websocket, pytest.raises(ConnectionClosed):
        ask(websocket, " " * (MAX_MESSAGE_BYTES + 1))
    with greeted(daemon) as websocket:
        assert "result" in ask(websocket, request("status"))


def test_connections_are_bounded(daemon):
    with ExitStack() as stack, pytest.raises(InvalidStatus, match="503"):
        for _ in range(MAX_CONNECTIONS + 1):
            stack.enter_context(greeted(daemon))  # or the first would be dropped meanwhile


def test_clients_are_told_of_settings_edited_by_hand_and_a_broken_file_is_reported(daemon):
    told = {}
    with Client(Address(daemon.port, daemon.token), told.__setitem__) as client:
        file = daemon.home / "settings.toml"
        file.write_text("keys = [7]")
        wait_until(lambda: client.call("status") and "settings_changed" in told)
        assert told["settings_changed"]["settings"]["keys"] == [7]
        file.write_text("keys = [7")
        wait_until(lambda: str(file) in "".join(client.call("status")["problems"]))
        with pytest.raises(errors.BadInput, match=r"settings\.toml"):
            client.call("set_settings", {"changes": {"auto_fill": True}})
        assert file.read_text() == "keys = [7"
        file.unlink()
        wait_until(lambda: str(file) not in "".join(client.call("status")["problems"]))


def test_a_port_that_is_taken_is_explained(lanesmith):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = lanesmith("serve", "--port", taken.getsockname()[1])
    assert refused.code == 1 and "can't be used" in refused.err
