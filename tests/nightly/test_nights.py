"""Nights on real repositories. Except through the command, times are read from the source."""

import ast
import json
import re
import textwrap
from dataclasses import replace
from pathlib import Path

import pytest
from msgspec import structs

from feedbench import pipeline
from feedbench.errors import InputError
from feedbench.jobs.bisect.measurer import Bench
from feedbench.jobs.bisect.model import Change
from feedbench.jobs.history import JOB as HISTORY
from feedbench.jobs.history.folder import FolderHistory
from feedbench.jobs.history.model import Site, in_order
from feedbench.jobs.nightly import JOB, backfill, checks, tonight
from feedbench.jobs.nightly.measuring import Request, run_night
from feedbench.jobs.nightly.model import Regression
from feedbench.jobs.nightly.regressions import open_regressions
from feedbench.progress import Progress
from feedbench.sampling import planning
from feedbench.sampling.reach.model import Choice, Reach
from feedbench.sampling.records import Plan, Shard
from feedbench.targets.commits import Commits
from feedbench.targets.git import Repository
from feedbench.targets.spec import Spec
from feedbench.targets.workspace import Workspace
from simulated import simulated
from support import GitRepository, costing, strata, write

RELEASED = Path(__file__).parents[1] / "released"
PLAN = Plan(workloads=["buffered"], sizes=[256], chunks=[])
CHECK_OUTPUTS = checks.output_failures
QUADRATIC = """
    seen = 0
    def feed(self, text):
        self.seen += len(text)
        sum(range(self.seen))
        return super().feed(text)
"""


class Project:
    """Its parser declares its `cost`, `memory`, `state` and the `largest` size that it can run."""

    def __init__(self, repository, history, results):
        self.git = repository.git
        self.repository = repository
        self.history = history
        self.results = results
        self.nights = 0
        self.measured = []
        self.slips = []  # factors for the candidates of the next measurements

    def commit(self, cost=1, body="", subject="Change", **declared):
        declared = {"cost": cost, "memory": 1, "state": None, "largest": 1 << 20} | declared
        strata(self.repository.folder, f"declared = {declared}\n{textwrap.dedent(body)}")
        return self.repository.commit(subject)

    def measure(self, workspace, plan, targets, inputs, *, policy, **_):
        rule, looks = policy.rule, policy.looks
        self.measured.append([target.identity.commit for target in targets])
        slip = self.slips.pop(0) if self.slips else 1
        declared = {target.label: _declared(target) for target in targets}
        largest = min(own["largest"] for own in declared.values())
        fitted = [(i if i.case.size <= largest else i.resized(largest)).case for i in inputs]

        def values(label, case):
            cost = declared[label]["cost"]
            cost = cost.get(case.dialect, 1) if isinstance(cost, dict) else cost
            seconds = cost / 1e6 * (slip if label == "tonight" else 1)
            memory = {"memory": declared[label]["memory"] * 1e6, "retained": 0}
            return {"cpu": seconds, "elapsed": seconds} | (memory if plan.columns else {})

        identities = [target.identity for target in targets]
        cases = {case.name: case for case in fitted}.values()
        return simulated(
            plan, identities, cases, lambda label, _: declared[label]["state"], values, rule, looks
        )

    def bench(self, workspace, plan=PLAN):
        commits = Commits(Repository(self.repository.folder), Spec(None), workspace, "origin")
        return Bench(workspace, commits, plan, Progress(), print)

    def night(self, plan=PLAN, **changes):
        self.nights += 1
        request = replace(Request("Linux", str(self.nights)), **changes)
        with Workspace() as workspace:
            nights, folder = in_order(self.history.read()), self.results / str(self.nights)
            night = run_night(self.bench(workspace, plan), nights, request, folder)
        self.history.append(night)
        return night

    def backfill(self, since=None, tags=None, most=10):
        names = backfill.past_commits(Repository(self.repository.folder), since, tags, most)
        with Workspace() as workspace:
            bench = self.bench(workspace)
            return backfill.backfill(bench, self.history, Request("Linux"), names, self.results)

    def forget_dropped_commits(self):
        self.git("reflog", "expire", "--expire=now", "--all")
        self.git("gc", "-q", "--prune=now")


def _declared(target):
    source = (target.root / "serve" / "frontend.py").read_text(encoding="utf-8")
    return ast.literal_eval(re.search(r"declared = (.+)", source)[1])


@pytest.fixture
def project(clone, tmp_path, monkeypatch):
    made = Project(clone, FolderHistory(tmp_path / "history"), tmp_path / "results")
    monkeypatch.chdir(clone.folder)
    monkeypatch.setattr(pipeline, "measure", made.measure)
    # These are slow, and have tests of their own.
    monkeypatch.setattr(planning, "find_reach", lambda *_: None)
    monkeypatch.setattr(checks, "output_failures", lambda *_: [])
    monkeypatch.setattr(tonight, "write_document", lambda *_: None)
    return made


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
    assert project.night().state == "passed"


