import socket
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from lanesmith import instance
from lanesmith.launching import ensure_daemon, stop_daemon
from lanesmith.settings import ensure_settings_file, update_settings
from lanesmith_osu.errors import InputError
from lanesmith_protocol.client import Client
from tests.daemon.waiting import wait_until


@pytest.fixture
def settings(songs):
    update_settings(port=0, songs=str(songs))
    yield
    stop_daemon()


def pid():
    with Client() as client:
        return client.call("status")["pid"]


@pytest.mark.filterwarnings("ignore:subprocess .* is still running")
def test_one_daemon_is_started_and_keeps_its_address_after_a_kill(settings, home, lanesmith):
    address, first = ensure_daemon(), pid()
    assert (ensure_daemon(), pid()) == (address, first)
    second = lanesmith("serve", "--port", "0")
    assert second.code == 1 and "already running" in second.err
    assert pid() == first

    psutil.Process(first).kill()
    wait_until(lambda: not instance.is_locked())
    assert ensure_daemon() == address and pid() != first

    assert lanesmith("stop").out == "Stopped the daemon.\n"
    assert not (home / "daemon.json").exists()
    assert "Stopped" in (home / "logs/daemon.log").read_text("utf-8")
    assert lanesmith("stop").out == "The daemon is not running.\n"


def test_a_daemon_that_cannot_start_says_why(settings):
    ensure_settings_file().write_text("port = 0\nkeys = [99]")
    with pytest.raises(InputError, match=r"could not start: .*keys.*settings\.toml"):
        ensure_daemon()


def test_losing_the_port_to_another_program_changes_the_token():
    listener, before = instance.listen(0, insist=False)
    listener.close()
    with socket.create_server(("127.0.0.1", before.port)):
        listener, after = instance.listen(before.port, insist=False)
        listener.close()
    assert after.port != before.port and after.token != before.token


def test_those_who_look_for_a_daemon_do_not_take_each_other_for_one():
    with ThreadPoolExecutor(4) as pool:
        assert not any(pool.map(lambda _: instance.is_locked(), range(200)))
