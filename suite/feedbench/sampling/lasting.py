"""A target's worker, kept for as long as it survives."""

import threading
from collections.abc import Mapping
from functools import partial
from typing import Any

from feedbench.errors import ImportFailedError, WrongOutputError
from feedbench.sampling.inputs import Input
from feedbench.sampling.records import Build, Cell, Limits, Sample
from feedbench.sampling.workers import Worker
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace
from feedbench.worker.timing import Parse


class LastingWorker:
    """Started when first needed and again after a crash, but not after a failed import."""

    def __init__(
        self,
        workspace: Workspace,
        target: Target,
        limits: Limits,
        *,
        cpu: int | None = None,
        variables: Mapping[str, str] | None = None,
        cancelled: threading.Event | None = None,
    ) -> None:
        self.workspace = workspace
        self.target = target
        self.build: Build | None = None
        self.import_error: ImportFailedError | None = None
        self._new_worker = partial(Worker, workspace, target, limits, cpu, variables, cancelled)
        self._worker: Worker | None = None

    @property
    def lost(self) -> bool:
        """Whether the last request ended the process."""
        return not self._worker or self._worker.closed

    def start(self) -> Worker:
        if self.import_error:
            raise self.import_error
        if not self._worker or self._worker.closed:
            try:
                self._worker = self._new_worker()
            except ImportFailedError as error:
                self.import_error = error
                raise
            self.build = Build(**self._worker.ask("session.describe"))
        return self._worker

    def ask(self, operation: str, on: Input, **arguments: Any) -> Any:
        """As `Worker.ask`."""
        return self.start().ask(operation, on, **arguments)

    def sample(self, given: Input) -> Sample:
        """Time one parse, for jobs that need no fresh processes. May raise WrongOutputError."""
        parse: Parse = self.ask("timing.parse", given)
        if parse["difference"]:
            raise WrongOutputError(self.workspace.anonymous(parse["difference"]))
        cell = Cell(given.case.name, self.target.label)
        return Sample(
            cell, 0, parse["cpu"], parse["elapsed"], parse["waited"], 1, parse["output_hash"]
        )

    def close(self) -> None:
        if self._worker:
            self._worker.close()
