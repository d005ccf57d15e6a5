"""Whatever stops a run, its finished rounds can be reported."""

import json
import signal
import subprocess
import sys
import textwrap

import psutil
import pytest

from feedbench.result import manifest
from support import QUICK, assert_ended, cases, on_finish, strata, wait_for

LINUX_ONLY = pytest.mark.skipif(sys.platform != "linux", reason="sets another process's limits")
POSIX_ONLY = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def start(tmp_path, *arguments):
    command = [sys.executable, "-m", "feedbench", "compare", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    # A background job ignores Ctrl-C, and one under nohup a hang-up. They would hand that down.
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGHUP") if hasattr(signal, name)]
    before = {number: signal.signal(number, signal.default_int_handler) for number in numbers}
    try:
        return subprocess.Popen(command, cwd=tmp_path, **pipes)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@pytest.mark.parametrize(
    "ending",
    ["kill", *(pytest.param(name, marks=POSIX_ONLY) for name in ("SIGINT", "SIGTERM", "SIGHUP"))],
)
def test_a_stopped_run_keeps_its_rounds_and_leaves_no_process(feedbench, tmp_path, ending):
    pids, journal = tmp_path / "pids", tmp_path / "out" / manifest.JOURNAL
    hang_later = f"""
        if os.path.exists(rounds := {str(journal)!r}) and len(open(rounds).readlines()) > 3:
            with open({str(pids)!r}, "a") as file: print(os.getpid(), file=file)
            while True: pass
    """
    strata(tmp_path / "own", on_finish(hang_later))
    with start(tmp_path, "cursor", "own", *QUICK, "--samples", 50, "--out", "out") as run:
        wait_for(lambda: pids.exists() and pids.read_text())
        if ending == "kill":
            run.kill()
        else:
            run.send_signal(getattr(signal, ending))
        _, said = run.communicate(timeout=30)
    if ending != "kill":
        assert run.returncode == 130
        assert "feedbench report out" in said
        assert "Traceback" not in said
    assert_ended(pids)
    report = json.loads(feedbench("report", "out", "--format", "json").stdout)
    assert report["partial"]
    assert report["cases"][0]["samples"] == journal.read_text().count("\n") >= 3
    assert "Partial result" in (tmp_path / "out" / "report.md").read_text(encoding="utf-8")


def test_dying_in_the_middle_of_a_workers_start_leaves_no_process(tmp_path):
    pids = tmp_path / "pids"
    script = f"""
        import os, subprocess, sys
        from feedbench import system
        from feedbench.worker import launch

        def start_and_die(*arguments, start=subprocess.Popen, **options):
            with open({str(pids)!r}, "w") as file:
                print(start(*arguments, **options).pid, file=file)
            os._exit(7)

        subprocess.Popen = start_and_die
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        system.ProcessTree([sys.executable, launch.__file__, "server"], **pipes)
    """
    assert subprocess.call([sys.executable, "-c", textwrap.dedent(script)]) == 7
    assert_ended(pids)


@LINUX_ONLY
def test_a_full_disk_keeps_the_finished_rounds(feedbench, tmp_path):
    file = tmp_path / "out" / manifest.JOURNAL
    with start(tmp_path, "rescan", "cursor", *QUICK, "--samples", 200, "--out", "out") as run:
        wait_for(lambda: file.exists() and file.stat().st_size > 2000)
        psutil.Process(run.pid).rlimit(psutil.RLIMIT_FSIZE, (12_001, 12_001))
        _, said = run.communicate()
    assert run.returncode == 2
    assert said.splitlines()[-1].endswith("File too large")
    (row,) = cases(feedbench("report", "out", "--format", "json"))
    assert row["samples"] == file.read_text().count("\n") > 5


def test_two_runs_at_once_keep_apart(tmp_path):
    runs = [start(tmp_path, "rescan", "cursor", *QUICK) for _ in range(2)]
    said = [run.communicate() for run in runs]
    assert [run.returncode for run in runs] == [0, 0], said
    results = [manifest.load(folder) for folder in (tmp_path / "results").iterdir()]
    assert [(result.complete, len(result.samples)) for result in results] == [(True, 4)] * 2
