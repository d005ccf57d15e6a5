"""The verdict on seeded curves whose truth is known."""

import math
import random

import pytest

from feedbench.jobs.scale.curves import points
from feedbench.jobs.scale.growth import Point, fit_exponent, in_doubt, is_superlinear, size_at
from feedbench.sampling.records import Case, Cell, Sample

NS = 1e-9
TRIALS = 1000


def curve(seconds, top=22):
    return [Point(1 << power, seconds(1 << power)) for power in range(7, top + 1)]


def measured(dice, seconds, top):
    """As a crowded machine gives it: the least of two parses, each of which may be disturbed."""

    def noise():
        return (1 + dice.expovariate(1 / 0.04)) * (
            dice.uniform(1.1, 1.7) if dice.random() < 0.1 else 1
        )

    return curve(lambda size: seconds(size) * min(noise(), noise()), top)


def linear_with_steps(dice):
    """A start-up cost, and two levels of memory that set in over a doubling or two."""
    start, cost = dice.uniform(1e-6, 1e-3), NS * 10 ** dice.uniform(-1, 3.3)
    # Memory may multiply the cost of a parser that only copies, but not of one that thinks.
    steps = [
        (2 ** dice.uniform(15, 24), dice.uniform(2, 8), dice.uniform(0, max(3 * NS, 0.3 * cost)))
        for _ in range(2)
    ]
    return lambda n: start + n * (cost + sum(up / (1 + (at / n) ** k) for at, k, up in steps))


def test_caches_and_noise_do_not_make_a_linear_parser_superlinear():
    dice = random.Random(1)
    curves = [
        measured(dice, linear_with_steps(dice), dice.randint(14, 24)) for _ in range(TRIALS * 5)
    ]
    accused = list(filter(is_superlinear, curves))
    assert len(accused) <= len(curves) / 1000
    assert all(map(in_doubt, accused))  # so they would be measured again, and further


@pytest.mark.parametrize("cost", [5 * NS, 100 * NS, 3000 * NS])
def test_a_hidden_quadratic_is_suspected_early_and_then_proved(cost):
    def seconds(size):  # the two terms are equal at 2**19
        return 1e-4 + cost * size * (1 + size / 2**19)

    dice = random.Random(2)
    assert sum(in_doubt(measured(dice, seconds, 19)) for _ in range(TRIALS)) > 0.97 * TRIALS
    assert sum(is_superlinear(measured(dice, seconds, 22)) for _ in range(TRIALS)) > 0.99 * TRIALS


def test_a_quadratic_behind_a_slow_parser_is_known_by_its_shape():
    def seconds(size):  # 20 µs a feed, of which copying is a quarter at 2**20
        return 1250 * NS * size * (1 + size / 2**20 / 3)

    assert in_doubt(curve(seconds, 18))
    assert is_superlinear(curve(seconds, 20))


@pytest.mark.parametrize("exponent", [1.5, 2, 3])
def test_a_power_law_gets_its_exponent(exponent):
    found = curve(lambda size: 1e-7 * size**exponent, top=10)
    assert is_superlinear(found)
    assert fit_exponent(found) == pytest.approx([exponent] * 3)


def test_n_log_n_is_not_accused():
    assert not is_superlinear(curve(lambda size: 1e-7 * size * math.log2(size)))


def test_a_cliff_at_the_last_size_is_superlinear():
    assert is_superlinear(curve(lambda size: 1e-7 * size * (30 if size > 2**21 else 1)))


def test_a_step_that_has_levelled_off_is_linear():
    found = curve(lambda size: 1e-7 * size * (30 if size > 2**19 else 1))
    assert not is_superlinear(found)
    assert not in_doubt(found)


def test_the_interval_holds_the_exponent_95_times_in_100():
    dice = random.Random(3)
    fits = [
        fit_exponent(curve(lambda n: n**2 * dice.lognormvariate(0, 0.05))) for _ in range(TRIALS)
    ]
    assert sum(fit.low <= 2 <= fit.high for fit in fits) == pytest.approx(0.95 * TRIALS, abs=20)


@pytest.mark.parametrize("top", [12, 17, 22])
@pytest.mark.parametrize("exponent", [1, 2])
def test_the_size_of_a_second_is_found_within_a_curve_or_beyond_it(exponent, top):
    found = curve(lambda size: (size / 20_000) ** exponent, top)
    assert size_at(1, found) == 20_000


def rungs(times):
    """`times` gives a size's CPU time, its elapsed time, and whether it waited."""

    def sample(cpu, elapsed, waited):
        return Sample(Cell("w", "t"), 0, {"cpu": cpu, "elapsed": elapsed}, waited, 1, "")

    return [
        (Case("w", size, "16", size, "", ""), [sample(*times(size))])
        for size in (1 << power for power in range(7, 24))
    ]


def test_a_crowded_machine_does_not_bend_a_curve_in_elapsed_time():
    def crowded(size):  # the longer a parse, the more of it is lost to other processes
        true = size * 50 * NS
        return max(true // 0.0156 * 0.0156, 1e-7), true * (1 + min(true * 20, 4)), False

    found = points(rungs(crowded), "elapsed")
    assert not any(is_superlinear(found[:top]) for top in range(4, len(found) + 1))


@pytest.mark.parametrize("clock", ["cpu", "elapsed"])
def test_time_asleep_counts(clock):
    def sleepy(size):
        return size * NS, size * NS + (size / 2**21) ** 2, clock == "cpu"

    assert is_superlinear(points(rungs(sleepy), clock))
