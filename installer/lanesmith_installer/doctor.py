"""`doctor`: what works on this machine, and the fix for what doesn't."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from lanesmith.settings import Settings, load_settings
from lanesmith_installer import program_folder, torch_builds
from lanesmith_installer.environment import CPP_RUNTIME, TORCH_INDEX
from lanesmith_installer.qt_needs import tray_obstacle
from lanesmith_installer.torch_builds import NvidiaCard
from lanesmith_osu import lazer, tosu
from lanesmith_osu.errors import InputError
from lanesmith_protocol import home
from lanesmith_protocol.client import Client
from lanesmith_protocol.daemon import Status
from lanesmith_protocol.errors import DaemonUnavailable, LanesmithError

REINSTALL = "Run the installer again."
NEW_DRIVER = "Update the NVIDIA driver, then run the installer again."


@dataclass(frozen=True)
class Finding:
    """A note is something optional that is off. A problem stops or slows generating."""

    topic: str
    level: Literal["ok", "note", "problem"]
    text: str
    fix: str = ""

    def __str__(self) -> str:
        fix = f"\n{'':19}Fix: {self.fix}" if self.fix else ""
        return f"{self.level:9}{self.topic:10}{self.text}{fix}"


def examine() -> Iterator[Finding]:
    try:
        settings = load_settings()
        yield Finding("Settings", "ok", str(home.settings_file()))
    except InputError as error:
        # Other checks would report on defaults that the user didn't choose.
        yield Finding("Settings", "problem", str(error), "Correct that line, or delete the file.")
        return
    yield from check_torch(settings)
    yield check_game(settings)
    yield check_daemon()
    yield check_tosu(settings.tosu_address())
    yield check_tray()


def check_torch(settings: Settings) -> Iterator[Finding]:
    try:
        import torch
    except (ImportError, OSError) as error:
        runtime = f"Install {CPP_RUNTIME}, which torch needs."
        fix = runtime if isinstance(error, OSError) and sys.platform == "win32" else REINSTALL
        yield Finding("Device", "problem", f"torch doesn't load: {error}", fix)
        return
    gpus = {}
    if torch.cuda.is_available():
        gpus["cuda"] = torch.cuda.get_device_name()
    if torch.backends.mps.is_available():
        gpus["mps"] = "Apple GPU"
    has_cuda = torch.version.cuda is not None
    card = torch_builds.find_nvidia_card()
    finding = judge_device(torch.__version__, has_cuda, gpus, card, settings.device)
    used = settings.device or [*gpus, "cpu"][0]
    if finding.level == "ok" and (fault := fault_on(used)):
        fix = f"{NEW_DRIVER} " * (used == "cuda") + "Until then, set the device to the CPU."
        text = f"{finding.text} fails a trial run: {fault}"
        finding = Finding("Device", "problem", text, REINSTALL if used == "cpu" else fix)
    yield finding
    yield check_models(settings)


def fault_on(kind: str) -> str | None:
    """Runs the models' kinds of layer. torch lists a GPU even if it has no code for that one."""
    import torch
    from torch.nn import functional

    from lanesmith.networks.device import low_precision

    def layers(signal: torch.Tensor) -> torch.Tensor:
        heard = functional.conv1d(signal, signal[0, :, :, None] / 8)
        mixed = functional.linear(heard, signal[0] / 8)[None]
        return functional.scaled_dot_product_attention(mixed / 8, mixed, mixed).float().cpu()

    signal = torch.randn(2, 64, 64, generator=torch.Generator().manual_seed(0))
    try:
        with torch.inference_mode(), low_precision(torch.device(kind)):
            result = layers(signal.to(kind))
    except (RuntimeError, AssertionError) as error:
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return None if torch.allclose(result, layers(signal), atol=0.05) else "its results are wrong"


