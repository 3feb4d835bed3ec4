"""Engines whose charts are known stand in for the models, so that the right scores are too."""

from dataclasses import replace

import numpy as np
import pytest

from lanesmith.charting.targets import Made
from lanesmith.demo_song import DemoSong
from lanesmith.evaluation.cases import Case, ChartedSong
from lanesmith.evaluation.table import table
from lanesmith.evaluation.trial import evaluate
from lanesmith.training.report import Marks, report
from lanesmith_osu.errors import InputError
from lanesmith_osu.notes import Notes
from lanesmith_osu.stars import star_rating
from lanesmith_osu.timing import Timing


class Copyist:
    """Gives the mapper's own chart, changed by `change`."""

    def __init__(self, songs, change=lambda notes: notes):
        self.charts = {case.beats: case.notes for song in songs for case in song.cases}
        self.change = change

    def listen(self, samples, timing):
        return timing

    def generate(self, timing, targets, seed):
        return [Made(self.change(self.charts[timing]), 0, {})]


def case(number, keys):
    rng = np.random.default_rng(number)
    start = 1600 * number + 200 * np.sort(rng.choice(700, 480, replace=False))
    notes = Notes.of(keys, start, start, rng.integers(keys, size=len(start)))
    return Case(notes, Timing.steady(150, 1600 * number), star_rating(notes))


@pytest.fixture(scope="module")
def charted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audio")
    audio = [DemoSong(5, seed=n).write(folder / f"{n}.wav", 8000) for n in range(4)]
    return [
        ChartedSong(path.stem, path, (case(n, 4), case(10 + n, 7))) for n, path in enumerate(audio)
    ]


def stairs_in_4k(notes):
    return replace(notes, lane=np.arange(len(notes)) % 4) if notes.keys == 4 else notes


@pytest.fixture(scope="module")
def copied(charted):
    return evaluate(Copyist(charted), charted).scores


@pytest.fixture(scope="module")
def stairs(charted):
    return evaluate(Copyist(charted, stairs_in_4k), charted, seeds=(1, 2)).scores


def test_the_mappers_own_charts_score_perfectly(copied):
    assert (copied.songs, copied.cases, copied.onset_f1, copied.star_error_max) == (4, 8, 1, 0)
    assert copied.shape_correlation == pytest.approx(1)
    assert set(copied.tell_apart_auc.values()) == {0.5}
    assert all(sides.made == sides.human for sides in copied.tells.values())
    assert not any(copied.faults.values())


def test_mechanical_lanes_are_told_apart_where_they_are(stairs):
    four, seven = stairs.by_keys[4], stairs.by_keys[7]
    assert (stairs.cases, four.cases, stairs.onset_f1) == (8, 4, 1)
    assert four.tell_apart_auc["lanes"] > 0.95 and four.tell_apart_auc["rhythm"] == 0.5
    assert seven.tell_apart_auc["lanes"] == 0.5
    assert four.tells["motifs"].made > 0.9 > 0.1 > four.tells["motifs"].human


def test_a_model_that_places_no_notes_scores_nothing(charted):
    def refuse(notes):
        raise InputError("the song has too little sound")

    scores = evaluate(Copyist(charted, refuse), charted[:1]).scores
    assert (scores.onset_f1, scores.faults["empty"], scores.tell_apart_auc["all"]) == (0, 2, None)
    assert "An AUC takes at least 4 songs" in table({"All": scores})[-1]


def test_a_song_that_cannot_be_decoded_is_left_out(charted, tmp_path):
    gone = replace(charted[1], audio=tmp_path / "gone.wav")
    scores, undecodable = evaluate(Copyist(charted), [charted[0], gone])
    assert (scores.songs, [*undecodable]) == (1, [gone])
    with pytest.raises(InputError, match=r"gone\.wav"):
        evaluate(Copyist(charted), [gone])


@pytest.mark.parametrize(
    ("loss", "f1", "verdict"),
    [
        (0.9, 1, "mine is better than default"),
        (1.005, 0.995, "mine is about as good as default"),
        (1.1, 1, "mine is WORSE than default on these songs."),
        (0.9, 0.9, "Mixed: mine is WORSE than default at: matching the mapper's rows."),
    ],
)
def test_training_says_plainly_how_it_went(copied, loss, f1, verdict):
    before = Marks("default", {"lanes": 1}, scores=copied)
    after = Marks("mine", {"lanes": loss}, scores=replace(copied, onset_f1=f1))
    assert report(before, after, 30)[-1].startswith(verdict)


def test_training_calls_a_model_worse_that_is_easier_to_tell_apart(copied, stairs):
    lines = report(Marks("default", scores=copied), Marks("mine", scores=stairs), 30)
    assert lines[-1].startswith("mine is WORSE")
    assert any(line.split()[0] == "Motifs" for line in lines if line)
