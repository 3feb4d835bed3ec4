import pytest

from lanesmith.cli import main
from lanesmith.training.sizes import SIZES
from tests.training.libraries import QUICK, TINY, make_library


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    return make_library(tmp_path_factory.mktemp("Songs"))


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session")
def tiny(tmp_path_factory, library, cache):
    """A whole model, trained anew for a step or two."""
    out = tmp_path_factory.mktemp("models") / "tiny"
    arguments = ["train", library, "--anew", "--size", "tiny", "--out", out, "--cache", cache]
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(SIZES, "tiny", TINY)
        assert main([str(argument) for argument in (*arguments, *QUICK)]) == 0
    return out


@pytest.fixture
def train(lanesmith, library, cache, tiny):
    """Fine-tunes the tiny model."""

    def run(*options, songs=library, base=tiny):
        return lanesmith("train", songs, "--base", base, "--cache", cache, *QUICK, *options)

    return run
