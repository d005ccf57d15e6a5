"""`bisect` and `bisect-step` on real repositories."""

import contextlib
import csv
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from feedbench.commands.bisect import Find
from feedbench.errors import InputError
from feedbench.jobs.bisect import JOB
from feedbench.jobs.bisect.goal import Goal
from feedbench.jobs.bisect.measurer import Bench, CommitMeasurer
from feedbench.jobs.bisect.measuring import bisect
from feedbench.jobs.bisect.step import Answer, step
from feedbench.progress import Progress
from feedbench.report import markdown
from feedbench.sampling.records import Plan
from feedbench.targets.commits import Commits
from feedbench.targets.git import Repository
from feedbench.targets.spec import Spec
from feedbench.targets.workspace import Workspace
from support import GitRepository, on_finish, strata, write

RELEASED = Path(__file__).parents[1] / "released" / "bisect"
CASE = ("-w", "buffered", "--size", "2K")
# A wide margin, so that only what was planted counts, however loaded the machine.
QUICK = (*CASE, "--margin", "30%", "--dialect", "qwen-xml")
PLAN = Plan(workloads=["buffered"], sizes=[2048], chunks=[], dialects=["qwen-xml"], margin=0.3)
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


@contextlib.contextmanager
def bench(repository, plan=PLAN, tell=print):
    with Workspace() as workspace:
        commits = Commits(Repository(repository.folder), Spec(None), workspace)
        yield Bench(workspace, commits, plan, Progress(), tell)


def search(repository, good, goal=None, **setting):
    with bench(repository, **setting) as own:
        return bisect(own, good, "HEAD", goal)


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
    assert f"First slow commit\n\n- {made[4][:12]} Change 4 <b>|é" in done.stdout
    assert " of about " in done.stderr and " s left" in done.stderr
    assert f"feedbench profile {made[3][:12]} {made[4][:12]} -w buffered" in done.stdout
    found = json.loads((out / "report.json").read_bytes())
    assert (found["first_bad"], found["candidates"]) == (made[4], [made[4]])
    assert 1 < found["findings"][0]["low"] < found["findings"][0]["ratio"]
    [row] = csv.DictReader((out / "report.csv").read_text(encoding="utf-8").splitlines())
    assert (row["commit"], row["first_bad"]) == (made[4], "True")
    for page in ("report.html", "report.md"):
        text = (out / page).read_text(encoding="utf-8")
        assert made[4][:12] in text and "<b>|" not in text
    assert (out / "commits.png").stat().st_size

    released = json.loads((RELEASED / "report.json").read_bytes())
    assert released.keys() <= found.keys()
    for key in ("findings", "measured"):
        assert released[key][0].keys() <= found[key][0].keys()
    heading = (RELEASED / "report.csv").read_text().splitlines()[0]
    assert (out / "report.csv").read_text(encoding="utf-8").startswith(heading)
    assert json.loads(feedbench("report", out, "--format", "json").stdout) == found


def test_a_speed_up_names_nobody_unless_it_is_sought(repository):
    made = commits(repository, SLOW, FAST)
    said = markdown.render(JOB.document(search(repository, made[0])))
    assert "no commit is named" in said and "--find faster" in said
    assert search(repository, made[0], goal=Goal.FASTER).first_bad == made[1]


def test_wrong_output_is_sought_unasked(repository):
    made = commits(repository, FAST, FAST, WRONG, WRONG)
    found = JOB.document(search(repository, made[0])).data
    assert (found["find"], found["first_bad"]) == ("wrong", made[2])
    assert found["explain"].startswith(f"feedbench check {made[1][:12]} {made[2][:12]}")


def test_it_follows_the_case_that_shows_the_change(repository):
    only_streamed = """
        def __init__(self, tools, stream_tools=False):
            super().__init__(tools=tools, stream_tools=stream_tools)
            time.sleep(0.02 if stream_tools else 0.003)
    """
    good = commits(repository, FAST)[0]
    strata(repository.folder, only_streamed)
    bad = repository.commit()
    found = search(repository, good, plan=replace(PLAN, workloads=["buffered", "streamed"]))
    assert ([trail.case.workload for trail in found.trails], found.first_bad) == (["streamed"], bad)


