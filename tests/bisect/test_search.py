"""The search against a simulated repository, where the truth is known and noise is cheap."""

import math
import random
import statistics
from functools import partial
from pathlib import Path

import pytest
from msgspec.structs import replace

from feedbench.jobs.bisect import JOB
from feedbench.jobs.bisect.goal import Goal
from feedbench.jobs.bisect.levels import levels, shares
from feedbench.jobs.bisect.model import Bisection
from feedbench.jobs.bisect.search import Search
from feedbench.jobs.bisect.stopping import looks_at, until_one_leads
from feedbench.jobs.bisect.trails import follow, judge_ends
from feedbench.report import markdown
from feedbench.sampling.records import Case, Plan
from feedbench.targets.model import Identity
from golden import assert_golden
from simulated import simulated

CASE = Case("buffered", 2048, "16", 2048, "input", "answer")
PLAN = Plan(workloads=["buffered"], sizes=[2048], chunks=["16"])


class World:
    """A history and its measurer. A commit's time is the product of its ancestors' factors."""

    def __init__(self, seed, noise=0.007):
        self.chance = random.Random(seed)
        self.noise = noise
        self.parents = {"root": []}
        self.ancestry = {"root": {"root"}}
        self.factors = {}
        self.only_on = {}  # the workloads that a commit's factor applies to, if not all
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

    def suspects(self, case, parent_by_commit):
        return parent_by_commit.keys() - self.harmless

    def expect(self, steps):
        pass

    def measure(self, commits, cases, rule, looks):
        self.measured.append(commits)
        targets = [Identity(commit, "ref", commit, project="one") for commit in commits]
        result = simulated(
            PLAN, targets, cases, lambda c, _: self.problems.get(c), self._values, rule, looks
        )
        self.results.append(result)
        return result

    def _values(self, label, case):
        factor = math.prod(
            factor
            for commit, factor in self.factors.items()
            if commit in self.ancestry[label]
            and case.workload in self.only_on.get(commit, case.name)
        )
        spike = 1.15 if self.chance.random() < 0.03 else 1
        seconds = 0.01 * factor * spike * self.chance.lognormvariate(0, self.noise)
        return {"cpu": seconds, "elapsed": seconds}

    def bisect(self, bad, good="root", goal=Goal.SLOWER, cases=(CASE,)):
        ends = self.measure(
            [good, bad], cases, partial(until_one_leads, goal), looks_at(goal, len(cases))
        )
        found = Bisection(good=good, bad=bad, goal=goal, plan=PLAN, ends=ends, complete=True)
        found.commit_count = len(self.parents_since(good, bad))
        found.subjects = {commit: f"Change {commit}" for commit in self.parents}
        first, (_, found.trails) = len(self.results), judge_ends(ends, goal)
        follow(found, self, self)
        found.measurements = self.results[first:]
        return found

    def process_starts(self):
        return sum(len({(s.cell.target, s.round) for s in each.samples}) for each in self.results)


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
    for seed in range(50):
        world, bad, culprit = planted(seed, 1.05, noise)
        first_bad = world.bisect(bad).first_bad
        assert first_bad in (culprit, None)
        named.append(first_bad)
    assert named.count(None) <= 2


def test_nobody_is_named_where_nothing_changed():
    for seed in range(100):
        world, bad, _ = planted(seed, 1, 0.02)
        assert world.bisect(bad).candidates == []


def test_ends_that_differed_by_chance_name_nobody():
    world = World(0)
    line = world.chain(16)
    world.factors[line[5]] = 1.1
    [trail] = world.bisect(line[-1]).trails
    world.factors.clear()
    assert Search(world, world, Goal.SLOWER, trail, 0.02).run("root", line[-1]) == []


@pytest.mark.parametrize("misled", range(2, 7))
def test_one_misleading_step_is_recovered_from(misled):
    world = World(misled)
    line = world.chain(64)
    honest = world.measure

    def measure(commits, *how):
        world.factors = {line[41]: 1.1}
        if len(world.measured) + 1 == misled:
            is_slow = line[41] in world.ancestry[commits[1]]
            world.factors = {commits[2] if is_slow else commits[1]: 1.1}
        return honest(commits, *how)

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


