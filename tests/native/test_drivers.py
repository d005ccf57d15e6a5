"""Both drivers, built by their toolchains, under every command."""

import json
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from native.projects import LANGUAGES, Project
from support import cases, write

SMALL = ("-w", "prose", "--size", "16K", "--format", "json")
BOTH = pytest.mark.parametrize("history", LANGUAGES, indirect=True)
# What the harness does with a program is the same in either language, and Go builds faster.
ONE = pytest.mark.parametrize("history", ["go"], indirect=True)


@pytest.fixture(scope="module")
def histories():
    return {}


@pytest.fixture
def history(request, histories, tmp_path_factory):
    """The commits `first`, `twin` (a comment), `broken`, `mended` and `slow` (fivefold)."""
    language = request.param
    if not shutil.which(tool := LANGUAGES[language].tool):
        pytest.skip(f"{tool} is not installed")
    if language not in histories:
        project = Project(tmp_path_factory.mktemp(language), language)
        made = SimpleNamespace(project=project, first=project.first, twin=project.add_comment("A"))
        project.edit(" = 0.0", " = undeclared")
        made.broken = project.commit("Break the build")
        project.edit(" = undeclared", " = 0.0")
        made.mended, made.slow = project.commit("Mend it"), project.slow_down(4.0)
        made.env = {"XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cache"))}
        if language == "go":  # or it would compile its standard library anew
            made.env["GOCACHE"] = subprocess.getoutput("go env GOCACHE")
        else:
            made.env["CARGO_PROFILE_RELEASE_OPT_LEVEL"] = "0"
        histories[language] = made
    return histories[language]


@pytest.fixture
def run(feedbench, history, tmp_path):
    def in_project(*arguments, exits=0, out="out", cwd=history.project.folder):
        return feedbench(*arguments, "--out", tmp_path / out, exits=exits, cwd=cwd, env=history.env)

    return in_project


@BOTH
def test_a_planted_cost_is_found_and_a_second_build_is_not(run, history):
    options = ("--samples", "8", "--margin", "60%", "--column", "memory")
    done = run("compare", history.first, history.twin, history.slow, *SMALL, *options)
    twin, slow = cases(done)
    assert twin["verdict"] in ("same", "unsure")
    assert slow["verdict"] == "slower"
    assert history.project.git("status", "--porcelain", "--ignored") == ""


@BOTH
def test_the_example_reads_calls_as_callstream_does(run, history):
    workloads = ("-w", "agent", "-w", "typed-values", "-w", "non-ascii", "-w", "many-calls")
    options = ("--size", "2K", "--samples", "2", "--format", "json")
    rows = cases(run("compare", "callstream", history.first, *workloads, *options))
    assert len(rows) == 4
    assert {row["verdict"] for row in rows} <= {"faster", "slower", "same", "unsure", "delayed"}


@BOTH
def test_a_failed_build_shows_the_compilers_error(run, history):
    done = run("run", history.broken, *SMALL, exits=3)
    assert "undeclared" in done.stderr
    assert "it did not build" in done.stdout
    assert "undeclared" in done.stdout


@ONE
def test_a_bisect_passes_over_a_commit_that_does_not_build(run, history):
    done = run("bisect", history.first, history.slow, *SMALL, "--margin", "60%")
    assert json.loads(done.stdout)["first_bad"] == history.slow
    assert "it did not build" in done.stdout


@ONE
def test_a_night_finds_the_regression(run, history, tmp_path):
    options = ("--anchor", history.mended, "--margin", "60%", "--history", tmp_path / "nights")
    done = run("nightly", *SMALL, *options, "--scale-budget", "0", exits=1)
    assert history.slow in done.stdout


@ONE
def test_check_and_scale_judge_a_program(run, history):
    workloads = ("-w", "html", "-w", "literal-closer", "--size", "2K", "--chunk", "16")
    checked = run("check", history.first, *workloads, "--format", "json", exits=3)
    assert [case["verdict"] for case in cases(checked)] == ["right", "wrong"]
    options = ("-w", "prose", "--budget", "2", "--format", "json")
    [curve] = cases(run("scale", history.first, *options, out="scale"))
    assert curve["fault"] is None
    assert curve["exponent"] is not None


@ONE
def test_a_stored_result_never_runs_its_own_build(run, history, tmp_path):
    run("compare", history.first, history.slow, *SMALL, "--samples", "2")
    manifest = tmp_path / "out" / "manifest.json"
    planted = f"touch {(tmp_path / 'ran').as_posix()}"
    text = manifest.read_text(encoding="utf-8")
    assert "go build -o bin/qwen ./example" in text
    write(manifest, text.replace("go build -o bin/qwen ./example", planted))
    run("reproduce", tmp_path / "out", out="with-settings")

    history.project.git("clone", "-q", ".", tmp_path / "clone")
    (tmp_path / "clone" / "feedbench.toml").unlink()
    refused = run("reproduce", tmp_path / "out", out="without", cwd=tmp_path / "clone", exits=2)
    assert "add --build and --program" in refused.stderr
    assert not (tmp_path / "ran").exists()
