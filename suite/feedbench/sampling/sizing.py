"""How long one parse may take, and the largest size of a case that keeps to that."""

import math
from collections.abc import Callable, Iterator, Sequence

from feedbench.errors import InputError
from feedbench.sampling.inputs import Input
from feedbench.sampling.records import Plan

LEAST_PATIENCE = 5.0
_SAFE_SIZE = 2 << 10  # no real parser is too slow for this

#: About how long the slowest target takes to parse a case. A failure takes no time.
SecondsOf = Callable[[Input], float]


def patience(plan: Plan) -> float:
    """The seconds after which a parse is ended, so that a hang cannot use up several budgets."""
    if plan.samples or plan.corpus:
        return plan.limits.timeout
    return min(plan.limits.timeout, max(plan.budget / 2, LEAST_PATIENCE))


def fitted_table(plan: Plan, inputs: Sequence[Input], seconds_of: SecondsOf) -> list[Input]:
    """The cases at sizes that fit the budget. Those that shrink to the same size become one."""
    longest = _longest_parse(plan, len(inputs))
    by_name: dict[str, Input] = {}
    latest: dict[tuple[str, str, str], Input] = {}
    for asked in inputs:
        earlier = latest.get(asked.case.family)
        growth = asked.case.size / earlier.case.size if earlier else 0
        # An earlier, smaller case can show that this one fits, even if its time is quadratic.
        fits = earlier and growth > 1 and 0 < seconds_of(earlier) * growth**2 <= longest
        input_ = asked if fits else fitted(asked, longest, seconds_of)
        by_name[input_.case.name] = latest[input_.case.family] = input_
    return list(by_name.values())


def fitted(input_: Input, longest: float, seconds_of: SecondsOf) -> Input:
    """The case, halved as often as it takes for a parse to last about `longest` or less."""
    asked = input_.case.size
    sizes = list(_halvings(asked))
    if input_.case.is_recorded or len(sizes) < 2:
        return input_
    size, exponent, before = sizes[0], 0.0, None
    while size < asked:
        try:
            smaller = input_.resized(size)
        except InputError:  # a user's workload need not have every size
            return input_
        seconds = seconds_of(smaller)
        if before and seconds:
            exponent = math.log(seconds / before[1], size / before[0])
        before = (size, seconds) if seconds else None
        if exponent > 0.5 and seconds * 2**exponent > longest:
            return smaller
        # Go on to the next size, or to any larger one that would fit even with quadratic time.
        safe = [other for other in sizes if seconds * (other / size) ** 2 <= longest]
        size = max([*safe, sizes[sizes.index(size) + 1]])
    return input_


def _longest_parse(plan: Plan, cases: int) -> float:
    """The seconds that leave room for eight rounds of a table's few slowest cases."""
    limit = patience(plan) / 4
    if plan.samples:
        return limit
    return min(limit, max(plan.budget / min(max(2.5 * cases, 8), 30), 1))


def _halvings(size: int) -> Iterator[int]:
    """Smallest first."""
    return (size >> n for n in reversed(range(max(size // _SAFE_SIZE, 1).bit_length())))
