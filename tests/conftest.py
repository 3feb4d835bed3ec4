from typing import NamedTuple

import pytest

from lanesmith.cli import main
from lanesmith_protocol.address import Address
from lanesmith_protocol.client import Client
from tests.helpers import HUMAN_CHART, make_mapset, running_daemon


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keeps every test away from the settings, daemon and tosu of whoever runs it."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("LANESMITH_HOME", str(folder))
    monkeypatch.setenv("LANESMITH_TOSU", "")
    return folder


@pytest.fixture
def songs(tmp_path):
    folder = tmp_path / "Songs"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture
def mapset(songs):
    return make_mapset(songs / "1234 Test Artist - Test Song")


@pytest.fixture
def human(mapset):
    return mapset / HUMAN_CHART


@pytest.fixture
def daemon(home, songs):
    with running_daemon(home, songs) as running:
        yield running


@pytest.fixture
def client(daemon):
    with Client(Address(daemon.port, daemon.token)) as connected:
        yield connected


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def lanesmith(capsys):
    """Runs a command in this process."""

    def run(*arguments):
        return Outcome(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return run
