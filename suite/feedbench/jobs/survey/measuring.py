"""Takes each target through `scale`, `compare` and `profile`, and keeps what the matrix needs."""

import time
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from feedbench.analysis.comparison import Timing, timings
from feedbench.jobs import profile, scale
from feedbench.jobs.faults import Fault
from feedbench.jobs.profile.hotspots import hot_lines
from feedbench.jobs.scale import growth
from feedbench.jobs.survey.model import SOURCE_FILE, BlamedLine, Entry, Survey, Times, asked_size
from feedbench.pipeline import measure
from feedbench.progress import Progress
from feedbench.sampling.case_files import Cutting
from feedbench.sampling.inputs import Input, Wanted
from feedbench.sampling.planning import planned_cases, public_plan, settled
from feedbench.sampling.records import Cell, Plan, Problem
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace
from feedbench.units import count

_SMALLEST_FILE = 1 << 10


class Surveyor:
    """Each target is timed beside the first alone, so a slow one shrinks only its own cases."""

    def __init__(
        self, workspace: Workspace, plan: Plan, targets: Sequence[Target], progress: Progress
    ) -> None:
        self._workspace = workspace
        self._plan = plan
        self._targets = targets
        self._progress = progress
        progress.stage("Building the inputs", steps=1)
        plan = settled(workspace, plan, targets)
        self._inputs = [
            Input(workspace, wanted._replace(size=asked_size(plan, wanted.workload.name)))
            for wanted in planned_cases(plan)
        ]
        cases = [each.case for each in self._inputs]
        self._survey = Survey.begun(public_plan(plan), targets, cases)

    def run(self, keep: Callable[[Survey], None]) -> Survey:
        """`keep` gets the result after each target."""
        began = time.monotonic()
        for number, target in enumerate(self._targets, 1):
            self._add(target, f"{target.label} ({number} of {len(self._targets)})")
            self._survey.seconds = round(time.monotonic() - began, 2)
            keep(self._survey)
        self._survey.complete = True
        return self._survey

    def _add(self, target: Target, name: str) -> None:
        self._progress.stage(f"{name}: doubling sizes", steps=len(self._survey.plan.dialects))
        scaling = self._scaling(target)
        curves = [c for c in scale.curves(scaling) if not (c.fault and c.fault.is_old_limit)]
        entries = {curve.dialect: _entry(curve) for curve in curves}
        self._progress.stage(f"{name}: timing {count(len(curves), 'dialect')}", steps=1)
        if inputs := [each for curve in curves for each in self._inputs_for(curve)]:
            self._time(target, inputs, entries)
        if steep := [curve for curve in curves if curve.growth == "superlinear"]:
            self._progress.stage(f"{name}: profiling {count(len(steep), 'dialect')}", len(steep))
        for curve in steep:
            entry = entries[curve.dialect]
            entry.profile_command = scale.profile_command(scaling, curve)
            entry.blamed = self._blamed_line(target, scale.profile_plan(scaling, curve))
            self._progress.step()
        self._survey.entries += entries.values()

    def _scaling(self, target: Target) -> scale.Scaling:
        asked = replace(
            self._plan, workloads=[SOURCE_FILE], sizes=scale.USUAL_PLAN.sizes, samples=None
        )
        plan, ladders = scale.planned_ladders(self._workspace, asked, [target])
        return scale.measure_scaling(
            self._workspace, plan, [target], ladders, keep=lambda _: self._progress.step()
        )

    def _inputs_for(self, curve: scale.Curve) -> list[Input]:
        """The source file is halved until the curve says that a parse fits the budget."""
        inputs = {
            each.case.workload: each for each in self._inputs if each.case.dialect == curve.dialect
        }
        size = inputs[SOURCE_FILE].case.size
        most = growth.size_at(self._plan.budget, curve.points) if curve.growth else size
        while size > most and size >= 2 * _SMALLEST_FILE:
            size //= 2
        if size < inputs[SOURCE_FILE].case.size:
            inputs[SOURCE_FILE] = inputs[SOURCE_FILE].resized(size)
        return list(inputs.values())

    def _time(self, target: Target, inputs: Sequence[Input], entries: dict[str, Entry]) -> None:
        baseline = self._targets[0]
        pair = [target] if target is baseline else [baseline, target]
        result = measure(self._workspace, self._plan, pair, inputs)
        self._survey.builds = result.builds | self._survey.builds
        self._survey.cases += [case for case in result.cases if case not in self._survey.cases]
        found = timings(result)
        for input_, case in zip(inputs, result.cases, strict=True):
            own, partner = (found[Cell(case.name, each.label)] for each in (target, baseline))
            entry = entries[case.dialect]
            if fault := _fault(own, target):
                entry.faults[case.workload] = fault
            if own.behaviour and own.measured and not (fault and fault.kind != "wrong"):
                entry.times[case.workload] = Times(
                    case.size,
                    _token_count(input_.wanted._replace(size=case.size)),
                    own.behaviour.output_hash,
                    *_paired_seconds(own, partner),
                    own.clock,
                )
                if case.workload == SOURCE_FILE:
                    entry.streams = own.behaviour.streams

    def _blamed_line(self, target: Target, asked: Plan) -> BlamedLine | None:
        plan, inputs = profile.profiled_inputs(self._workspace, asked, [target])
        for found in profile.measure_profiles(self._workspace, plan, [target], inputs).profiles:
            for frame, share in hot_lines(found):
                function = found.functions[frame.function]
                return BlamedLine(function.file, frame.line, function.name, round(share, 3))
        return None


def _entry(curve: scale.Curve) -> Entry:
    points = curve.deciding_points if curve.growth else []
    return Entry(
        target=curve.target,
        dialect=curve.dialect,
        faults={SOURCE_FILE: curve.fault} if curve.fault else {},
        curve=[point._replace(seconds=_rounded(point.seconds)) for point in points],
    )


def _fault(timing: Timing, target: Target) -> Fault | None:
    """A published parser's fault is a finding of the survey, and does not fail it."""
    problem = timing.problem or (timing.fault and Problem(timing.cell, "wrong", timing.fault))
    if not problem:
        return None
    excused = problem.kind == "unsupported" or target.identity.is_published
    return Fault(problem.kind, problem.message, "project" if excused else "change")


def _token_count(wanted: Wanted) -> int:
    cutting = Cutting(wanted.chunk, wanted.tokenizer)
    turns = wanted.workload.turns(wanted.size, wanted.dialect)
    return sum(len(cutting.cut(turn)[0]) for turn in turns)


def _paired_seconds(own: Timing, baseline: Timing) -> tuple[list[float], list[float]]:
    right = not any(side.problem or side.fault for side in (own, baseline))
    rounds = sorted(own.measured)
    partners = rounds if right and own is not baseline else []
    return (
        [_rounded(own.measured[number]) for number in rounds],
        [_rounded(baseline.measured[number]) for number in partners],
    )


def _rounded(seconds: float) -> float:
    return float(f"{seconds:.5g}")
