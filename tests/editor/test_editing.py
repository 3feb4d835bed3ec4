"""Opening, editing and saving, against a real daemon."""

import sys
import zipfile

import pytest
from playwright.sync_api import expect

from lanesmith_osu.beatmap import Beatmap
from tests.editor.browser import Editor, add_note, at, notes_in, saved_copy
from tests.helpers import HUMAN_CHART, make_mapset, running_daemon


def test_notes_are_added_moved_stretched_and_deleted_with_the_mouse(editor, served, chart):
    original = notes_in(chart)
    editor.open(served, chart).select(at(0), at(1))
    editor.press("Escape", "w")

    def point(lane, beat):
        return editor.point(4, at(0), lane, at(beat))

    def added():
        return sorted(set(editor.draft()) - set(original))

    editor.page.mouse.click(*point(0, 0.27))
    editor.drag(point(2, 0.5), point(2, 1))
    assert added() == [(at(0.25), at(0.25), 0), (at(0.5), at(1), 2)]
    editor.drag(point(0, 0.25), point(1, 0.75))
    editor.drag(point(2, 1), point(2, 1.5))
    assert added() == [(at(0.5), at(1.5), 2), (at(0.75), at(0.75), 1)]
    editor.drag(point(1, 0.75), point(2, 0.75))
    editor.expect_toast("in the way")
    editor.page.mouse.click(*point(2, 1), button="right")
    assert added() == [(at(0.75), at(0.75), 1)]
    editor.press(*["Control+z"] * 5)
    assert editor.draft() == original
    expect(editor.button("Saved")).to_be_disabled()
    editor.press("Control+y", "Control+Shift+z")
    assert added() == [(at(0.25), at(0.25), 0), (at(0.5), at(1), 2)]


def test_the_keyboard_alone_edits_and_the_measures_follow(editor, served, chart):
    editor.open(served, chart)
    expect(editor.page.locator(".finding.problem")).to_have_count(0)
    editor.press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown", "Digit1")
    editor.press("Control+ArrowRight", "Control+ArrowDown", "Alt+ArrowUp", "Alt+ArrowUp")
    assert editor.draft()[0] == (at(0.75), at(1.25), 1)
    editor.press(*["]"] * 7, "ArrowUp", "Digit4", "ArrowUp", "Digit4")  # 25 ms apart
    expect(editor.page.locator(".finding.problem")).to_have_count(1)
    editor.press("Control+a", "Delete")
    expect(editor.page.locator(".facts")).to_contain_text("★ 0.00")


def test_a_persons_chart_is_saved_as_a_copy_which_then_saves_in_place(editor, served, chart):
    before = chart.read_bytes()
    first = add_note(editor.open(served, chart), 0, 0)
    copy = saved_copy(editor, chart)
    assert notes_in(copy) == [first, *notes_in(chart)]
    assert "Mapper" in Beatmap.read(copy).creator + Beatmap.read(copy).version
    second = add_note(editor, 1, 3)
    editor.button("Save").click()
    expect(editor.button("Saved")).to_be_visible()
    assert notes_in(copy) == [first, second, *notes_in(chart)]
    assert (chart.read_bytes(), set(chart.parent.glob("*.osu"))) == (before, {chart, copy})


@pytest.mark.parametrize("reload", [False, True])
def test_a_change_on_disk_and_one_on_the_page_are_both_kept(editor, served, chart, reload):
    first = add_note(editor.open(served, chart), 0, 0)
    ours = saved_copy(editor, chart)
    second = add_note(editor, 1, 3)
    outside = ours.read_bytes().rstrip() + f"\r\n64,192,{at(46)},1,0,0:0:0:0:\r\n".encode()
    ours.write_bytes(outside)
    if reload:
        editor.page.reload()
        expect(editor.page.locator(".notices")).to_contain_text("changed on disk")
    copy = saved_copy(editor, chart, ours)
    editor.expect_toast("had changed on disk")
    assert ours.read_bytes() == outside
    assert notes_in(copy) == [first, second, *notes_in(chart)]


