"""The page's logic, run in Chromium without a daemon."""

import pytest

from lanesmith.editor import STATIC_DIR

ORIGIN = "http://editor.invalid"  # every request is answered below; none leaves the browser
MODULES = ("timing", "notes", "document", "judge", "edits", "drafts", "preferences")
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
                notes = moved(timing, notes, 0, timing.step(notes[0].start, 4, 1) - notes[0].start);
            }
            return pack(notes);
        }"""
    )
    assert moved == [[1000, 1000, 0], [1083, 1166, 1]]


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


@pytest.mark.parametrize("note", [[500, 500, 0], [0, 100, 0], [900, 900, 4], [-5, -5, 1]])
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
            const states = [packWithLocks(again.notes)];
            while (again.undo());
            states.push(packWithLocks(again.notes));
            while (again.redo());
            return [...states, packWithLocks(again.notes)];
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
