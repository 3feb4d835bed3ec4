"""Test-play, with presses timed from the song that the page really plays."""

import pytest
from playwright.sync_api import expect

from tests.editor.browser import SPY, at, notes_in
from tests.helpers import HUMAN_CHART, make_mapset

# Each event has its exact moment as its stamp and is sent early, so load changes nothing.
PERFORM = """async (events) => {
  const pause = () => new Promise((resolve) => setTimeout(resolve, 10));
  const { context, rate, zero } = window.song;
  while (!context.getOutputTimestamp().contextTime) await pause();
  for (const [time, type, code] of events) {
    const moment = () => {
      const { contextTime, performanceTime } = context.getOutputTimestamp();
      return performanceTime + (zero - contextTime) * 1000 + time / rate;
    };
    while (performance.now() < moment() - 400) await pause();
    const event = new KeyboardEvent(type, { code, bubbles: true, cancelable: true });
    Object.defineProperty(event, "timeStamp", { value: moment() });
    document.activeElement.dispatchEvent(event);
  }
}"""


def open_with_song(editor, served, chart):
    editor.page.add_init_script(SPY)
    editor.open(served, chart).wait_for_song()


def perform(editor, notes, errors, codes):
    """Plays each note `errors` ms late, or not at all for None. Gives the result card's figures."""
    events = []
    for (start, end, lane), error in zip(notes, errors, strict=True):
        if error is not None:
            up = end + error if end > start else start + error + 30
            events += [(start + error, "keydown", codes[lane]), (up, "keyup", codes[lane])]
    editor.press("t")
    editor.page.evaluate(PERFORM, sorted(events))
    card = editor.page.locator(".results")
    expect(card).to_be_visible()
    counts = [int(text) for text in card.locator(".tally b").all_inner_texts()]
    return counts, card.locator(".accuracy").inner_text()


def test_a_scripted_play_gets_its_known_score(editor, served, chart):
    open_with_song(editor, served, chart)
    editor.select(at(2), at(6))
    notes = [note for note in notes_in(chart) if note[0] < at(6)]
    assert [end > start for start, end, _ in notes] == [False] * 3 + [True] + [False] * 6
    # At OD 8 the windows are 16, 40, 73, 103 and 127 ms. The hold counts twice.
    errors = [0, 0, 28, 0, -28, 57, -88, None, 115, 0]
    counts, accuracy = perform(editor, notes, errors, ["KeyD", "KeyF", "KeyJ", "KeyK"])
    assert counts[:6] == [5, 2, 1, 1, 1, 1]
    assert counts[6] in (8, 9, 10)  # the best combo
    assert accuracy == "73.77%"  # (5 * 305 + 2 * 300 + 200 + 100 + 50) / (11 * 305)
    editor.press("Escape")
    expect(editor.page.locator(".play")).to_have_count(0)


def test_rebound_keys_offset_and_rate_hold_in_9k(editor, served, tmp_path):
    chart = make_mapset(tmp_path / "nine", keys=9) / HUMAN_CHART
    open_with_song(editor, served, chart)
    editor.button("Test-play settings").click()
    editor.button("Lane 1: A").click()
    editor.press(*[f"Digit{digit}" for digit in range(1, 10)])
    editor.page.get_by_role("slider", name="Offset").fill("80")
    editor.page.reload()
    editor.wait_for_song()
    expect(editor.button("Saved")).to_be_visible()  # the digits were not taken for edits
    editor.select(at(2), at(4))
    editor.press(",", ",")
    notes = [note for note in notes_in(chart) if note[0] < at(4)]
    # At half speed, 80 real milliseconds are 40 of the chart's.
    counts, accuracy = perform(editor, notes, [40] * 5, [f"Digit{n}" for n in range(1, 10)])
    assert (counts, accuracy) == ([6, 0, 0, 0, 0, 0, 6], "100.00%")


@pytest.mark.parametrize("slower", [0, 1])
def test_hit_sounds_fall_on_the_notes(editor, served, chart, slower):
    open_with_song(editor, served, chart)
    editor.press(*[","] * slower, "Space")
    editor.page.wait_for_function("() => window.clicks?.length >= 4")
    times = editor.page.evaluate("clicks.map((when) => (when - song.zero) * song.rate * 1000)")
    assert editor.page.evaluate("song.rate") == [1, 0.75][slower]
    assert {round(time, 1) for time in times} <= {note[0] for note in notes_in(chart)}


def test_a_section_that_was_just_selected_is_what_gets_played(editor, served, chart):
    open_with_song(editor, served, chart)
    editor.drag(editor.point(4, at(2), 1, at(4)), editor.point(4, at(2), 1, at(5)))
    notes = [note for note in notes_in(chart) if at(4) <= note[0] < at(5)]
    counts, _ = perform(editor, notes, [0] * len(notes), ["KeyD", "KeyF", "KeyJ", "KeyK"])
    assert (sum(counts[:5]), counts[5]) == (3, 0)