def test_unsaved_work_survives_a_reload_and_a_restart(editor, home, songs, human):
    with running_daemon(home, songs) as daemon:
        undone = add_note(editor.open(daemon, human), 0, 1)
        editor.page.reload()
        expect(editor.button("Save as new difficulty")).to_be_enabled()
        assert undone in editor.draft()
        editor.press("Control+z")
        first = add_note(editor, 0, 0)
    expect(editor.page.locator("#offline")).to_be_visible()
    second = add_note(editor, 1, 2)
    editor.press("Control+s")
    editor.expect_toast("isn't running")
    with running_daemon(home, songs):
        expect(editor.page.locator("#offline")).to_be_hidden()
        editor.page.reload()
        expect(editor.button("Save as new difficulty")).to_be_enabled()
        assert notes_in(saved_copy(editor, human)) == [first, second, *notes_in(human)]


def test_two_tabs_share_their_edits(editor, context, served, chart):
    other = Editor(context).open(served, chart)
    first = add_note(editor.open(served, chart), 0, 0)
    expect(other.button("Save as new difficulty")).to_be_enabled()
    second = add_note(other, 1, 1)
    assert other.draft() == [first, second, *notes_in(chart)]


@pytest.mark.skipif(sys.platform == "darwin", reason="would write to the real Downloads folder")
def test_the_export_holds_unsaved_notes(editor, served, chart):
    note = add_note(editor.open(served, chart), 0, 0)
    editor.button("Export .osz").click()
    editor.expect_toast("Exported to")
    (exported,) = (served.songs.parent / "Downloads").glob("*Test Song*.osz")
    with zipfile.ZipFile(exported) as archive:
        (name,) = [name for name in archive.namelist() if name.endswith(".osu")]
        assert "audio.mp3" in archive.namelist()
        assert tuple(Beatmap.parse(archive.read(name)).notes.columns[:, 0]) == note


def test_the_library_finds_a_set_and_shows_its_markup_as_text(editor, served, chart):
    markup = "<img src=x onerror=alert(1)><b id=bold>Zebra</b>"
    make_mapset(served.songs / "markup & co #1", title=markup, version=markup)
    page = editor.open(served).page
    page.get_by_role("searchbox").fill("zebra")
    expect(page.locator("button.set b")).to_have_text([markup])
    editor.press("Enter")
    expect(page.locator(".hero h1")).to_have_text(markup)
    assert page.locator("#bold").count() == 0
    page.locator("a.chart-row").press("Enter")
    expect(page.locator(".top h1")).to_have_text(markup)
    assert markup in page.title()
    assert page.locator("#bold").count() == 0


def test_the_token_is_in_no_address_and_without_it_nothing_opens(editor, browser, served, chart):
    asked = []
    editor.page.on("request", lambda request: asked.append(request.url))
    with editor.page.expect_response("**/media/audio?*") as audio:
        editor.open(served, chart)
    assert audio.value.ok
    assert all(url.startswith(f"http://127.0.0.1:{served.port}/") for url in asked)
    assert not any(served.token in url for url in [*asked, editor.address])
    assert "token=" not in editor.page.url
    for address in (editor.page.url, editor.address):
        with browser.new_context() as elsewhere:
            stranger = elsewhere.new_page()
            stranger.goto(address)
            expect(stranger.locator("h1")).to_have_text("Open the editor from Lanesmith")


def test_charts_that_cannot_be_edited_say_why(editor, served, tmp_path):
    folder = make_mapset(tmp_path / "standard", mode=0)
    for name, cause in ((HUMAN_CHART, "not an osu!mania"), ("gone.osu", "gone.osu")):
        editor.open(served, folder / name, ".message a")
        expect(editor.page.locator(".message")).to_contain_text(cause)
