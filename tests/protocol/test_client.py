"""The client and the documented examples, against one real daemon."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lanesmith_protocol import errors
from lanesmith_protocol.address import Address
from lanesmith_protocol.client import Client
from lanesmith_protocol.making import Generate
from lanesmith_protocol.messages import METHODS, NOTIFICATIONS
from tests.helpers import make_mapset, running_daemon, snapshot

DOC = (Path(__file__).parents[2] / "docs" / "protocol.md").read_text("utf-8")


@pytest.fixture(scope="module")
def shared_daemon(tmp_path_factory):
    with running_daemon(*map(tmp_path_factory.mktemp, ("home", "Songs"))) as running:
        yield running


@pytest.fixture
def daemon(shared_daemon, home, monkeypatch):
    monkeypatch.setenv("LANESMITH_HOME", str(shared_daemon.home))
    return shared_daemon


def run_example(language, command, file, mapset, *arguments):
    (code,) = re.findall(rf"```{language}\n(.*?)```", DOC, re.DOTALL)
    file.write_text(code, "utf-8")
    done = subprocess.run(
        [*command, file, mapset, *arguments], capture_output=True, text=True, timeout=240
    )
    assert done.returncode == 0, done.stderr
    (made,) = mapset.glob("*(Lanesmith)*.osu")
    assert made.name in done.stdout and "%" in done.stdout


def test_the_python_example(daemon, mapset, tmp_path):
    run_example("python", [sys.executable], tmp_path / "example.py", mapset)


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_javascript_example(daemon, mapset, tmp_path):
    has_it = subprocess.run(["node", "-e", "WebSocket"], capture_output=True).returncode == 0
    node = ["node"] if has_it else ["node", "--experimental-websocket"]
    run_example("js", node, tmp_path / "example.mjs", mapset, daemon.home / "daemon.json")


def test_the_doc_names_every_method_notification_and_error():
    names = [*METHODS, *NOTIFICATIONS, *map(errors.wire_name, errors.ERRORS)]
    assert [name for name in names if f"`{name}`" not in DOC] == []


def test_a_system_proxy_is_not_used(daemon, monkeypatch):
    for name in ("http_proxy", "https_proxy", "ws_proxy", "all_proxy"):
        monkeypatch.setenv(name, "unsupported-scheme://")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with Client() as client:
        assert client.call("status")["pid"]


def test_errors_are_typed(daemon, client, tmp_path):
    with pytest.raises(errors.BadInput, match="gone"):
        client.request(Generate(source=tmp_path / "gone"))
    with pytest.raises(errors.Unauthorized):
        Client(Address(daemon.port, "wrong"))


def test_a_cancelled_call_writes_nothing_and_the_client_goes_on(client, mapset):
    before = snapshot(mapset)
    many = Generate(source=mapset, difficulties=[{"keys": 9, "stars": 6}] * 64)
    with pytest.raises(errors.Cancelled):
        client.request(many, on_progress=lambda *_: client.cancel())
    assert client.call("status")["pid"] and snapshot(mapset) == before


def test_the_command_line_goes_through_the_daemon(daemon, tmp_path):
    folder = make_mapset(tmp_path / "set")
    code = (
        "import sys; from lanesmith.cli import main\n"
        "sys.exit(main(['generate', 'set', '--stars', '2']) or 'numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0
    assert len(list(folder.glob("*.osu"))) == 2


@pytest.mark.parametrize("written", [None, "", '{"port": "x"}'])
def test_no_daemon(home, written):
    if written is not None:
        (home / "daemon.json").write_text(written)
    with pytest.raises(errors.DaemonUnavailable):
        Client()
