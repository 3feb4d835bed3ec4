"""The page's logic, run in Chromium without a daemon."""

import pytest

from lanesmith.editor import STATIC_DIR

ORIGIN = "http://editor.invalid"  # every request is answered below; none leaves the browser
MODULES = ("timing", "notes", "document", "judge", "edits", "drafts", "preferences", "drawing")
PERFECT, GREAT, GOOD, OK, MEH, MISS = range(6)


@pytest.fixture(scope="module")
def run(browser):
    """Evaluates JavaScript with the model's exports as globals. Files come straight from disk."""
    page = browser.new_page()
    page.route("**/*", lambda route: route.fulfill(content_type="text/html", body=""))
    page.route(
        "**/*.js",
        lambda route: route.fulfill(path=STATIC_DIR / route.request.url.removeprefix(f"{ORIGIN}/")),
    )
    page.goto(ORIGIN)
    for module in MODULES:
        page.evaluate(
            f"import('/model/{module}.js').then((all) => void Object.assign(window, all))"
        )
    return page.evaluate


@pytest.fixture
def play(run):
    """Judges presses of (down, up) in lane 0 at OD 8. Gives the judgements' counts and combo."""

    def judged(notes, presses, rate=1):
        counts, combo = run(
            """([notes, presses, rate]) => {
                const judge = new Judge(unpack(notes.map((note) => [...note, 0])), 4, 8, rate);
                for (const [down, up] of presses) judge.press(0, down), judge.release(0, up);
                judge.advance(1e6);
                return [judge.counts, judge.bestCombo];
            }""",
            [[list(note) for note in notes], [list(press) for press in presses], rate],
        )
        return [grade for grade, count in enumerate(counts) for _ in range(count)], combo

    return judged


def test_hit_windows_follow_od(run):
    assert run("[0, 5, 8, 10].map(hitWindows)") == [
        [22.5, 64.5, 97.5, 127.5, 151.5, 188.5],
        [19.5, 49.5, 82.5, 112.5, 136.5, 173.5],
        [16.5, 40.5, 73.5, 103.5, 127.5, 164.5],
        [13.5, 34.5, 67.5, 97.5, 121.5, 158.5],
    ]


@pytest.mark.parametrize(
    ("error", "grade"),
    [(16, PERFECT), (-17, GREAT), (41, GOOD), (-74, OK), (127, MEH), (128, MISS), (-160, MISS)],
)
def test_a_tap_is_judged_by_its_error(play, error, grade):
    assert play([(1000, 1000)], [(1000 + error, 1200)])[0] == [grade]


def test_a_far_too_early_press_costs_nothing(play):
    assert play([(1000, 1000)], [(800, 820), (1000, 1020)]) == ([PERFECT], 1)


def test_windows_stay_as_long_in_real_time_at_a_slower_rate(play):
    assert play([(1000, 1000)], [(1015, 1050)], rate=0.5)[0] == [GREAT]


def test_a_skipped_jack_note_does_not_take_the_next_ones_press(play):
    assert play([(1000, 1000), (1100, 1100)], [(1105, 1120)])[0] == [PERFECT, MISS]


@pytest.mark.parametrize(
    ("presses", "grades", "combo"),
    [
        ([(1000, 2024)], [PERFECT, PERFECT], 2),  # a release gets half as much again
        ([(1000, 1500)], [PERFECT, MISS], 1),
        ([(1000, 1500), (1600, 2000)], [PERFECT, MEH], 1),
        ([(1500, 2000)], [MEH, MISS], 1),
        ([(1000, 2500)], [PERFECT, MISS], 1),
        ([], [MISS, MISS], 0),
    ],
)
def test_a_hold_is_judged_at_both_ends(play, presses, grades, combo):
    assert play([(1000, 2000)], presses) == (grades, combo)


def test_default_keys_are_the_games(run):
    assert run(
        "[4, 5, 6, 7, 8, 9].map((keys) => defaultBindings(keys).map(keyName).join(' '))"
    ) == [
        "D F J K",
        "D F Space J K",
        "S D F J K L",
        "S D F Space J K L",
        "A S D F J K L ;",
        "A S D F Space J K L ;",
    ]


def test_stepping_visits_every_tick_across_a_fractional_red_line(run):
    timing = "new Timing([[0, 1000 / 3, 4], [750.6, 400, 4]])"
    ticks = [0, 166, 333, 500, 666, 750, 950, 1150]
    assert run(f"[0, 1, 2, 3, 4, 5, 6, 7].map((count) => {timing}.step(0, 2, count))") == ticks
    assert run(f"[7, 6, 5, 4, 3, 2, 1, 0].map((count) => {timing}.step(1150, 2, -count))") == ticks
    assert run(f"[160, 700, 720, 751].map((time) => {timing}.snap(time, 2))") == [
        166,
        666,
        750,
        750,
    ]
    assert run(f"[333, 166, 111, 750, 850, 12].map((t) => {timing}.divisorOf(t))") == [
        1,
        2,
        3,
        1,
        4,
        0,
    ]


