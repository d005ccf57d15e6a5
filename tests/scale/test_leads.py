"""The profile that follows from a curve whose times are known."""

import pytest

from feedbench.jobs.scale import Scaling, curves, profile_plan
from feedbench.jobs.scale.model import WIDE_CHUNKS
from feedbench.sampling.records import Case, Cell, Plan, Sample
from feedbench.targets.layout import Layout
from feedbench.targets.model import Identity, Target

NS = 1e-9


def planned(seconds, top, chunk="16"):
    """In wide chunks, the curve stands beside a linear one in the usual chunks."""

    def ladder(chunk, seconds):
        cases = [Case("buffered", 1 << n, chunk, 1 << n, "", "") for n in range(7, top + 1)]
        times = (dict.fromkeys(("cpu", "elapsed"), seconds(case.size)) for case in cases)
        pairs = zip(cases, times, strict=True)
        return cases, [Sample(Cell(case.name, "t"), 0, own, False, 1, "") for case, own in pairs]

    plan = Plan(workloads=["buffered"], sizes=[16 << 20], chunks=["16"], tokenizer="tokenizer.json")
    target = Target(Identity("t", "built-in", "t"), "", Layout("", "", None), None)
    cases, samples = ladder("16", seconds if chunk == "16" else lambda n: n * 1000 * NS)
    result = Scaling.begun(plan, [target], cases)
    result.samples = samples
    if chunk == WIDE_CHUNKS:
        wide_cases, result.wide_samples = ladder(chunk, seconds)
        result.cases += wide_cases
    curve = curves(result)[0]
    assert curve.growth == "superlinear"
    return profile_plan(result, curve)


def quadratic(cost, equal_at):
    """The linear and the quadratic term are equal at this size."""
    return lambda size: cost * size * (1 + size / equal_at)


@pytest.mark.parametrize(
    ("seconds", "top", "size"),
    [
        (quadratic(100 * NS, 40_000), 15, 256 << 10),
        (quadratic(100 * NS, 1 << 10), 15, 32 << 10),
        (quadratic(1000 * NS, 1 << 16), 15, 128 << 10),
        (quadratic(1000 * NS, 1 << 10), 17, 16 << 10),
    ],
    ids=["until it dominates", "dominates already", "until it is slow", "too slow already"],
)
def test_the_size_is_one_where_the_growth_is_most_of_a_quick_parse(seconds, top, size):
    assert planned(seconds, top).sizes == [size]


def test_growth_that_shows_only_in_wide_chunks_is_profiled_as_it_was_measured():
    plan = planned(quadratic(100 * NS, 1 << 10), 15, WIDE_CHUNKS)
    assert (plan.chunks, plan.tokenizer, plan.dialects) == ([WIDE_CHUNKS], None, ["qwen-xml"])


def test_a_weak_term_gets_a_slow_parse_and_the_budget_to_keep_it():
    """At any quick size, a line of linear cost would be the hottest."""
    plan = planned(quadratic(2000 * NS, 300_000), 19)
    assert plan.sizes == [512 << 10]
    assert plan.budget >= 8 * quadratic(2000 * NS, 300_000)(512 << 10)
