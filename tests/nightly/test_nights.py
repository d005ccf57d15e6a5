"""Nights on real repositories. Except through the command, times are read from the source."""

import json
import re
import textwrap
from dataclasses import replace

import pytest
from msgspec import structs

from feedbench import pipeline
from feedbench.analysis.nights import in_order, open_regressions
from feedbench.errors import InputError
from feedbench.jobs.history.folder import FolderHistory
from feedbench.jobs.nightly import timing
from feedbench.jobs.nightly.job import Request, run_night
from feedbench.result.night import Change, Regression
from feedbench.sampling.records import Cell, Plan, Problem, Round, Sample, Shard
from feedbench.sampling.sampler import Sampler
from feedbench.targets.git import Repository
from feedbench.targets.spec import Spec
from support import GitRepository, costing, strata, write

PLAN = Plan(workloads=["buffered"], sizes=[256], chunks=[])
REQUEST = Request(None, "Linux", None, "origin", Spec(None), PLAN, None, False, None)
QUADRATIC = """
    seen = 0
    def feed(self, text):
        self.seen += len(text)
        sum(range(self.seen))
        return super().feed(text)
"""


class Declared(Sampler):
    """Gives each commit the `cost` that its parser declares. A cost of 0 is wrong output."""

    def rounds(self, numbers, cells, in_time):
        for number in numbers:
            round_ = Round(number)
            for given in self.inputs:
                for target in self.wanted(given, cells):
                    source = (target.root / "serve" / "frontend.py").read_text(encoding="utf-8")
                    cost = float(re.search(r"cost = (.+)", source)[1]) / 1e6
                    cell = Cell(given.case.name, target.label)
                    if cost:
                        round_.samples.append(Sample(cell, number, cost, cost, False, 1, "-"))
                    else:
                        round_.problems.append(Problem(cell, "wrong", "it differs"))
            yield round_


class Project:
    def __init__(self, repository, history):
        self.git = repository.git
        self.repository = repository
        self.history = history
        self.nights = 0

    def commit(self, cost=1, body="", subject="Change"):
        strata(self.repository.folder, f"cost = {cost}\n{textwrap.dedent(body)}")
        return self.repository.commit(subject)

    def night(self, **changes):
        self.nights += 1
        request = replace(REQUEST, **{"name": str(self.nights)} | changes)
        night, _ = run_night(Repository(self.repository.folder), self.history, request, print)
        self.history.append(night)
        return night

    def forget_dropped_commits(self):
        self.git("reflog", "expire", "--expire=now", "--all")
        self.git("gc", "-q", "--prune=now")


@pytest.fixture
def project(clone, tmp_path, monkeypatch):
    monkeypatch.chdir(clone.folder)
    monkeypatch.setattr(pipeline, "Paired", Declared)
    monkeypatch.setattr(timing, "write_bisection_report", lambda *_: None)  # plots are slow
    return Project(clone, FolderHistory(tmp_path / "history"))


def blamed(night):
    return [
        (each.kind, [commit.hash for commit in each.suspects])
        for row in night.rows
        for each in row.regressions
    ]


def test_a_step_stays_open_until_fixed_though_the_anchor_is_slower_still(project):
    anchor = project.commit(16)
    assert project.night().anchor.hash == anchor
    project.commit(1)
    assert project.night().rows[0].step.verdict == "faster"
    project.commit(1)
    culprit = project.commit(3)
    project.commit(3)
    found = project.night()
    assert found.rows[0].drift.verdict == "faster"
    assert blamed(found) == [("step", [culprit])]

    idle = project.night()
    assert blamed(idle) == [("step", [culprit])]
    assert idle.rows[0].step is None
    assert idle.notes == ["There are no new commits since last night."]

    project.commit(1)
    assert not project.night().regressed


def test_a_rerun_finds_the_same_and_a_moved_anchor_accepts_it(project):
    good = project.commit(1)
    project.night()
    culprit = project.commit(3)
    project.night(name="run")
    rerun = project.night(name="run")
    assert (rerun.rows[0].step.since, blamed(rerun)) == (good, [("step", [culprit])])
    assert len(in_order(project.history.read())) == 2

    accepted = project.commit(20)
    assert not project.night(anchor="HEAD").regressed
    project.commit(20)
    later = project.night()
    assert (later.anchor.hash, later.regressed) == (accepted, False)


def test_steps_within_the_margin_add_up_to_creep(project):
    found = []
    for cost in (1, 1.015, 1.03, 1.03, 1):
        project.commit(cost)
        found.append(blamed(project.night()))
    assert found == [[], [], [("creep", [])], [("creep", [])], []]


def test_a_slowdown_that_does_not_repeat_is_no_regression(project, monkeypatch):
    project.commit()
    project.night()
    project.commit()
    slips = iter([1.5])

    class Unlucky(Declared):
        def rounds(self, *arguments):
            slip = next(slips, 1)
            for round_ in super().rounds(*arguments):
                last = round_.samples.pop()
                seconds = last.cpu * slip
                round_.samples.append(structs.replace(last, cpu=seconds, elapsed=seconds))
                yield round_

    monkeypatch.setattr(pipeline, "Paired", Unlucky)
    night = project.night()
    assert not night.regressed
    assert night.notes[0].endswith("but not when measured again.")


