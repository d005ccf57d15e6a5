"""The action and its comment, step by step as their YAML has them."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from ci.rehearsal import Runner, serving
from support import QUICK, GitRepository, on_finish, strata, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="bash may be the Linux subsystem's")

PROJECT = Path(__file__).parents[2]
INSTALLED = "import os, sys; os.execv(sys.executable, [sys.executable, '-m', *sys.argv[1:]])"
FORK = "someone:faster"


@pytest.fixture
def github():
    with serving() as github:
        yield github


@pytest.fixture
def runner(tmp_path, github):
    home = {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": "", "FEEDBENCH_PEERS": ""}
    (tmp_path / "home").mkdir()
    return Runner(tmp_path, GITHUB_API_URL=github.url, **home)


@pytest.fixture
def action(tmp_path):
    """A checkout of feedbench in which it is installed already."""
    folder = tmp_path / "the action"
    shutil.copytree(PROJECT / "scripts/action", folder / "scripts/action")
    shutil.copy(PROJECT / "action.yml", folder)
    (folder / ".venv").symlink_to(sys.prefix)
    write(folder / "scripts/dev.py", INSTALLED)
    return folder


def job(run_id="1", **more):
    numbers = {"github.run_id": run_id, "github.event.pull_request.number": "7"}
    return {"python": sys.executable, **numbers, **more}


def comment(runner, github, run_id, commit, exits=0):
    context = github.finished(run_id, FORK, commit)
    code, _, log = runner.run(PROJECT / "comment", runner.folder, context)
    assert code == exits, log
    return log


def leave_table(runner, run_id, text, name="a", number=7):
    write(runner.folder / f"artifacts/{run_id}/feedbench-table-{name}/{number}.md", text)


def test_each_push_to_a_fork_updates_one_comment(runner, github, action, tmp_path):
    origin = GitRepository(strata(tmp_path / "origin"))
    origin.commit()
    del runner.variables["HOME"], runner.variables["XDG_CACHE_HOME"]  # cold caches are slow
    for run_id, change, exits in (("1", "pass", 0), ("2", on_finish("raise KeyError"), 3)):
        strata(origin.folder, change)
        github.propose(7, FORK, commit := origin.commit())
        origin.git("clone", "--depth", 2, origin.folder.as_uri(), clone := tmp_path / run_id)
        run = f"compare base=HEAD~1 merged=HEAD {' '.join(QUICK)}"
        code, summary, log = runner.run(action, clone, job(run_id), run=run, comment="true")
        assert code == exits, log
        comment(runner, github, run_id, commit)
        (posted,) = github.comments
        assert "| buffered" in summary
        assert summary in posted["body"]
        assert commit in posted["body"]
    assert "KeyError" in posted["body"]


def test_words_reach_feedbench_as_typed(runner, action, tmp_path):
    write(action / "scripts/dev.py", "import json, sys; print(json.dumps(sys.argv[2:]))")
    run = "compare 'a b'\n  $HOME; * #1 --python C:\\x\\python.exe \"D:\\a b\\\""
    _, summary, _ = runner.run(action, tmp_path, job(), run=run)
    typed = ["compare", "a b", "$HOME;", "*", "#1", "--python", r"C:\x\python.exe", "D:\\a b\\"]
    assert json.loads(summary) == [*typed, "--format", "markdown"]


def test_a_container_finds_libpython_and_may_read_the_checkout(runner, action, tmp_path):
    show = "echo $LD_LIBRARY_PATH; git config --global safe.directory"
    write(action / "scripts/dev.py", f"import os; os.system({show!r})")
    _, summary, _ = runner.run(action, tmp_path, job(**{"job.container.id": "c0"}), run="list")
    libraries, safe = summary.splitlines()
    assert libraries.split(":")[0] == f"{Path(sys.executable).parent}/../lib"
    assert safe == str(tmp_path)


def test_peers_and_builds_are_made_once_even_if_the_gate_trips(runner, action, tmp_path):
    script = """
import sys, platformdirs
kind = {"setup": "peers", "compare": "builds"}.get(sys.argv[2])
if kind and not (folder := platformdirs.user_cache_path("feedbench") / kind / "one").exists():
    folder.mkdir(parents=True)
    print("made", kind)
sys.exit(kind == "builds")
"""
    write(action / "scripts/dev.py", script)
    logs = []
    for run_id in "12":
        code, _, log = runner.run(action, tmp_path, job(run_id), run="compare", setup="vllm")
        shutil.rmtree(tmp_path / "home")
        logs.append((code, log))
    assert logs == [(1, "made peers\nmade builds\n"), (1, "")]
    assert len(runner.caches) == 2


def test_long_tables_are_cut_to_githubs_limits(runner, github, action, tmp_path):
    long = "'<details>\\n\\n```\\n' + 'é→ row\\n' * 200_000"
    write(action / "scripts/dev.py", f"import sys; sys.stdout.buffer.write(({long}).encode())")
    for matrix in "ab":
        context = job(**{"job.matrix": matrix})
        _, summary, _ = runner.run(action, tmp_path, context, run="compare", comment="true")
    assert 1_000_000 < len(summary.encode()) <= 1 << 20
    github.propose(7, FORK, "c1")
    comment(runner, github, "1", "c1")
    assert github.comments[0]["body"].count("row\n```\n</details>\n\nCut short") == 2


def test_only_our_own_comment_on_the_measured_commit_is_changed(runner, github):
    github.propose(7, FORK, "c1")
    github.propose(8, "another:branch", "c1")
    for _ in range(120):
        github.say(7, "<!-- feedbench 5 -->\nquoted", login="someone")
    leave_table(runner, "1", "first @team\n/retest")
    leave_table(runner, "1", "misplaced", name="b", number=8)
    comment(runner, github, "1", "c1")
    (ours,) = github.comments[120:]
    assert ours["on"] == 7
    assert ours["body"].endswith("first @\u200bteam\n/\u200bretest")

    github.propose(7, FORK, "c2")
    comment(runner, github, "2", "c2")
    comment(runner, github, "1", "c1")  # a rerun of the old commit
    assert github.comments[120:] == [ours]
    assert ours["body"].endswith("of c2 gave no table.")
    assert all(each["body"].endswith("quoted") for each in github.comments[:120])


def test_a_token_that_cannot_write_is_told_what_it_needs(runner, github):
    github.propose(7, FORK, "c1")
    github.may_write = False
    leave_table(runner, "1", "table")
    (line,) = comment(runner, github, "1", "c1", exits=1).splitlines()
    assert line.endswith("`pull-requests: write`")
