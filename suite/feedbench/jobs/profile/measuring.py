"""Profiles each target on one case for each dialect."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from feedbench.errors import InputError, TargetError, TimedOutError, UnsupportedError
from feedbench.jobs.faults import Fault
from feedbench.jobs.judging import Judge, known_builds
from feedbench.jobs.profile.instruments import profile_of
from feedbench.jobs.profile.model import PARSES_IN_BUDGET, Profiles
from feedbench.progress import Progress
from feedbench.sampling.corpus import public_message
from feedbench.sampling.inputs import Input, Wanted
from feedbench.sampling.planning import planned_cases, planned_inputs, public_plan, settled
from feedbench.sampling.records import Cell, Plan
from feedbench.sampling.runner import TargetRunner
from feedbench.sampling.sizing import fitted, patience
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace
from feedbench_workloads import Turn, Workload
from feedbench_workloads.model import Writers
from feedbench_workloads.variants import Variant


def profiled_inputs(
    workspace: Workspace, plan: Plan, targets: Sequence[Target]
) -> tuple[Plan, list[Input]]:
    """For each dialect an input in which the workloads follow each other; and the stored plan."""
    if len(plan.chunks) > 1:
        raise InputError("profile takes one --chunk")
    if plan.corpus and plan.workloads:
        raise InputError("profile takes workloads or a corpus, not both")
    if plan.corpus:
        plan, inputs = planned_inputs(workspace, plan, targets)
    else:
        plan = settled(workspace, plan, targets)
        wanted, plan = planned_cases(plan), public_plan(plan)
        dialects = dict.fromkeys(each.dialect for each in wanted)
        groups = ([each for each in wanted if each.dialect == dialect] for dialect in dialects)
        inputs = [Input(workspace, _together(group, plan)) for group in groups]
    if empty := [each.case.workload for each in inputs if not each.case.characters]:
        raise InputError(f"the workload {empty[0]} has no text")
    return plan, inputs


def _together(wanted: Sequence[Wanted], plan: Plan) -> Wanted:
    first, workloads = wanted[0], [each.workload for each in wanted]
    if len({each.chunk for each in wanted}) > 1:
        odd = next(workload.name for workload in workloads if workload.chunking)
        raise InputError(f"{odd} has a chunking of its own, so leave it out with --skip {odd}")
    if len(workloads) == 1:
        return first

    writers = [each.build for each in workloads if isinstance(each.build, Writers)]

    def build(size: int) -> list[Turn]:
        return [turn for each in workloads for turn in each.turns(size, first.dialect)]

    def write(size: int, variant: Variant) -> list[Turn]:
        return [turn for each in writers for turn in each.by_dialect[first.dialect](size, variant)]

    together = Workload(
        " + ".join(plan.workloads),
        Writers({first.dialect: write}) if len(writers) == len(workloads) else build,
        needs_streaming=any(workload.needs_streaming for workload in workloads),
    )
    return first._replace(workload=together)


def measure_profiles(
    workspace: Workspace,
    plan: Plan,
    targets: Sequence[Target],
    inputs: Sequence[Input],
    *,
    keep: Callable[[Profiles], None] = lambda _: None,
    progress: Progress | None = None,
) -> Profiles:
    """`keep` gets the result after each profile."""
    began = time.monotonic()
    progress = progress or Progress()
    stored = Profiles.begun(plan, targets, [each.case for each in inputs])
    progress.stage(f"Profiling {inputs[0].case.workload}", steps=len(inputs) * len(targets))
    with Judge(workspace, targets, plan.limits) as judge:
        for place, asked in enumerate(inputs):
            failures: dict[str, Fault] = {}
            slowest = partial(_slowest_parse, judge, plan, failures)
            input_ = fitted(asked, plan.budget / PARSES_IN_BUDGET, slowest)
            stored.cases[place] = input_.case
            for label, runner in judge.runners.items():
                fault = failures.get(label) or _add_profile(stored, judge, runner, input_)
                stored.faults += [(Cell(input_.case.name, label), fault)] if fault else []
                stored.seconds = round(time.monotonic() - began, 2)
                keep(stored)
                progress.step()
            input_.discard()
    stored.complete = True
    return stored


def _slowest_parse(judge: Judge, plan: Plan, failures: dict[str, Fault], input_: Input) -> float:
    """A target that hangs here is noted in `failures`, and is not tried again."""
    seconds = [0.0]
    for label, runner in judge.runners.items():
        runner.timeout = patience(plan)
        try:
            seconds += [] if label in failures else [runner.inspection(input_)["seconds"]]
        except TimedOutError as error:
            failures[label] = judge.failure(runner, input_, error, str(error))
        except (TargetError, UnsupportedError):
            pass  # it is reported if it recurs at the size that is profiled
    return max(seconds)


def _add_profile(
    stored: Profiles, judge: Judge, runner: TargetRunner, input_: Input
) -> Fault | None:
    """Wrong output is profiled all the same."""
    try:
        runner.timeout = patience(stored.plan)
        checked = (seen := runner.inspection(input_))["checked"]
        fault = judge.wrong(runner, input_.published, checked) if checked["fault"] else None
        stored.builds |= known_builds([runner])
        runner.timeout = stored.plan.limits.timeout  # an instrument slows a parse
        stored.profiles.append(profile_of(runner, input_, seen))
    except (TargetError, UnsupportedError) as error:
        stored.builds |= known_builds([runner])
        return judge.failure(runner, input_, error, public_message(error, input_.case))
    return fault
