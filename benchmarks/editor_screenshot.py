"""Retakes the editor's pictures from the demo song: python -m benchmarks.editor_screenshot"""

import tempfile
from pathlib import Path

from playwright.sync_api import expect

from lanesmith.demo_song import DemoSong
from lanesmith_protocol.address import Address
from lanesmith_protocol.client import Client
from tests.editor.browser import Editor, launch
from tests.helpers import running_daemon

PICTURE = Path(__file__).parent.parent / "docs" / "images" / "editor.png"
SONG = DemoSong(seconds=100)


def main() -> None:
    (red,) = SONG.timing.reds
    with (
        tempfile.TemporaryDirectory() as scratch,
        running_daemon(Path(scratch, "home"), Path(scratch)) as daemon,
        Client(Address(daemon.port, daemon.token)) as client,
        launch() as browser,
    ):
        song = SONG.write(Path(scratch, "First Light.mp3"))
        request = {
            "source": str(song),
            "difficulties": [{"keys": 4, "stars": 3.5, "style": {"ln": 0.2}}],
            "bpm": 60_000 / red.beat_length,
            "offset_ms": red.time,
            "seed": 1,
        }
        (made,) = client.call("generate", request)["difficulties"]
        editor = Editor(browser.new_context(viewport={"width": 1440, "height": 900}))
        editor.open(daemon, Path(made["path"])).wait_for_song()
        editor.select(*(red.time + bar * red.meter * red.beat_length for bar in (20, 28)))
        editor.press("h")
        expect(editor.button("Keep")).to_be_visible()
        editor.page.wait_for_timeout(1000)  # for the take's curves
        editor.page.screenshot(path=PICTURE)

        editor.press("Escape")
        editor.page.set_viewport_size({"width": 1200, "height": 1500})
        editor.open(daemon, None, ".library")
        editor.page.locator("input[type=file]").set_input_files(song)
        expect(editor.page.get_by_label("BPM")).to_have_value("150")
        editor.page.get_by_label("Place in the song").fill("32000")
        editor.page.get_by_label("Place in the song").blur()
        for name in ("Fine-tune", "Rate, OD, HP"):
            editor.page.locator("summary", has_text=name).click()
        editor.page.locator(".single > .panel").screenshot(path=PICTURE.with_stem("editor-song"))
    print(PICTURE)


if __name__ == "__main__":
    main()
