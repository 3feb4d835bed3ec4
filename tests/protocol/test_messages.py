import json
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from lanesmith.representation.style_axes import AXES
from lanesmith_protocol import errors
from lanesmith_protocol.messages import METHODS, json_schema, parse_request
from lanesmith_protocol.values import Channel, Preset, Style

HERE = str(Path(__file__))


def generate(**difficulty):
    return "generate", {"source": HERE, "difficulties": [{"keys": 4, "stars": 2, **difficulty}]}


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (generate(keys=3), "difficulties[0].keys: should be greater than or equal to 4 (got 3)"),
        (generate(stars=True), "stars: should be a valid number"),
        (generate(stars=float("nan")), "stars: should be a finite number"),
        (generate(style={"jacks": 0.2}), "difficulties[0].style.jacks is not a known field"),
        (generate(preset="fast"), "should be 'stream', 'jumpstream'"),
        (generate(blend=[{"weight": 2}]), "needs either preset or like"),
        (("generate", {}), "source is missing"),
        (("generate", {"source": "Songs/x"}), "must be an absolute path"),
        (("generate", {"source": HERE + "\0"}), "not a usable path"),
        (("generate", [HERE]), "params should be an object"),
        (("status", {"a\nb" * 999: 1}), "is not a known field"),
        (("regenerate_section", {"beatmap": HERE, "start_ms": 9, "end_ms": 9}), "end after"),
    ],
)
def test_bad_params_get_one_short_line(request_, message):
    with pytest.raises(errors.InvalidParams, match=re.escape(message)) as raised:
        parse_request(*request_)
    assert "\n" not in str(raised.value) and len(str(raised.value)) < 200


def test_an_unknown_method():
    with pytest.raises(errors.MethodNotFound, match="'make'"):
        parse_request("make", {})


def test_errors_keep_their_type_over_the_wire():
    for kind in errors.LanesmithError.__subclasses__():
        back = errors.error_from_json(kind("why").to_json())
        assert (type(back), str(back)) == (kind, "why")


def test_the_schema_covers_every_method_and_its_references_resolve():
    schema = json_schema()
    assert schema["methods"].keys() == METHODS.keys()
    assert set(re.findall(r'"#/\$defs/(\w+)"', json.dumps(schema))) == schema["$defs"].keys()
    assert schema["$defs"]["Difficulty"]["properties"]["keys"]["maximum"] == 9


def test_the_protocol_names_the_engines_axes_and_presets():
    from lanesmith.charting.presets import PRESETS

    assert tuple(Style.model_fields) == AXES == get_args(Channel)[1:]
    assert set(get_args(Preset)) == PRESETS.keys()


@pytest.mark.parametrize(
    ("code", "slow"),
    [
        ("import lanesmith_protocol.client", "torch numpy pydantic"),
        ("import lanesmith.service.handlers.dispatch", "torch"),
        ("from lanesmith.cli import main; main(['--help'])", "torch numpy pydantic rich PySide6"),
    ],
)
def test_quick_paths_import_nothing_slow(code, slow):
    check = f"{code}; import sys; sys.exit(' '.join(set({slow.split()}) & set(sys.modules)) or 0)"
    result = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