def test_a_rise_in_memory_is_found(repository):
    made = commits(repository, "pass", "pass", on_finish("bytearray(1 << 20)"))
    assert search(repository, made[0], Goal.MEMORY).first_bad == made[2]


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
    with bench(repository) as own:
        measurer = CommitMeasurer(own, line[:1])
        suspects = measurer.suspects(measurer.cases[0], dict(zip(line[1:], line, strict=False)))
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
    skipped = found.trails[0].skipped
    assert "a_missing_module" in skipped[made[1]] and "no parser" in skipped[made[2]]


def test_an_interrupted_search_resumes(repository):
    made = commits(repository, FAST, FAST, FAST, SLOW, SLOW)
    first, second = [], []

    def interrupt_the_third(message):
        first.append(message)
        if sum(said.startswith("Step") for said in first) >= 3:
            raise KeyboardInterrupt

    before = snapshot(repository.folder)
    with pytest.raises(KeyboardInterrupt):
        search(repository, made[0], tell=interrupt_the_third)
    assert snapshot(repository.folder) == before
    assert search(repository, made[0], tell=second.append).first_bad == made[3]
    assert second[0] == "Resuming after 2 measurements"
    assert second[1].startswith("Step 3") and second[1][-12:] == first[-1][-12:]
    with pytest.raises(KeyboardInterrupt):  # a finished search leaves nothing to resume
        search(repository, made[0], tell=interrupt_the_third)
    assert first[-1] == first[0]


@pytest.mark.skipif(sys.platform == "win32", reason="it cannot be sent Ctrl-C alone there")
def test_a_stopped_command_keeps_its_work_and_takes_its_folder_again(feedbench, repository):
    made = commits(repository, FAST, FAST, SLOW)
    words = ["bisect", made[0], "HEAD", *QUICK, "--out", "out"]
    command = [sys.executable, "-m", "feedbench", *words]
    with subprocess.Popen(command, cwd=repository.folder, stderr=subprocess.PIPE) as process:
        next(line for line in process.stderr if line.startswith(b"Step 2"))
        process.send_signal(signal.SIGTERM)
        process.stderr.read()
    shutil.copytree(repository.folder / "out", repository.folder / "kept")
    assert "The search was stopped" in feedbench("report", "kept").stdout
    assert "Resuming after" in feedbench(*words).stderr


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
    for good, bad, cause in [
        (made[0], made[0], "the same commit"),
        (made[1], made[0], "swap them"),
        ("", "HEAD", "empty"),
        ("nowhere", "HEAD", "'nowhere' is no commit"),
    ]:
        with bench(repository) as own, pytest.raises(InputError, match=cause):
            bisect(own, good, bad)
    assert "a_missing_module" in feedbench("bisect", *made, *QUICK, exits=3).stderr


def test_the_command_offers_every_goal():
    assert list(Find) == list(Goal)


def test_git_bisect_run(repository):
    made = commits(repository, FAST, FAST, BROKEN, FAST, SLOW)
    repository.git("bisect", "start", made[4], made[0])
    said = repository.git("bisect", "run", sys.executable, "-m", "feedbench", "bisect-step", *QUICK)
    assert f"{made[4]} is the first bad commit" in said
    assert f"git bisect skip {made[2]}" in repository.git("bisect", "log")


def test_a_step_by_itself(feedbench, repository):
    made = commits(repository, FAST, FAST, BROKEN, SLOW)
    with bench(repository) as own:
        for commit, answer in zip(made[1:], (Answer.GOOD, Answer.SKIP, Answer.BAD), strict=True):
            repository.git("checkout", "-q", commit)
            assert step(own, made[0], None, None) is answer
        with pytest.raises(InputError, match="nothing to bisect"):
            step(own, made[0], made[1], None)
    # Git must stop, and not take these for a bad commit.
    assert "No such option" in feedbench("bisect-step", "--sise", "1K", exits=128).stderr
    assert "name GOOD" in feedbench("bisect-step", *QUICK, exits=128).stderr
