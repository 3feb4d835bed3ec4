"""Drives the editor in headless Chromium. The tests, the benchmark and the screenshot use it."""

import json
import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from lanesmith.editor import editor_url
from lanesmith_osu.beatmap import Beatmap
from tests.helpers import SONG

EDGE = os.path.expandvars(r"%ProgramFiles(x86)%\Microsoft\Edge\Application\msedge.exe")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which(EDGE)
# The debugging address of a Chromium that runs already. Under Wine, it is Linux's.
RUNNING_CHROMIUM = os.environ.get("LANESMITH_TEST_CHROMIUM")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE_MS = 180_000  # a first job loads the models

# Notes when the song's first sample is due at the speakers, whatever the page's own clock says.
SPY = """
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when = 0, offset = 0) {
  const rate = this.playbackRate.value;
  const zero = when - offset / rate;
  if (this.buffer.duration > 1) window.song = { context: this.context, rate, zero };
  else (window.clicks ??= []).push(when);
  return start.call(this, when, offset);
};
"""


def at(beats):
    """The time of a beat of the made-up song."""
    (red,) = SONG.timing.reds
    return int(red.time + beats * red.beat_length)


def notes_in(path):
    return [tuple(note) for note in Beatmap.read(path).notes.columns.T.tolist()]


@contextmanager
def launch():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        if RUNNING_CHROMIUM:
            browser = playwright.chromium.connect_over_cdp(RUNNING_CHROMIUM)
        else:
            browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        yield browser
        browser.close()


class Editor:
    """One tab. `errors` collects uncaught exceptions and breaches of the content policy."""

    def __init__(self, context):
        self.page = context.new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.page.on("console", self._hear)

    def _hear(self, message):
        if "Content Security Policy" in message.text:
            self.errors.append(message.text)

    def open(self, daemon, target=None, awaited=".editor, .library"):
        self.address = editor_url(daemon.port, daemon.token, target)
        self.page.goto(self.address)
        self.page.wait_for_selector(awaited)
        return self

    def wait_for_song(self):
        self.page.wait_for_selector('.overview[aria-busy="false"]')

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def expect_toast(self, text):
        expect(self.page.locator("#toasts")).to_contain_text(text)

    def select(self, start, end):
        """Types a section's times, which also puts the playhead at its start."""
        for name, ms in (("From", start), ("To", end)):
            field = self.page.get_by_role("textbox", name=name)
            field.fill(f"{ms / 1000:.3f}")
            field.press("Enter")
        self.page.locator(".field-canvas").focus()

    def record_requests(self):
        """Gives a function from a job's method to the params that it was last started with."""
        sent = []
        self.page.on("websocket", lambda socket: socket.on("framesent", lambda f: sent.append(f)))

        def last(method):
            params = (json.loads(frame)["params"] for frame in reversed(sent))
            return next(each["params"] for each in params if each.get("request") == method)

        return last

    def wait_for_takes(self):
        expect(self.page.locator(".candidate:visible")).to_have_count(4)

    def draft(self):
        """The notes as of the last edit, as (start, end, lane)."""
        stored = self.page.evaluate(
            """() => {
                const path = new URLSearchParams(location.hash.slice(1)).get("chart");
                return localStorage.getItem(`lanesmith.draft.1:${path}`);
            }"""
        )
        return [tuple(note[:3]) for note in json.loads(stored)["notes"]]

    def point(self, keys, playhead, lane, time):
        """Where on the page a lane and a time are drawn."""
        return self.page.evaluate(
            """async ([keys, playhead, lane, time]) => {
                const { layOutField } = await import("/draw/field.js");
                const box = document.querySelector(".field-canvas").getBoundingClientRect();
                const session = { chart: { keys }, transport: { time: () => playhead } };
                const lanes = layOutField(session, box.width, box.height);
                return [box.left + lanes.x(lane + 0.5), box.top + lanes.y(time)];
            }""",
            [keys, playhead, lane, time],
        )

    def drag(self, start, end):
        mouse = self.page.mouse
        mouse.move(*start)
        mouse.down()
        mouse.move(*end, steps=3)
        mouse.up()


def add_note(editor, beat, lane):
    """By keyboard, in the made-up chart's empty first two beats. Gives the note."""
    editor.select(at(beat), at(beat + 1))
    editor.press(f"Digit{lane + 1}")
    return (at(beat), at(beat), lane)


def saved_copy(editor, *known):
    editor.press("Control+s")
    expect(editor.button("Saved")).to_be_visible()
    (path,) = set(known[0].parent.glob("*.osu")) - set(known)
    return path
