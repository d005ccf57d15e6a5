"""Parsers and repositories for the tests to measure."""

import json
import shutil
import subprocess
import textwrap
import time
from pathlib import Path

import psutil
import pytest

from feedbench.targets import rescan_cursor

#: Options that make a run as short as can be.
QUICK = ("-w", "buffered", "--size", "2K", "--samples", "2")


def parser_source(body="pass"):
    """A module whose `OutputParser` is the `cursor` built-in with this class body added."""
    methods = textwrap.indent(textwrap.dedent(body).strip(), "    ")
    base = Path(rescan_cursor.__file__).read_text(encoding="utf-8")
    return f"{base}\nimport sys, time\n\nclass OutputParser(Cursor):\n{methods}\n"


def on_finish(statement):
    """A class body that runs this at the end of every parse."""
    indented = textwrap.indent(textwrap.dedent(statement).strip(), "    ")
    return f"def finish(self, reason=None):\n{indented}\n    return super().finish(reason)"


def costing(milliseconds):
    """A class body that burns this much CPU time in every parse, however loaded the machine."""
    return on_finish(f"""
        end = time.process_time() + {milliseconds} / 1000
        while time.process_time() < end: pass
    """)


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8", newline="")
    return file


def strata(folder, body="pass"):
    """Make this folder look like a Strata checkout."""
    write(folder / "serve" / "frontend.py", parser_source(body))
    return folder


def cases(done):
    """The rows that `--format json` printed."""
    return json.loads(done.stdout)["cases"]


class GitRepository:
    def __init__(self, folder):
        if not shutil.which("git"):
            pytest.skip("git is not installed")
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments):
        settings = ("user.name=Tests", "user.email=tests@example.invalid", "commit.gpgsign=false")
        options = [word for setting in settings for word in ("-c", setting)]
        return subprocess.run(
            ["git", *options, *map(str, arguments)],
            cwd=self.folder,
            check=True,
            capture_output=True,
            encoding="utf-8",
        ).stdout.strip()

    def commit(self, subject="Change"):
        """Commit all that is in the folder, and return the hash."""
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def assert_ended(pid_file):
    """Every process that this file names is gone, or soon will be."""

    def running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    pids = list(map(int, pid_file.read_text().split()))
    assert pids
    wait_for(lambda: not any(map(running, pids)), seconds=10)
