"""What a night asks besides speed: are the outputs right, and does the cost grow as it did?"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from feedbench.analysis.bisection import Goal
from feedbench.analysis.curves import Curve, curves
from feedbench.jobs import scale
from feedbench.jobs.check.job import check_outputs
from feedbench.jobs.check.reporting import write_check_report
from feedbench.jobs.nightly.timing import Bench, Timings
from feedbench.result.night import Commit, Fault, Growth
from feedbench.sampling.inputs import Wanted
from feedbench.sampling.records import Plan, Shard
from feedbench.targets.model import Target


class Failure(NamedTuple):
    workload: str
    text: str
    suspects: tuple[Commit, ...] = ()


def timing_failures(bench: Bench, timings: Timings) -> Iterator[Failure]:
    """One a workload. Wrong output is bisected, from the last night on which it was right."""
    problems = {
        each.case: problem
        for each in timings.comparisons.values()
        if (problem := each.after.problem) and problem.kind != "unsupported"
    }
    failed = {case.workload: case for case in reversed(timings.inherited) if case in problems}
    for workload, case in reversed(failed.items()):
        problem, last = problems[case], timings.inherited[case].last
        step = timings.comparisons.get((last, case))
        newly_wrong = step and Goal.WRONG.shown_by(step)
        suspects = bench.suspects(last, case, Goal.WRONG) if newly_wrong else []
        yield Failure(workload, f"{problem.kind}: {problem.message}", tuple(suspects))


def output_failures(bench: Bench) -> list[Failure]:
    """Under many chunkings. The last shard, which was dealt the fewest cases, does this for all."""
    if (shard := bench.plan.shard) and shard.number != shard.of:
        return []
    bench.tell("Checking outputs")
    check = check_outputs(bench.workspace, bench.plan, [bench.tonight])
    write_check_report(bench.subfolder("check"), check)
    return [Failure(each.workload, f"{each.verdict}: {each.message}") for each in check.faults]


def scaling(
    bench: Bench, plan: Plan, anchor: str, strict: bool
) -> tuple[list[Growth], list[Failure]]:
    """Unless `strict`, a superlinear workload is a regression only if the anchor is linear."""
    bench.tell("Checking how cost grows")
    plan, ladders = scale.planned_ladders(plan, [bench.tonight])
    shard = bench.plan.shard or Shard(1, 1)
    ladders = ladders[shard.number - 1 :: shard.of]
    found = _curves(bench, plan, bench.tonight, ladders, "scale")
    regressed = {place for place, curve in found.items() if curve.verdict == "superlinear"}
    if not strict:
        steep = [each for each in ladders if (each.workload.name, each.chunk) in regressed]
        asked = steep if anchor != bench.commit else []
        before = _curves(bench, plan, bench.commits.target(anchor), asked, "scale-anchor")
        regressed = {place for place, curve in before.items() if curve.verdict == "linear"}
    growth = [
        Growth(curve.workload, curve.exponent.value, curve.verdict, place in regressed)
        for place, curve in found.items()
        if curve.exponent
    ]
    failures = [
        Failure(curve.workload, f"{curve.problem.kind}: {curve.problem.message}")
        for curve in found.values()
        if curve.problem and curve.verdict != "unsupported"
    ]
    return growth, failures


def as_faults(failures: Iterable[Failure]) -> list[Fault]:
    """Each workload's first failure. Those that failed alike, as on import, are told together."""
    firsts: dict[str, Failure] = {}
    for failure in failures:
        firsts.setdefault(failure.workload, failure)
    alike: defaultdict[tuple[str, tuple[Commit, ...]], list[str]] = defaultdict(list)
    for workload, text, suspects in firsts.values():
        alike[text, suspects].append(workload)
    return [Fault(workloads, text, list(suspects)) for (text, suspects), workloads in alike.items()]


def _curves(
    bench: Bench, plan: Plan, target: Target, ladders: Sequence[Wanted], name: str
) -> dict[tuple[str, str], Curve]:
    if not ladders:
        return {}
    folder = bench.subfolder(name)
    result = scale.measure_scaling(bench.workspace, plan, [target], ladders, folder=folder)
    scale.write(folder, result)
    return {(curve.workload, curve.chunk): curve for curve in curves(result)}
