"""A difficulty added through lazer's "Edit externally" would cost an online set its status."""

import shutil
import zipfile

import pytest

from lanesmith.service.handlers.dispatch import Handlers
from lanesmith.settings import update_settings
from lanesmith.tray import actions
from lanesmith_osu import lazer
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.timestamps import parse_timestamp
from lanesmith_protocol.charts import ReadChart, SaveChart
from lanesmith_protocol.daemon import Status
from lanesmith_protocol.errors import InputError
from tests.helpers import HUMAN_CHART, copied_notes, snapshot


class InProcess:
    """Unlike a real daemon, it sees the test's Downloads folder."""

    def __init__(self):
        self.handlers = Handlers()

    def request(self, request):
        if isinstance(request, Status):
            return type("State", (), {"songs": None})
        return self.handlers.handle(request)


@pytest.fixture
def lent(mapset, user):
    update_settings(keys=[4], stars=[2.0])
    return shutil.copytree(mapset, user / "temp" / ("5e" * 32))


def regenerate(daemon, chart):
    notes = daemon.request(ReadChart(beatmap=chart)).notes[10:30]
    section = parse_timestamp(copied_notes([(start, lane) for start, _, lane in notes]))
    return actions.regenerate(daemon, section, chart)


@pytest.mark.parametrize(
    "act",
    [
        lambda daemon, chart: actions.generate(daemon, chart.parent, None),
        lambda daemon, _: actions.translate_selected(daemon, 5),
        regenerate,
    ],
    ids=["generate", "translate", "regenerate"],
)
def test_the_result_goes_to_lazer_as_a_set_of_its_own(act, lent, user, monkeypatch):
    before, handed = snapshot(lent), []
    monkeypatch.setattr(lazer, "hand_over", lambda archive: handed.append(archive) or True)
    monkeypatch.setattr(actions, "_selected_file", lambda _: lent / HUMAN_CHART)
    outcome = act(InProcess(), lent / HUMAN_CHART)
    assert snapshot(lent) == before
    assert handed == [outcome.place] and outcome.place.parent == user / "Downloads"
    assert "keeps its ranked status" in outcome.text
    with zipfile.ZipFile(outcome.place) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith(".osu"))
        chart = Beatmap.parse(archive.read(name))
        assert chart.audio_filename in archive.namelist()
    assert (chart.fields["BeatmapID"], chart.fields["BeatmapSetID"]) == ("0", "-1")


def test_the_editor_is_told_to_export(lent):
    daemon, before = InProcess(), snapshot(lent)
    opened = daemon.request(ReadChart(beatmap=lent / HUMAN_CHART))
    with pytest.raises(InputError, match=r"ranked status.*Export"):
        daemon.request(
            SaveChart(beatmap=lent / HUMAN_CHART, hash=opened.hash, notes=opened.notes[1:])
        )
    assert snapshot(lent) == before


@pytest.mark.parametrize(
    ("version", "ids", "online"),
    [
        (14, "BeatmapSetID:12", True),
        (14, "BeatmapID:0\nBeatmapSetID:-1", False),
        (128, "", False),
        (7, "", True),
    ],
)
def test_which_sets_count_as_online(lent, version, ids, online):
    (lent / HUMAN_CHART).write_text(f"osu file format v{version}\n\n[Metadata]\nTitle:a\n{ids}\n")
    assert lazer.lends_online_set(lent) == online
    assert not lazer.lends_online_set(lent.rename(lent.with_name("12 a stable set")))
