import pytest

from lanesmith.charting.engine import Engine
from lanesmith.demo_song import DemoSong


@pytest.fixture(scope="session")
def engine():
    return Engine.load(device="cpu")


@pytest.fixture(scope="session")
def demo():
    return DemoSong(seconds=40)


@pytest.fixture(scope="session")
def song(engine, demo):
    return engine.listen(demo.samples(), demo.timing)
