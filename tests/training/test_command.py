import shutil
import sys

import pytest
from safetensors.numpy import load_file, save_file

from lanesmith.networks.model_folder import PARTS, SHIPPED, check_model, part_file
from lanesmith.training.output_dir import OutputDir
from lanesmith.training.request import RunRequest
from lanesmith.training.sizes import SIZES
from tests.helpers import snapshot
from tests.training.libraries import QUICK, TINY, add_set, chart, make_library


def same_weights(one, other, part):
    ours, theirs = (load_file(part_file(folder, part)) for folder in (one, other))
    return all((ours[name] == theirs[name]).all() for name in ours)


def refusal(outcome):
    assert outcome.code == 1
    return outcome.err.splitlines()[-1]


def test_fine_tuning_reports_and_makes_a_named_model(train, lanesmith, home, tiny, mapset):
    outcome = train("--learning-rate", 3)
    assert outcome.code == 0, outcome.err
    for said in ("Songs: 3 (1 held out", "Before (tiny) and after (mine)", "onset F1", *PARTS):
        assert said in outcome.out
    mine = home / "models" / "mine"
    assert not any(same_weights(mine, tiny, part) for part in PARTS)
    listed = lanesmith("models").out.splitlines()
    assert [line.split()[0] for line in listed[:2]] == ["default", "mine"]
    assert "not finished" not in listed[1]
    made = lanesmith("generate", mapset, "--stars", 2, "--model", "mine")
    assert made.code == 0, made.err
    assert len(list(mapset.glob("*.osu"))) == 2


def test_parts_not_trained_come_from_the_base(train, tiny, tmp_path):
    out = tmp_path / "model"
    assert (
        "Copied from tiny: rhythm, rows, accents, holds, planner"
        in train("--only", "lanes", "--out", out).out
    )
    assert [part for part in PARTS if not same_weights(out, tiny, part)] == ["lanes"]


def test_a_model_that_had_teachers_counts_their_songs_as_heard(train, tmp_path):
    out = tmp_path / "model"
    assert train("--only", "rhythm", "--teacher", "default", "--out", out).code == 0
    assert check_model(out)["rhythm"].songs > check_model(SHIPPED)["rhythm"].songs


def test_a_model_can_be_trained_anew_part_by_part(lanesmith, library, cache, tmp_path, monkeypatch):
    monkeypatch.setitem(SIZES, "small", TINY)
    monkeypatch.setattr("lanesmith.training.report.trial_songs", lambda corpus: [])
    out = tmp_path / "model"
    command = ("train", library, "--anew", "--out", out, "--cache", cache, *QUICK, "--only")
    # As if another process were at work on the lanes.
    with OutputDir(out).claimed(["lanes"], {}, replace=False):
        assert lanesmith(*command, "holds").code == 0
        assert "another run is training" in refusal(lanesmith(*command, "lanes"))
    assert lanesmith(*command, "lanes").code == 0
    own = {part: h.config for part, h in check_model(out).items() if not h.is_borrowed}
    assert own == {part: TINY[part] for part in ("lanes", "holds")}


def test_the_beat_model_is_trained_only_when_named(train, tiny, tmp_path):
    assert not part_file(tiny, "beats").exists()
    assert "beats loss" in train("--only", "beats", "--out", tmp_path / "beats").out
    assert [file.stem for file in (tmp_path / "beats").glob("*.safetensors")] == ["beats"]


def test_a_finished_model_is_replaced_only_when_asked(train, tiny, home):
    mine = shutil.copytree(tiny, home / "models" / "mine")
    before = snapshot(mine)
    assert "--replace" in refusal(train("--only", "holds", "--out", "mine"))
    assert '--model "mine-2"' in train("--only", "holds").out
    assert snapshot(mine) == before
    assert train("--only", "holds", "--out", "mine", "--replace", base="mine").code == 0
    assert [part for part in PARTS if not same_weights(mine, tiny, part)] == ["holds"]