def test_a_rerun_finds_the_same_and_a_moved_anchor_accepts_it(project):
    good = project.commit(1)
    project.night()
    culprit = project.commit(3)
    project.night(name="run")
    rerun = project.night(name="run")
    assert (rerun.rows[0].step.since, blamed(rerun)) == (good, [("step", [culprit])])
    assert len(in_order(project.history.read())) == 2

    accepted = project.commit(20)
    assert project.night(anchor="HEAD").state == "passed"
    project.commit(20)
    later = project.night()
    assert (later.anchor.hash, later.state) == (accepted, "passed")


def test_steps_within_the_margin_add_up_to_creep(project):
    found = []
    for cost in (1, 1.015, 1.03, 1.03, 1):
        project.commit(cost)
        found.append(blamed(project.night()))
    assert found == [[], [], [("creep", [])], [("creep", [])], []]


def test_a_slowdown_that_does_not_repeat_is_no_regression(project):
    project.commit()
    project.night()
    project.commit()
    project.slips = [1.5]
    night = project.night()
    assert night.state == "passed"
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
    assert project.night(anchor="HEAD").state == "passed"


def test_wrong_output_is_blamed_and_hides_no_step(project):
    good = project.commit(1)
    project.night()
    wrong = project.commit(state="a call is missing")
    project.repository.commit("Later")
    [fault] = project.night().faults
    assert (fault.workloads, [c.hash for c in fault.suspects]) == (["buffered"], [wrong])
    assert fault.text == "wrong: a call is missing (at 256 chars, chunks: 16)"
    project.commit(3)
    mended = project.night()
    assert (mended.rows[0].step.since, mended.faults, mended.state) == (good, [], "regressed")


def test_a_night_fails_only_for_what_got_worse(project):
    project.commit(state="old")
    assert project.night().state == "passed"
    found = []
    for cost, state in [(1, "old"), (3, "old"), (1, None), (1, "old"), (1, "new")]:
        project.commit(cost, state=state)
        night = project.night()
        found.append((night.rows[0].drift.verdict, JOB.exit_code(night, False)))
    assert found == [
        ("same", 0),
        ("slower", 1),
        ("fixed", 0),
        ("same", 3),
        ("wrong", 3),
    ]
    assert project.night(anchor="HEAD").state == "passed"


@pytest.mark.parametrize("state", ["buffers", "unsupported"])
def test_a_lost_feature_is_blamed_and_stays_open(project, state):
    project.commit()
    project.commit(body="earlier = True")
    project.night(plan=structs.replace(PLAN, workloads=["streamed"]))
    culprit = project.commit(0.1, state=state)
    for _ in range(2):
        project.repository.commit("Later")
        night = project.night(plan=structs.replace(PLAN, workloads=["streamed"]))
        [fault] = night.faults
        assert (fault.kind, [c.hash for c in fault.suspects]) == ("lost", [culprit])
        assert JOB.exit_code(night, False) == 1


@pytest.mark.parametrize("state", ["failed", "unsupported"])
def test_a_night_that_timed_nothing_does_not_pass(project, state):
    project.commit(state=state)
    night = project.night()
    assert night.state == "failed" and night.rows[0].never_runs


def test_only_new_faults_under_other_chunkings_fail_a_night(project, monkeypatch):
    monkeypatch.setattr(checks, "output_failures", CHECK_OUTPUTS)
    project.commit()
    project.commit(body="def feed(self, text): return super().feed(text * (len(text) != 7))")
    night = project.night(anchor="HEAD~1")
    assert (night.rows[0].problem, [f.workloads for f in night.faults]) == (None, [["buffered"]])
    assert "chunks: " in night.faults[0].text
    later = project.night(anchor="HEAD")
    assert later.state == "passed" and "The anchor has the same faults" in later.notes[-1]


def test_memory_is_watched_and_one_search_serves_every_case(project):
    plan = structs.replace(PLAN, workloads=["buffered", "streamed", "recovery"])
    project.commit()
    project.night(plan=plan)
    line = [project.commit(body=f"number = {n}") for n in range(3)]
    culprit = project.commit(3, memory=3)
    project.commit(3, memory=3, body="later = True")
    project.measured.clear()
    night = project.night(plan=plan)
    assert [each.quantity for each in night.rows[0].regressions] == ["time", "memory"]
    assert blamed(night) == [("step", [culprit])] * 6
    # The table twice and two halvings; then the parent, for one case, the others, and memory.
    assert project.measured[4:] == [[line[-1], culprit]] * 3

    project.commit(1, memory=3)
    assert {r.quantity for row in project.night(plan=plan).rows for r in row.regressions} == {
        "memory"
    }


def test_a_dialect_once_chosen_is_measured_until_the_anchor_moves(project, monkeypatch):
    def dialects(night):
        return {row.case.dialect: bool(row.regressions) for row in night.rows}

    project.commit()
    project.night()
    project.commit({"hermes": 3})
    with monkeypatch.context() as chooser:
        reach = Reach([Choice("hermes", "lines")], 256, 1, 1, 0, [])
        chooser.setattr(planning, "find_reach", lambda *_: reach)
        assert dialects(project.night()) == {"qwen-xml": False, "hermes": True}
    assert dialects(project.night()) == {"qwen-xml": False, "hermes": True}
    assert dialects(project.night(anchor="HEAD")) == {"qwen-xml": False}


