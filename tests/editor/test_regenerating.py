"""Whatever runs the models, against a real daemon and the shipped weights."""

import json

from playwright.sync_api import expect

from lanesmith_osu.beatmap import Beatmap
from tests.editor.browser import at, notes_in
from tests.helpers import HUMAN_CHART, make_mapset


def record_requests(editor):
    """Gives a function from a method's name to the params that it was last sent with."""
    sent = []
    editor.page.on("websocket", lambda socket: socket.on("framesent", lambda f: sent.append(f)))
    return lambda method: [m for m in map(json.loads, sent) if m["method"] == method][-1]["params"]


def wait_for_takes(editor):
    expect(editor.page.locator(".candidate:visible")).to_have_count(4)


def outside(notes, start, end):
    return [note for note in notes if not start <= note[0] < end]


def test_a_section_is_selected_regenerated_compared_kept_undone_and_saved(editor, served, chart):
    original, before = notes_in(chart), chart.read_bytes()
    editor.open(served, chart)
    editor.press("-", "-", "-", "-", "-")
    editor.drag(editor.point(4, at(2), 1, at(4)), editor.point(4, at(2), 1, at(10)))
    expect(editor.page.get_by_role("textbox", name="To")).to_have_value(f"0:{at(10) / 1000:06.3f}")
    editor.press("h")
    wait_for_takes(editor)
    pressed = editor.page.locator('.candidate[aria-pressed="true"] b')
    editor.press("ArrowLeft")
    expect(pressed).to_have_text("Original")
    editor.press("Delete")
    editor.expect_toast("Keep a candidate or discard")
    editor.press("ArrowLeft")
    expect(pressed).to_have_text("Take 3")
    assert list(chart.parent.glob("*.osu")) == [chart]

    editor.press("Enter")
    kept = editor.draft()
    assert kept != original
    assert outside(kept, at(4), at(10)) == outside(original, at(4), at(10))
    editor.press("Control+z")
    assert editor.draft() == original
    editor.press("Control+y", "Control+s")
    expect(editor.button("Saved")).to_be_visible()
    (copy,) = set(chart.parent.glob("*.osu")) - {chart}
    assert (notes_in(copy), chart.read_bytes()) == (kept, before)


def test_locked_notes_and_other_lanes_survive_a_fade_to_another_style(editor, served, chart):
    original, last_sent = notes_in(chart), record_requests(editor)
    editor.open(served, chart).select(at(8), at(12))
    editor.press("l")
    editor.select(at(8), at(32))
    editor.button("Lane 1").click()
    editor.page.get_by_label("Mix with").select_option("chordjack")
    editor.button("Fade into it").click()
    editor.button("Regenerate").click()
    wait_for_takes(editor)
    editor.button("Keep").click()
    assert last_sent("regenerate_section")["fade"]["to"] == {"blend": [{"preset": "chordjack"}]}
    kept = editor.draft()
    assert kept != original
    assert {note for note in original if at(8) <= note[0] < at(12)} <= set(kept)
    assert [note for note in kept if note[2] == 0] == [note for note in original if note[2] == 0]


def test_notes_follow_a_drawn_curve(editor, served, chart):
    original = notes_in(chart)
    editor.open(served, chart).wait_for_song()
    editor.button("Holds").click()
    editor.button("Draw").click()
    box = editor.page.locator(".overview").bounding_box()
    editor.drag(*[(box["x"] + box["width"] * share, box["y"] + 18) for share in (0.4, 0.7)])
    editor.press("f")
    wait_for_takes(editor)
    editor.press("Enter")
    drawn = [note for note in editor.draft() if 8_000 < note[0] < 13_000]
    assert sum(end > start for start, end, _ in drawn) / len(drawn) > 0.5
    assert outside(editor.draft(), 5_000, 16_000) == outside(original, 5_000, 16_000)


def test_an_unfinished_chart_is_completed_like_another_map(editor, served, tmp_path):
    example = make_mapset(served.songs / "example", title="Quagga") / HUMAN_CHART
    chart = make_mapset(tmp_path / "unfinished", until_ms=6_000) / HUMAN_CHART
    last_sent = record_requests(editor)
    page = editor.open(served, chart).page
    page.get_by_role("combobox", name="Style").select_option("pick")
    page.get_by_role("searchbox").fill("quagga")
    page.locator("button.set", has_text="Quagga").click()
    page.locator("button.chart-row").click()
    editor.button("Fill the gaps").click()
    wait_for_takes(editor)
    editor.button("Keep").click()
    assert last_sent("complete")["blend"] == [{"like": str(example)}]
    assert set(notes_in(chart)) < set(editor.draft())
    assert editor.draft()[-1][0] > 14_000


def test_a_translation_opens_in_its_new_key_count(editor, served, chart):
    editor.open(served, chart).button("Translate…").click()
    editor.button("6K").click()
    editor.button("Translate").click()
    expect(editor.page.locator(".facts .tag").first).to_have_text("6K")
    (made,) = set(chart.parent.glob("*.osu")) - {chart}
    assert Beatmap.read(made).keys == 6


def test_the_library_generates_what_the_form_says(editor, served, chart):
    editor.open(served, chart.parent)
    for name in ("7K", "1.5 stars", "3.5 stars", "4.5 stars"):
        editor.button(name).click()
    editor.button("Generate").click()
    expect(editor.page.locator(".chart-row .fresh")).to_have_count(2)
    made = [Beatmap.read(path) for path in set(chart.parent.glob("*.osu")) - {chart}]
    assert sorted(beatmap.keys for beatmap in made) == [4, 7]
    assert all(abs(beatmap.stars - 2.5) < 0.5 for beatmap in made)
