"""The editor in Chromium, from a click to the page that shows its outcome."""

from functools import partial

from playwright.sync_api import expect

from benchmarks.clients import RATE, SECTION_MS, Case, Steps
from tests.editor.browser import Editor, launch

PATIENCE_MS = 900_000


def steps(case: Case) -> Steps:
    case.client.call("set_settings", {"changes": {"keys": [case.keys], "stars": [case.stars]}})
    with launch() as browser:
        editor = Editor(browser.new_context(viewport={"width": 1440, "height": 900}))
        editor.page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        yield from _in_the_library(editor, case)
        yield from _in_a_chart(editor, case)
        assert not editor.errors, editor.errors


def _in_the_library(editor: Editor, case: Case) -> Steps:
    page, rows = editor.page, editor.page.locator("a.chart-row")

    def click(name: str, more_rows: int) -> None:
        count = rows.count()
        page.get_by_role("button", name=name, exact=name == "Generate").first.click()
        expect(rows).to_have_count(count + more_rows)

    generate = partial(click, "Generate", 1)
    yield "read_set", partial(editor.open, case.client.address, case.folder, "a.chart-row")
    page.get_by_label("Seed").fill("1")
    yield "generate: mapset", generate
    page.get_by_label("Seed").fill("2")
    yield "generate: heard before", generate
    for summary in ("Fine-tune", "Rate, OD, HP"):
        page.locator("summary", has_text=summary).click()
    page.get_by_label("Strict").check()
    yield "generate: strict", generate
    page.get_by_label("Strict").uncheck()
    editor.button("Drums").click()
    yield "generate: follow", generate
    page.get_by_label("Rate", exact=True).fill(str(RATE))
    yield "generate: rate", generate
    newest = page.locator("a.chart-row", has_text=f"{RATE}x").locator("b").inner_text()
    yield "remove", partial(click, f"Remove {newest}", -1)
    yield "undo", partial(click, "Undo: Remove", 1)
    yield "redo", partial(click, "Redo: Remove", -1)


def _in_a_chart(editor: Editor, case: Case) -> Steps:
    page = editor.page

    def show() -> None:
        editor.open(case.client.address, case.chart, ".editor")

    def takes(button: str) -> None:
        editor.button(button).click()
        editor.wait_for_takes()

    def save() -> None:
        editor.press("Control+s")
        expect(editor.button("Saved")).to_be_visible()

    def translate() -> None:
        before = page.url
        editor.button("Translate").click()
        page.wait_for_url(lambda url: url != before)
        page.wait_for_selector(".editor")

    yield "inspect", show
    yield "the audio", editor.wait_for_song
    editor.select(*SECTION_MS)
    yield "regenerate: three takes", partial(takes, "Regenerate")
    editor.button("Keep").click()
    yield "save", save
    editor.select(case.half_ms, case.half_ms + 1000)
    yield "complete: three takes", partial(takes, "Continue from here")
    editor.button("Discard").click()
    dialog = page.locator("dialog")
    for name, choose in {
        "keys": editor.button(f"{case.other_keys}K").click,
        "stars": partial(dialog.get_by_label("Stars").fill, f"{case.other_stars:g}"),
        "rate": partial(dialog.get_by_label("Rate", exact=True).fill, str(RATE)),
    }.items():
        show()
        editor.wait_for_song()
        editor.button("Translate…").click()
        choose()
        yield f"translate: {name}", translate
        editor.wait_for_song()
