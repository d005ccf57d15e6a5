"""Has py-spy sample a worker's stack while it parses."""

import contextlib
import json
import os
import shutil
import subprocess
import sysconfig
import threading
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

from feedbench import system
from feedbench.jobs.profile.samples import (
    SAMPLES_A_SECOND,
    Parses,
    RawFrame,
    RawStacks,
    SamplerError,
    parse_enough,
    reason,
)
from feedbench.sampling.workers import Worker
from feedbench.worker import timing

_PATIENCE = 15  # seconds for py-spy to attach, and to write its file


def sample_stacks(worker: Worker, parses: Parses, file: Path, *, all_threads: bool) -> RawStacks:
    """The stacks beneath the timed loop.

    With `all_threads`, whichever thread is running is sampled and a wait is not. This ends the
    worker, which is the one way to stop py-spy in good order on every platform.
    """
    worker.ask("profiling.admit", harness=os.getpid())
    with _attached(worker.pid, file, idle=not all_threads) as spy:
        _share_a_cpu(spy.pid, worker.pid)
        parse_enough(parses)
        worker.close()
        with _ended_if_late(spy):
            said = spy.communicate()[0]
    try:
        return Counter(_stacks(json.loads(file.read_bytes()), all_threads))
    except (OSError, ValueError) as error:
        raise SamplerError(f"py-spy wrote no samples: {reason(said, spy.wait())}") from error


def _share_a_cpu(spy: int, worker: int) -> None:
    """Then py-spy's waking is what halts the worker, wherever it happens to be.

    From another CPU, py-spy would read a stack that changes under it. Nor may it ask the worker to
    stop: that tends to take effect at the next system call, which then gets most of the blame.
    """
    cpu = system.one_cpu_per_core()[-1]
    with contextlib.suppress(psutil.NoSuchProcess):
        system.confine(worker, cpu)  # not `pin`, which may raise its priority too
        system.pin(spy, cpu)


def executable() -> str:
    """The one that was installed with feedbench, whose environment need not be active."""
    folders = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    return shutil.which("py-spy", path=folders) or "py-spy"


@contextlib.contextmanager
def _attached(pid: int, file: Path, idle: bool) -> Iterator[subprocess.Popen[bytes]]:
    command = [executable(), "record", f"--pid={pid}", f"--rate={SAMPLES_A_SECOND}"]
    command += ["--idle"] if idle else []
    command += ["--nonblocking", "--full-filenames", "--format=speedscope", f"--output={file}"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    try:
        tree = system.ProcessTree(command, **pipes)
    except OSError as error:
        raise SamplerError(f"py-spy could not be started: {error.strerror}") from error
    assert tree.process.stdout
    with tree.process.stdout as lines:
        try:
            said = b""
            with _ended_if_late(tree.process):
                while b"Sampling process" not in said and (line := lines.readline()):
                    said += line
            if b"Sampling process" not in said:
                raise SamplerError(f"py-spy could not attach: {reason(said, tree.process.wait())}")
            yield tree.process
        finally:
            tree.end()


@contextlib.contextmanager
def _ended_if_late(process: subprocess.Popen[bytes]) -> Iterator[None]:
    timer = threading.Timer(_PATIENCE, process.kill)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _stacks(speedscope: Any, all_threads: bool) -> Iterator[tuple[RawFrame, ...]]:
    frames = [RawFrame(f["file"], f["name"], f["line"]) for f in speedscope["shared"]["frames"]]
    loop = Path(timing.__file__).name, timing.serve.__name__
    loops = {n for n, frame in enumerate(frames) if (Path(frame.path).name, frame.name) == loop}
    for thread in speedscope["profiles"]:
        for sample in thread["samples"]:
            if depth := next((n + 1 for n, frame in enumerate(sample) if frame in loops), None):
                yield tuple(frames[frame] for frame in sample[depth:])
            elif all_threads and sample and frames[sample[0]].name.endswith("_bootstrap"):
                yield tuple(frames[frame] for frame in sample)
