"""Whatever runs the models, against a real daemon and the shipped weights."""

import pytest
from playwright.sync_api import expect

from lanesmith_osu.beatmap import Beatmap
from tests.editor.browser import at, notes_in
from tests.helpers import HUMAN_CHART, make_mapset


def outside(notes, start, end):
    return [note for note in notes if not start <= note[0] < end]


def test_a_section_is_selected_regenerated_compared_kept_undone_and_saved(editor, served, chart):
    original, before = notes_in(chart), chart.read_bytes()
    editor.open(served, chart)
    editor.press("-", "-", "-", "-", "-")
    editor.drag(editor.point(4, at(2), 1, at(4)), editor.point(4, at(2), 1, at(10)))
    expect(editor.page.get_by_role("textbox", name="To")).to_have_value(f"0:{at(10) / 1000:06.3f}")
    editor.press("h")
    editor.wait_for_takes()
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
    original, last_sent = notes_in(chart), editor.record_requests()
    editor.open(served, chart).select(at(8), at(12))
    editor.press("l")
    editor.select(at(8), at(32))
    editor.button("Lane 1").click()
    editor.page.get_by_label("Mix with").select_option("chordjack")
    editor.button("Fade into it").click()
    editor.button("Regenerate").click()
    editor.wait_for_takes()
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
    editor.wait_for_takes()
    editor.press("Enter")
    drawn = [note for note in editor.draft() if 8_000 < note[0] < 13_000]
    assert sum(end > start for start, end, _ in drawn) / len(drawn) > 0.5
    assert outside(editor.draft(), 5_000, 16_000) == outside(original, 5_000, 16_000)


def test_an_unfinished_chart_is_completed_like_another_map(editor, served, tmp_path):
    example = make_mapset(served.songs / "example", title="Quagga") / HUMAN_CHART
    chart = make_mapset(tmp_path / "unfinished", until_ms=6_000) / HUMAN_CHART
    last_sent = editor.record_requests()
    page = editor.open(served, chart).page
    page.get_by_role("combobox", name="Style").select_option("pick")
    page.get_by_role("searchbox").fill("quagga")
    page.locator("button.set", has_text="Quagga").click()
    page.locator("button.chart-row").click()
    editor.button("Fill the gaps").click()
    editor.wait_for_takes()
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


def test_a_rate_alone_keeps_the_notes(editor, served, chart):
    editor.open(served, chart).button("Translate…").click()
    editor.page.get_by_label("Rate", exact=True).fill("1.5")
    editor.page.get_by_label("OD", exact=True).fill("9")
    editor.button("Translate").click()
    expect(editor.page.get_by_text("(Lanesmith 1.5x)").first).to_be_visible()
    (made,) = map(Beatmap.read, set(chart.parent.glob("*.osu")) - {chart})
    assert (made.notes.lane == Beatmap.read(chart).notes.lane).all()
    assert made.fields["OverallDifficulty"] == "9"


def test_the_library_generates_what_the_form_says(editor, served, chart):
    editor.open(served, chart.parent)
    for name in ("7K", "1.5 stars", "3.5 stars", "4.5 stars"):
        editor.button(name).click()
    for summary in ("Fine-tune", "Rate, OD, HP and hit sounds"):
        editor.page.get_by_text(summary).click()
    editor.button("Drums").click()
    editor.page.get_by_label("HP", exact=True).fill("4")
    editor.button("Generate").click()
    expect(editor.page.locator(".chart-row .fresh")).to_have_count(2)
    made = [Beatmap.read(path) for path in set(chart.parent.glob("*.osu")) - {chart}]
    assert sorted(beatmap.keys for beatmap in made) == [4, 7]
    assert all("follow=drums hp=4" in beatmap.tags for beatmap in made)
    assert all(abs(beatmap.stars - 2.5) < 0.5 for beatmap in made)


def ramp(editor, curve, beats, value):
    editor.select(*map(at, beats))
    editor.button(curve).click()
    editor.button("Ramp…").click()
    for end in ("From", "To"):
        editor.page.get_by_role("spinbutton", name=end).fill(str(value))
    editor.press("Enter")


