"""Work on the page survives other tabs, changes on disk, and upgrades."""

import json
import sys
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from lanesmith_osu.beatmap import Beatmap
from tests.editor.browser import Editor, add_note, at, notes_in, saved_copy
from tests.helpers import HUMAN_CHART, make_mapset, running_daemon

# The browser's storage after some edits in the first release, and the chart that they were to.
STORED = json.loads(Path(__file__).with_name("stored_by_version_1.json").read_text())


def shift_timing(chart):
    chart.write_bytes(chart.read_bytes().replace(b"\n400,400.0,", b"\n440,400.0,"))
    assert Beatmap.read(chart).timing.reds[0].time == 440


@pytest.mark.parametrize("renamed", [False, True])
def test_what_the_first_release_stored_opens_whole(editor, served, chart, renamed):
    chart.write_bytes(STORED["chart"].encode())
    original = notes_in(chart)
    stored = {key.format(chart=chart): text for key, text in STORED["local_storage"].items()}
    editor.open(served).page.evaluate("(all) => void Object.assign(localStorage, all)", stored)
    editor.page.reload()
    address = chart
    if renamed:
        chart = chart.rename(chart.with_name("renamed.osu"))
    page = editor.open(served, address, ".editor").page
    expect(page.get_by_label("Snap")).to_have_value("5")
    shift_timing(chart)
    page.reload()
    editor.button("Test-play settings").click()
    expect(page.locator(".binding")).to_have_text(["Z", "X", "N", "M"])
    expect(page.get_by_role("slider", name="Offset")).to_have_value("25")
    editor.button("Close").click()
    editor.select(at(2), at(2.25))
    expect(editor.button("Unlock")).to_be_enabled()

    editor.press("Control+y")
    edited = sorted({*original, (400, 500, 0), (800, 800, 2)} - {(1400, 1400, 0)})
    copy = saved_copy(editor, chart)
    assert sorted(notes_in(copy)) == edited
    assert Beatmap.read(copy).timing.reds[0].time == 400
    assert "64,192,2400,1,8," in copy.read_text()  # that draft knew no hit sounds
    editor.press(*["Control+z"] * 5)
    assert editor.draft() == original


def test_saving_in_one_tab_keeps_what_another_has_added_since(editor, context, served, chart):
    other = Editor(context).open(served, chart)
    first = add_note(editor.open(served, chart), 0, 0)
    expect(other.button("Save as new difficulty")).to_be_enabled()
    copy = saved_copy(editor, chart)
    five = [add_note(editor, 0.25 * step, step % 4) for step in range(1, 6)]
    other.press("Control+s")
    other.expect_toast("Saved as")
    for tab in (editor, other):
        expect(tab.button("Save")).to_be_enabled()
        assert tab.draft() == [first, *five, *notes_in(chart)]
    editor.press("Control+z", "Control+s")
    for tab in (editor, other):
        expect(tab.button("Saved")).to_be_visible()
    assert notes_in(copy) == [first, *five[:4], *notes_in(chart)]
    last = add_note(other, 1.75, 3)
    other.press("Control+s")
    expect(other.button("Saved")).to_be_visible()
    assert (last in notes_in(copy), len(list(chart.parent.glob("*.osu")))) == (True, 2)


def test_key_bindings_from_two_tabs_are_both_kept(editor, context, served, chart):
    tabs = [editor.open(served, chart), Editor(context).open(served, chart)]
    for tab, keys, lane in zip(tabs, ("4K", "7K"), ("Lane 1: D", "Lane 1: S"), strict=True):
        tab.button("Test-play settings").click()
        tab.button(keys).click()
        tab.button(lane).click()
        tab.press("KeyQ")
    editor.button("7K").click()
    editor.page.reload()
    editor.button("Test-play settings").click()
    for keys in ("4K", "7K"):
        editor.button(keys).click()
        expect(editor.page.locator(".binding").first).to_have_text("Q")


@pytest.mark.parametrize("reload", [False, True])
@pytest.mark.parametrize("what", ["file", "folder"])
def test_a_draft_follows_a_rename(editor, served, tmp_path, what, reload):
    chart = make_mapset(served.songs / tmp_path.name, title=tmp_path.name) / HUMAN_CHART
    note = add_note(editor.open(served, chart), 0, 0)
    editor.wait_for_song()
    if what == "file":
        chart = chart.rename(chart.with_name("renamed.osu"))
    else:
        chart = chart.parent.rename(f"{chart.parent} renamed") / HUMAN_CHART
    if reload:
        editor.page.reload()
        editor.wait_for_song()
    assert notes_in(saved_copy(editor, chart)) == [note, *notes_in(chart)]
    editor.expect_toast("The original is untouched")


