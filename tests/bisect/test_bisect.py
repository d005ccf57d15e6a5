"""`bisect` and `bisect-step` on real repositories."""

import csv
import json
import shutil
import sys
from pathlib import Path

import pytest

from feedbench.analysis.bisection import Goal
from feedbench.jobs.bisect.job import bisect
from feedbench.jobs.bisect.measurer import CommitMeasurer
from feedbench.sampling.records import Plan
from feedbench.targets.git import Repository
from feedbench.targets.spec import Spec
from feedbench.targets.workspace import Workspace
from support import GitRepository, on_finish, strata, write

CASE = ("-w", "buffered", "--size", "2K")
# A wide margin, so that only what was planted counts, however loaded the machine.
QUICK = (*CASE, "--margin", "30%")
PLAN = Plan(workloads=["buffered"], sizes=[2048], chunks=[], margin=0.3)
# Waits, since Windows' CPU clock is too coarse to burn a few milliseconds by.
FAST, SLOW = on_finish("time.sleep(0.003)"), on_finish("time.sleep(0.02)")
BROKEN = "import a_missing_module"
WRONG = "def feed(self, text):\n    return super().feed(text.replace('a', 'A'))"


def commits(repository, *bodies):
    made = []
    for number, body in enumerate(bodies):
        strata(repository.folder, f"{body}\nnumber = {number}")
        made.append(repository.commit(f"Change {number} <b>|é"))
    return made


def search(repository, good, bad="HEAD", **choices):
    return bisect(Repository(repository.folder), good, bad, PLAN, **choices)


