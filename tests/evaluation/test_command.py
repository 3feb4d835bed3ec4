import hashlib
import json
import shutil

import pytest

from tests.helpers import snapshot
from tests.training.libraries import add_set, chart, make_library


@pytest.fixture
def library(songs):
    make_library(songs, 2)
    add_set(songs, "no audio", [chart(5)])
    add_set(songs, "only ours", [chart(6, Tags="lanesmith-generated")], 3)
    shutil.copytree(songs / "set 0", songs / "pack" / "copy")
    return songs


def test_it_compares_each_song_once_and_writes_nothing(lanesmith, library):
    before = snapshot(library)
    outcome = lanesmith("evaluate", library, "--json")
    assert outcome.code == 0, outcome.err
    found = json.loads(outcome.out, parse_constant=pytest.fail)
    assert (found["songs"], found["cases"], sum(found["skipped"].values())) == (2, 2, 3)
    assert found["onset_f1"] == found["by_keys"]["4"]["onset_f1"] > 0.5
    assert found["tell_apart_auc"]["all"] is None and not any(found["faults"].values())
    assert found["tells"]["lone_holds"]["human"] == 1
    assert snapshot(library) == before


def test_it_names_the_songs_that_were_trained_on(lanesmith, library, monkeypatch):
    known = frozenset([hashlib.sha1((library / "set 1/audio.wav").read_bytes()).hexdigest()[:12]])
    monkeypatch.setattr("lanesmith.evaluation.cases.training_songs", lambda model: known)
    said = lanesmith("evaluate", library).out
    assert "trained on 1 of these songs, which flatters it:\n  set 1\n" in said
    assert "Onset F1" in said and "only a rough idea" in said
    unseen = json.loads(lanesmith("evaluate", library, "--unseen", "--json").out)
    assert (unseen["songs"], unseen["trained_on"]) == (1, [])


def test_songs_can_be_capped(lanesmith, library):
    found = json.loads(lanesmith("evaluate", library, "--songs", 1, "--seeds", 2, "--json").out)
    assert (found["songs"], found["cases"], found["seeds"]) == (1, 1, 2)


def test_nothing_to_compare_with_names_the_cause(lanesmith, songs):
    assert "no such folder" in lanesmith("evaluate", songs / "gone").err
    assert "no .osu files" in lanesmith("evaluate", songs).err
    add_set(songs, "taiko", [chart(0, Mode=1)], 0)
    outcome = lanesmith("evaluate", songs)
    assert outcome.code == 1 and "1 set without a mapper's mania chart" in outcome.err