def test_a_rewritten_branch_is_measured_from_what_is_left(project):
    first = project.commit(1)
    project.night()
    dropped = project.commit(1, subject="Dropped")
    project.night()
    project.git("reset", "--hard", first)
    culprit = project.commit(3)
    kept = project.night(name="run")
    assert (kept.rows[0].step.since, blamed(kept)) == (dropped, [("step", [culprit])])

    project.forget_dropped_commits()
    gone = project.night(name="run")
    assert (gone.rows[0].step.since, blamed(gone)) == (first, [("step", [culprit])])

    project.git("checkout", "--orphan", "anew")
    root = project.commit(3, subject="Start again")
    project.git("branch", "-D", "main")
    project.forget_dropped_commits()
    anew = project.night()
    assert (anew.anchor.hash, blamed(anew)) == (root, [("step", [culprit])])
    assert not project.night(anchor="HEAD").regressed


def test_wrong_output_is_blamed_and_hides_no_step(project):
    good = project.commit(1)
    project.night()
    wrong = project.commit(0)
    project.repository.commit("Later")
    [fault] = project.night().faults
    assert (fault.workloads, [c.hash for c in fault.suspects]) == (["buffered"], [wrong])
    project.commit(3)
    mended = project.night()
    assert (mended.rows[0].step.since, mended.faults, mended.regressed) == (good, [], True)


def test_output_that_is_wrong_only_in_other_chunks_is_a_fault(project):
    project.commit(body="def feed(self, text): return super().feed(text * (len(text) != 7))")
    night = project.night()
    assert (night.rows[0].problem, [f.workloads for f in night.faults]) == (None, [["buffered"]])


def test_a_changed_workload_is_noted_and_is_no_regression(project, tmp_path):
    source = """from feedbench_workloads import Turn, Workload
def build(size): return [Turn("x" * size * {0}, content="x" * size * {0})]
WORKLOADS = [Workload("own", build)]"""
    for factor in (1, 20):
        file = write(tmp_path / "own.py", source.format(factor))
        project.commit(1)
        plan = Plan(workloads=[str(file)], sizes=[256], chunks=[])
        night = project.night(plan=plan)
    assert not night.regressed
    assert "The workload own has changed" in night.notes[0]


def test_shards_each_keep_their_own_cases(project):
    def both(name):
        plans = [
            Plan(workloads=["buffered"], sizes=[128, 256], chunks=[], shard=Shard(n, 2))
            for n in (1, 2)
        ]
        return [project.night(name=name, plan=plan) for plan in plans]

    good = project.commit(1)
    both("first")
    culprit = project.commit(3)
    shards = both("second")
    assert [[(r.case.size, r.step.since) for r in n.rows] for n in shards] == [
        [(128, good)],
        [(256, good)],
    ]
    assert [blamed(night) for night in shards] == [[("step", [culprit])]] * 2


def test_superlinear_is_a_regression_if_it_is_new_or_forbidden(project):
    scaling = Plan(workloads=["buffered"], sizes=[32 << 10], chunks=["16"], budget=2)
    project.commit()
    project.commit(body=QUADRATIC)

    def regressed(**changes):
        [growth] = project.night(scaling=scaling, **changes).growth
        assert growth.verdict == "superlinear"
        return growth.regressed

    assert regressed(anchor="HEAD~1")
    assert not regressed(anchor="HEAD")
    assert regressed(fail_on_superlinear=True)


@pytest.mark.parametrize(
    ("now", "stays"),
    [
        (("same", 1.0, 0.99, 1.01), False),
        (("unsure", 1.01, 0.97, 1.05), False),
        (("unsure", 1.021, 0.98, 1.06), False),
        (("unsure", 1.08, 0.99, 1.17), True),
        (("unsure", 1.0, 0.7, 1.4), True),
        (("slower", 1.05, 1.04, 1.06), True),
        (("failed",), True),
    ],
)
def test_only_a_night_that_could_see_a_regression_closes_it(now, stays):
    found = Change("good", "slower", 1.2, 1.19, 1.21)
    carried = Regression("step", ("1", "bad"), found, Change("good", *now))
    assert open_regressions(("2", "later"), [carried], None, None, 0.02) == [carried] * stays


def test_a_shallow_clone_is_refused(project, tmp_path):
    project.commit()
    project.commit()
    shallow = GitRepository(tmp_path / "shallow")
    shallow.git("pull", "--depth=1", project.repository.folder.as_uri())
    with pytest.raises(InputError, match="fetch-depth: 0"):
        run_night(Repository(shallow.folder), project.history, REQUEST, print)


def test_the_command_keeps_its_history_on_a_branch(project, feedbench, tmp_path):
    options = "-w", "buffered", "--size", 256, "--scale-budget", 0
    env = {
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
        "GITHUB_SERVER_URL": "https://example.invalid",
        "GITHUB_REPOSITORY": "a/b",
    }
    project.commit()
    culprit = project.commit(body=costing(20), subject="Be *slow* | <b>")
    where = {"cwd": project.repository.folder, "env": env}
    feedbench("nightly", "--branch", "data", "--anchor", "HEAD~1", *options, exits=1, **where)
    link = f"[{culprit[:10]}](<https://example.invalid/a/b/commit/{culprit}>)"
    summary = (tmp_path / "summary.md").read_text(encoding="utf-8")
    assert rf"Culprit: {link} Be \*slow\* \| \<b\>" in summary
    site = feedbench("history", "--branch", "data", "--format", "json", **where)
    assert [each["suspects"] for each in json.loads(site.stdout)["attention"]] == [[culprit]]
    assert project.git("status", "--porcelain") == ""