@pytest.mark.parametrize("name", ["notes.txt", "lanes.safetensors"])
def test_other_files_are_never_replaced(lanesmith, library, tmp_path, name):
    (tmp_path / name).write_text("precious")
    for out in (tmp_path, tmp_path / name, tmp_path / name / "below"):
        assert name in refusal(lanesmith("train", library, "--out", out, "--replace"))
    assert snapshot(tmp_path) == {name: b"precious"}


def test_a_stopped_run_is_not_dropped_for_another(train, library, cache, tmp_path):
    settings = RunRequest(library, cache, 1, base=None).settings
    with OutputDir(tmp_path / "out").claimed(PARTS, settings, replace=False):
        pass
    assert "stopped run with other settings (base" in refusal(train("--out", tmp_path / "out"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--out", "default"], "shipped model"),
        (["--out", SHIPPED, "--replace"], "shipped model"),
        (["--out", "what?"], "not a name"),
        (["--minutes", "0"], "--minutes 0"),
        (["--minutes", "nan"], "--minutes nan"),
        (["--learning-rate", "50"], "--learning-rate 50"),
        (["--only", "lanes,rythm"], "rythm: no such part"),
        (["--size", "large"], "needs --anew"),
        (["--anew", "--size", "huge"], "no such size"),
        (["--anew", "--base", "default"], "can't go with --base"),
        (["--base", "nothing"], "no such model"),
        (["--only", "lanes", "--teacher", "default"], "needs the rhythm part"),
        (["--teacher", "nobody"], "nobody"),
        (["--only", "lanes", "--encoder", "some/model"], "needs the rhythm part"),
    ],
)
def test_bad_options_are_refused(lanesmith, library, home, options, cause):
    assert cause in refusal(lanesmith("train", library, *options))
    assert not (home / "models").exists()


def test_unusable_libraries_are_refused(lanesmith, songs, home):
    assert "not a folder" in refusal(lanesmith("train", songs / "nowhere"))
    assert "no .osu files" in refusal(lanesmith("train", songs))
    add_set(songs, "ours", [chart(7, Tags="lanesmith-generated")])
    assert "skipped 1 generated" in refusal(lanesmith("train", songs))
    add_set(songs, "one", [chart(8)])
    assert "two different songs" in refusal(lanesmith("train", songs))
    add_set(songs, "two", [chart(9)])
    assert "needs a chart with its audio" in refusal(lanesmith("train", songs))
    assert not (home / "models").exists()


def test_a_library_without_audio_can_train_patterns(train, songs):
    outcome = train("--only", "lanes", songs=make_library(songs, audio=False))
    assert "lanes loss" in outcome.out
    assert "onset F1" not in outcome.out


def test_without_long_notes_the_base_keeps_its_holds(train, songs):
    make_library(songs, 2, holds=False)
    assert "with long notes" in refusal(train("--only", "holds", songs=songs))
    assert "Copied from tiny: holds." in train(songs=songs).out


def test_a_missing_extra_is_named(lanesmith, library, monkeypatch):
    monkeypatch.setitem(sys.modules, "accelerate", None)
    assert "pip install accelerate" in refusal(lanesmith("train", library))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda file: file.unlink(), "has no lanes.safetensors"),
        (lambda file: file.write_bytes(file.read_bytes()[:-9]), "not a readable weights file"),
        (lambda file: save_file({}, file), "not made by Lanesmith"),
        (lambda file: save_file({}, file, {"lanesmith": "3"}), "newer Lanesmith"),
    ],
)
def test_bad_models_are_listed_as_such_and_refused(lanesmith, tiny, home, mapset, damage, cause):
    damage(part_file(shutil.copytree(tiny, home / "models" / "bad"), "lanes"))
    assert cause in lanesmith("models").out
    assert cause in refusal(lanesmith("generate", mapset, "--model", "bad"))


def test_a_base_with_swapped_parts_is_refused_before_any_training(train, tiny, tmp_path):
    base = shutil.copytree(tiny, tmp_path / "base")
    shutil.copy(part_file(base, "lanes"), part_file(base, "holds"))
    outcome = train(base=base)
    assert "these weights don't fit" in refusal(outcome)
    assert "trained, to step" not in outcome.out
