"""One worker for many requests, for jobs that study a target and need no fresh processes."""

from feedbench.errors import TargetError, UnsupportedError
from feedbench.sampling.inputs import Input
from feedbench.sampling.records import Build, Cell, Limits, ProblemKind, Sample
from feedbench.sampling.sampler import _SHORTEST_TIME
from feedbench.sampling.workers import Worker
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace
from feedbench.worker.timing import Parse


class WrongOutputError(TargetError):
    """A parse did not give the known answer."""


def problem_kind(error: TargetError | UnsupportedError) -> ProblemKind:
    if isinstance(error, UnsupportedError):
        return "unsupported"
    return "wrong" if isinstance(error, WrongOutputError) else "failed"


class LastingWorker:
    """Started when first needed and again after a crash, but not after a failed import."""

    def __init__(self, workspace: Workspace, target: Target, limits: Limits) -> None:
        self.target = target
        self.build: Build | None = None
        self._workspace = workspace
        self._limits = limits
        self._worker: Worker | None = None
        self._import_error: TargetError | None = None

    def start(self) -> Worker:
        if self._import_error:
            raise self._import_error
        if not self._worker or self._worker.closed:
            try:
                self._worker = Worker(self._workspace, self.target, self._limits)
            except TargetError as error:
                self._import_error = error
                raise
            self.build = Build(**self._worker.ask("session.describe"))
        return self._worker

    def sample(self, given: Input) -> Sample:
        """Time one parse. Raises WrongOutputError, and all that `Worker.ask` does."""
        parse: Parse = self.start().ask("timing.parse", given)
        if parse["difference"]:
            raise WrongOutputError(self._workspace.anonymous(parse["difference"]))
        cell = Cell(given.case.name, self.target.label)
        cpu, elapsed = max(parse["cpu"], _SHORTEST_TIME), max(parse["elapsed"], _SHORTEST_TIME)
        return Sample(cell, 0, cpu, elapsed, parse["waited"], 1, parse["output_hash"])

    def close(self) -> None:
        if self._worker:
            self._worker.close()
