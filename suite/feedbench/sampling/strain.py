"""Measures the table's optional columns, in passes of their own since both slow a parse."""

import contextlib
from collections.abc import Collection, Sequence

from feedbench.errors import TargetError
from feedbench.sampling.inputs import Input
from feedbench.sampling.lasting import LastingWorker
from feedbench.sampling.records import Cell, Limits, Strain
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace


def measure_strains(
    workspace: Workspace,
    target: Target,
    inputs: Sequence[Input],
    limits: Limits,
    leave_out: Collection[Cell],
) -> list[Strain]:
    found = []
    with contextlib.closing(LastingWorker(workspace, target, limits)) as worker:
        for given in inputs:
            if (cell := Cell(given.case.name, target.label)) in leave_out:
                continue
            # Tracing allocations can push a slow parse past the timeout; its times still stand.
            with contextlib.suppress(TargetError):
                worst_feed = worker.ask("streaming.latency", given)["worst"]  # also a warm-up
                found.append(
                    Strain(cell, max(worker.ask("streaming.allocation", given)), worst_feed)
                )
    return found
