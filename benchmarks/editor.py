"""The editor's frame times and round trips on a 10,000-note chart: python -m benchmarks.editor"""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from lanesmith.demo_song import DemoSong
from tests.editor.browser import Editor, at, launch
from tests.helpers import human_chart, running_daemon

NOTES, KEYS, SECONDS, FRAMES = 10_000, 7, 300, 200

FRAME_GAPS = """async (count) => {
  const stamps = [];
  while (stamps.length <= count) stamps.push(await new Promise(requestAnimationFrame));
  return stamps.slice(1).map((stamp, at) => stamp - stamps[at]);
}"""

# From a key press until the edit is stored, and until the daemon's measures of it are shown.
EDIT = """() => new Promise((resolve) => {
  const press = new KeyboardEvent("keydown", { key: "1", code: "Digit1", bubbles: true });
  const start = performance.now();
  document.activeElement.dispatchEvent(press);
  const stored = performance.now() - start;
  new MutationObserver((_, observer) => {
    observer.disconnect();
    resolve([stored, performance.now() - start]);
  }).observe(document.querySelector(".meters"), { childList: true });
})"""


def make_chart(folder: Path) -> Path:
    """Three- and four-note chords on every quarter beat, a fifth of them short holds."""
    folder.mkdir()
    DemoSong(seconds=SECONDS).write(folder / "audio.mp3")
    chance, lines, step = random.Random(0), [], 0
    while len(lines) < NOTES:
        start, end = at(step / 4), at(step / 4 + 1 / 8)
        for lane in sorted(chance.sample(range(KEYS), 3 + step % 2)):
            kind = f"128,0,{end}:" if chance.random() < 0.2 else "1,0,"
            lines.append(f"{(lane * 512 + 256) // KEYS},192,{start},{kind}0:0:0:0:")
        step += 1
    chart = folder / "large.osu"
    chart.write_text(human_chart(keys=KEYS, until_ms=0) + "\n".join(lines[:NOTES]), "utf-8")
    return chart


def report_frames(editor: Editor, name: str) -> None:
    """Also gives CPU time, which a busy machine hardly changes. Painting is in software."""
    page = editor.page.context.new_cdp_session(editor.page)
    page.send("Performance.enable", {"timeDomain": "threadTicks"})
    browser = editor.page.context.browser.new_browser_cdp_session()

    def cpu_seconds() -> tuple[float, float]:
        metrics = page.send("Performance.getMetrics")["metrics"]
        processes = browser.send("SystemInfo.getProcessInfo")["processInfo"]
        script = next(each["value"] for each in metrics if each["name"] == "ScriptDuration")
        return script, sum(process["cpuTime"] for process in processes)

    before = cpu_seconds()
    gaps = editor.page.evaluate(FRAME_GAPS, FRAMES)
    script, whole = ((b - a) * 1000 / FRAMES for a, b in zip(before, cpu_seconds(), strict=True))
    page.detach()
    print(
        f"{name:34}{1000 / statistics.mean(gaps):5.1f} frames/s, longest gap {max(gaps):.0f} ms; "
        f"CPU a frame: script {script:.1f} ms, all of Chromium {whole:.1f} ms"
    )


def report_time(name: str, action: Callable[[], object]) -> None:
    start = time.perf_counter()
    action()
    print(f"{name:34}{time.perf_counter() - start:5.2f} s")


def regenerate(editor: Editor) -> None:
    editor.press("r")
    editor.page.wait_for_function("() => !document.querySelector('.highlight').hidden")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-models", action="store_true", help="leave out regeneration")
    models = not parser.parse_args().no_models
    with (
        tempfile.TemporaryDirectory() as scratch,
        running_daemon(Path(scratch, "home"), Path(scratch)) as daemon,
        launch() as browser,
    ):
        chart = make_chart(Path(scratch, "set"))
        editor = Editor(browser.new_context(viewport={"width": 1920, "height": 1080}))
        editor.open(daemon)
        report_time(
            "Page load, until the notes show", lambda: editor.open(daemon, chart, ".editor")
        )
        report_time("  then until the audio is ready", editor.wait_for_song)
        editor.select(60_000, 70_000)
        if models:
            for name in ("Three takes of 10 s, first time", "  again"):
                report_time(name, lambda: regenerate(editor))
                editor.press("Escape")
        stored, measured = zip(*[editor.page.evaluate(EDIT) for _ in range(10)], strict=True)
        print(f"{'An edit, until stored':34}{statistics.median(stored):5.0f} ms")
        print(f"{'  until stars and problems show':34}{statistics.median(measured):5.0f} ms")
        editor.press("Space")
        report_frames(editor, "Playing")
        editor.press(*"-" * 12)
        report_frames(editor, "Playing, zoomed right out")
        editor.press("t")
        editor.page.wait_for_timeout(2000)
        report_frames(editor, "Test-play")
        assert not editor.errors, editor.errors


if __name__ == "__main__":
    main()