def test_absurd_tempos_draw_few_lines(run):
    assert run("[...new Timing([[0, 6, 4]]).ticks(0, 10000, 16, 100)].length") == 0


def test_notes_moved_many_times_stay_on_their_ticks(run):
    moved = run(
        """() => {
            const timing = new Timing([[0, 1000 / 3, 4]]);
            let notes = unpack([[0, 0, 0], [83, 166, 1]]);
            for (let count = 0; count < 12; count++) {
                notes = moved(timing, notes, 0, notes[0].start, timing.step(notes[0].start, 4, 1));
            }
            return pack(notes);
        }"""
    )
    assert moved == [[1000, 1000, 0], [1083, 1166, 1]]


def test_a_note_that_is_1_ms_off_counts_as_on_its_tick(run):
    timing = "new Timing([[0, 400, 4], [2000, 300, 4]])"
    steps = f"[999, 1001, 1999, 2001].map((t) => [-1, 1].map((n) => {timing}.step(t, 4, n)))"
    assert run(steps) == [[900, 1100]] * 2 + [[1900, 2075]] * 2


def test_notes_moved_across_a_tempo_change_keep_their_beats(run):
    assert run(
        """() => {
            const timing = new Timing([[0, 400, 4], [800, 300, 4]]);
            const notes = unpack([[400, 400, 0], [533, 700, 1], [601, 601, 2], [875, 875, 3]]);
            const there = moved(timing, notes, 0, 400, 800);
            return [pack(there), pack(moved(timing, there, 0, 800, 400))];
        }"""
    ) == [
        [[800, 800, 0], [900, 1025, 1], [950, 950, 2], [1175, 1175, 3]],
        [[400, 400, 0], [533, 700, 1], [600, 600, 2], [875, 875, 3]],
    ]


def test_only_neighbouring_bars_make_a_stroke_and_erasing_splits_one(run):
    assert run(
        """() => {
            const bars = [0, 1, 2, 5].map((bar) => [bar * 1000, bar * 1000 + 1000, 3]);
            const drawing = drawnOver({}, "stars", bars);
            return [drawing, erased(drawing, 1500, 1500)].map((each) =>
                strokesOf(each).map(({ points }) => points.map(([time]) => time)));
        }"""
    ) == [[[500, 1500, 2500], [5500]], [[500], [2500], [5500]]]


def test_times_are_read_as_people_write_them(run):
    texts = ["1:23.456", "83,4", "01:23:456 (83456|2) - ", "soon"]
    assert run("(texts) => texts.map((text) => parseTime(text) || null)", texts) == [
        83456,
        83400,
        83456,
        None,
    ]


def test_a_long_hold_is_found_from_its_middle(run):
    notes = [[0, 9000, 0], [100, 100, 1], [5000, 5000, 1], [7000, 7000, 1]]
    found = run("(notes) => pack(touching(unpack(notes), 4000, 6000))", notes)
    assert found == [notes[0], notes[2]]


@pytest.mark.parametrize(
    "note", [[500, 500, 0], [0, 100, 0], [99, 99, 0], [801, 801, 0], [900, 900, 4], [-5, -5, 1]]
)
def test_an_impossible_note_is_refused_and_changes_nothing(run, note):
    assert run(
        """(note) => {
            const chart = new ChartDocument(4, unpack([[100, 800, 0]]));
            try {
                chart.edit("Add", [], unpack([note]));
            } catch (error) {
                return [error instanceof Refused, pack(chart.notes), chart.done.length];
            }
        }""",
        note,
    ) == [True, [[100, 800, 0]], 0]


def test_history_and_locks_survive_storing_even_with_stacked_notes(run):
    stacked = [[100, 100, 0], [100, 100, 0], [200, 200, 1]]
    assert run(
        """(stacked) => {
            const chart = new ChartDocument(4, unpack(stacked));
            chart.edit("Delete", [chart.notes[0]], []);
            chart.edit("Lock", [chart.notes[1]], [{ ...chart.notes[1], locked: true }]);
            chart.replace("Regenerate", unpack([[200, 200, 1], [300, 400, 2]]));
            const again = new ChartDocument(4, []);
            again.restore(JSON.parse(JSON.stringify(chart.store(100))));
            const states = [packWhole(again.notes)];
            while (again.undo());
            states.push(packWhole(again.notes));
            while (again.redo());
            return [...states, packWhole(again.notes)];
        }""",
        stacked,
    ) == [[[200, 200, 1, 1], [300, 400, 2]], stacked, [[200, 200, 1, 1], [300, 400, 2]]]


def test_full_storage_drops_saved_charts_drafts_and_never_unsaved_work(run):
    assert run(
        """() => {
            const chart = new ChartDocument(4, []);
            const large = "x".repeat(2e6);
            const kept = [["a", true], ["b", false], ["c", true], ["d", true]].map(
                ([path, unsaved]) => writeDraft(path, { unsaved, large }, chart));
            return [kept, allDrafts().map((draft) => draft.path).sort()];
        }"""
    ) == [[True, True, True, False], ["a", "c"]]
