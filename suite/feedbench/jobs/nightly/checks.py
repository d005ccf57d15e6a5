"""What a night asks besides speed: are the outputs as right, and does the cost grow as it did?"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import structs

from feedbench.jobs import check, faults, scale
from feedbench.jobs.bisect.goal import Goal, fault_of
from feedbench.jobs.bisect.model import Commit
from feedbench.jobs.bisect.wording import workload_label
from feedbench.jobs.nightly.blame import Blame
from feedbench.jobs.nightly.model import Fault, FaultKind, Growth
from feedbench.jobs.nightly.timing import Timings
from feedbench.jobs.nightly.tonight import TONIGHT, Tonight, save_with_reports
from feedbench.report.wording import listed
from feedbench.sampling.inputs import Wanted
from feedbench.sampling.records import Plan, Shard
from feedbench.units import long_size


class Failure(NamedTuple):
    workload: str  # with its dialect
    kind: FaultKind
    message: str
    suspects: tuple[Commit, ...] = ()


def timing_failures(timings: Timings, blame: Blame) -> Iterator[Failure]:
    for case in timings.inherited:
        if worse := timings.worsened(case):
            problem, label = worse.after.problem, workload_label(case.workload, case.dialect)
            kind = problem.kind if problem and worse.verdict != "lost" else "lost"
            message = problem.message if problem else "it no longer streams"
            suspects = blame.suspects(case, Goal.LOST if kind == "lost" else Goal.WRONG)
            yield Failure(
                label, kind, _where(message, kind, case.size, case.chunk), tuple(suspects)
            )


def nothing_compared(tonight: Tonight, timings: Timings) -> Iterator[Failure]:
    """A night on which no case could be timed has not shown that all is well."""
    every = [timings.comparison(tonight.anchor, case) for case in timings.inherited]
    if not any(each and each.after.measured for each in every):
        for each in filter(None, every):
            label = workload_label(each.case.workload, each.case.dialect)
            yield Failure(label, "failed", f"nothing could be timed: {fault_of(each.after)}")


def output_failures(tonight: Tonight, chunks: list[str]) -> list[Failure]:
    """Check the outputs under the chunkings that the user named, or else under many.

    Only the last shard does this, since it has the fewest cases to time.
    """
    bench = tonight.bench
    if (shard := bench.plan.shard) and shard.number != shard.of:
        return []
    bench.tell("Checking outputs")
    plan = structs.replace(bench.plan, chunks=chunks)
    found = check.check_outputs(bench.workspace, plan, tonight.against(tonight.anchor))
    save_with_reports(check.JOB, tonight.subfolder("check"), found)
    failures, old = [], []
    for each in found.outcomes:
        if each.target != TONIGHT or not each.fault or each.fault.is_old_limit:
            continue
        label, trial = workload_label(each.workload, each.dialect), each.first_failure
        if each.fault.blame != "change":
            old.append(label)
            continue
        kind, message = _kind(each.fault), each.fault.message
        where = _where(message, kind, trial.size, trial.chunk) if trial else message
        failures.append(Failure(label, kind, where))
    if old:
        tonight.notes.append(f"The anchor has the same faults on {listed(old)}; see check/.")
    return failures


def scaling(tonight: Tonight, plan: Plan, strict: bool) -> tuple[list[Growth], list[Failure]]:
    """Measure how cost grows. A curve that is not linear is also measured on the anchor."""
    bench = tonight.bench
    bench.tell("Checking how cost grows")
    plan = structs.replace(plan, dialects=bench.plan.dialects, chunks=bench.plan.chunks)
    plan, ladders = scale.planned_ladders(bench.workspace, plan, [tonight.target])
    shard = bench.plan.shard or Shard(1, 1)
    ladders = ladders[shard.number - 1 :: shard.of]

    def curves(
        name: str, commit: str, asked: list[Wanted]
    ) -> dict[tuple[str, str, str], scale.Curve]:
        if not asked:
            return {}
        target = bench.commits.target(commit, name)
        result = scale.measure_scaling(bench.workspace, plan, [target], asked)
        folder = tonight.subfolder("scale" if name == TONIGHT else "scale-anchor")
        save_with_reports(scale.JOB, folder, result)
        return {(c.workload, c.dialect, c.chunk): c for c in scale.curves(result)}

    now = curves(TONIGHT, tonight.commit, ladders)
    doubted = {place for place, curve in now.items() if curve.verdict != "linear" or curve.fault}
    asked = [each for each in ladders if (each.workload.name, each.dialect, each.chunk) in doubted]
    before = now if tonight.anchor == tonight.commit else curves("anchor", tonight.anchor, asked)
    growth, failures = [], []
    for place, curve in now.items():
        old = before.get(place, curve)
        if curve.exponent:
            regressed = curve.verdict == "superlinear" and (strict or old.verdict == "linear")
            figures = curve.exponent.value, curve.verdict, regressed
            growth.append(Growth(curve.workload, *figures, curve.dialect))
        if curve.fault and not old.fault:
            label = workload_label(curve.workload, curve.dialect)
            failures.append(Failure(label, _kind(curve.fault), curve.fault.message))
    return growth, failures


def as_faults(failures: Iterable[Failure]) -> list[Fault]:
    """Each workload's worst failure. Those that failed alike, as on import, are told together."""
    firsts: dict[str, Failure] = {}
    for failure in sorted(failures, key=lambda failure: failure.kind == "lost"):
        firsts.setdefault(failure.workload, failure)
    alike: defaultdict[Failure, list[str]] = defaultdict(list)
    for failure in firsts.values():
        alike[failure._replace(workload="")].append(failure.workload)
    return [
        Fault(workloads, f"{kind}: {message}", list(suspects), kind)
        for (_, kind, message, suspects), workloads in alike.items()
    ]


def _where(message: str, kind: FaultKind, size: int, chunk: str) -> str:
    """Add the size and chunking to a wrong output's message, since it may show only there."""
    return f"{message} (at {long_size(size)}, chunks: {chunk})" if kind == "wrong" else message


def _kind(fault: faults.Fault) -> FaultKind:
    return "lost" if fault.kind == "unsupported" else fault.kind
