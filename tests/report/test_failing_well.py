"""How the command line ends when something other than a target goes wrong."""

import os
import signal
import subprocess
import sys

import pytest

from support import QUICK, wait_for

CRASH = """
import builtins, importlib, sys
from feedbench import commands
def crash() -> None: raise getattr(builtins, kind)("two\\nlines")
kind, commands.COMMANDS[sys.argv[1]] = sys.argv.pop(), "options:crash"
importlib.import_module("feedbench.commands.options").crash = crash
commands.main()
"""


@pytest.mark.parametrize(
    ("command", "error", "code"),
    [("list", "KeyError", 70), ("list", "EOFError", 70), ("bisect-step", "AssertionError", 128)],
)
def test_a_crash_is_one_line_and_no_verdict(tmp_path, command, error, code):
    words = [sys.executable, "-c", CRASH, command, error]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert done.returncode == code and line.startswith(f"feedbench crashed: {error}")


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX pipes and signals")
class TestOnPosix:
    @pytest.mark.parametrize("format_", ["table", "json"])
    def test_a_closed_pipe_trips_no_gate(self, format_):
        reading, writing = os.pipe()
        os.close(reading)
        words = [sys.executable, "-m", "feedbench", "list", "--format", format_]
        done = subprocess.run(words, stdout=writing, stderr=subprocess.PIPE)
        os.close(writing)
        assert (done.returncode, done.stderr) == (0, b"")

    def test_a_hangup_keeps_the_rounds_and_clears_the_copies(self, feedbench, tmp_path):
        (scratch := tmp_path / "scratch").mkdir()
        words = ["compare", "rescan", "cursor", *QUICK, "--samples", "1000", "--out", "out"]
        with subprocess.Popen(
            [sys.executable, "-m", "feedbench", *words],
            cwd=tmp_path,
            env=os.environ | {"TMPDIR": str(scratch)},
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
        ) as process:
            journal = tmp_path / "out" / "rounds.jsonl"
            wait_for(lambda: journal.exists() and journal.read_bytes().count(b"\n") > 1)
            process.send_signal(signal.SIGHUP)
            assert b"feedbench report out" in process.communicate()[1]
        assert process.returncode == 130 and not list(scratch.iterdir())
        assert "Partial result" in feedbench("report", "out").stdout
