import subprocess
import sys

import pytest

from lanesmith_installer import program_folder
from lanesmith_installer.errors import SetupError

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="about Windows' file locks")


def holding(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


@pytest.mark.parametrize(
    "files",
    [
        ["pyvenv.cfg", "Lib/a.py", "Scripts/python.exe"],
        ["lanesmith-setup.json", "runtime/python.exe", "Licences.txt"],
        ["Scripts/python.exe", "Scripts/pythonw.exe"],
    ],
    ids=["the script's", "the set-up program's", "left by a removal that failed"],
)
def test_our_folder_is_accepted_and_removed(tmp_path, files):
    folder = holding(tmp_path / "Lanesmith", *files)
    program_folder.refuse_foreign(folder)
    program_folder.clear(folder)
    assert not folder.exists()


def test_what_the_user_put_there_stays_and_stops_no_install(tmp_path):
    program_folder.clear(holding(tmp_path, "pyvenv.cfg", "lib/a.py", "my song.mp3"))
    assert [path.name for path in tmp_path.iterdir()] == ["my song.mp3"]
    program_folder.refuse_foreign(tmp_path)


def test_another_programs_folder_is_refused_and_left(tmp_path):
    with pytest.raises(SetupError, match="isn't Lanesmith's"):
        program_folder.refuse_foreign(holding(tmp_path, "runtime/theirs.dll"))
    program_folder.clear(tmp_path)
    assert (tmp_path / "runtime/theirs.dll").exists()


@windows_only
def test_stopping_waits_for_the_processes_to_end(tmp_path, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    command = [tmp_path / "Scripts/python.exe", "-c", "import sys; sys.stdin.read()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        with monkeypatch.context() as hurried, pytest.raises(SetupError, match="still running"):
            hurried.setattr(program_folder, "PATIENCE_S", 0.3)
            program_folder.stop_programs(tmp_path)
        process.stdin.close()
        program_folder.stop_programs(tmp_path)
        program_folder.clear(tmp_path)
    assert not tmp_path.exists()


@windows_only
def test_a_removal_that_fails_can_be_run_again(tmp_path, monkeypatch):
    folder = holding(tmp_path / "Lanesmith", "pyvenv.cfg", "Lib/held.dll", "Scripts/python.exe")
    monkeypatch.setattr(program_folder, "PATIENCE_S", 0.3)
    with (folder / "Lib/held.dll").open(), pytest.raises(SetupError, match=r"held\.dll: can't be"):
        program_folder.clear(folder)
    program_folder.refuse_foreign(folder)
    program_folder.clear(folder)
    assert not folder.exists()