def judge_device(
    version: str, has_cuda: bool, gpus: dict[str, str], card: NvidiaCard | None, chosen: str
) -> Finding:
    """`gpus` names the devices that torch can use; `chosen` is the setting, if any."""
    if chosen == "cpu":
        return Finding("Device", "ok", f"CPU, as the settings ask (torch {version})")
    if card and "cuda" not in gpus:
        why = "can't use it" if has_cuda else "is a CPU-only build"
        text = f"{card.name} is idle: torch {version} {why}"
        if not card.builds:
            return Finding("Device", "note", f"{text}, and no build fits its driver", NEW_DRIVER)
        if program_folder.runs_from_setup_program():
            fix = r"The set-up program is for the CPU. installer\install.cmd adds CUDA."
            return Finding("Device", "note", text, fix)
        pip = f'"{sys.executable}" -m pip install --force-reinstall torch'
        fix = f"Run the installer again, or: {pip} --index-url {TORCH_INDEX}/{card.builds[0]}"
        return Finding("Device", "problem", text, fix)
    if chosen and chosen not in gpus:
        text = f"the settings ask for {chosen}, which torch {version} can't use here"
        return Finding("Device", "problem", text, "Set the device to automatic.")
    return Finding("Device", "ok", f"{next(iter(gpus.values()), 'CPU')} (torch {version})")


def check_models(settings: Settings) -> Finding:
    from lanesmith.charting.engine import Engine
    from lanesmith.networks.model_folder import find_model

    try:
        model = find_model(settings.model, home.models_dir()) if settings.model else None
        return Finding("Models", "ok", Engine.load(model, "cpu").description)
    except InputError as error:
        fix = "Choose another model in the settings." if settings.model else REINSTALL
        return Finding("Models", "problem", str(error), fix)


def check_game(settings: Settings) -> Finding:
    choose = "Choose the Songs folder in the tray's settings."
    songs = settings.songs_folder()
    lazers = [f"lazer's data in {folder}" for folder in lazer.data_folders()]
    if songs is None and not lazers:
        return Finding("osu!", "note", "no install found; single songs still work", choose)
    if songs is not None and not songs.is_dir():
        return Finding("osu!", "problem", f"{songs} doesn't exist", choose)
    if songs is not None and lazer.in_store(songs):
        fix = "Clear the Songs folder in the tray's settings: lazer has none."
        return Finding("osu!", "problem", f"{songs} is lazer's store", fix)
    if songs is not None and not os.access(songs, os.W_OK):
        return Finding("osu!", "problem", f"{songs} is read-only", "Allow your user to write it.")
    return Finding("osu!", "ok", "; ".join([f"Songs in {songs}"] * bool(songs) + lazers))


def check_daemon() -> Finding:
    try:
        with Client() as client:
            state = client.request(Status())
            port = client.address.port
    except DaemonUnavailable:
        fix = "Start Lanesmith from the menu, or run `lanesmith serve`."
        return Finding("Daemon", "note", "not running; commands load the models each time", fix)
    except LanesmithError as error:
        fix = f"Quit Lanesmith and start it again. The log is {home.log_file()}"
        return Finding("Daemon", "problem", str(error), fix)
    if state.problems:
        fix = f"Correct that, or restart Lanesmith. The log is {home.log_file()}"
        return Finding("Daemon", "problem", " ".join(state.problems), fix)
    return Finding("Daemon", "ok", f"{state.version} on port {port}, with {state.sets} mapsets")


def check_tosu(address: str) -> Finding:
    if not address:
        return Finding("tosu", "ok", "turned off in the settings")
    try:
        game = tosu.read_game(address)
    except tosu.NoGame:
        return Finding("tosu", "note", f"at {address}, but it sees no game", "Start osu!.")
    except tosu.NoReader:
        fix = "Start tosu or gosumemory to generate for the map selected in the game."
        return Finding("tosu", "note", f"no answer at {address}", fix)
    return Finding("tosu", "ok", f"at {address}, reading osu!{'lazer' if game.lazer else 'stable'}")


def check_tray() -> Finding:
    obstacle = tray_obstacle()
    return Finding("Tray", "note", *obstacle) if obstacle else Finding("Tray", "ok", "Qt is ready")
