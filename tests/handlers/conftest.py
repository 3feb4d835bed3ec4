import pytest

from lanesmith.service.handlers.dispatch import Handlers
from lanesmith_protocol.messages import parse_request


@pytest.fixture
def handlers():
    return Handlers()


@pytest.fixture
def ask(handlers):
    def ask(method, progress=None, **params):
        return handlers.handle(parse_request(method, params), progress)

    return ask


@pytest.fixture
def make(ask):
    """Generates one difficulty and gives its path."""

    def make(source, keys=4, stars=2.5, seed=1, **params):
        difficulties = [{"keys": keys, "stars": stars}]
        made = ask("generate", source=source, difficulties=difficulties, seed=seed, **params)
        return made.difficulties[0].path

    return make