@pytest.mark.parametrize("seed", range(25))
def test_broken_commits_leave_exactly_the_range_that_they_hide(seed):
    world = World(seed)
    line = world.chain(24)
    broken = set(world.chance.sample(line[:-1], 12))
    kinds = ["failed", "unsupported", "wrong"]
    world.problems = {commit: world.chance.choice(kinds) for commit in sorted(broken)}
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
    found_shares = []
    for seed in range(20):
        world = World(seed)
        line = world.chain(64)
        culprits = [line[place] for place in sorted(world.chance.sample(range(64), 3))]
        world.factors = dict(zip(culprits, [1.2, 1.5 / 1.2, 2 / 1.5], strict=True))
        found = world.bisect(line[-1])
        assert (found.first_bad, found.candidates) == (culprits[0], culprits)
        found_shares.append(shares(found, found.trails[0]))
    typical = list(map(statistics.median, zip(*found_shares, strict=True)))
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
    assert found.candidates and all(culprit.gradual for _, culprit in found.culprits())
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


@pytest.mark.parametrize("seed", range(40))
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


def test_a_commit_that_stops_streaming_is_found_and_is_no_gain():
    world = World(0)
    line = world.chain(20)
    world.factors[line[7]] = 0.1
    world.problems = dict.fromkeys(line[7:], "buffers")
    assert world.bisect(line[-1], goal=Goal.LOST).candidates == [line[7]]
    assert world.bisect(line[-1], goal=Goal.FASTER).candidates == []


@pytest.mark.parametrize("seed", range(10))
def test_commits_whose_old_faults_differ_are_still_timed(seed):
    world = World(seed)
    line = world.chain(32)
    world.problems = {commit: world.chance.choice(["one", "another", None]) for commit in line}
    world.problems["root"] = "one"
    culprit = world.chance.choice(line)
    world.factors[culprit] = 1.3
    found = world.bisect(line[-1])
    assert (found.candidates, found.trails[0].skipped) == ([culprit], {})


def test_a_large_step_is_placed_with_one_process_for_each_halving():
    world = World(0)
    line = world.chain(64)
    world.factors[line[41]] = 1 / 37
    assert world.bisect(line[-1], goal=Goal.FASTER).candidates == [line[41]]
    assert world.process_starts() == 8 + 6 + 8  # the ends, the halvings, and the parent


def three_workloads():
    world = World(0)
    line = world.chain(32)
    world.factors = {line[5]: 4, line[20]: 3}
    world.only_on = {line[5]: ["buffered", "streamed"], line[20]: ["recovery"]}
    names = ("buffered", "streamed", "recovery", "many-calls")
    return world, line, [replace(CASE, workload=name) for name in names]


def test_a_culprit_is_tried_on_the_other_cases_and_only_the_rest_are_searched():
    world, line, cases = three_workloads()
    found = world.bisect(line[-1], cases=cases)
    assert (found.first_bad, found.candidates) == (line[5], [line[5], line[20]])
    assert {trail.case.workload: trail.candidates for trail in found.trails} == {
        "buffered": [line[5]],
        "streamed": [line[5]],
        "recovery": [line[20]],
    }
    assert len(found.searched) == 2


def test_of_many_large_changes_only_one_is_sampled_more_than_once():
    world, line, cases = three_workloads()
    world.factors = {line[5]: 30}
    world.only_on = {}
    found = world.bisect(line[-1], cases=cases)
    assert [trail.candidates for trail in found.trails] == [[line[5]]] * 4
    ends, *_, trial = world.results
    assert (len(ends.samples), len(trial.samples)) == (2 * (4 + 3), 2 * 3)


def test_a_misread_first_placement_gives_way_to_later_measurements():
    world = World(0)
    line = world.chain(2)
    honest = world.measure

    def measure(commits, *how):
        world.factors = {line[1]: 37} | ({line[0]: 0.2} if len(commits) == 1 else {})
        return honest(commits, *how)

    world.measure = measure
    found = world.bisect(line[-1])
    assert [line[0]] in world.measured
    assert levels(found, found.trails[0])[line[0]] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("goal", ["slower", "faster", "wrong"])
def test_the_report(goal):
    world, line, cases = three_workloads()
    world.problems = {line[16]: "failed"}
    if goal == "wrong":
        world.problems |= dict.fromkeys(line[27:], "a call is missing")
    found = world.bisect(line[-1], goal=Goal(goal), cases=cases)
    golden = Path(__file__).parent / "golden" / f"{goal}.md"
    assert_golden(golden, markdown.render(JOB.document(found)))


def test_an_earlier_culprit_that_shows_only_once_is_not_named():
    class Fickle(World):
        def measure(self, commits, *arguments):
            result = super().measure(commits, *arguments)
            if list(commits) == ["c1", "c2"]:
                self.factors.pop("c2", None)
            return result

    world = Fickle(0, noise=0.002)
    line = world.chain(8)
    world.factors = {"c2": 1.04, "c5": 1.08}
    assert world.bisect(line[-1]).candidates == ["c5"]
    assert ["c1", "c2"] in map(list, world.measured)
