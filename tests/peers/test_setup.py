import subprocess
import sys
from pathlib import Path

import pytest

from feedbench.peers import NAMES, definition
from feedbench.targets import interpreters
from feedbench.targets.peers import PEERS, is_set_up, peer_python, recipe_file
from feedbench.targets.resolve import resolve
from feedbench.targets.spec import Spec
from feedbench.targets.workspace import Workspace
from support import QUICK, parser_source, write


@pytest.fixture(autouse=True)
def peers(tmp_path, monkeypatch):
    """An empty folder for the peers, no active environment, and nowhere to install from."""
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("FEEDBENCH_PEERS", str(tmp_path / "peers"))
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
    monkeypatch.setattr(interpreters, "_can_import", {})
    return tmp_path / "peers"


def test_a_failed_setup_gets_a_line_and_leaves_what_was_there(feedbench, peers):
    write(recipe_file("mlx-lm"), "an earlier recipe")

    done = feedbench("setup", "lmdeploy", "mlx-lm", exits=2)

    assert [line[:21] for line in done.stderr.splitlines()] == ["feedbench: uv failed:"] * 2
    assert not is_set_up("lmdeploy")
    assert recipe_file("mlx-lm").read_text() == "an earlier recipe"
    assert [folder.name for folder in peers.iterdir() if folder.is_dir()] == ["mlx-lm"]


def test_a_folder_that_holds_something_else_is_left_alone(feedbench, peers):
    notes = write(peers / "vllm" / "notes.txt", "")
    assert "not from `feedbench setup`" in feedbench("setup", "vllm", exits=2).stderr
    assert list(notes.parent.iterdir()) == [notes]


def test_an_unknown_peer_is_refused_with_the_choices(feedbench):
    assert "mlx-lm" in feedbench("setup", "mlx", exits=2).stderr


def test_each_peer_is_in_the_folder_of_its_name():
    assert tuple(definition(name).name for name in NAMES) == NAMES


def test_a_checkout_without_its_dependencies_gets_one_line(feedbench, repository, tmp_path):
    write(tmp_path / "lmdeploy" / "__init__.py", "import an_absent_package")
    repository.commit()

    done = feedbench("compare", "main", exits=2)

    line = done.stderr.splitlines()[-1]
    assert not done.stdout
    assert f"needs an_absent_package, which {sys.executable} lacks" in line
    assert line.endswith("run `feedbench setup lmdeploy`")


def test_a_checkout_from_before_the_parser_is_told_the_range(feedbench, tmp_path):
    write(tmp_path / "old" / "lmdeploy" / "__init__.py", "")
    assert "commits from 007255867 on" in feedbench("run", "old", exits=2).stderr


def test_a_fault_in_the_checkouts_own_imports_is_no_matter_of_versions(feedbench, tmp_path):
    write(tmp_path / "new" / "lmdeploy" / "__init__.py", "from os import mistyped")
    done = feedbench("run", "new", *QUICK, exits=3)
    assert "mistyped" in done.stdout + done.stderr


@pytest.fixture
def active(bare_python, monkeypatch):
    python, packages = bare_python
    monkeypatch.setenv("VIRTUAL_ENV", str(Path(python).parents[1]))
    return python, packages


@pytest.mark.parametrize("installed", [True, False])
def test_the_active_environment_is_used_if_it_can_import_the_parser(
    installed, active, tmp_path, monkeypatch
):
    python, packages = active
    if installed:
        write(packages / "its_dependency.py", "")
    write(tmp_path / "serve" / "frontend.py", parser_source() + "import its_dependency\n")
    probes = []
    run = subprocess.run

    def counted(command, **keywords):
        probes.append("adapters.probe" in command)
        return run(command, **keywords)

    monkeypatch.setattr(subprocess, "run", counted)
    with Workspace() as workspace:
        chosen = {resolve(Spec(str(tmp_path)), workspace).python for _ in range(3)}

    assert chosen == {python if installed else sys.executable}
    assert sum(probes) == 1


def test_the_environment_from_setup_comes_before_the_active_one(active, monkeypatch):
    monkeypatch.setattr(interpreters, "import_failure", lambda *_: None)
    assert interpreters.choose(None, PEERS["mlx-lm"]) == active[0]
    write(recipe_file("mlx-lm"), "a recipe")
    peer_python("mlx-lm").parent.mkdir()
    peer_python("mlx-lm").touch()
    assert interpreters.choose(None, PEERS["mlx-lm"]) == str(peer_python("mlx-lm"))
