"""The search against a simulated repository, where the truth is known and noise is cheap."""

import math
import random
import statistics
from functools import partial

import pytest

from feedbench.analysis.bisection import Goal
from feedbench.analysis.statistics import LOOKS
from feedbench.jobs.bisect.job import judge_ends
from feedbench.jobs.bisect.questions import until_shown
from feedbench.jobs.bisect.search import Search
from feedbench.result.model import Result
from feedbench.sampling.machine import Machine
from feedbench.sampling.records import Case, Cell, Plan, Problem, Sample
from feedbench.targets.model import Identity

CASE = Case("buffered", 2048, "16", 2048, "input", "answer")
PLAN = Plan(workloads=["buffered"], sizes=[2048], chunks=["16"])
MACHINE = Machine("CPU", 2, "Linux", "Linux", "normal priority")


class World:
    """A history and its measurer. A commit's time is the product of its ancestors' factors."""

    def __init__(self, seed, noise=0.007):
        self.chance = random.Random(seed)
        self.noise = noise
        self.parents = {"root": []}
        self.ancestry = {"root": {"root"}}
        self.factors = {}
        self.problems = {}
        self.harmless = set()  # seemingly
        self.measured = []
        self.results = []

    def add(self, name, *parents):
        self.parents[name] = list(parents)
        self.ancestry[name] = {name}.union(*(self.ancestry[parent] for parent in parents))
        return name

    def chain(self, length, start="root", prefix="c"):
        return [start := self.add(f"{prefix}{n}", start) for n in range(length)]

    def parents_since(self, start, end):
        wanted = self.ancestry[end] - self.ancestry[start]
        return {commit: own for commit, own in self.parents.items() if commit in wanted}

    def fork(self, one, other):
        common = self.ancestry[one] & self.ancestry[other]
        return max(common, key=lambda commit: len(self.ancestry[commit]))

    def suspects(self, parent_by_commit, ends):
        return parent_by_commit.keys() - self.harmless

    def measure(self, commits, rule):
        self.measured.append(commits)
        result = Result(
            started="",
            plan=PLAN,
            targets=[Identity(commit, "ref", commit) for commit in commits],
            cases=[CASE],
            machine=MACHINE,
            clock="cpu",
            lanes=1,
        )
        cells = [Cell(CASE.name, commit) for commit in commits]
        result.problems = [
            Problem(cell, kind, "") for cell in cells if (kind := self.problems.get(cell.target))
        ]
        done = 0
        for look in LOOKS:
            result.samples += [self._sample(c, n) for n in range(done, look) for c in cells]
            done = look
            if not rule(result):
                break
        self.results.append(result)
        return result

    def _sample(self, cell, number):
        own = (f for commit, f in self.factors.items() if commit in self.ancestry[cell.target])
        spike = 1.15 if self.chance.random() < 0.03 else 1
        seconds = 0.01 * math.prod(own) * spike * self.chance.lognormvariate(0, self.noise)
        return Sample(cell, number, seconds, seconds, False, 1, "")

    def bisect(self, bad, good="root", goal=Goal.SLOWER):
        found = judge_ends(self.measure([good, bad], partial(until_shown, goal)), goal)
        first = len(self.results)
        if found.overall:
            search = Search(self, self, goal, PLAN.margin)
            found.findings = search.run(good, bad, found.overall)
            found.measured = self.results[first:]
        return found


def planted(seed, factor, noise):
    """64 commits, with three broken ones that do not hide the culprit."""
    world = World(seed, noise)
    line = world.chain(64)
    place = world.chance.randrange(64)
    world.factors[line[place]] = factor
    others = [c for n, c in enumerate(line[:-1]) if n not in (place - 1, place)]
    world.problems = dict.fromkeys(world.chance.sample(others, 3), "failed")
    return world, line[-1], line[place]


@pytest.mark.parametrize("noise", [0.007, 0.02])
def test_a_small_slowdown_is_found_and_nobody_else_is_blamed(noise):
    named = []
    for seed in range(100):
        world, bad, culprit = planted(seed, 1.05, noise)
        first_bad = world.bisect(bad).first_bad
        assert first_bad in (culprit, None)
        named.append(first_bad)
    assert named.count(None) <= 3


def test_nobody_is_named_where_nothing_changed():
    for seed in range(300):
        world, bad, _ = planted(seed, 1, 0.02)
        assert world.bisect(bad).candidates == []


def test_ends_that_differed_by_chance_name_nobody():
    world = World(0)
    line = world.chain(16)
    world.factors[line[5]] = 1.1
    overall = world.bisect(line[-1]).overall
    world.factors.clear()
    assert Search(world, world, Goal.SLOWER, 0.02).run("root", line[-1], overall) == []


@pytest.mark.parametrize("misled", range(2, 7))
def test_one_misleading_step_is_recovered_from(misled):
    world = World(misled)
    line = world.chain(64)
    honest = world.measure

    def measure(commits, rule):
        world.factors = {line[41]: 1.1}
        if len(world.measured) + 1 == misled:
            is_slow = line[41] in world.ancestry[commits[1]]
            world.factors = {commits[2] if is_slow else commits[1]: 1.1}
        return honest(commits, rule)

    world.measure = measure
    assert world.bisect(line[-1]).candidates == [line[41]]