def test_each_stroke_rewrites_only_its_own_bars_and_only_with_its_curve(editor, served, chart):
    original, last_sent = notes_in(chart), editor.record_requests()
    editor.open(served, chart).wait_for_song()
    ramp(editor, "Difficulty", (4, 12), 3.5)
    ramp(editor, "Jacks", (16, 20), 50)
    ramp(editor, "Holds", (32, 40), 90)
    editor.button("Erase").click()
    box = editor.page.locator(".overview").bounding_box()
    editor.page.mouse.click(box["x"] + 44 + (box["width"] - 60) * at(18) / 20_000, box["y"] + 30)
    editor.select(at(24), at(28))
    editor.press("r")
    editor.wait_for_takes()
    editor.press("Enter", "Control+z")
    editor.page.reload()

    editor.button("Follow curves").click()
    editor.wait_for_takes()
    assert [each["channel"] for each in last_sent("regenerate_section")["strokes"]] == [
        "stars",
        "ln",
    ]
    editor.press("Enter")
    kept = editor.draft()
    untouched = [
        outside(outside(notes, at(4), at(12)), at(32), at(40)) for notes in (kept, original)
    ]
    assert untouched[0] == untouched[1]
    harder, held = (
        [end > start for start, end, _ in kept if at(low) <= start < at(high)]
        for low, high in ((4, 12), (32, 40))
    )
    assert len(harder) > len(original) - len(outside(original, at(4), at(12)))
    assert sum(harder) / len(harder) < 0.5 < sum(held) / len(held)
    expect(editor.button("Follow curves")).to_be_hidden()


def test_enter_keeps_a_take_after_a_ramp(editor, served, chart):
    editor.open(served, chart).wait_for_song()
    ramp(editor, "Difficulty", (8, 16), 3.5)
    editor.press("f")
    editor.wait_for_takes()
    editor.press("Enter")
    editor.expect_toast("Kept")


@pytest.mark.parametrize("action", ["Fill the gaps", "Continue from here"])
def test_lanes_that_are_switched_off_get_no_notes(editor, served, tmp_path, action):
    chart = make_mapset(tmp_path / "unfinished", until_ms=6_000) / HUMAN_CHART
    editor.open(served, chart).wait_for_song()
    editor.button("Lane 1").click()
    editor.button("Lane 2").click()
    editor.drag(editor.point(4, at(2), 1, at(2)), editor.point(4, at(2), 1, at(4)))
    editor.press("Escape", "End")
    editor.button(action).click()
    editor.wait_for_takes()
    editor.press("Enter")
    assert {lane for *_, lane in set(editor.draft()) ^ set(notes_in(chart))} == {2, 3}


def test_an_end_before_the_start_is_refused(editor, served, chart):
    editor.open(served, chart).select(8_000, 12_000)
    editor.select(8_000, 5_000)
    editor.expect_toast("To must come after From")
    expect(editor.page.get_by_role("textbox", name="To")).to_have_value("0:12.000")


def test_takes_outlive_a_reload_and_show_the_sections_stars(editor, served, chart):
    sparse = [line for line in chart.read_text().splitlines() if line.count(",") != 5]
    dense = (f"{64 + 128 * (n % 4)},192,{at(24 + n / 8)},1,0" for n in range(128))
    chart.write_text("\n".join([*sparse, *(f"64,192,{at(n)},1,0" for n in range(4, 16)), *dense]))
    editor.open(served, chart).select(at(4), at(16))
    editor.press("r")
    expect(editor.page.locator(".job:visible, .candidate:visible").first).to_be_visible()
    editor.page.reload()
    editor.wait_for_takes()
    whole, *sections = (
        float(text.removeprefix("★"))
        for text in editor.page.locator(".facts .stars, .candidate .stars").all_inner_texts()
    )
    assert 0 < min(sections) <= max(sections) < whole - 0.5


def test_the_second_half_of_a_double_click_presses_no_other_button(editor, served, chart):
    editor.open(served, chart).select(at(8), at(16))
    editor.press("r")
    editor.wait_for_takes()
    mouse = editor.page.mouse
    editor.button("Keep").click()
    editor.button("Regenerate").hover()
    mouse.down(click_count=2)
    mouse.up(click_count=2)
    editor.press("Control+z")  # refused while a job runs or takes are shown
    assert editor.draft() == notes_in(chart)
