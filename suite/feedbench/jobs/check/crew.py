"""One process for each target. They work side by side, since nothing is timed."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self, TypeVar

from feedbench.jobs.faults import Blame, first_version
from feedbench.sampling.records import Limits
from feedbench.sampling.runner import TargetRunner
from feedbench.sampling.workers import as_finished
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace

T = TypeVar("T")

_MOST_AT_ONCE = 4
_TIMEOUT_AFTER_A_HANG = 10.0


def lose_patience(runner: TargetRunner) -> None:
    """A target that has hung may do so again, and each hang costs a whole timeout."""
    runner.timeout = min(runner.timeout, _TIMEOUT_AFTER_A_HANG)


class Crew:
    def __init__(self, workspace: Workspace, targets: Sequence[Target], limits: Limits) -> None:
        self.workspace = workspace
        self._cancelled = threading.Event()
        self.runners = {
            target.label: TargetRunner(workspace, target, limits, cancelled=self._cancelled)
            for target in targets
        }
        identities = [target.identity for target in targets]
        firsts = {each.label: first_version(each, identities).label for each in identities}
        #: For each later version of a project, the label of the first.
        self.earlier = {label: first for label, first in firsts.items() if first != label}
        self._pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_AT_ONCE))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cancelled.set()
        self._pool.shutdown(cancel_futures=True)
        for runner in self.runners.values():
            runner.close()

    def each(self, action: Callable[[str], T]) -> dict[str, T]:
        """Call `action` with each target's label, side by side."""
        futures = {label: self._pool.submit(action, label) for label in self.runners}
        return {label: next(as_finished([future])) for label, future in futures.items()}

    def blame(self, label: str, *, unsupported: bool, is_new: bool) -> Blame:
        """`is_new`: the first version does not do the same. A lone target is never excused."""
        if self.runners[label].import_error:
            return "change"
        if label in self.earlier:
            return "change" if is_new else "shared"
        return "project" if unsupported or label in self.earlier.values() else "change"
