"""Takes every target up every workload's ladder, and stores the curves as they finish."""

import contextlib
import time
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from feedbench.analysis.curves import WIDE_CHUNKS
from feedbench.analysis.growth import FITTED_SIZES
from feedbench.errors import InputError
from feedbench.jobs.scale.ladder import SMALLEST_SIZE, Climb, Ladder
from feedbench.progress import Progress
from feedbench.result import store
from feedbench.result.model import Result
from feedbench.sampling.inputs import (
    Wanted,
    check_limits,
    default_chunking,
    public_plan,
    wanted_cases,
)
from feedbench.sampling.lasting import LastingWorker
from feedbench.sampling.records import Cell, Plan
from feedbench.sampling.selection import select_workloads
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace
from feedbench.units import count, short_size

FILE = "scale.json"


def planned_ladders(plan: Plan, targets: Sequence[Target]) -> tuple[Plan, list[Wanted]]:
    """Each workload and chunking with its largest size, and the plan as a result may hold it."""
    largest, least = max(plan.sizes), SMALLEST_SIZE << (FITTED_SIZES - 1)
    check_limits(largest, "whole")
    if largest < least:
        raise InputError(f"a curve needs a --size of at least {short_size(least)}")
    chunks = plan.chunks or [default_chunking(targets)]
    wanted = wanted_cases(select_workloads(plan.workloads), [least], chunks)
    ladders = [each._replace(size=largest) for each in wanted]
    return replace(public_plan(plan), chunks=chunks), ladders


def measure_scaling(
    workspace: Workspace,
    plan: Plan,
    targets: Sequence[Target],
    ladders: Sequence[Wanted],
    *,
    folder: Path | None = None,
    progress: Progress | None = None,
) -> Result:
    """`plan.budget` is for each curve. The result's cases are the sizes that were reached."""
    began = time.monotonic()
    progress = progress or Progress()
    result = Result.begun(plan, targets, cases=[])
    curves = len(ladders) * len(targets)
    progress.stage(f"Doubling sizes for {count(curves, 'curve')}", steps=curves)
    with contextlib.ExitStack() as stack:
        workers = [
            stack.enter_context(contextlib.closing(LastingWorker(workspace, target, plan.limits)))
            for target in targets
        ]
        for number, wanted in enumerate(ladders, 1):
            _measure_workload(workspace, result, workers, wanted, progress)
            result.builds = {each.target.label: each.build for each in workers if each.build}
            result.complete = number == len(ladders)
            result.seconds = round(time.monotonic() - began, 2)
            if folder:
                store.save(folder, "scale", result)
    return result


def load(folder: Path) -> Result:
    return store.load(folder / FILE, Result)


def _measure_workload(
    workspace: Workspace,
    result: Result,
    workers: Sequence[LastingWorker],
    wanted: Wanted,
    progress: Progress,
) -> None:
    ladder, wide = Ladder(workspace, wanted), Ladder(workspace, wanted._replace(chunk=WIDE_CHUNKS))
    # Whoever asks for several chunkings is choosing where to look.
    may_widen = result.plan.chunks == [wanted.chunk] and wanted.chunk not in ("whole", WIDE_CHUNKS)
    for worker in workers:
        climb = Climb(result, worker, ladder)
        climb.run()
        problem = climb.problem
        if may_widen and climb.may_hide_a_term():
            look = Climb(result, worker, wide, wide=True)
            look.run()
            cell = Cell(ladder.rungs[0].given.case.name, worker.target.label)
            problem = look.problem and replace(look.problem, cell=cell)
        result.problems += [problem] if problem else []
        progress.step()
    for each in (ladder, wide):
        each.clear()
        result.cases += [rung.given.case for rung in each.rungs]
