"""Samples a program's stacks: Go's with its own profiler, and any other's with Linux's perf."""

import contextlib
import os
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from feedbench import system
from feedbench.errors import UnsupportedError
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

_STACK_BYTES = 32 << 10  # perf copies this much of the stack, and unwinds it afterwards
# Name, file and line. The name of a generic function has spaces between its brackets.
_PPROF_FRAME = re.compile(r"^ *\d* +(\S*\[.*\]\S*|\S+) (.+):(\d+)", re.M)
# Line 0 is code that the compiler made up. Such a frame is left out, and its caller pays.
_PERF_FRAME = re.compile(r"^\t *[0-9a-f]+ (.+)\n +(.+):([1-9]\d*)", re.M)


def sample_with_pprof(worker: Worker, parses: Parses, file: Path) -> RawStacks:
    """perf cannot unwind Go's stacks, and skips the caller of an assembly routine if it guesses."""
    if not shutil.which("go"):
        raise SamplerError("Reading its profile needs go, which is not on PATH.")
    try:
        worker.ask("profile", file=str(file))
    except UnsupportedError as error:
        raise SamplerError("Its copy of the Go driver cannot profile; copy it anew.") from error
    parse_enough(parses)
    worker.ask("profile", file="")
    options = ["-traces", "-lines", "-sample_index=samples", "-symbolize=none"]
    modules = _output(["go", "env", "GOMODCACHE"], file.parent).strip()
    seen: RawStacks = Counter()
    for trace in _output(["go", "tool", "pprof", *options, str(file)], file.parent).split("-\n")[
        1:
    ]:
        # A build with -trimpath names a module's files from the folder that holds all modules.
        frames = [
            RawFrame(str(Path(modules, path)) if "@" in path else path, name, int(line))
            for name, path, line in _PPROF_FRAME.findall(trace)
        ]
        if frames:
            seen[tuple(reversed(frames))] += int(trace.split()[0])
    return seen


def sample_with_perf(worker: Worker, parses: Parses, file: Path) -> RawStacks:
    if not (shutil.which("perf") and shutil.which("addr2line")):
        raise SamplerError("Sampling it needs Linux, with perf and addr2line on PATH.")
    command = ["perf", "record", f"--pid={worker.pid}", f"--output={file}", "--event=cpu-clock:u"]
    command += [f"--freq={SAMPLES_A_SECOND}", f"--call-graph=dwarf,{_STACK_BYTES}"]
    command += ["--no-buildid", "--no-bpf-event", "--delay=-1", "--control=fd:0,1"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    tree = system.ProcessTree(command, bufsize=0, **pipes)
    with tree.process as perf:
        assert perf.stderr
        try:
            if started := _tell(perf, "enable"):
                parse_enough(parses)
                _tell(perf, "stop")
            said = perf.stderr.read()  # until it ends; closing its input would abort it
            if perf.wait() or not started:
                raise SamplerError(f"perf could not record: {reason(said, perf.wait())}")
        finally:
            tree.end()
    options = ["--fields=ip,sym,srcline", "--inline", "--full-source-path", "--max-stack=1000"]
    samples = _output(["perf", "script", f"--input={file}", *options], file.parent).split("\n\n")
    return Counter(
        tuple(RawFrame(path, name, int(line)) for name, path, line in reversed(frames))
        for frames in map(_PERF_FRAME.findall, samples)
    )


def _tell(perf: subprocess.Popen[bytes], command: str) -> bool:
    """Whether perf acknowledged it."""
    assert perf.stdin
    assert perf.stdout
    with contextlib.suppress(BrokenPipeError):
        perf.stdin.write(f"{command}\n".encode())
    return bool(perf.stdout.readline())


def _output(command: Sequence[str], folder: Path) -> str:
    offline = os.environ | {"DEBUGINFOD_URLS": ""}  # or perf may download symbols
    done = subprocess.run(command, input=b"", capture_output=True, cwd=folder, env=offline)
    if done.returncode:
        raise SamplerError(f"{command[0]} failed: {reason(done.stderr, done.returncode)}")
    return done.stdout.decode(errors="replace")