def snapshot(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_it_names_the_commit_and_touches_nothing(feedbench, tmp_path):
    repository = GitRepository(tmp_path / "project")
    made = commits(repository, FAST, FAST, BROKEN, FAST, SLOW, SLOW)
    repository.git("bisect", "start", made[5], made[1])
    write(repository.folder / "serve" / "frontend.py", "an unfinished edit")
    before, out = snapshot(repository.folder), tmp_path / "out"

    done = feedbench("bisect", made[0], made[5], *QUICK, "--out", out, cwd=repository.folder)

    assert snapshot(repository.folder) == before
    assert f"First slow commit:\n  {made[4][:12]} Change 4 <b>|é" in done.stdout
    assert f"feedbench profile {made[3][:12]} {made[4][:12]} {' '.join(CASE)}" in done.stdout
    found = json.loads((out / "report.json").read_bytes())
    assert (found["first_bad"], found["candidates"]) == (made[4], [made[4]])
    assert 1 < found["findings"][0]["low"] < found["findings"][0]["ratio"]
    [row] = csv.DictReader((out / "report.csv").read_text(encoding="utf-8").splitlines())
    assert (row["commit"], row["first_bad"]) == (made[4], "True")
    for page in ("report.html", "report.md"):
        text = (out / page).read_text(encoding="utf-8")
        assert made[4][:12] in text and "<b>|" not in text
    assert (out / "commits.png").stat().st_size


def test_a_speed_up_names_nobody_unless_it_is_sought(feedbench, repository):
    made = commits(repository, SLOW, FAST)
    done = feedbench("bisect", made[0], "HEAD", *QUICK)
    assert "no commit is named" in done.stdout and "--find faster" in done.stdout
    assert search(repository, made[0], goal=Goal.FASTER).first_bad == made[1]


def test_wrong_output_is_sought_unasked(feedbench, repository):
    made = commits(repository, FAST, FAST, WRONG, WRONG)
    found = json.loads(feedbench("bisect", made[0], "HEAD", *QUICK, "--format", "json").stdout)
    assert (found["find"], found["first_bad"]) == ("wrong", made[2])
    assert found["explain"].startswith(f"feedbench check {made[2][:12]}")


def test_it_follows_the_case_that_shows_the_change(repository):
    only_streamed = """
        def __init__(self, tools, stream_tools=False):
            super().__init__(tools=tools, stream_tools=stream_tools)
            time.sleep(0.02 if stream_tools else 0.003)
    """
    good = commits(repository, FAST)[0]
    strata(repository.folder, only_streamed)
    bad = repository.commit()
    plan = Plan(workloads=["buffered", "streamed"], sizes=[2048], chunks=[], margin=0.3)
    found = bisect(Repository(repository.folder), good, bad, plan)
    assert (found.case.workload, found.first_bad) == ("streamed", bad)
    other = bisect(Repository(repository.folder), good, bad, plan, case=found.ends.cases[0])
    assert (len(other.ends.cases), other.candidates) == (1, [])


READS_MANY_FILES = on_finish("""
    import lazy
    from serve import helper
    open("serve/data/ta" + "ble.txt").close()
    open("settings/named.txt").close()
    time.sleep(float(open("settings/unna" + "med.txt").read()))
""")
PARSERS_FILES = ("serve/helper.py", "lazy.py", "serve/data/table.txt", "settings/named.txt")


def test_which_commits_are_suspects(repository, monkeypatch):
    monkeypatch.chdir(strata(repository.folder, READS_MANY_FILES))
    write(repository.folder / "settings/unnamed.txt", "0")
    for file in PARSERS_FILES:
        write(repository.folder / file, "")
    line = [repository.commit()]
    for file in (*PARSERS_FILES, "serve/server.py", "README.md", "tests/test_lazy.py"):
        write(repository.folder / file, "# changed")
        line.append(repository.commit())
    line.append(repository.commit("Nothing"))
    with Workspace() as workspace:
        measurer = CommitMeasurer(
            workspace, Repository(Path.cwd()), line[:1], PLAN, Spec(None), print
        )
        suspects = measurer.suspects(dict(zip(line[1:], line, strict=False)), line[:1])
    assert suspects == set(line[1 : 1 + len(PARSERS_FILES)])


def test_a_data_file_that_nothing_names_is_not_passed_over(repository):
    strata(repository.folder, READS_MANY_FILES)
    for file in PARSERS_FILES:
        write(repository.folder / file, "")
    write(repository.folder / "settings/unnamed.txt", "0.003")
    good = repository.commit()
    write(repository.folder / "settings/unnamed.txt", "0.02")
    culprit = repository.commit()
    write(repository.folder / "lazy.py", "# the only suspect")
    repository.commit()
    assert search(repository, good).candidates == [culprit]


def test_a_moved_parser_on_a_merged_branch(repository):
    folder = repository.folder
    good = commits(repository, FAST)[0]
    repository.git("checkout", "-q", "-b", "side")
    shutil.rmtree(folder / "serve")
    repository.commit()
    strata(folder / "terminal", FAST)
    repository.commit()
    strata(folder / "terminal", SLOW)
    culprit = repository.commit()
    repository.git("checkout", "-q", "main")
    write(folder / "README.md", "news")
    repository.commit()
    repository.git("merge", "-q", "--no-edit", "side")
    assert search(repository, good).candidates == [culprit]


def test_a_hidden_culprit_gives_the_range(repository):
    made = commits(repository, FAST, BROKEN)
    write(repository.folder / "README.md", "no part of the parser")
    repository.commit()
    shutil.rmtree(repository.folder / "serve")
    made += [repository.commit(), *commits(repository, SLOW)]
    found = search(repository, made[0])
    assert (found.first_bad, found.candidates) == (None, made[1:])
    assert "a_missing_module" in found.skipped[made[1]] and "no parser" in found.skipped[made[2]]


def test_an_interrupted_search_resumes(repository):
    made = commits(repository, FAST, FAST, FAST, SLOW, SLOW)
    first, second = [], []

    def interrupt_the_third(message):
        first.append(message)
        if sum(said.startswith("Measuring") for said in first) >= 3:
            raise KeyboardInterrupt

    before = snapshot(repository.folder)
    with pytest.raises(KeyboardInterrupt):
        search(repository, made[0], tell=interrupt_the_third)
    assert snapshot(repository.folder) == before
    assert search(repository, made[0], tell=second.append).first_bad == made[3]
    assert second[0] == "Resuming after 2 measurements"
    assert next(said for said in second if said.startswith("Measuring")) == first[-1]
    with pytest.raises(KeyboardInterrupt):  # a finished search leaves nothing to resume
        search(repository, made[0], tell=interrupt_the_third)
    assert first[-1] == first[0]


def test_a_shallow_clone_gets_the_command_that_mends_it(feedbench, tmp_path):
    origin = GitRepository(tmp_path / "origin")
    made = commits(origin, FAST, FAST, FAST, SLOW)
    origin.git("branch", "old", made[0])
    clone = tmp_path / "clone"
    origin.git("clone", "-q", "--depth=1", "--no-single-branch", origin.folder.as_uri(), clone)
    for good in ("origin/old", made[1]):
        assert (
            "git fetch --unshallow" in feedbench("bisect", good, "HEAD", cwd=clone, exits=2).stderr
        )


def test_bad_calls(feedbench, repository):
    made = commits(repository, FAST, BROKEN)
    for ends, exits, cause in [
        ((made[0], made[0]), 2, "the same commit"),
        ((made[1], made[0]), 2, "swap them"),
        (("", "HEAD"), 2, "empty"),
        (("nowhere", "HEAD"), 2, "'nowhere' is no commit"),
        ((made[0], made[1]), 3, "a_missing_module"),
    ]:
        assert cause in feedbench("bisect", *ends, *QUICK, exits=exits).stderr


def test_git_bisect_run(repository):
    made = commits(repository, FAST, FAST, BROKEN, FAST, SLOW, SLOW)
    repository.git("bisect", "start", made[5], made[0])
    said = repository.git("bisect", "run", sys.executable, "-m", "feedbench", "bisect-step", *QUICK)
    assert f"{made[4]} is the first bad commit" in said
    assert f"git bisect skip {made[2]}" in repository.git("bisect", "log")


def test_a_step_by_itself(feedbench, repository):
    made = commits(repository, FAST, FAST, BROKEN, SLOW)
    for commit, exits in zip(made[1:], (0, 125, 1), strict=True):
        repository.git("checkout", "-q", commit)
        feedbench("bisect-step", made[0], *QUICK, exits=exits)
    # Git must stop, and not take these for a bad commit.
    assert "No such option" in feedbench("bisect-step", "--sise", "1K", exits=128).stderr
    assert "name GOOD" in feedbench("bisect-step", *QUICK, exits=128).stderr
    assert "nothing to bisect" in feedbench("bisect-step", *made[:2], *QUICK, exits=128).stderr
