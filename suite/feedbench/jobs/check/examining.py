"""Runs a check on several targets at once, with one process for each."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from feedbench.sampling.lasting import LastingWorker
from feedbench.sampling.records import Limits
from feedbench.sampling.workers import as_finished
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace

_MOST_AT_ONCE = 4  # a peer that imports PyTorch takes over half a gigabyte

T = TypeVar("T")


def examine_each(
    workspace: Workspace,
    targets: Sequence[Target],
    limits: Limits,
    job: Callable[[LastingWorker], T],
) -> list[T]:
    """Do `job` for each target, side by side, since nothing is timed."""
    cancelled = threading.Event()

    def run(target: Target) -> T:
        worker = LastingWorker(workspace, target, limits, cancelled=cancelled)
        try:
            return job(worker)
        finally:
            worker.close()

    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_AT_ONCE)) as pool:
        try:
            futures = [pool.submit(run, target) for target in targets]
            return [outcome for future in futures for outcome in as_finished([future])]
        finally:
            cancelled.set()
