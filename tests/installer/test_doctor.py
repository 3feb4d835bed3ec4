import pytest

from lanesmith.settings import load_settings, update_settings
from lanesmith_installer import doctor, torch_builds
from lanesmith_installer.torch_builds import NvidiaCard
from tests.tray.tosu_stand_in import TosuStandIn

CARD = NvidiaCard("GeForce RTX 3060", 591, 8.6)


def test_the_report_covers_every_part(lanesmith, songs, monkeypatch):
    monkeypatch.setattr(torch_builds, "find_nvidia_card", lambda: None)
    update_settings(songs=str(songs))
    with TosuStandIn() as game:
        game.select(client="lazer")
        monkeypatch.setenv("LANESMITH_TOSU", game.address)
        result = lanesmith("doctor")
    lines = {line.split()[1]: line for line in result.out.splitlines() if not line.startswith(" ")}
    assert list(lines) == ["Settings", "Device", "Models", "osu!", "Daemon", "tosu", "Tray"]
    assert str(songs) in lines["osu!"] and "osu!lazer" in lines["tosu"]
    assert lines["Models"].startswith("ok") and "not running" in lines["Daemon"]
    assert result.code == 0


def test_an_nvidia_card_beside_a_cpu_only_torch_is_a_problem():
    finding = doctor.judge_device("2.13.0+cpu", False, {}, CARD, "")
    assert finding.level == "problem"
    assert finding.text == "GeForce RTX 3060 is idle: torch 2.13.0+cpu is a CPU-only build"
    assert finding.fix.endswith("/whl/cu130")


@pytest.mark.parametrize(
    ("gpus", "card", "chosen", "level", "words"),
    [
        ({"cuda": CARD.name}, CARD, "", "ok", CARD.name),
        ({}, CARD, "cpu", "ok", "as the settings ask"),
        ({}, NvidiaCard("RTX 2060", 470, 7.5), "", "note", "Update the NVIDIA driver"),
        ({}, None, "cuda", "problem", "Set the device to automatic"),
    ],
)
def test_other_devices(gpus, card, chosen, level, words):
    finding = doctor.judge_device("2.13.0+cu130", True, gpus, card, chosen)
    assert finding.level == level and words in str(finding)


def test_a_gpu_that_is_listed_but_cannot_run_is_a_problem(monkeypatch):
    import torch

    def no_code(*_):
        raise RuntimeError("CUDA error: no kernel image is available\nFor debugging...")

    assert doctor.fault_on("cpu") is None
    monkeypatch.setattr(torch_builds, "find_nvidia_card", lambda: CARD)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: CARD.name)
    monkeypatch.setattr(torch.Tensor, "to", no_code)
    monkeypatch.setenv("LANESMITH_PRECISION", "fp32")
    finding = next(doctor.check_torch(load_settings()))
    assert finding.level == "problem" and "set the device to the CPU" in finding.fix
    assert finding.text.endswith("fails a trial run: CUDA error: no kernel image is available")


def test_the_set_up_programs_cpu_build_is_only_a_note(monkeypatch):
    monkeypatch.setattr(doctor.program_folder, "runs_from_setup_program", lambda: True)
    finding = doctor.judge_device("2.13.0+cpu", False, {}, CARD, "")
    assert finding.level == "note" and "install.cmd" in finding.fix


def test_missing_folders_and_models_come_with_a_fix(tmp_path):
    update_settings(songs=str(tmp_path / "unplugged"), model="gone")
    for check, name in ((doctor.check_game, "unplugged"), (doctor.check_models, "gone")):
        finding = check(load_settings())
        assert finding.level == "problem" and name in finding.text and finding.fix


def test_broken_settings_fail_the_command(lanesmith, home):
    (home / "settings.toml").write_text("keys = [3]")
    result = lanesmith("doctor")
    assert result.code == 1 and "keys" in result.out and "Fix:" in result.out