def test_harmless_commits_cost_nothing():
    world = World(0)
    line = world.chain(2000)
    world.harmless = set(line) - set(line[100::250])
    world.factors[line[1100]] = 1.3
    assert world.bisect(line[-1]).first_bad == line[1100]
    assert {c for step in world.measured for c in step} & world.harmless == {line[1099], line[-1]}
    assert len(world.measured) == 5  # the ends, three halvings of eight, and the parent


@pytest.mark.parametrize("seed", range(20))
def test_a_culprit_that_seemed_harmless_is_still_found(seed):
    world = World(seed)
    line = world.chain(100)
    culprit = world.chance.choice(line)
    world.harmless = {culprit, *world.chance.sample(line, 85)}
    world.factors[culprit] = 1.2
    assert world.bisect(line[-1]).candidates == [culprit]


@pytest.mark.parametrize("seed", range(40))
def test_broken_commits_leave_exactly_the_range_that_they_hide(seed):
    world = World(seed)
    line = world.chain(24)
    broken = set(world.chance.sample(line[:-1], 12))
    world.problems = {c: world.chance.choice(["failed", "unsupported", "wrong"]) for c in line}
    world.problems = {commit: world.problems[commit] for commit in broken}
    first = last = world.chance.randrange(24)
    world.factors[line[first]] = 1.3
    while first and line[first - 1] in broken:
        first -= 1
    while line[last] in broken:
        last += 1
    found = world.bisect(line[-1])
    assert found.candidates == line[first : last + 1]
    assert found.first_bad == (line[first] if first == last else None)


def test_a_breakage_mended_by_a_harmless_commit_hides_nothing():
    world = World(0)
    line = world.chain(8)
    world.harmless = set(line) - {line[1], line[5]}
    world.problems = dict.fromkeys(line[1:3], "failed")
    world.factors[line[5]] = 1.3
    assert world.bisect(line[-1]).candidates == [line[5]]


def test_a_spread_slowdown_gives_each_commit_its_share_of_the_time_lost():
    shares = []
    for seed in range(20):
        world = World(seed)
        line = world.chain(64)
        culprits = [line[place] for place in sorted(world.chance.sample(range(64), 3))]
        world.factors = dict(zip(culprits, [1.2, 1.5 / 1.2, 2 / 1.5], strict=True))
        found = world.bisect(line[-1])
        assert (found.first_bad, found.candidates) == (culprits[0], culprits)
        shares.append(found.shares())
    typical = list(map(statistics.median, zip(*shares, strict=True)))
    assert typical == pytest.approx([0.2, 0.3, 0.5], abs=0.02)


def test_a_minor_earlier_slowdown_does_not_take_the_blame():
    world = World(0)
    line = world.chain(32)
    world.factors = {line[3]: 1.12, line[20]: 2}
    found = world.bisect(line[-1])
    assert (found.first_bad, found.candidates) == (line[20], [line[3], line[20]])


@pytest.mark.parametrize("seed", range(5))
def test_a_creep_is_reported_as_gradual_and_in_bounded_time(seed):
    world = World(seed)
    line = world.chain(64)
    world.factors = dict.fromkeys(line, 1.005)
    found = world.bisect(line[-1])
    assert found.first_bad is None
    assert found.findings and all(finding.gradual for finding in found.findings)
    assert len(found.candidates) > 32 and len(world.measured) < 70


def tangled(seed):
    """Three branches that fork from, and merge, one another at random."""
    world = World(seed)
    tips = ["root"] * 3
    for number in range(60):
        one, other = world.chance.sample(range(3), 2)
        apart = tips[other] not in world.ancestry[tips[one]]
        merged = [tips[other]] if apart and world.chance.random() < 0.25 else []
        tips[one] = world.add(f"c{number}", tips[one], *merged)
    return world, tips[0]


@pytest.mark.parametrize("seed", range(60))
def test_the_culprit_is_found_among_merges(seed):
    world, bad = tangled(seed)
    history = [commit for commit in world.parents if commit in world.ancestry[bad]]
    good = world.chance.choice(history[:10])
    culprit = world.chance.choice(list(world.parents_since(good, bad)))
    world.factors[culprit] = 1.2
    assert world.bisect(bad, good).candidates == [culprit]


def test_a_branch_with_a_broken_tip_shares_the_blame_with_its_merge():
    world = World(0)
    main, side = world.chain(3), world.chain(4, prefix="s")
    merge = world.add("merge", main[-1], side[-1])
    world.problems[side[3]] = "failed"
    world.factors[side[3]] = 1.3
    assert world.bisect(merge).candidates == [side[3], merge]
    world.factors = {side[1]: 1.3}
    assert world.bisect(merge).candidates == [side[1]]


def test_good_may_be_on_another_branch():
    world = World(0)
    main, side = world.chain(5), world.chain(9, prefix="s")
    world.factors = {side[6]: 1.3}
    assert world.bisect(side[-1], main[-1]).candidates == [side[6]]
    world.factors = {main[2]: 0.7}  # BAD did not slow down; GOOD sped up
    assert world.bisect(side[-1], main[-1]).candidates == []


def test_a_speed_up_and_wrong_output_are_found_the_same_way():
    world = World(0)
    line = world.chain(40)
    world.factors[line[11]] = 0.9
    assert world.bisect(line[-1]).candidates == []
    assert world.bisect(line[-1], goal=Goal.FASTER).candidates == [line[11]]
    world.problems = dict.fromkeys(line[27:], "wrong") | {line[19]: "failed"}
    assert world.bisect(line[-1], goal=Goal.WRONG).candidates == [line[27]]
