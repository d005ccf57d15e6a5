"""Takes every target up every workload's ladder."""

import time
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from feedbench.errors import InputError
from feedbench.jobs.judging import Judge, known_builds
from feedbench.jobs.scale.climb import Climb
from feedbench.jobs.scale.growth import FITTED_SIZES
from feedbench.jobs.scale.ladder import SMALLEST_SIZE, Ladder
from feedbench.jobs.scale.model import WIDE_CHUNKS, Scaling
from feedbench.progress import Progress
from feedbench.sampling.inputs import Wanted
from feedbench.sampling.planning import check_limits, planned_cases, public_plan, settled
from feedbench.sampling.records import Cell, Plan
from feedbench.sampling.runner import TargetRunner
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace
from feedbench.units import count, short_size

_ONE_CHUNK = ("whole", "complete")


def planned_ladders(
    workspace: Workspace, plan: Plan, targets: Sequence[Target]
) -> tuple[Plan, list[Wanted]]:
    """Each curve's input at its largest size, and the plan as a result may hold it."""
    largest, least = max(plan.sizes), SMALLEST_SIZE << (FITTED_SIZES - 1)
    check_limits(largest, "whole")
    if largest < least:
        raise InputError(f"a curve needs a --size of at least {short_size(least)}")
    small = settled(workspace, replace(plan, sizes=[least]), targets)
    ladders = [each._replace(size=largest) for each in planned_cases(small)]
    return public_plan(replace(small, sizes=plan.sizes)), ladders


def measure_scaling(
    workspace: Workspace,
    plan: Plan,
    targets: Sequence[Target],
    ladders: Sequence[Wanted],
    *,
    keep: Callable[[Scaling], None] = lambda _: None,
    progress: Progress | None = None,
) -> Scaling:
    """`plan.budget` is for each curve, and `keep` gets the result after each."""
    began = time.monotonic()
    progress = progress or Progress()
    result, curves = Scaling.begun(plan, targets, cases=[]), len(ladders) * len(targets)
    progress.stage(f"Doubling sizes for {count(curves, 'curve')}", steps=curves)
    hung: set[str] = set()
    with Judge(workspace, targets, plan.limits) as judge:
        for wanted in ladders:
            for runner in _climb_each(workspace, result, judge, wanted, hung):
                result.builds |= known_builds([runner])
                result.seconds = round(time.monotonic() - began, 2)
                keep(result)
                progress.step()
    result.complete = True
    return result


def _climb_each(
    workspace: Workspace, result: Scaling, judge: Judge, wanted: Wanted, hung: set[str]
) -> Iterator[TargetRunner]:
    """Yields each runner once its curve is in the result. `hung` gathers the labels that hang."""
    ladder = Ladder(workspace, wanted)
    wide = Ladder(workspace, wanted._replace(chunk=WIDE_CHUNKS, tokenizer=None))
    # Whoever asks for several chunkings is choosing where to look.
    may_widen = result.plan.chunks == [wanted.chunk]
    may_widen &= wanted.chunk not in (*_ONE_CHUNK, WIDE_CHUNKS)
    earlier_cases = result.cases
    for label, runner in judge.runners.items():
        climb = last = Climb(result, judge, runner, ladder, has_hung=label in hung)
        climb.run()
        if may_widen and climb.needs_wide_chunks():
            last = Climb(result, judge, runner, wide, wide=True, has_hung=label in hung)
            last.run()
            result.wide_samples += last.samples
        if last.hung:
            hung.add(label)
        faults = [climb.fault] if climb.fault else []
        if last.fault and last.fault.kind != "unsupported":  # nobody asked for wide chunks
            faults.append(last.fault)
        if faults:
            worst = max(faults, key=lambda fault: fault.blame == "change")
            result.faults.append((Cell(ladder.rungs[0].input.case.name, label), worst))
        result.samples += climb.samples
        result.cases = earlier_cases + [rung.input.case for rung in ladder.rungs + wide.rungs]
        yield runner
    ladder.clear()
    wide.clear()
