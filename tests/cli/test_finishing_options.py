"""The options for finished maps, through the commands and the API."""

import pytest

import lanesmith as api
from lanesmith.errors import InputError
from lanesmith_osu.beatmap import Beatmap, marks_in
from lanesmith_osu.sounds import note_sounds


def ours(folder):
    return [
        chart for chart in map(Beatmap.read, sorted(folder.glob("*.osu"))) if chart.is_generated
    ]


def test_generate_takes_them_all(lanesmith, mapset):
    options = ["--rate", 1.1, "--od", 6, "--hp", 5, "--strict", "--no-hit-sounds"]
    assert lanesmith("generate", mapset, "--stars", 2.3, "--seed", 1, *options).code == 0
    (chart,) = ours(mapset)
    assert marks_in(chart.tags).items() >= {"rate": "1.1", "hp": "5", "strict": "1"}.items()
    assert chart.fields["OverallDifficulty"] == "6" and not any(note_sounds(chart))
    assert api.inspect(chart.path).problems == []


def test_a_layer_and_the_newer_presets_reach_the_engine(lanesmith, mapset, human):
    options = ["--keys", 7, "--stars", 3, "--seed", 1, "--preset", "bracket"]
    for layer in ("melody", "drums"):
        assert lanesmith("generate", mapset, *options, "--follow", layer).code == 0
    drums, melody = ours(mapset)
    assert drums.version.startswith("Lanesmith 7K bracket drums ") and drums.notes != melody.notes
    takes = [api.regenerate(human, 4000, 16_000, seed=1, follow=f) for f in ("melody", "drums")]
    assert Beatmap.read(takes[0].path).notes != Beatmap.read(takes[1].path).notes
    assert "6K or more" in lanesmith("generate", mapset, "--keys", 4, "--preset", "bracket").err


def test_translate_makes_a_spread(lanesmith, human):
    assert lanesmith("translate", human, "--stars", "1.3,2.3", "--seed", 1).code == 0
    assert [chart.version.split()[2] for chart in ours(human.parent)] == ["Easy", "Normal"]
    assert len(api.translate(human, stars=[1.2, 1.6], od=4)) == 2


def test_strict_alone_repairs_a_chart(human):
    assert api.inspect(human).problems
    (made,) = api.translate(human, strict=True)
    assert api.inspect(made.path).problems == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--rate", 3], "error: --rate should be less than or equal to 2"),
        (["--od", 11], "error: --od should be less than or equal to 10"),
        (["--stars", "2,12"], "error: --stars should be less than or equal to 10"),
        ([], "error: say what to change"),
    ],
)
def test_bad_values_name_their_option(lanesmith, human, options, message):
    assert lanesmith("translate", human, *options).err.startswith(message)


def test_an_error_leads_with_its_cause(mapset):
    with pytest.raises(InputError) as raised:
        api.inspect(mapset / "audio.mp3")
    assert str(raised.value) == f"not an osu! beatmap ({mapset / 'audio.mp3'})"
