"""A virtual X desktop with a window manager and a tray host, driven as a person would."""

import os
import shutil
import subprocess
import time
from contextlib import ExitStack

PROGRAMS = ("Xvfb", "openbox", "trayer", "xdotool", "xclip")
MISSING = [program for program in PROGRAMS if not shutil.which(program)]


def wait_for(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


class XDesktop(ExitStack):
    def __init__(self, width=1000, height=760):
        super().__init__()
        self.size = width, height
        screen = ["-screen", "0", f"{width}x{height}x24", "-nolisten", "tcp"]
        self.env = {
            name: value
            for name, value in os.environ.items()
            if name not in ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY")
        }
        # No session bus: the icon and its notifications must not reach the real desktop.
        self.env["DBUS_SESSION_BUS_ADDRESS"] = "disabled:"
        server = self.start("Xvfb", "-displayfd", "1", "-noreset", *screen, stdout=subprocess.PIPE)
        self.env["DISPLAY"] = f":{int(server.stdout.readline())}"
        self.start("openbox")
        wait_for(lambda: self.xdotool("get_num_desktops"), "the window manager")

    def start(self, *command, **options):
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
        process = self.enter_context(subprocess.Popen(command, env=self.env, **options))
        self.callback(process.terminate)
        return process

    def start_tray_host(self, *look):
        self.start("trayer", "--edge", "bottom", "--align", "right", "--height", "32", *look)
        wait_for(lambda: self.windows("--class", "trayer"), "the tray host")

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout

    def windows(self, *search):
        return set(self.xdotool("search", "--onlyvisible", *search).split())

    def ours(self):
        return self.windows("--class", "Lanesmith")

    def geometry(self, window):
        lines = self.xdotool("getwindowgeometry", "--shell", window).split()
        return {name: int(value) for name, value in (line.split("=") for line in lines)}

    def tray_icon(self):
        def is_docked(window):
            place = self.geometry(window)
            return place.get("HEIGHT", 99) <= 32 and place["Y"] >= self.size[1] - 40

        return wait_for(lambda: next(filter(is_docked, self.ours()), None), "the tray icon")

    def click(self, window, x, y, button=1):
        self.xdotool("mousemove", "--window", window, x, y, "sleep", 0.1, "click", button)

    def opened_by(self, action, what):
        before = self.ours()
        action()
        return wait_for(lambda: self.ours() - before, what).pop()

    def open_menu(self):
        icon = self.tray_icon()
        return self.opened_by(lambda: self.click(icon, 8, 8, button=3), "the menu")

    def copy(self, text):
        holder = self.start("xclip", "-quiet", "-selection", "clipboard", stdin=subprocess.PIPE)
        holder.stdin.write(text.encode())
        holder.stdin.close()
        paste = ["xclip", "-out", "-selection", "clipboard"]
        wait_for(
            lambda: (
                subprocess.run(paste, env=self.env, capture_output=True).stdout == text.encode()
            ),
            "the clipboard",
        )
