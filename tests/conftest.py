import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from feedbench.pipeline import measure
from feedbench.sampling.planning import planned_inputs
from feedbench.sampling.records import Plan
from feedbench.targets.resolve import resolve_all
from feedbench.targets.spec import Spec, parse_spec
from feedbench.targets.workspace import Workspace
from support import GitRepository


@pytest.fixture(autouse=True, scope="session")
def _wide_terminal():
    """So that no line break falls inside a phrase that a test looks for."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COLUMNS", "10000")
        yield


@pytest.fixture
def feedbench(tmp_path):
    """Run the command as a user would, in `tmp_path`, and check its exit code."""

    def run(*arguments, exits=0, cwd=tmp_path, env=None):
        done = subprocess.run(
            [sys.executable, "-m", "feedbench", *map(str, arguments)],
            cwd=cwd,
            env=os.environ | (env or {}),
            input="",
            capture_output=True,
            encoding="utf-8",
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == exits, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def measured(tmp_path, monkeypatch):
    """Measure with real workers, from `tmp_path`, without the cost of the command's reports."""
    monkeypatch.chdir(tmp_path)

    def run(*words, folder=None, **choices):
        quick = {"workloads": ["buffered"], "sizes": [2048], "chunks": [], "samples": 2}
        with Workspace() as workspace:
            specs = [parse_spec(str(word), Spec(None)) for word in words]
            targets = resolve_all(specs, workspace)
            plan, inputs = planned_inputs(workspace, Plan(**quick | choices), targets)
            return measure(workspace, plan, targets, inputs, folder=folder)

    return run


@pytest.fixture
def repository(tmp_path):
    """`tmp_path` as a new git repository, on the branch main."""
    return GitRepository(tmp_path)


@pytest.fixture
def bare_python(tmp_path_factory):
    """An interpreter with nothing installed, and its site-packages."""
    folder = tmp_path_factory.mktemp("bare env")
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": str(folder)})
    return shutil.which("python", path=paths["scripts"]), Path(paths["purelib"])
