"""The library: sets that follow the disk, new songs, jobs, and the page's layout."""

import base64
import io
import shutil
import zipfile

import pytest
from playwright.sync_api import expect

from lanesmith_osu.beatmap import Beatmap
from lanesmith_protocol.address import Address
from lanesmith_protocol.client import Client
from tests.daemon.waiting import wait_until
from tests.editor.browser import SPY, add_note
from tests.helpers import HUMAN_CHART, human_chart, make_mapset, running_daemon, song_bytes

DROP = """([name, data]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture
def set_settings(served):
    with Client(Address(served.port, served.token)) as client:
        yield lambda **changes: client.call("set_settings", {"changes": changes})
        client.call("set_settings", {"changes": dict.fromkeys(["preset", "difficulties"])})


def generate_one(editor):
    for stars in (1.5, 3.5, 4.5):
        editor.button(f"{stars} stars").click()
    editor.button("Generate").click()


def ours(folder):
    return [chart for chart in map(Beatmap.read, folder.glob("*.osu")) if chart.is_generated]


def test_a_difficulty_is_made_once_then_undone_redone_and_removed(editor, served, chart):
    page = editor.open(served, chart.parent).page
    rows = page.locator("a.chart-row")
    page.get_by_label("Seed").fill("1")
    generate_one(editor)
    editor.expect_toast("Made 1 difficulty")
    expect(rows).to_have_count(2)
    (made,) = ours(chart.parent)
    editor.button("Generate").click()
    editor.expect_toast("Nothing was written")
    for name, count in (
        ("Undo: Generate", 1),
        ("Redo: Generate", 2),
        ("Remove Lanesmith", 1),
        ("Undo: Remove", 2),
    ):
        page.get_by_role("button", name=name).click()
        expect(rows).to_have_count(count)
    assert made.path.read_bytes() == made.data
    expect(editor.button("Remove Hard")).to_be_hidden()


def test_the_open_set_follows_the_disk(editor, served, tmp_path):
    folder = make_mapset(tmp_path / "outside of Songs")
    page = editor.open(served, folder).page
    expect(page.locator(".chart-row")).to_contain_text("Chords 2")
    name = "A difficulty whose name is a good deal longer than most of them are 4K Hard 3.5"
    (folder / "other.osu").write_text(human_chart(version=name))
    title = page.locator(".chart-row b", has_text=name)
    assert title.evaluate("(name) => name.scrollWidth <= name.clientWidth")
    (folder / "audio.mp3").unlink()
    expect(page.locator(".detail")).to_contain_text("'audio.mp3' is missing")
    expect(editor.button("Generate")).to_have_count(0)
    shutil.rmtree(folder)
    expect(page.locator(".detail")).to_contain_text("no such folder")


def test_an_unreadable_set_leaves_no_form_for_the_one_before(editor, served, chart):
    folder = make_mapset(served.songs / "doomed", title="Dodo")
    page = editor.open(served, chart.parent).page
    page.get_by_role("searchbox").fill("dodo")
    expect(page.locator("button.set b")).to_have_text(["Dodo"])
    row = page.locator("button.set").element_handle()
    (folder / HUMAN_CHART).write_text("spoilt")
    row.evaluate("(row) => row.click()")
    expect(page.locator(".detail")).to_contain_text("not an osu! beatmap")
    expect(editor.button("Generate")).to_have_count(0)


def test_enter_opens_the_first_match_of_what_was_just_typed(editor, served):
    for title in ("Aardvark", "Yak"):
        make_mapset(served.songs / title, title=title)
    page = editor.open(served).page
    for title in ("Aardvark", "Yak"):
        expect(page.locator("button.set", has_text=title)).to_be_attached()
    page.get_by_role("searchbox").evaluate(
        """(box) => {
            box.value = "yak";
            box.dispatchEvent(new Event("input"));
            box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
        }"""
    )
    expect(page.locator(".hero h1")).to_have_text("Yak")


def test_the_form_starts_from_the_settings_and_is_kept(editor, served, chart, set_settings):
    set_settings(preset="ln")
    page = editor.open(served, chart.parent).page
    expect(page.get_by_role("combobox", name="Style")).to_have_value("ln")
    page.get_by_role("combobox", name="Style").select_option("chordjack")
    editor.button("7K").click()
    page.locator("a.chart-row").click()
    page.get_by_role("link", name="Library").click()
    expect(page.get_by_role("combobox", name="Style")).to_have_value("chordjack")
    expect(editor.button("7K")).to_have_attribute("aria-pressed", "true")

    set_settings(difficulties=[{"keys": 5, "stars": 2, "preset": "ln"}])
    expect(page.locator(".detail")).to_contain_text("5K 2★ Long notes")
    editor.button("Generate").click()
    editor.expect_toast("Made 1")
    assert [(made.keys, "preset=ln" in made.tags) for made in ours(chart.parent)] == [(5, True)]


def test_a_song_is_picked_timed_by_ear_and_made_into_a_set(editor, served):
    editor.page.add_init_script(SPY)
    page = editor.open(served).page
    song = {"name": "Okapi <i>.mp3", "mimeType": "audio/mpeg", "buffer": song_bytes()}
    page.locator("input[type=file]").set_input_files(song)
    expect(page.get_by_label("BPM")).to_have_value("150")
    for name, value in (("Offset", "430"), ("BPM", "120")):
        page.get_by_label(name).fill(value)
        editor.press("Enter")
    editor.button("−5").click()
    editor.button("Metronome").click()
    page.wait_for_function("() => window.clicks?.length >= 3")
    clicks = page.evaluate("clicks.map((when) => (when - song.zero) * 1000)")
    assert {round(time) % 500 for time in clicks} == {425}
    before = set(served.songs.iterdir())
    generate_one(editor)
    expect(page.locator(".chart-row .fresh")).to_have_count(1)
    (folder,) = set(served.songs.iterdir()) - before
    (made,) = ours(folder)
    assert made.timing.reds[0][:2] == (425, 500)


def test_a_song_is_chosen_in_a_dropped_pack(editor, served):
    pack = io.BytesIO()
    with zipfile.ZipFile(pack, "w") as archive:
        for name in ("Ibex", "Lynx"):
            archive.writestr(f"{name}.mp3", song_bytes())
            text = human_chart(title=name, version=name).replace("audio.", f"{name}.")
            archive.writestr(f"{name}.osu", text)
    page = editor.open(served).page
    page.evaluate(DROP, ["notes.txt", "AAAA"])
    editor.expect_toast("notes.txt: not an .osz or a song")
    page.evaluate(DROP, ["pack.osz", base64.b64encode(pack.getvalue()).decode()])
    page.get_by_role("combobox", name="Song").select_option(label="Lynx (Lynx.mp3)")
    generate_one(editor)
    expect(page.locator(".hero h1")).to_have_text("Lynx")
    assert len(ours(next(served.songs.glob("*Lynx*")))) == 1
    assert not list(served.songs.glob("*Ibex*"))


@pytest.mark.parametrize("cancel", [False, True])
def test_a_job_outlives_the_page_and_shows_on_every_view(editor, served, chart, cancel):
    page = editor.open(served, chart.parent).page
    job = page.locator("#jobs .job", has_text="Test Song")
    # More work than any machine finishes meanwhile holds the page's job in the queue.
    many = [{"keys": 9, "stars": 1 + number / 10} for number in range(64)]
    params = {"source": str(chart), "difficulties": many, "out": str(served.home / "blocker")}
    with Client(Address(served.port, served.token)) as client:
        blocker = {"request": "generate", "params": params, "label": "Blocker"}
        blockers = [client.call("start_job", blocker) for _ in range(10)]
        try:
            generate_one(editor)
            expect(job).to_contain_text("Waiting")
            page.locator("a.chart-row").click()
            page.wait_for_selector(".editor")
            page.reload()
            expect(job).to_be_visible()
            if cancel:
                job.get_by_role("button", name="Cancel").click()
                expect(job).to_have_count(0)
        finally:
            for started in reversed(blockers):
                client.call("forget_job", started)
    expect(page.locator("#jobs .job")).to_have_count(0)
    assert len(ours(chart.parent)) == (not cancel)
    if not cancel:
        page.reload()
        page.locator(".toast", has_text="Made 1").first.get_by_role("link", name="Open").click()
        expect(page.locator(".chart-row .fresh")).to_have_count(1)


def test_the_songs_folder_must_exist_and_can_be_changed(editor, home, songs, tmp_path):
    with running_daemon(home, songs) as daemon:
        page = editor.open(daemon).page
        page.get_by_label("Folder", exact=True).fill(str(tmp_path / "nowhere"))
        editor.button("Use it").click()
        expect(page.get_by_role("alert")).to_contain_text("nowhere")
        for title in ("First", "Second"):
            make_mapset(tmp_path / title / "set", title=title)
            editor.button("Change the Songs folder").click()
            page.locator("dialog input").fill(str(tmp_path / title))
            editor.press("Enter")
            expect(page.locator(".hero h1")).to_have_text(title)


def test_opening_the_page_wakes_the_models(editor, served):
    with Client(Address(served.port, served.token)) as client:
        client.call("set_settings", {"changes": {"idle_minutes": 0.001}})
        wait_until(lambda: (state := client.call("status"))["device"] and not state["loaded"])
        client.call("set_settings", {"changes": {"idle_minutes": None}})
        editor.open(served)
        wait_until(lambda: client.call("status")["loaded"])


def test_a_chart_link_opens_in_a_new_tab(editor, context, served, chart):
    page = editor.open(served, chart.parent).page
    with context.expect_page() as opened:
        page.locator("a.chart-row").click(modifiers=["Control"])
    expect(opened.value.locator(".top h1")).to_have_text("Test Song")


def test_an_error_stays_until_it_is_dismissed(editor, served, chart):
    editor.page.clock.install()
    add_note(editor.open(served, chart), 0, 0)
    editor.wait_for_song()
    (chart.parent / "audio.mp3").unlink()
    editor.button("Export .osz").click()
    error = editor.page.locator("#messages .error")
    expect(error).to_contain_text("is missing")
    editor.page.clock.fast_forward(600_000)
    error.get_by_role("button", name="Dismiss").click()
    expect(error).to_have_count(0)


@pytest.mark.parametrize("size", [(640, 650), (960, 700), (1280, 720)])
def test_every_control_can_be_reached_and_no_message_covers_one(editor, served, chart, size):
    width, height = size
    editor.page.set_viewport_size({"width": width, "height": height})
    for target, awaited in ((chart.parent, ".columns"), (chart, ".editor")):
        page = editor.open(served, target, awaited).page
        page.evaluate("import('/ui/toasts.js').then(({ toast }) => toast('Oh no', 'error'))")
        assert (
            page.evaluate(
                """() => [...document.querySelectorAll("#view :is(button, select, input, a)")]
                .filter((control) => control.checkVisibility({ visibilityProperty: true }))
                .filter((control) => !control.disabled)
                .filter((control) => {
                    control.scrollIntoView({ block: "center" });
                    const { x, y, width, height, right } = control.getBoundingClientRect();
                    const top = document.elementFromPoint(x + width / 2, y + height / 2);
                    return right > innerWidth || !control.contains(top);
                })
                .map((control) => control.outerHTML)"""
            )
            == []
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".field-canvas").bounding_box()["height"] > 250
