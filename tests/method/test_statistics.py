"""Verdicts on simulated tables, through the real stopping rule."""

import itertools
import math
import random
import time

import pytest
from scipy import stats

from feedbench.analysis.comparison import comparisons
from feedbench.analysis.statistics import LOOKS, Estimate, error_rate, estimate, judge
from feedbench.analysis.stopping import unsettled
from feedbench.pipeline import sample
from feedbench.progress import Progress
from feedbench.result.model import Result
from feedbench.sampling.records import Behaviour, Case, Cell, Plan, Round, Sample
from feedbench.targets.model import Identity

CASES = 12


def skewed(rng, _round):
    return 0.012 * rng.expovariate(1)


def spiky(rng, _round):
    return rng.gauss(0, 0.007) + (rng.random() < 0.08) * rng.uniform(0.05, 0.6)


def drifting(rng, round_):
    """A machine that grows noisier as the run goes on."""
    return rng.gauss(0, 0.005 + 0.0005 * round_)


def two_layouts(rng, _round):
    return rng.gauss(0, 0.002) + 0.05 * (rng.random() < 0.25)


def loud(rng, _round):
    return rng.gauss(0, 0.08)


def sampled(rng, noise, true_ratio, margin=0.02, cases=CASES, budget=math.inf):
    """A table from `pipeline.sample`, whose rounds are made up.

    Each side has its own noise, and whichever runs second pays for the machine slowing down.
    """
    plan = Plan(workloads=[], sizes=[], chunks=[], margin=margin)
    result = Result.begun(plan, [], [Case(str(n), 1, "1", 1, "", "") for n in range(cases)])
    result.targets = [Identity(label, "folder", label) for label in "ab"]
    result.behaviours = [Behaviour(Cell(c.name, t), "") for c in result.cases for t in "ab"]
    drifts = {}

    def rounds(numbers, cells, in_time):
        for number in itertools.takewhile(lambda _: in_time(), numbers):
            samples = []
            for cell in sorted(cells):
                drift = drifts.setdefault((cell.case, number // 2), rng.choice((-0.003, 0.003)))
                change = math.log(true_ratio) + (drift if number % 2 else -drift)
                seconds = 0.005 * math.exp(noise(rng, number) + (cell.target == "b") * change)
                values = {"cpu": seconds, "elapsed": seconds}
                samples.append(Sample(cell, number, values, False, 1, ""))
            yield Round(number, samples)

    list(sample(result, rounds, unsettled, LOOKS, time.monotonic() + budget, Progress()))
    return comparisons(result)


def tables(noise, true_ratio, count, margin=0.02):
    rng = random.Random(noise.__name__)
    return [[c.verdict for c in sampled(rng, noise, true_ratio, margin)] for _ in range(count)]


def test_at_most_one_unchanged_table_in_twenty_raises_an_alarm():
    noises = [skewed, spiky, drifting, two_layouts, loud]
    # The rate must hold without the margin's help.
    found = [table for noise in noises for table in tables(noise, 1, 60, margin=0.0001)]
    assert sum("faster" in table or "slower" in table for table in found) <= len(found) / 20


@pytest.mark.parametrize("noise", [skewed, spiky, drifting])
@pytest.mark.parametrize(
    ("true_ratio", "verdict"), [(1, "same"), (1.03, "slower"), (0.97, "faster")]
)
def test_eleven_of_twelve_cases_are_decided_rightly(noise, true_ratio, verdict):
    assert sum(table.count(verdict) >= 11 for table in tables(noise, true_ratio, 40)) >= 37


@pytest.mark.parametrize("noise", [skewed, spiky, loud])
def test_a_large_change_gets_a_tight_interval_that_holds_the_medians(noise):
    for found in sampled(random.Random(0), noise, 1 / 18, cases=40):
        ratio, low, high = found.estimate
        assert ratio / 1.1 <= low <= found.after.median / found.before.median <= high <= ratio * 1.1


def test_a_fourfold_slowdown_is_never_unsure_even_past_the_budget():
    def crowded(rng, _round):
        return rng.gauss(0, 0.1) + (rng.random() < 0.2) * rng.uniform(0.2, 0.8)

    found = sampled(random.Random(0), crowded, 4, cases=100, budget=0)
    assert {each.verdict for each in found} == {"slower"}


def test_seven_noisy_samples_can_call_a_twofold_change():
    log_ratios = [math.log(ratio) for ratio in (0.41, 0.46, 0.48, 0.5, 0.52, 0.55, 0.9)]
    assert judge(estimate(log_ratios, error_rate(CASES, 7, fixed_count=True)), 0.02) == "faster"


def test_four_rounds_that_agree_by_luck_decide_no_small_change():
    assert judge(estimate([0.05] * 4, error_rate(CASES, 4)), 0.02) == "unsure"


def test_calm_rounds_get_the_means_interval():
    values = [0.001 * n for n in range(10)]
    found = estimate(values, 0.01)
    expected = stats.ttest_1samp(values, 0).confidence_interval(1 - 0.01 * 0.55)
    assert (math.log(found.low), math.log(found.high)) == pytest.approx(expected)


def test_rounds_with_spikes_get_the_trimmed_means_interval():
    rng = random.Random(1)
    values = [rng.gauss(0, 0.05) + (n % 10 == 0) for n in range(200)]
    found = estimate(values, 0.05)
    assert math.log(found.ratio) == pytest.approx(stats.trim_mean(values, 0.2))
    low, high = stats.mstats.trimmed_mean_ci(values, (0.2, 0.2), alpha=0.05 * 0.25)
    assert math.log(found.high / found.low) == pytest.approx(high - low, rel=0.01)


@pytest.mark.parametrize(
    ("found", "verdict"),
    [
        (Estimate(1.03, 1.001, 1.06), "slower"),
        (Estimate(1.03, 0.999, 1.06), "unsure"),
        (Estimate(1.01, 1.005, 1.015), "same"),
        (Estimate(1.015, 1.005, 1.025), "unsure"),
        (Estimate(0.97, 0.95, 0.99), "faster"),
        (Estimate(3, None, None), "unsure"),
    ],
)
def test_verdicts(found, verdict):
    assert judge(found, 0.02) == verdict