def test_a_draft_outlives_its_file(editor, served, chart):
    original, note = notes_in(chart), add_note(editor.open(served, chart), 0, 0)
    chart.unlink()
    editor.page.reload()
    expect(editor.page.locator(".notices")).to_contain_text("is gone")
    assert notes_in(saved_copy(editor, chart)) == [note, *original]


def test_a_draft_waits_for_a_set_that_is_away(editor, served, tmp_path):
    chart = make_mapset(served.songs / tmp_path.name, title="Away") / HUMAN_CHART
    note = add_note(editor.open(served, chart), 0, 0)
    editor.wait_for_song()
    away = chart.parent.rename(tmp_path / "away")
    editor.page.reload()
    editor.button("Save as new difficulty").click()
    expect(editor.page.locator("#messages .error")).to_contain_text(tmp_path.name)
    assert not chart.parent.exists()
    away.rename(chart.parent)
    assert notes_in(saved_copy(editor, chart)) == [note, *notes_in(chart)]


def test_a_draft_keeps_its_own_timing_through_a_restart(editor, home, songs, human):
    with running_daemon(home, songs) as daemon:
        note = add_note(editor.open(daemon, human), 0, 0)
    shift_timing(human)
    with running_daemon(home, songs):
        editor.page.reload()
        expect(editor.page.locator(".notices")).to_contain_text("changed on disk")
        second = add_note(editor, 1, 1)
        copy = saved_copy(editor, human)
    assert Beatmap.read(copy).timing.reds[0].time == 400
    assert notes_in(copy)[:2] == [note, second]


@pytest.mark.skipif(sys.platform == "darwin", reason="would write to the real Downloads folder")
def test_an_export_has_the_drafts_own_timing(editor, served, tmp_path):
    chart = make_mapset(tmp_path / "set", title="Retimed") / HUMAN_CHART
    add_note(editor.open(served, chart), 0, 0)
    shift_timing(chart)
    editor.button("Export .osz").click()
    editor.expect_toast("Exported to")
    (exported,) = (served.songs.parent / "Downloads").glob("*Retimed*")
    with zipfile.ZipFile(exported) as archive:
        (name,) = [name for name in archive.namelist() if name.endswith(".osu")]
        assert Beatmap.parse(archive.read(name)).timing.reds[0].time == 400


def test_a_keysound_survives_a_move_a_reload_and_an_undo_after_saving(editor, served, chart):
    line = f"64,192,{at(0)},1,10,1:2:3:70:kick.wav"
    chart.write_text(chart.read_text() + line)
    editor.open(served, chart).select(at(0), at(1))
    editor.press("Control+ArrowRight", "Control+ArrowUp", "Alt+ArrowUp")
    editor.page.reload()
    editor.wait_for_song()
    copy = saved_copy(editor, chart)
    assert f"192,192,{at(0.25)},128,10,{at(0.5)}:1:2:3:70:kick.wav" in copy.read_text()
    editor.select(at(0), at(1))
    for keys in (["Delete"], ["Control+z"] * 4):
        editor.press(*keys, "Control+s")
        expect(editor.button("Saved")).to_be_visible()
    assert sorted(Beatmap.read(copy).lines("HitObjects")) == sorted(
        Beatmap.read(chart).lines("HitObjects")
    )


def test_an_undo_during_a_drag_ends_the_drag(editor, served, chart):
    add_note(editor.open(served, chart), 0, 0)
    editor.press("Escape", "w")
    mouse = editor.page.mouse
    mouse.move(*editor.point(4, at(0), 0, at(0)))
    mouse.down()
    mouse.move(*editor.point(4, at(0), 1, at(1)), steps=3)
    editor.press("Control+z")
    mouse.move(*editor.point(4, at(0), 2, at(1)))
    mouse.up()
    assert editor.draft() == notes_in(chart)


def test_a_section_holds_the_notes_that_are_written_1_ms_early(editor, served, chart):
    original = notes_in(chart)
    chart.write_text(chart.read_text() + "\n".join(f"64,192,{at(n) - 1},1,0" for n in (0, 1)))
    editor.open(served, chart).select(at(0), at(1))
    editor.press("Delete")
    assert editor.draft() == [(at(1) - 1, at(1) - 1, 0), *original]
