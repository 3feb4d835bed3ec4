import json

import pytest
from PIL import Image

from lanesmith.cli.options import StyleOptions
from lanesmith_osu.beatmap import Beatmap
from tests.helpers import HUMAN_CHART, human_chart, snapshot


def ours(folder):
    charts = map(Beatmap.read, sorted(folder.glob("*.osu")))
    return [chart for chart in charts if chart.is_generated]


def test_generate_with_a_style_for_each_level(lanesmith, mapset, monkeypatch):
    monkeypatch.chdir(mapset)
    done = lanesmith("generate", ".", "--keys", "4,7K", "--stars", "2,3", "--ln", "0,0.4")
    assert done.code == 0 and all(chart.path.name in done.out for chart in ours(mapset))
    stated = {" ".join(chart.tags.split()[-4:-1]) for chart in ours(mapset)}
    assert stated == {
        f"keys={keys} {level}" for keys in (4, 7) for level in ("stars=2 ln=0", "stars=3 ln=0.4")
    }


def test_style_options(human):
    options = StyleOptions(jack="-,0.2", preset="LN", blend=["stream=3", str(human)])
    blend = [{"preset": "stream", "weight": 3}, {"like": human}]
    assert options.fields(2) == [
        {"preset": "ln", "blend": blend},
        {"style": {"jack": 0.2}, "preset": "ln", "blend": blend},
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("generate . --keys 3", "--keys should be greater than or equal to 4 (got 3)"),
        ("generate . --stars 11", "--stars should be less than or equal to 10"),
        ("generate . --stars nan", "--stars should be a finite number"),
        ("generate . --stars hard", "--stars hard: give numbers"),
        ("generate . --short-ln 2", "--short-ln should be less than or equal to 1"),
        ("generate . --stars 2,3,4 --ln 0,1", "one for each of the 3 star levels"),
        ("generate . --preset fast", "--preset should be 'stream'"),
        ("generate . --bpm 5", "--bpm should be greater than or equal to 60"),
        ("generate . --like gone.osu", "error: can't be read: "),
        ("generate . --fade-to ln", "needs both"),
        ("generate . --colour red", "No such option"),
        ("generate ..", "holds mapsets"),
        ("generate bg.jpg", "error: the file is not audio"),
        ("regenerate X", "say which section"),
        ("regenerate X 00:05:000", "is one moment"),
        ("inspect X --from 5", "need --png"),
        ("regenerate X --from 0:10 --to 0:05", "must end after it starts"),
        ("regenerate X --from soon --to 0:05", "soon"),
        ("regenerate X --from 1 --to 5 --lanes 0", "count from 1"),
        ("translate X", "say what to change"),
        ("complete X --keep-lanes 1,2,3,4", "nothing to write"),
        ("inspect audio.mp3", "error: not an osu! beatmap ("),
        ("inspect X --png bg.jpg", "must end in .png"),
        ("batch gone.jsonl", "gone.jsonl: can't be read"),
        ("batch bg.jpg", "bg.jpg: not UTF-8"),
        ("undo", "nothing to undo"),
    ],
)
def test_bad_input_gets_one_line(lanesmith, mapset, monkeypatch, arguments, message):
    monkeypatch.chdir(mapset)
    before = snapshot(mapset)
    done = lanesmith(*(HUMAN_CHART if word == "X" else word for word in arguments.split()))
    assert done.code != 0 and message in done.err and done.err.count("\n") == 1
    assert snapshot(mapset) == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_batch_goes_on_past_failures(lanesmith, mapset, tmp_path, monkeypatch, encoding):
    monkeypatch.chdir(tmp_path)
    good = {"source": str(mapset), "difficulties": [{"keys": 4, "stars": 2}], "out": "曲"}
    lines = ["{oops", "", '{"source": "gone"}', "[]", json.dumps(good, ensure_ascii=False)]
    (tmp_path / "all.jsonl").write_text("\r\n".join(lines), encoding, newline="")
    done = lanesmith("batch", "all.jsonl")
    assert done.code == 1 and "Weights: " in done.out and "1 of 4 requests done" in done.out
    errors = [line.split(": ")[1] for line in done.err.splitlines() if line.startswith("error")]
    assert errors == ["all.jsonl:1", "all.jsonl:3", "all.jsonl:4"]
    assert len(ours(tmp_path / "曲")) == 1


def test_regenerate_from_an_editor_timestamp_then_undo(lanesmith, mapset, human):
    before, notes = snapshot(mapset), Beatmap.read(human).notes
    first, last = notes.start[20], notes.start[60]
    stamp = f"00:{first // 1000:02}:{first % 1000:03} ({first}|0,{last}|2) - "
    assert lanesmith("regenerate", human, stamp, "--harder", "--seed", 1).code == 0
    (new,) = (chart.notes for chart in ours(mapset))
    outside = [each[(each.start < first) | (each.start > last)] for each in (new, notes)]
    assert new != notes and outside[0] == outside[1]
    assert "Regenerate" in lanesmith("undo", "--list").out
    assert lanesmith("undo").code == 0 and snapshot(mapset) == before


def test_inspect_shows_text_as_text_and_needs_no_audio(lanesmith, tmp_path):
    (path := tmp_path / "a.osu").write_text(human_chart(title="[bold]\x1b[2J[/]"))
    done = lanesmith("inspect", path)
    assert done.code == 0 and "[bold]?[2J[/]" in done.out and "150 BPM" in done.out
    assert json.loads(lanesmith("inspect", path, "--json").out)["stars"] == Beatmap.read(path).stars


def test_inspect_explains_missing_timing(lanesmith, human):
    human.write_text(human_chart().replace("[TimingPoints]", "[Nothing]"))
    done = lanesmith("inspect", human, "--png", human.with_name("a.png"))
    assert done.code == 0 and "no red line" in done.out


def test_inspect_draws_over_its_own_pictures_only(lanesmith, human, tmp_path):
    picture, photo = tmp_path / "chart.png", tmp_path / "photo.png"
    Image.new("RGB", (4, 4)).save(photo)
    codes = [lanesmith("inspect", human, "--png", to).code for to in (picture, picture, photo)]
    assert codes == [0, 0, 1]
    with Image.open(picture) as drawn, Image.open(photo) as kept:
        assert drawn.height > 100 and kept.size == (4, 4)


def test_demo(lanesmith, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert lanesmith("demo").code == 0
    charts = ours(tmp_path / "lanesmith-demo")
    assert [chart.keys for chart in charts] == [4] * 4
    assert (tmp_path / "lanesmith-demo" / charts[0].audio_filename).exists()
