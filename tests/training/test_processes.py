import os
import re
import socket
import subprocess
import sys
import time

import pytest
from safetensors.numpy import load_file

from lanesmith.networks.model_folder import PARTS, check_model
from lanesmith.training.output_dir import OutputDir


@pytest.fixture
def arguments(library, cache, tiny):
    return [str(part) for part in ("train", library, "--base", tiny, "--cache", cache)]


def test_a_killed_run_carries_on_in_the_part_it_had_reached(arguments, lanesmith, home):
    arguments += ["--only", "holds,planner"]
    output_dir = OutputDir(home / "models" / "mine")
    command = [sys.executable, "-m", "lanesmith", *arguments, "--minutes", "0.1"]
    with subprocess.Popen(command) as process:
        while not output_dir.checkpoint("planner").exists():
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    saved = load_file(output_dir.checkpoint("planner"))  # so it is no pickle
    assert any(name.endswith("/exp_avg") for name in saved)
    assert "holds, planner has not finished" in lanesmith("models").out

    outcome = lanesmith(*arguments, "--minutes", 0.1)
    assert "holds: already trained" in outcome.out
    assert f"planner: going on from step {saved['loop/step']}\n" in outcome.out
    check_model(output_dir.folder)
    assert not output_dir.unfinished_parts()


# Reports what this process's weights came to, and how its first batch began.
_WATCHED = """
import sys
from lanesmith.cli import main
from lanesmith.training import run as request

def run_task(task, *rest, run=request.run_task):
    losses = []
    task.register_forward_hook(lambda *call: losses.append(sum(call[2].values()).item()))
    steps = run(task, *rest)
    total = sum(weight.double().sum().item() for weight in task.parameters())
    print(f"weights {steps} {total} first loss {losses[0]}")
    return steps

request.run_task = run_task
sys.exit(main())
"""


def test_two_processes_train_one_model_on_different_batches(arguments, home):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "OMP_NUM_THREADS": "1"}
    shared |= {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "ACCELERATE_USE_CPU": "1"}
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", _WATCHED, *arguments, "--minutes", "0.06"],
            env=os.environ | shared | {"RANK": rank, "LOCAL_RANK": rank},
            stdout=subprocess.PIPE,
            text=True,
        )
        for rank in "01"
    ]
    try:
        outputs = [process.communicate(timeout=300)[0] for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [0, 0]
    first, second = (re.findall(r"weights (.*) first loss (.*)", output) for output in outputs)
    assert len(first) == len(PARTS)
    for (weights, loss), (other_weights, other_loss) in zip(first, second, strict=True):
        assert weights == other_weights
        assert loss != other_loss
    assert "in 2 processes" in outputs[0]
    assert "Before" not in outputs[1]
    check_model(home / "models" / "mine")
