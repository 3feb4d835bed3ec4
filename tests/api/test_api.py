import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import lanesmith as api
from lanesmith import errors
from lanesmith.settings import update_settings
from tests.helpers import HUMAN_CHART, human_chart, snapshot

DOC = (Path(__file__).parents[2] / "docs" / "api.md").read_text("utf-8")


def python(code, *arguments, **options):
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_docs_example_runs(mapset):
    (example,) = re.findall(r"```python\n(.*?)```", DOC, re.DOTALL)
    first, second = python(example, mapset).splitlines()
    assert Path(first.partition(": ")[2]).is_file() and second.startswith("7K, ")
    assert len(list(mapset.glob("*.osu"))) == 4


def test_the_doc_names_all_that_is_public():
    assert [name for name in (*api.__all__, *errors.__all__) if f"`{name}" not in DOC] == []


def test_importing_loads_no_torch_and_leaves_the_environment_alone():
    code = (
        "import os, sys; before = dict(os.environ); import lanesmith, lanesmith.errors; "
        "print('torch' in sys.modules, before == os.environ)"
    )
    bare = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    assert python(code, env=bare).split() == ["False", "True"]


def test_the_api_and_the_command_make_the_same_chart(lanesmith, mapset, monkeypatch):
    monkeypatch.chdir(mapset)
    options = "--keys", 5, "--stars", 3, "--ln", 0.2, "--like", HUMAN_CHART, "--seed", 4
    assert lanesmith("generate", ".", *options).code == 0
    (made,) = api.generate(".", 5, 3, 4, style={"ln": 0.2}, like=HUMAN_CHART)
    assert not made.written and made.seed == 4
    assert made.stars == pytest.approx(api.inspect(made.path).stars)


def test_the_settings_fill_in_what_is_left_out(mapset):
    update_settings(keys=[6], preset="ln")
    (made,) = api.generate(mapset, stars=2)
    assert {"keys=6", "preset=ln"} <= set(api.inspect(made.path).tags.split())


def test_complete_remove_undo_and_redo(mapset, human):
    human.write_text(human_chart(until_ms=8000))
    start, path = snapshot(mapset), api.complete(human, seed=1).path
    assert api.inspect(path).notes[-1][0] > 12_000
    api.remove(path)
    assert snapshot(mapset) == start
    assert api.undo().restored == api.redo().removed == [path]


def test_numpys_threads_rest_during_a_call_and_only_then(mapset):
    def threads():
        return {p["num_threads"] for p in threadpool_info() if p["internal_api"] == "openblas"}

    if not threads():
        pytest.skip("NumPy doesn't use OpenBLAS here")
    during = set()
    api.generate(mapset, 4, 2)  # every library is loaded now
    with threadpool_limits(2, "blas"):
        api.generate(mapset, 4, 2, progress=lambda *_: during.update(threads()))
        assert (during, threads()) == ({1}, {2})


@pytest.mark.parametrize(
    ("arguments", "kind", "cause"),
    [
        ({"keys": 3}, errors.InvalidParams, "keys: should be greater"),
        ({"stars": []}, errors.InvalidParams, "at least 1"),
        ({"colour": "red"}, errors.InvalidParams, "colour is not a known field"),
        ({"like": "gone.osu"}, errors.InputError, "^can't be read.*gone.osu"),
    ],
)
def test_errors_are_typed(mapset, arguments, kind, cause):
    with pytest.raises(kind, match=cause):
        api.generate(mapset, **arguments)
