"""Starts a target's interpreter and watches it, so that no target can hang a run or outlive it."""

import contextlib
import os
import queue
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple, Self

import psutil

from feedbench import system
from feedbench.errors import (
    ImportFailedError,
    ProtocolError,
    TargetError,
    TimedOutError,
    UnsupportedError,
)
from feedbench.sampling import replies
from feedbench.sampling.records import Limits
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace
from feedbench.units import long_size
from feedbench.worker import launch
from feedbench.worker.server import REPLY_MARK

WATCH_SECONDS = 0.1
_START_ATTEMPTS = 3
# Finding a process's children means reading every process on the machine, beside a timed parse.
_CHILDREN_SECONDS = 0.5


class _EndedError(TargetError):
    """The process ended by itself, and not because it passed a limit."""


class Slot(NamedTuple):
    """A worker's place in a run. The default suits work that is no part of a round."""

    round: int = 0
    hash_seed: int = 0
    cpu: int | None = None  # None: it is not pinned


@dataclass(frozen=True)
class WorkerSetup:
    """All that it takes to start a target's process."""

    workspace: Workspace
    target: Target
    limits: Limits
    slot: Slot = field(default_factory=Slot)
    cancelled: threading.Event = field(default_factory=threading.Event)


class WorkerProcess:
    """A process in a target's interpreter that runs one of the worker's programs."""

    closed: bool

    def __init__(self, setup: WorkerSetup, program: Sequence[str]) -> None:
        self._setup = setup
        self._workspace = setup.workspace
        self.limits = Limits()  # the user's are for the target, not for its interpreter's start
        self._allowance = 0
        # Until it greets us, none of the target's code has run. An exit is then the machine's
        # doing and may not recur, as when Windows fails to initialise a DLL.
        for attempts_left in reversed(range(_START_ATTEMPTS)):
            try:
                self._start(program)
                break
            except TargetError as error:
                if not (attempts_left and isinstance(error, _EndedError)):
                    what = "program" if setup.target.program else "interpreter"
                    raise ImportFailedError(f"its {what} did not start: {error}") from error
        self.limits = setup.limits

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if not self.closed:
            self.closed = True
            self._tree.end()
            assert self.process.stdin
            with contextlib.suppress(OSError):
                self.process.stdin.close()

    def reply(self, allowance: int = 0) -> Any:
        """Wait within the limits, plus `allowance` bytes, for a value; or raise its error."""
        self._allowance = max(self._allowance, allowance)  # an earlier case's memory may linger
        if not (line := self._next_line()):
            raise self._end(_EndedError(self._last_words()))
        try:
            status, value = replies.outcome(line)
        except ProtocolError as malformed:
            raise self._end(malformed) from None
        if status == "ok":
            return value
        error = UnsupportedError if status == "unsupported" else TargetError
        raise error(self._workspace.anonymous(value))

    def _start(self, program: Sequence[str]) -> None:
        target, slot = self._setup.target, self._setup.slot
        self._errors = self._workspace.new_path(".log")
        with self._errors.open("wb") as errors:
            variables = environment(self._workspace, target, slot.hash_seed)
            try:
                self._tree = self._spawn(program, variables, errors)
            except OSError as error:  # a program's file may be no program
                raise TargetError(error.strerror) from error
        self.process = self._tree.process
        self.pid: int = self.process.pid  # until it greets us
        self.closed = False
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        # A thread, because Windows cannot wait on a pipe with a timeout.
        pipe = self.process.stdout, self._lines
        threading.Thread(target=_read_replies, args=pipe, daemon=True).start()
        with self._closed_on_error():
            _pin(self.process.pid, slot.cpu)
            self.pid = _own_pid(self.process.pid, replies.greeting(self.reply()))
            _pin(self.pid, slot.cpu)

    def _spawn(
        self, program: Sequence[str], variables: Mapping[str, str], errors: IO[bytes]
    ) -> Any:
        """A `system.ProcessTree`, or what can pass for one."""
        target = self._setup.target
        python = [target.python, launch.__file__, *program]
        return system.ProcessTree(
            target.program.command if target.program else python,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            cwd=target.root or self._workspace.folder,
            env=variables,
        )

    @contextlib.contextmanager
    def _closed_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.close()
            raise

    def _next_line(self) -> bytes:
        """Empty once the process has ended."""
        began = time.monotonic()
        while not self._setup.cancelled.is_set():
            with contextlib.suppress(queue.Empty):
                return self._lines.get(timeout=WATCH_SECONDS)
            if self.process.poll() is not None and self._lines.empty():
                return b""  # a child of its own holds the pipe open
            if (waited := time.monotonic() - began) > self.limits.timeout:
                raise self._end(TimedOutError(f"timed out after {self.limits.timeout:g} s"))
            self._check_memory(self._resident(with_children=waited > _CHILDREN_SECONDS))
        raise CancelledError

    def _check_memory(self, used: int) -> None:
        if used > self.limits.memory + self._allowance:
            raise self._end(TargetError(f"used over {long_size(self.limits.memory)} of memory"))

    def _resident(self, with_children: bool) -> int:
        try:
            if not with_children:
                return int(psutil.Process(self.pid).memory_info().rss)
            top = psutil.Process(self.process.pid)
            return sum(p.memory_info().rss for p in (top, *top.children(recursive=True)))
        except psutil.Error:
            return 0

    def _last_words(self) -> str:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(1)
        code = self.process.returncode or 0
        ending = f"was killed ({signal.strsignal(-code)})" if code < 0 else f"exited with {code}"
        with self._errors.open("rb") as errors:
            errors.seek(max(self._errors.stat().st_size - 300, 0))
            said = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        return self._workspace.anonymous(f"{ending}: {said}" if said else ending)

    def _end(self, error: TargetError) -> TargetError:
        self.close()
        return error


def _own_pid(started: int, greeted: int) -> int:
    """What we started may be only a launcher. An id from a container means nothing here."""
    with contextlib.suppress(psutil.Error):
        if greeted != started and started in (p.pid for p in psutil.Process(greeted).parents()):
            return greeted
    return started


def _pin(pid: int, cpu: int | None) -> None:
    if cpu is not None:
        with contextlib.suppress(psutil.NoSuchProcess):
            system.pin(pid, cpu)


def _read_replies(output: IO[bytes], lines: queue.SimpleQueue[bytes]) -> None:
    with output:
        for line in output:
            if line.startswith(REPLY_MARK):
                lines.put(line.removeprefix(REPLY_MARK))
    lines.put(b"")


def environment(workspace: Workspace, target: Target, hash_seed: int = 0) -> dict[str, str]:
    return os.environ | {
        "PYTHONHASHSEED": str(hash_seed),
        "PYTHONPATH": os.pathsep.join(target.python_path),
        "PYTHONPYCACHEPREFIX": str(workspace.bytecode),
        "PYTHONDONTWRITEBYTECODE": "" if workspace.can_cache_bytecode() else "1",
        "PYTHONIOENCODING": "utf-8:backslashreplace",
    }
