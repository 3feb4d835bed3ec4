import pytest

from lanesmith_protocol.address import Address
from lanesmith_protocol.client import Client
from tests.editor.browser import CHROMIUM, RUNNING_CHROMIUM, Editor, launch
from tests.helpers import HUMAN_CHART, make_mapset, running_daemon


# Not for the whole session: Playwright keeps an event loop running, which other tests would meet.
@pytest.fixture(scope="module")
def browser():
    if not (CHROMIUM or RUNNING_CHROMIUM):
        pytest.skip("needs Chromium on PATH")
    with launch() as launched:
        yield launched


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """One daemon for all of these tests, so that the models load once."""
    root = tmp_path_factory.mktemp("editor")
    (root / "Songs").mkdir()
    # Exports go to the Downloads folder, which must not be the real one.
    (root / "user-dirs.dirs").write_text(f'XDG_DOWNLOAD_DIR="{root / "Downloads"}"\n')
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(root))
        patch.setenv("XDG_DOWNLOAD_DIR", str(root / "Downloads"))
        patch.setenv("WIN_PD_OVERRIDE_DOWNLOADS", str(root / "Downloads"))
        with running_daemon(root / "home", root / "Songs") as running:
            patch.undo()
            yield running


@pytest.fixture
def chart(served, tmp_path):
    """A person's 4K chart, in a set of its own."""
    return make_mapset(served.songs / tmp_path.name) / HUMAN_CHART


@pytest.fixture
def context(browser):
    with browser.new_context(viewport={"width": 1280, "height": 800}) as fresh:
        yield fresh


@pytest.fixture
def editor(context, served):
    tab = Editor(context)
    yield tab
    # Or the next test's page would show this one's results.
    with Client(Address(served.port, served.token)) as client:
        for job in client.call("watch_jobs")["jobs"]:
            client.call("forget_job", {"job": job["job"]})
    assert tab.errors == []
