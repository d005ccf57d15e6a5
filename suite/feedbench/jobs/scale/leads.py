"""From a superlinear curve to the profile that shows its line."""

from msgspec.structs import replace

from feedbench.jobs.scale.curves import Curve
from feedbench.jobs.scale.model import USUAL_PLAN, WIDE_CHUNKS, Scaling
from feedbench.report.command import repeating_command
from feedbench.sampling.records import Plan
from feedbench_workloads import WORKLOADS
from feedbench_workloads.dialects import DEFAULT_DIALECT

_PROFILED_SECONDS = 1  # a profile takes about ten parses


def profile_plan(result: Scaling, curve: Curve) -> Plan:
    """The input on which the curve's growth shows best. The budget is left for the caller."""
    chunk = WIDE_CHUNKS if curve.shows_only_wide else curve.chunk
    ladder = curve.workload, curve.dialect, chunk
    cases = [c for c in result.cases if (c.workload, c.dialect, c.chunk) == ladder]
    quick = sum(point.seconds < _PROFILED_SECONDS for point in curve.deciding_points)
    files = [name for name in result.plan.workloads if name.endswith(".py")]
    return Plan(
        workloads=[curve.workload] if curve.workload in WORKLOADS else files,
        dialects=[] if curve.dialect == DEFAULT_DIALECT else [curve.dialect],
        sizes=[cases[max(quick - 1, 0)].size],
        chunks=[chunk],
        tokenizer=result.plan.tokenizer,
        limits=result.plan.limits,
    )


def profile_command(result: Scaling, curve: Curve) -> str:
    targets = [target for target in result.targets if target.label == curve.target]
    profiled = replace(result, targets=targets, plan=profile_plan(result, curve))
    usual = Plan(workloads=[], sizes=[], chunks=USUAL_PLAN.chunks)
    return repeating_command("profile", profiled, usual)
