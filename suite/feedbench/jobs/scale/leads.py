"""From a superlinear curve to the profile that shows its line."""

import math
from itertools import pairwise

from msgspec.structs import replace

from feedbench.errors import InputError
from feedbench.jobs.profile import model as profile
from feedbench.jobs.scale.curves import Curve
from feedbench.jobs.scale.growth import Point
from feedbench.jobs.scale.model import WIDE_CHUNKS, Scaling
from feedbench.report.command import repeating_command
from feedbench.sampling.planning import check_limits
from feedbench.sampling.records import Plan
from feedbench_workloads import WORKLOADS

# Seconds for one parse. A profile takes as long as about twenty.
_QUICK, _LONGEST = 0.5, 4
# A character's cost over its least. Below the first, the hottest line is often a linear one.
_GROWN, _DOMINANT = 2.5, 5


def profile_plan(result: Scaling, curve: Curve) -> Plan:
    """The input on which the curve's growth shows best."""
    chunk = WIDE_CHUNKS if curve.shows_only_wide else curve.chunk
    files = [name for name in result.plan.workloads if name.endswith(".py")]
    size, point = _profiled_size(result, curve, chunk)
    needed = 2 * profile.PARSES_IN_BUDGET * point.seconds  # with room for a slower machine
    return Plan(
        workloads=[curve.workload] if curve.workload in WORKLOADS else files,
        dialects=[curve.dialect],
        sizes=[size],
        chunks=[chunk],
        tokenizer=None if curve.shows_only_wide else result.plan.tokenizer,
        budget=max(profile.USUAL_PLAN.budget, math.ceil(needed / 10) * 10),
        limits=result.plan.limits,
    )


def profile_command(result: Scaling, curve: Curve) -> str:
    targets = [target for target in result.targets if target.label == curve.target]
    profiled = replace(result, targets=targets, plan=profile_plan(result, curve))
    usual = Plan(workloads=[], sizes=[], chunks=[], budget=profile.USUAL_PLAN.budget)
    return repeating_command("profile", profiled, usual)


def _profiled_size(result: Scaling, curve: Curve, chunk: str) -> tuple[int, Point]:
    """The largest size that parses quickly, or a slower one if only there the growth shows."""
    ladder, points = (curve.workload, curve.dialect, chunk), curve.deciding_points
    sizes = [c.size for c in result.cases if (c.workload, c.dialect, c.chunk) == ladder]
    cheapest = min(points, key=lambda point: point.cost)
    rungs, linear = list(zip(sizes, points, strict=False))[points.index(cheapest) :], cheapest.cost
    # A curve ends once its verdict is sure, when linear work may still be most of a parse.
    size, point = rungs[-1]
    while point.cost < linear * _DOMINANT and _is_allowed(size * 2, chunk):
        cost = linear + (point.cost - linear) * 2  # as a quadratic term grows
        size, point = size * 2, Point(point.characters * 2, point.characters * 2 * cost)
        rungs.append((size, point))
    for rung, (_, following) in pairwise(rungs):
        grown = rung[1].cost >= linear * _GROWN
        if following.seconds >= (_QUICK if grown else _LONGEST):
            return rung
    return rungs[-1]


def _is_allowed(size: int, chunk: str) -> bool:
    try:
        check_limits(size, chunk)
    except InputError:
        return False
    return True