def test_cases_that_had_to_shrink_keep_their_series_and_are_bisected(project):
    plan = structs.replace(PLAN, sizes=[256, 512])
    project.commit()
    project.night(plan=plan)
    culprit = project.commit(3, largest=128)
    project.repository.commit("Later")
    for night in (project.night(plan=plan), project.night(plan=plan)):
        assert [(row.case.size, row.drift.size) for row in night.rows] == [(256, 128), (512, 128)]
        assert blamed(night) == [("step", [culprit])] * 2


def test_a_released_historys_open_regression_carries_over(project, tmp_path):
    stored = [file.read_text() for file in sorted(RELEASED.glob("history/nights/*.json"))]
    good, culprit = project.commit(1), project.commit(6)
    old_good, old_culprit = (json.loads(text)["commit"]["hash"] for text in stored)
    for number, text in enumerate(stored):
        ours = text.replace(old_good, good).replace(old_culprit, culprit)
        write(
            tmp_path / "history" / "nights" / f"{number}.json", re.sub(r'"\d{4}-', '"2020-', ours)
        )
    plan, project.nights = Plan(workloads=["buffered", "streamed"], sizes=[2048], chunks=[]), 2
    project.commit(6, body="later = True")
    night = project.night(plan=plan)
    assert (blamed(night), night.notes) == ([("step", [culprit])] * 2, [])
    project.commit(1)
    assert project.night(plan=plan).state == "passed"


def test_past_commits_fill_a_history_whose_steps_fail_no_later_night(project):
    project.repository.commit("No parser yet")
    project.commit(state="failed")
    costs = [1, 1, 3, 3, 3, 1.5, 1.5, 1.5]
    line = [project.commit(cost, body=f"number = {n}") for n, cost in enumerate(costs)]
    project.repository.commit("Documents")
    nights = project.backfill(most=6)
    assert [night.commit.hash for night in nights[:-1]] == line[::2]
    assert [night.rows[0].drift.ratio for night in nights] == pytest.approx([1, 3, 3, 1.5, 1.5])
    data = HISTORY.document(Site(nights)).data
    steps = [(each["finding"].split()[0], each["suspects"]) for each in data["steps"]]
    assert (steps, data["attention"]) == ([("Step", [line[2]]), ("Gain", [line[5]])], [])

    project.measured.clear()
    assert (len(project.backfill(most=6)), project.measured) == (5, [])  # nothing is left to do
    culprit = project.commit(2)
    night = project.night()
    assert (night.anchor.hash, blamed(night)) == (nights[-1].commit.hash, [("step", [culprit])])


def test_tags_fill_a_history_from_the_first_that_runs(project):
    for tag, state in [("v0", "failed"), ("v1", None), ("other", None), ("v2", None)]:
        project.commit(state=state, body=f"tag = {tag!r}")
        project.git("tag", tag)
    assert [night.name for night in project.backfill(tags="v*")] == ["v1", "v2"]
    with pytest.raises(InputError, match="no tag that matches x"):
        project.backfill(tags="x*")


def test_a_changed_workload_is_noted_and_is_no_regression(project, tmp_path):
    source = """from feedbench_workloads import Turn, Workload
def build(size): return [Turn("x" * size * {0}, content="x" * size * {0})]
WORKLOADS = [Workload("own", build)]"""
    for factor in (1, 20):
        file = write(tmp_path / "own.py", source.format(factor))
        project.commit(1)
        plan = Plan(workloads=[str(file)], sizes=[256], chunks=[])
        night = project.night(plan=plan)
    assert night.state == "passed"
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
        Project(shallow, project.history, tmp_path).night()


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
    write(tmp_path / "summary.md", "An earlier command's.\n")
    options += (
        "--anchor",
        "HEAD~1",
        "--margin",
        "30%",
        "--format",
        "json",
        "--out",
        tmp_path / "out",
    )
    done = feedbench("nightly", "--branch", "data", *options, exits=1, **where)
    printed, released = (
        json.loads(done.stdout),
        json.loads((RELEASED / "night/report.json").read_text()),
    )
    assert released.keys() <= printed.keys()
    heading = (RELEASED / "night/report.csv").read_text().splitlines()[0]
    assert (tmp_path / "out/report.csv").read_text().startswith(heading)
    assert json.loads(feedbench("report", tmp_path / "out", "--format", "json").stdout) == printed
    link = f"[`{culprit[:10]}`](https://example.invalid/a/b/commit/{culprit})"
    summary = (tmp_path / "summary.md").read_text(encoding="utf-8")
    assert summary.startswith("An earlier command's.")
    assert rf"Culprit: {link} Be \*slow\* \| \<b\>" in summary
    site = feedbench("history", "--branch", "data", "--format", "json", **where)
    assert [each["suspects"] for each in json.loads(site.stdout)["attention"]] == [[culprit]]
    assert project.git("status", "--porcelain") == ""
