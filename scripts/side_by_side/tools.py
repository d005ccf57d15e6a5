"""Each tool, run as its manual says to compare two versions."""

import functools
import json
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from trial import Trial

from feedbench.system import VENV_PYTHON

_CASE_COUNT = 12
_PYPERF = """
import cases, pyperf
runner = pyperf.Runner()
for name in cases.CASES:
    runner.bench_func(name, cases.parse, name)
"""
_PYTEST = """
import cases, pytest
@pytest.mark.parametrize("name", cases.CASES)
def test_parse(benchmark, name):
    benchmark(cases.parse, name)
"""
_ASV = """
import cases
def time_parse(name):
    cases.parse(name)
time_parse.params = list(cases.CASES)
"""
_ASV_INSTALL = (
    'python -c "import shutil, sys, sysconfig; shutil.copytree(sys.argv[1],'
    " sysconfig.get_path('purelib'), dirs_exist_ok=True)\" {build_dir}/project"
)


class Outcome(NamedTuple):
    seconds: float
    summary: str


class Step(NamedTuple):
    seconds: float
    output: str


def feedbench(trial: Trial, percent: float) -> Outcome:
    folders = trial.checkout(0), trial.checkout(percent)
    step = _python(trial.folder, "-m", "feedbench", "compare", *folders, "--format", "json")
    return _outcome(step.seconds, [case["verdict"] for case in json.loads(step.output)["cases"]])


def pyperf(trial: Trial, percent: float) -> Outcome:
    (first, before), (second, after) = _pyperf_baseline(trial), _pyperf_run(trial, percent)
    table = _python(trial.folder, "-m", "pyperf", "compare_to", before, after)
    flagged = re.findall(r"^(?!Geometric).*x (slower|faster)", table.output, re.MULTILINE)
    return _outcome(first + second + table.seconds, flagged)


@functools.cache  # it takes minutes; its time still counts in every comparison
def _pyperf_baseline(trial: Trial) -> tuple[float, Path]:
    return _pyperf_run(trial, 0)


def _pyperf_run(trial: Trial, percent: float) -> tuple[float, Path]:
    folder = trial.checkout(percent)
    (folder / "bench.py").write_text(_PYPERF)
    return _python(folder, "bench.py", "-o", "times.json").seconds, folder / "times.json"


def pytest_benchmark(trial: Trial, percent: float) -> Outcome:
    storage = f"--benchmark-storage={trial.new_path()}"
    gate = ["--benchmark-compare", "--benchmark-compare-fail=min:5%"]
    steps = []
    for planted, options in ((0, ["--benchmark-autosave"]), (percent, gate)):
        folder = trial.checkout(planted)
        (folder / "test_parse.py").write_text(_PYTEST)
        steps.append(_python(folder, "-m", "pytest", storage, *options, expecting="Outliers"))
    failures = set(re.findall(r"(\S+) - Field 'min' has failed", steps[1].output))
    return _outcome(sum(step.seconds for step in steps), ["slower"] * len(failures))


def asv(trial: Trial, percent: float) -> Outcome:
    folder = trial.new_path()
    (folder / "benchmarks").mkdir(parents=True)
    (folder / "benchmarks" / "__init__.py").touch()
    (folder / "benchmarks" / "bench.py").write_text(_ASV)
    settings = {"version": 1, "project": "trial", "repo": ".", "branches": ["main"]}
    settings |= {"environment_type": "virtualenv", "install_command": [_ASV_INSTALL]}
    settings |= {"build_command": [], "uninstall_command": []}
    (folder / "asv.conf.json").write_text(json.dumps(settings))
    git = ["git", "-c", "user.name=Trial", "-c", "user.email=trial@example.invalid"]
    _run(folder, *git, "init", "-b", "main")
    for planted in (0, percent):
        trial.checkout(planted, folder / "project")
        _run(folder, *git, "add", "project")
        _run(folder, *git, "commit", "--allow-empty", "-m", f"Plant {planted}%")
    command = _asv_command(trial)
    _run(folder, *command, "machine", "--yes")
    _run(folder, *command, "setup", expecting="Creating")  # this is not counted
    step = _run(folder, *command, "continuous", "main~1", "main", expecting="BENCHMARKS")
    changes = re.findall(r"^\| ([+-]) ", step.output, re.MULTILINE)
    return _outcome(step.seconds, ["slower" if sign == "+" else "faster" for sign in changes])


@functools.cache
def _asv_command(trial: Trial) -> list[str | Path]:
    environment = trial.new_path()
    _python(trial.folder, "-m", "venv", environment)
    python = environment / VENV_PYTHON
    _run(trial.folder, python, "-m", "pip", "install", "-q", "asv", "virtualenv")
    return [python, "-m", "asv"]


def _outcome(seconds: float, verdicts: list[str]) -> Outcome:
    counts = Counter(verdicts + ["not flagged"] * (_CASE_COUNT - len(verdicts)))
    return Outcome(seconds, ", ".join(f"{n} {verdict}" for verdict, n in counts.most_common()))


def _python(folder: Path, *arguments: str | Path, expecting: str = "") -> Step:
    return _run(folder, sys.executable, *arguments, expecting=expecting)


def _run(folder: Path, *command: str | Path, expecting: str = "") -> Step:
    """A tool whose gate trips exits with an error, so it is judged by what it prints."""
    began = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    seconds = time.perf_counter() - began
    if expecting not in done.stdout or (done.returncode and not expecting):
        sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return Step(seconds, done.stdout + done.stderr if expecting else done.stdout)


TOOLS: dict[str, Callable[[Trial, float], Outcome]] = {
    "feedbench": feedbench,
    "pytest-benchmark": pytest_benchmark,
    "asv": asv,
    "pyperf": pyperf,
}
