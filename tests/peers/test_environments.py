import os
import subprocess
import sys
from pathlib import Path

import pytest

from feedbench.targets.peers import peer_python

SCRIPT = Path(__file__).parents[2] / "scripts" / "peer_envs.py"


@pytest.fixture
def peer_envs(tmp_path):
    """Run the script on `tmp_path`, with a pip that has nowhere to install from."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
    environment |= {"FEEDBENCH_PEERS": str(tmp_path), "PIP_CONFIG_FILE": os.devnull}
    environment |= {"PIP_NO_INDEX": "1"}

    def run(*names):
        command = [sys.executable, SCRIPT, *names]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert "Traceback" not in done.stderr
        return done

    return run


def test_a_failed_build_is_reported_and_not_marked_as_built(peer_envs, tmp_path, monkeypatch):
    done = peer_envs("transformers")

    assert done.returncode == 1
    assert "transformers: pip could not install it" in done.stderr
    assert not (tmp_path / "transformers" / "feedbench-recipe.txt").exists()
    monkeypatch.setenv("FEEDBENCH_PEERS", str(tmp_path))
    assert peer_python("transformers").is_relative_to(tmp_path)
    assert peer_python("transformers").exists()


def test_a_folder_that_holds_something_else_is_left_alone(peer_envs, tmp_path):
    notes = tmp_path / "vllm" / "notes.txt"
    notes.parent.mkdir()
    notes.touch()

    done = peer_envs("vllm")

    assert done.returncode == 1
    assert "is not a virtual environment" in done.stderr
    assert list(notes.parent.iterdir()) == [notes]


def test_an_unknown_peer_is_refused_with_the_choices(peer_envs):
    done = peer_envs("mlx")
    assert done.returncode == 2
    assert "mlx-lm" in done.stderr
