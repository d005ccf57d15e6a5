"""Runs the stages in order. Every comparison of targets comes through `measure`."""

import contextlib
import time
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from feedbench.analysis.statistics import LOOKS
from feedbench.analysis.stopping import undecided
from feedbench.progress import Progress
from feedbench.result import manifest
from feedbench.result.model import Result
from feedbench.sampling.inputs import Input
from feedbench.sampling.paired import Paired
from feedbench.sampling.published import Published
from feedbench.sampling.records import Cell, Plan
from feedbench.sampling.strain import measure_strains
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace
from feedbench.units import count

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
    protocol = Paired if plan.protocol == "paired" else Published
    sampler = protocol(workspace, plan, targets, inputs, progress.step)
    result = Result.begun(plan, targets, [given.case for given in inputs], sampler.lanes)
    if folder:
        manifest.begin(folder, result)

    cells: Collection[Cell] = {Cell(c.name, t.label) for c in result.cases for t in targets}
    done = 0

    def in_time() -> bool:
        return not done or time.monotonic() - began < plan.budget  # the first batch always runs

    for look in [plan.samples] if plan.samples else LOOKS:
        numbers = range(done, look)
        progress.stage(_batch_text(numbers, cells), steps=len(numbers) * len(cells))
        with contextlib.closing(sampler.rounds(numbers, cells, in_time)) as rounds:
            for round_ in rounds:
                result.add(round_)
                if folder:
                    manifest.append(folder, round_)
        done = look
        if not in_time() or not (cells := rule(result)):
            break

    for target in targets if plan.columns else ():
        troubled = result.problem_by_cell()
        result.strains += measure_strains(workspace, target, inputs, plan.limits, troubled)
    result.complete, result.seconds = True, round(time.monotonic() - began, 2)
    if folder:
        manifest.save(folder, result)
    return result


def _batch_text(rounds: range, cells: Collection[Cell]) -> str:
    cases = count(len({cell.case for cell in cells}), "case")
    return f"Rounds {rounds.start + 1} to {rounds.stop}, {cases}{' undecided' * bool(rounds.start)}"
