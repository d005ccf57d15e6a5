"""Starts workers and watches them, so that no target can hang a run or outlive it."""

import contextlib
import json
import os
import queue
import signal
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from typing import Any, Self, TypeVar

import psutil

from feedbench import system
from feedbench.errors import ImportFailedError, TargetError, UnsupportedError
from feedbench.sampling.inputs import Input
from feedbench.sampling.records import Limits
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace
from feedbench.units import long_size
from feedbench.worker import launch
from feedbench.worker.loading import Source
from feedbench.worker.server import REPLY_MARK

_WATCH_SECONDS = 0.1

Outcome = TypeVar("Outcome")


class Watched:
    """A process in a target's interpreter that runs one of the worker's programs."""

    def __init__(
        self,
        workspace: Workspace,
        target: Target,
        program: Sequence[str],
        limits: Limits,
        variables: Mapping[str, str] | None = None,
        cancelled: threading.Event | None = None,
    ) -> None:
        self._workspace = workspace
        self._limits = limits
        self._allowance = 0
        self._cancelled = cancelled or threading.Event()
        self._errors = workspace.new_path(".log")
        with self._errors.open("wb") as errors:
            self._tree = system.ProcessTree(
                [target.python, launch.__file__, *program],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                cwd=target.root or workspace.folder,
                env=_environment(workspace, variables or {}),
            )
        self.process = self._tree.process
        self.closed = False
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        # A thread, because Windows cannot wait on a pipe with a timeout.
        threading.Thread(target=self._read_lines, daemon=True).start()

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
            raise self._end(self._last_words())
        status, value = json.loads(line)
        if status == "ok":
            return value
        error = UnsupportedError if status == "unsupported" else TargetError
        raise error(self._workspace.anonymous(value))

    def _next_line(self) -> bytes:
        """Empty once the process has ended."""
        deadline = time.monotonic() + self._limits.timeout
        while not self._cancelled.is_set():
            with contextlib.suppress(queue.Empty):
                return self._lines.get(timeout=_WATCH_SECONDS)
            if self.process.poll() is not None and self._lines.empty():
                return b""  # a child of its own holds the pipe open
            if time.monotonic() > deadline:
                raise self._end(f"timed out after {self._limits.timeout:g} s")
            self._check_memory(self._resident())
        raise CancelledError

    def _check_memory(self, used: int) -> None:
        if used > self._limits.memory + self._allowance:
            raise self._end(f"used over {long_size(self._limits.memory)} of memory")

    def _read_lines(self) -> None:
        assert self.process.stdout
        with self.process.stdout as lines:
            for line in lines:
                if line.startswith(REPLY_MARK):
                    self._lines.put(line.removeprefix(REPLY_MARK))
        self._lines.put(b"")

    def _resident(self) -> int:
        try:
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

    def _end(self, reason: str) -> TargetError:
        self.close()
        return TargetError(reason)


class Worker(Watched):
    """A fresh process that has imported a target and takes requests. See `worker.server`."""

    def __init__(
        self,
        workspace: Workspace,
        target: Target,
        limits: Limits,
        cpu: int | None = None,
        variables: Mapping[str, str] | None = None,
        cancelled: threading.Event | None = None,
    ) -> None:
        super().__init__(workspace, target, ["server"], limits, variables, cancelled)
        try:
            self._pin(self.process.pid, cpu)
            self._send(source_of(target))
            with at_import():
                self.pid: int = self.ask("session.load")
            self._pin(self.pid, cpu)
        except BaseException:
            self.close()
            raise

    def ask(self, operation: str, on: Input | None = None, **arguments: Any) -> Any:
        """Raises TargetError or UnsupportedError; after the first, the worker may be `closed`."""
        self._send([operation, {"case": str(on.file), **arguments} if on else arguments])
        value = self.reply(on.footprint if on else 0)
        if on:  # a short parse is over before the watch looks at it
            with contextlib.suppress(OSError, IndexError, psutil.Error):  # it may just have died
                self._check_memory(system.peak_resident(self.pid))
        return value

    def _send(self, message: Any) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError):  # if it has died, the wait for its reply says how
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
            self.process.stdin.flush()

    @staticmethod
    def _pin(pid: int, cpu: int | None) -> None:
        if cpu is not None:
            with contextlib.suppress(psutil.NoSuchProcess):
                system.pin(pid, cpu)


@contextlib.contextmanager
def at_import() -> Iterator[None]:
    try:
        yield
    except (TargetError, UnsupportedError) as error:
        raise ImportFailedError(f"at import: {error}") from error


def as_finished(futures: Iterable[Future[Outcome]]) -> Iterator[Outcome]:
    """Like `as_completed`, whose wait can sleep through Ctrl-C, as it always does on Windows."""
    pending = set(futures)
    while pending:
        done, pending = wait(pending, _WATCH_SECONDS, FIRST_COMPLETED)
        yield from (future.result() for future in done)


def source_of(target: Target) -> Source:
    layout = target.layout
    return {
        "root": str(target.root) if target.root else None,
        "package": layout.package,
        "entry": layout.entry,
        "adapter": layout.adapter,
    }


def _environment(workspace: Workspace, variables: Mapping[str, str]) -> dict[str, str]:
    environment = os.environ | {
        "PYTHONHASHSEED": "0",
        "PYTHONPYCACHEPREFIX": str(workspace.bytecode),
        "PYTHONDONTWRITEBYTECODE": "" if workspace.can_cache_bytecode() else "1",
        "PYTHONIOENCODING": "utf-8:backslashreplace",
        **variables,
    }
    if search_path := environment.get("PYTHONPATH"):  # workers start in another folder
        entries = map(os.path.abspath, search_path.split(os.pathsep))
        environment["PYTHONPATH"] = os.pathsep.join(entries)
    return environment
