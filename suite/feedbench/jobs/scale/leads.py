"""From a superlinear curve to the profile that shows its line."""

from msgspec.structs import replace

from feedbench.errors import InputError
from feedbench.jobs.scale.curves import Curve
from feedbench.jobs.scale.growth import Point
from feedbench.jobs.scale.model import WIDE_CHUNKS, Scaling
from feedbench.report.command import repeating_command
from feedbench.sampling.planning import check_limits
from feedbench.sampling.records import Plan
from feedbench_workloads import WORKLOADS

_PROFILED_SECONDS = 0.5  # a profile takes as long as about twenty parses
_DOMINANT = 5  # a character's cost over its least; by then the growth is most of a parse


def profile_plan(result: Scaling, curve: Curve) -> Plan:
    """The input on which the curve's growth shows best. The budget is left for the caller."""
    chunk = WIDE_CHUNKS if curve.shows_only_wide else curve.chunk
    files = [name for name in result.plan.workloads if name.endswith(".py")]
    return Plan(
        workloads=[curve.workload] if curve.workload in WORKLOADS else files,
        dialects=[curve.dialect],
        sizes=[_profiled_size(result, curve, chunk)],
        chunks=[chunk],
        tokenizer=None if curve.shows_only_wide else result.plan.tokenizer,
        limits=result.plan.limits,
    )


def profile_command(result: Scaling, curve: Curve) -> str:
    targets = [target for target in result.targets if target.label == curve.target]
    profiled = replace(result, targets=targets, plan=profile_plan(result, curve))
    usual = Plan(workloads=[], sizes=[], chunks=[])
    return repeating_command("profile", profiled, usual)


def _profiled_size(result: Scaling, curve: Curve, chunk: str) -> int:
    """The largest that parses quickly, which may be beyond the curve's end.

    A curve ends once its verdict is sure, when linear work may still be most of a parse.
    """
    ladder, points = (curve.workload, curve.dialect, chunk), curve.deciding_points
    sizes = [c.size for c in result.cases if (c.workload, c.dialect, c.chunk) == ladder]
    quick = sum(point.seconds < _PROFILED_SECONDS for point in points)
    if quick < len(points):
        return sizes[max(quick - 1, 0)]
    size, point, linear = sizes[quick - 1], points[-1], min(each.cost for each in points)
    while point.cost < linear * _DOMINANT and _is_allowed(size * 2, chunk):
        cost = linear + (point.cost - linear) * 2  # as a quadratic term grows
        point = Point(point.characters * 2, point.characters * 2 * cost)
        if point.seconds >= _PROFILED_SECONDS:
            break
        size *= 2
    return size


def _is_allowed(size: int, chunk: str) -> bool:
    try:
        check_limits(size, chunk)
    except InputError:
        return False
    return True
