import json
import os
import subprocess
import sys

import pytest

from support import parser_source, write

pytest.importorskip("pytest_benchmark")

MODULE = """
from feedbench.pytest_benchmarks import workload_benchmarks
test_parser = workload_benchmarks(OutputParser, {workloads!r}, sizes=["1K"])
"""


@pytest.fixture
def run_pytest(tmp_path):
    def run(body, workloads, *options, exits=0):
        source = parser_source(body) + MODULE.format(workloads=workloads)
        write(tmp_path / "test_speed.py", source)
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-rs", "--benchmark-max-time=0.01", *options],
            cwd=tmp_path,
            env={k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")},
            capture_output=True,
            errors="replace",
        )
        assert done.returncode == exits, done.stdout + done.stderr
        return done.stdout

    return run


def benchmarks(file):
    return json.loads(file.read_text(encoding="utf-8"))["benchmarks"]


def test_runs_are_saved_and_compared_as_usual(run_pytest, tmp_path):
    run_pytest("pass", ["standard"], "--benchmark-autosave", "--benchmark-json=out.json")
    first, *others = benchmarks(tmp_path / "out.json")
    assert (first["name"], len(others)) == ("test_parser[buffered-1K-16]", 5)
    assert len(first["extra_info"]["output_hash"]) == 64
    compared = run_pytest("pass", "buffered", "--benchmark-compare")
    assert "test_parser[buffered-1K-16] (0001_" in compared
    assert "test_parser[buffered-1K-16] (NOW)" in compared


def test_wrong_output_fails_untimed_and_a_missing_option_skips(run_pytest, tmp_path):
    body = """
    def __init__(self, tools, stream_tools):
        super().__init__(tools=tools, stream_tools=stream_tools)
    def feed(self, chunk):
        return super().feed(chunk.replace("g", "G") if "<" not in chunk else chunk)
    """
    workloads = ["buffered", "recovery", "one-chunk"]
    shown = run_pytest(body, workloads, "--benchmark-json=out.json", exits=1)
    assert "wrong output: calls[0][1].text, character" in shown
    assert "unsupported: it has no recover option" in shown
    assert [each["param"] for each in benchmarks(tmp_path / "out.json")] == ["one-chunk-1K-whole"]


def test_output_that_goes_wrong_after_the_first_parse_fails(run_pytest):
    body = """
    uses = []
    def finish(self, reason=None):
        self.uses.append(1)
        return super().finish(reason) + (self.feed("stale") if len(self.uses) > 1 else [])
    """
    assert "wrong output: content" in run_pytest(body, "buffered", exits=1)
