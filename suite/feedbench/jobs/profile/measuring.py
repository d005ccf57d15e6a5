"""Takes each target through one pass for each instrument, so that none disturbs another."""

import contextlib
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from feedbench import system
from feedbench.analysis.curves import points
from feedbench.errors import InputError, TargetError, UnsupportedError
from feedbench.jobs.profile.records import Frame, Function, Latency, Profile, Profiles, Stack
from feedbench.jobs.profile.spy import RawFrame, SpyError, sample_stacks
from feedbench.progress import Progress
from feedbench.result import store
from feedbench.sampling.corpus import public_message
from feedbench.sampling.inputs import (
    Input,
    build_input,
    default_chunking,
    planned_inputs,
    public_plan,
    wanted_cases,
)
from feedbench.sampling.lasting import LastingWorker
from feedbench.sampling.records import Cell, Plan, Problem, Sample
from feedbench.sampling.selection import select_workloads
from feedbench.sampling.workers import Worker
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace
from feedbench.worker.profiling import Traced
from feedbench_workloads import Workload

FILE = "profile.json"

_MOST_PARSES = 10
_PARSES_SECONDS = 0.3


def planned_input(
    workspace: Workspace, plan: Plan, targets: Sequence[Target]
) -> tuple[Plan, Input]:
    """The one input, in which several workloads follow each other, and the plan as it is stored."""
    if plan.corpus:
        if plan.workloads:
            raise InputError("profile takes workloads or a corpus, not both")
        plan, (given,) = planned_inputs(workspace, plan, targets)
    else:
        plan, given = _workloads_together(workspace, plan, targets)
    if not given.case.characters:
        raise InputError(f"the workload {given.case.workload} has no text")
    return plan, given


def _workloads_together(
    workspace: Workspace, plan: Plan, targets: Sequence[Target]
) -> tuple[Plan, Input]:
    chunks = plan.chunks or [default_chunking(targets)]
    workloads = select_workloads(plan.workloads)
    wanted = wanted_cases(workloads, plan.sizes, chunks)
    if len({each.chunk for each in wanted}) > 1:
        odd = next(workload.name for workload in workloads if workload.chunking)
        raise InputError(f"{odd} has a chunking of its own, so profile it apart from the others")
    plan = public_plan(plan)
    together = Workload(
        " + ".join(plan.workloads) if len(workloads) > 1 else workloads[0].name,
        lambda size: [turn for workload in workloads for turn in workload.build(size)],
        needs_streaming=any(workload.needs_streaming for workload in workloads),
    )
    given = build_input(workspace, together, wanted[0].size, wanted[0].chunk)
    return msgspec.structs.replace(plan, chunks=chunks), given


def measure_profiles(
    workspace: Workspace,
    plan: Plan,
    targets: Sequence[Target],
    given: Input,
    *,
    folder: Path | None = None,
    progress: Progress | None = None,
) -> Profiles:
    began = time.monotonic()
    progress = progress or Progress()
    stored = Profiles.begun(plan, targets, [given.case])
    cells = [Cell(given.case.name, target.label) for target in targets]
    progress.stage(f"Profiling {given.case.name}", steps=len(cells))
    for target, cell in zip(targets, cells, strict=True):
        with contextlib.closing(LastingWorker(workspace, target, plan.limits)) as worker:
            try:
                stored.profiles.append(_profile(workspace, worker, given))
            except (TargetError, UnsupportedError) as error:
                stored.problems.append(Problem(cell, error.kind, public_message(error, given.case)))
        if worker.build:
            stored.builds[target.label] = worker.build
        stored.complete, stored.seconds = cell == cells[-1], round(time.monotonic() - began, 2)
        if folder:
            store.save(folder, "profile", stored)
        progress.step()
    return stored


def load(folder: Path) -> Profiles:
    return store.load(folder / FILE, Profiles)


def _profile(workspace: Workspace, lasting: LastingWorker, given: Input) -> Profile:
    worker, target = lasting.start(), lasting.target
    after_import = system.peak_resident(worker.pid)
    worker.ask("streaming.discard", given)  # first, for a peak cannot be taken back
    resident_peak = system.peak_resident(worker.pid)
    [parse] = points([(given.case, list(_samples(lasting, given)))], system.PREFERRED_CLOCK)
    latency = msgspec.convert(worker.ask("streaming.latency", given), Latency)
    allocated, held = worker.ask("streaming.allocation", given), _held_back(worker, given)
    traced: list[Traced] = worker.ask("profiling.trace", given)
    stacks, unsampled = [], None
    try:
        stacks = _stacks(sample_stacks(worker, given, workspace.new_path(".json")), traced)
    except SpyError as error:
        unsampled = workspace.anonymous(str(error))
    return Profile(
        target=target.label,
        root=_root(target),
        seconds=parse.seconds,
        functions=[_function(each, target) for each in traced],
        stacks=stacks,
        unsampled=unsampled,
        latency=latency,
        allocated_along=allocated,
        held_along=held,
        resident_after_import=after_import,
        resident_peak=resident_peak,
    )


def _samples(worker: LastingWorker, given: Input) -> Iterator[Sample]:
    end = time.monotonic() + _PARSES_SECONDS
    for _ in range(_MOST_PARSES):
        yield worker.sample(given)
        if time.monotonic() > end:
            return


def _held_back(worker: Worker, given: Input) -> list[int] | None:
    try:
        return list(worker.ask("streaming.held_back", given))
    except TargetError:
        if worker.closed:
            raise
        return None  # an adapter need only read whole turns


def _root(target: Target) -> str:
    return f"{target.layout.root}/" if target.layout.root else ""


def _function(traced: Traced, target: Target) -> Function:
    path, file = Path(traced["path"]), traced["file"]
    in_target = True
    if target.root and path.is_relative_to(target.root):
        file = _root(target) + path.relative_to(target.root).as_posix()
    elif file.partition("/")[0].removesuffix(".py") == target.layout.package:
        file = _root(target) + file
    elif target.identity.adapter and str(target.layout.adapter).startswith(f"{path}:"):
        file = target.identity.adapter.rpartition(":")[0]
    else:
        in_target = False
    return msgspec.convert({**traced, "file": file, "in_target": in_target}, Function)


def _stacks(seen: Counter[tuple[RawFrame, ...]], traced: Sequence[Traced]) -> list[Stack]:
    """Frames of functions that cProfile did not list, such as the harness's, are left out."""
    frames = {raw: _frame(raw, traced) for raw in {raw for stack in seen for raw in stack}}
    merged: Counter[tuple[Frame, ...]] = Counter()
    for stack, samples in seen.items():
        merged[tuple(filter(None, map(frames.get, stack)))] += samples
    if not any(merged):
        raise SpyError("py-spy saw none of the target's functions running")
    return [Stack(list(stack), samples) for stack, samples in merged.most_common()]


def _frame(raw: RawFrame, traced: Sequence[Traced]) -> Frame | None:
    namesakes = sorted(
        (each["line"], place)
        for place, each in enumerate(traced)
        # Some releases of py-spy name the class, and some do not.
        if each["path"] == raw.path and raw.name in (each["name"], each["name"].rpartition(".")[2])
    )
    if not namesakes:
        return None
    # A frame that is just being entered has no line yet.
    first, place = max((each for each in namesakes if each[0] <= raw.line), default=namesakes[0])
    return Frame(place, max(raw.line, first))
