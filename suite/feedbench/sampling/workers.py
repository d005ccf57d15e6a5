"""A worker as the harness sees it."""

import contextlib
import json
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import IO, Any, TypeVar

import psutil

from feedbench import system
from feedbench.errors import ImportFailedError, TargetError, UnsupportedError
from feedbench.sampling.case_files import CaseFile
from feedbench.sampling.forking import WORTH_SHARING, ForkServers
from feedbench.sampling.processes import WATCH_SECONDS, WorkerProcess, WorkerSetup
from feedbench.targets.model import Target
from feedbench.worker.loading import Source

Outcome = TypeVar("Outcome")

# The limits that glibc reaches by itself in a long-lived server. Below them, whether it gives
# memory back after a parse, and faults it in again in the next, is the luck of a heap's layout.
_STEADY_HEAP = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}


class Worker(WorkerProcess):
    """A fresh process that has imported a target and takes requests. See `worker.server`."""

    def __init__(self, setup: WorkerSetup) -> None:
        self._servers = setup.workspace.shared(ForkServers)
        super().__init__(setup, ["server"])
        with self._closed_on_error(), at_import():
            self._load(setup.target)

    def _load(self, target: Target) -> None:
        began = time.monotonic()
        self.ask("load", source=source_of(target))
        if time.monotonic() - began > WORTH_SHARING and self._servers.wants_modules(target):
            self._servers.learn(target, self.ask("session.dependencies"))

    def ask(self, operation: str, on: CaseFile | None = None, **arguments: Any) -> Any:
        """Raises TargetError or UnsupportedError; after the first, the worker may be `closed`."""
        self._send([operation, {"case": str(on.path), **arguments} if on else arguments])
        value = self.reply(on.footprint if on else 0)
        if on:  # a short parse is over before the watch looks at it
            with contextlib.suppress(OSError, IndexError, psutil.Error):  # it may just have died
                self._check_memory(system.peak_resident(self.pid))
        return value

    def _spawn(
        self, program: Sequence[str], variables: Mapping[str, str], errors: IO[bytes]
    ) -> Any:
        variables = _STEADY_HEAP | dict(variables)
        forked = self._servers.fork(self._setup.target, self._setup.slot.round, variables, errors)
        return forked or super()._spawn(program, variables, errors)

    def _send(self, message: Any) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError):  # if it has died, the wait for its reply says how
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
            self.process.stdin.flush()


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
        done, pending = wait(pending, WATCH_SECONDS, FIRST_COMPLETED)
        yield from (future.result() for future in done)


def source_of(target: Target) -> Source:
    layout = target.layout
    return {
        "root": str(target.root) if target.root else None,
        "package": layout.package,
        "entry": layout.entry,
        "adapter": layout.adapter,
    }
