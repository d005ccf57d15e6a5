"""Runs the stages in order. Every command that times anything comes through `measure`."""

import contextlib
import time
from collections.abc import Callable, Collection, Sequence
from datetime import UTC, datetime
from pathlib import Path

from feedbench import system
from feedbench.analysis.statistics import LOOKS
from feedbench.analysis.stopping import undecided
from feedbench.progress import Progress
from feedbench.result import store
from feedbench.result.model import Result
from feedbench.sampling.inputs import Input
from feedbench.sampling.machine import describe_machine
from feedbench.sampling.paired import Paired
from feedbench.sampling.published import Published
from feedbench.sampling.records import Cell, Plan
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace

#: Given the result so far, the cells to go on sampling.
StoppingRule = Callable[[Result], Collection[Cell]]


def measure(
    workspace: Workspace,
    plan: Plan,
    targets: Sequence[Target],
    inputs: Sequence[Input],
    *,
    folder: Path | None = None,
    progress: Progress | None = None,
    rule: StoppingRule = undecided,
) -> Result:
    """Sample until `rule` is content or the budget is spent. The first target is the baseline.

    With a folder, each round is stored as it finishes, so an interrupted run can be reported.
    """
    began = time.monotonic()
    progress = progress or Progress()
    paired = plan.protocol == "paired"
    sampler = (Paired if paired else Published)(workspace, plan, targets, inputs, progress.step)
    result = Result(
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        plan=plan,
        targets=[target.identity for target in targets],
        cases=[given.case for given in inputs],
        machine=describe_machine(plan.protocol),
        clock=system.PREFERRED_CLOCK if paired else "elapsed",
        lanes=sampler.lanes,
    )
    if folder:
        store.begin(folder, result)

    cells: Collection[Cell] = {Cell(c.name, t.label) for c in result.cases for t in targets}
    done = 0

    def in_time() -> bool:
        return not done or time.monotonic() - began < plan.budget  # the first batch always runs

    for look in [plan.samples] if plan.samples else LOOKS:
        numbers = range(done, look)
        progress.batch(numbers, cells)
        with contextlib.closing(sampler.rounds(numbers, cells, in_time)) as rounds:
            for round_ in rounds:
                result.add(round_)
                if folder:
                    store.append(folder, round_)
        done = look
        if not in_time() or not (cells := rule(result)):
            break

    result.complete, result.seconds = True, round(time.monotonic() - began, 2)
    if folder:
        store.save(folder, result)
    return result
