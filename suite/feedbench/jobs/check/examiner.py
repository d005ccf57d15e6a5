"""One process for each target, kept for as long as it survives."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from feedbench.errors import TargetError, UnsupportedError
from feedbench.sampling.inputs import Input
from feedbench.sampling.records import Build, Limits
from feedbench.sampling.workers import Worker
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace

_MOST_AT_ONCE = 4  # a peer that imports PyTorch takes over half a gigabyte

T = TypeVar("T")


class Examiner:
    def __init__(
        self, workspace: Workspace, target: Target, limits: Limits, cancelled: threading.Event
    ) -> None:
        self.workspace = workspace
        self.target = target
        self.build: Build | None = None
        self.import_error: TargetError | UnsupportedError | None = None
        self._new_worker = partial(Worker, workspace, target, limits, cancelled=cancelled)
        self._worker: Worker | None = None

    @property
    def lost(self) -> bool:
        """Whether the last request ended the process."""
        return not self._worker or self._worker.closed

    def start(self) -> None:
        """Unless the process is still there. A failed import is not tried again."""
        if self.lost and not self.import_error:
            try:
                self._worker = self._new_worker()
                self.build = Build(**self._worker.ask("session.describe"))
            except (TargetError, UnsupportedError) as error:
                self.import_error = error

    def ask(self, operation: str, given: Input, **arguments: Any) -> Any:
        """As `Worker.ask`."""
        self.start()
        if self.import_error:
            raise self.import_error
        assert self._worker
        return self._worker.ask(operation, given, **arguments)

    def close(self) -> None:
        if self._worker:
            self._worker.close()


def examine_each(
    workspace: Workspace, targets: Sequence[Target], limits: Limits, job: Callable[[Examiner], T]
) -> list[T]:
    """Do `job` for each target, side by side, since nothing is timed."""
    cancelled = threading.Event()

    def run(target: Target) -> T:
        examiner = Examiner(workspace, target, limits, cancelled)
        try:
            return job(examiner)
        finally:
            examiner.close()

    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_AT_ONCE)) as pool:
        try:
            return list(pool.map(run, targets))
        finally:
            cancelled.set()
