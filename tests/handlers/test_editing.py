import zipfile

import pytest

from lanesmith_osu.beatmap import Beatmap
from lanesmith_protocol.errors import BadInput
from tests.helpers import human_chart, snapshot

SECTION = {"start_ms": 6000, "end_ms": 11_000}


def lines_outside(path):
    objects = Beatmap.read(path).objects
    return [line for line, note in objects if not 6000 <= note[1] < 11_000]


def save_without(ask, chart, count):
    return ask("save_chart", beatmap=chart.path, hash=chart.hash, notes=chart.notes[count:])


@pytest.fixture
def ours(ask, human):
    """A chart of ours as the editor has read it."""
    saved = save_without(ask, ask("read_chart", beatmap=human), 1)
    return ask("read_chart", beatmap=saved.path)


def test_a_humans_chart_is_copied_and_keeps_its_other_lines(ask, human):
    original = human.read_bytes()
    result = ask("regenerate_section", beatmap=human, seed=1, **SECTION)
    assert result.copied and human.read_bytes() == original
    assert "Mapper" in Beatmap.read(result.path).creator
    assert lines_outside(result.path) == lines_outside(human)
    assert Beatmap.read(result.path).notes != Beatmap.read(human).notes


def test_ours_changes_in_place_becomes_the_users_and_can_be_undone(ask, make, handlers, mapset):
    path = make(mapset)
    before, outside = snapshot(mapset), lines_outside(path)
    assert ask("regenerate_section", beatmap=path, seed=2, harder=1, **SECTION).path == path
    assert lines_outside(path) == outside and handlers.files.owner(path) == "edited"
    ask("undo")
    assert snapshot(mapset) == before and handlers.files.owner(path) == "generated"


def test_a_file_changed_during_the_job_is_left_alone(ask, ours):
    later = ours.path.read_bytes() + b"\r\n"
    result = ask(
        "regenerate_section",
        progress=lambda *_: ours.path.write_bytes(later),
        beatmap=ours.path,
        seed=1,
        **SECTION,
    )
    assert result.copied and ours.path.read_bytes() == later


def test_candidates_start_from_unsaved_notes_and_write_nothing(ask, mapset, human):
    before, notes = snapshot(mapset), ask("read_chart", beatmap=human).notes[3:]
    locked = next(note for note in notes if note[0] > 7000 and note[2] == 0)
    result = ask(
        "regenerate_section",
        beatmap=human,
        notes=notes,
        locked=[(locked[0], 0)],
        lanes=[0, 1],
        curves={"stars": [(6000, 2), (11_000, 4)]},
        candidates=3,
        **SECTION,
    )
    kept = {note for note in notes if note[2] > 1 or not 6000 <= note[0] < 11_000} | {locked}
    assert result.path is None and len(result.candidates) == 3
    for candidate in result.candidates:
        assert candidate.notes[0] == notes[0] and kept <= set(candidate.notes)
    assert snapshot(mapset) == before


@pytest.mark.parametrize(
    ("params", "is_kept"),
    [
        ({}, lambda note: True),
        ({"from_ms": 5000}, lambda note: note[0] < 5000),
        ({"keep_lanes": [0, 3]}, lambda note: note[2] in (0, 3)),
    ],
)
def test_complete_keeps_its_part_and_writes_the_rest(ask, human, params, is_kept):
    human.write_text(human_chart(until_ms=8000))
    given = ask("read_chart", beatmap=human).notes
    notes = ask("read_chart", beatmap=ask("complete", beatmap=human, seed=1, **params).path).notes
    assert set(filter(is_kept, given)) <= set(notes)
    assert notes[-1][0] > 12_000


@pytest.mark.parametrize(
    ("chart", "params", "cause"),
    [
        ({}, {"start_ms": 60_000, "end_ms": 70_000}, "outside the song, which ends at 00:20"),
        ({}, {**SECTION, "lanes": [4]}, "has only 4 lanes"),
        ({}, {**SECTION, "notes": [(5, 5, 6)]}, "has only 4 lanes"),
        ({}, {**SECTION, "notes": [(500, 400, 0)]}, "500 ms ends too early"),
        ({}, {**SECTION, "notes": [(9**8, 9**8, 0)]}, "past the limit"),
        ({}, {**SECTION, "model": "missing"}, "no such model"),
        ({"keys": 10}, SECTION, "is 10K"),
        ({"mode": 0}, SECTION, "not an osu!mania chart"),
    ],
)
def test_what_cannot_be_regenerated(ask, human, chart, params, cause):
    human.write_text(human_chart(**chart))
    with pytest.raises(BadInput, match=cause):
        ask("regenerate_section", beatmap=human, **params)


def test_saving_copies_a_humans_chart_once_and_keeps_hit_sounds(ask, human, ours):
    saved = save_without(ask, ours, 1)
    assert (saved.path, saved.copied) == (ours.path, False)
    assert saved.hash == ask("read_chart", beatmap=ours.path).hash
    lines = [Beatmap.read(path).lines("HitObjects") for path in (human, ours.path)]
    assert lines[1] == lines[0][2:]


def test_saving_over_a_change_on_disk_keeps_both(ask, ours):
    ours.path.write_bytes(theirs := ours.path.read_bytes() + b"64,192,19000,1,0,0:0:0:0:\r\n")
    saved = save_without(ask, ours, 5)
    assert saved.conflict and ours.path.read_bytes() == theirs
    assert ask("read_chart", beatmap=saved.path).notes == ours.notes[5:]


def test_saving_a_chart_that_was_deleted_meanwhile(ask, ours):
    ours.path.unlink()
    assert ask("read_chart", beatmap=save_without(ask, ours, 5).path).notes == ours.notes[5:]


def test_reading_and_measuring_agree(ask, mapset, human):
    chart = ask("read_chart", beatmap=human)
    assert (chart.keys, chart.od, chart.owner, chart.has_audio) == (4, 8, "human", True)
    assert len(chart.curves["time_ms"]) == len(chart.curves["stars"]) > 8
    measured = ask("measure", beatmap=human, notes=chart.notes)
    assert (measured.stars, measured.style) == (chart.stars, chart.style)
    stacked = ask("measure", beatmap=human, notes=[*chart.notes, chart.notes[9]])
    assert [p.time_ms for p in stacked.problems if p.kind == "overlap"] == [chart.notes[9][0]]
    assert ask("measure", beatmap=human, notes=[]).stars == 0
    assert [each.stars for each in ask("read_set", folder=mapset).difficulties] == [chart.stars]


def test_an_export_holds_unsaved_notes_and_replaces_no_installed_set(ask, human, tmp_path):
    notes = ask("read_chart", beatmap=human).notes[:30]
    with zipfile.ZipFile(ask("export_osz", beatmap=human, notes=notes, out=tmp_path).path) as osz:
        name, *media = osz.namelist()
        chart = Beatmap.parse(osz.read(name))
    assert media == ["audio.mp3", "bg.jpg"] and len(chart.notes) == 30
    assert (chart.fields["BeatmapID"], chart.fields["BeatmapSetID"]) == ("0", "-1")


def test_exporting_one_of_ours_keeps_its_name(ask, ours, tmp_path):
    with zipfile.ZipFile(ask("export_osz", beatmap=ours.path, out=tmp_path / "a.osz").path) as osz:
        chart = Beatmap.parse(osz.read(ours.path.name))
    assert (chart.version, chart.fields["BeatmapSetID"]) == (ours.version, "-1")
