"""`reproduce`, and above all what it refuses to take from a result."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from feedbench.commands.options import OutputOptions, TargetOptions
from feedbench.commands.reproduce import reproduce
from feedbench.errors import InputError
from feedbench.result import manifest, store
from golden import assert_survives
from support import GitRepository, cases, costing, parser_source, strata, write

RELEASED = Path(__file__).parents[1] / "released"
FAST, SLOW = "pass", costing(4)
CHOICES = {"samples": 6, "margin": 0.3}
WORKLOAD = """
from feedbench_workloads import Turn, Workload
WORKLOADS = [Workload("mine", lambda size: [Turn({letter!r} * size, content={letter!r} * size)])]
"""


@pytest.fixture
def stored(measured, tmp_path):
    """Measure these targets into a result's folder."""

    def run(*words, **choices):
        folder = tmp_path / "theirs"
        folder.mkdir()
        measured(*words, folder=folder, **choices)
        return folder

    return run


def edit(folder, target=None, plan=None):
    file = folder / store.MANIFEST
    fields = json.loads(file.read_bytes())
    fields["targets"][-1] |= target or {}
    fields["plan"] |= plan or {}
    file.write_text(json.dumps(fields), encoding="utf-8")


def test_the_same_commits_are_measured_after_their_branch_has_moved(feedbench, repository, stored):
    strata(repository.folder, SLOW)
    repository.commit()
    strata(repository.folder, FAST)
    repository.commit()
    theirs = stored("main~1", ".", **CHOICES)
    strata(repository.folder, "raise SystemExit")
    repository.commit()

    paste = write(
        repository.folder / "paste.md", feedbench("report", theirs, "--format", "markdown").stdout
    )

    done = feedbench("reproduce", paste, "--format", "json", "--fail-unless-held", "--out", "ours")

    [row] = cases(done)
    assert (row["claim"], row["verdict"], row["original_verdict"]) == ("held", "faster", "faster")
    assert row["same_source"] and row["same_input"] and row["same_output"]
    ours = repository.folder / "ours"
    assert manifest.load(ours).plan == replace(manifest.load(theirs).plan, reach=None, budget=180)
    assert cases(feedbench("report", ours, "--format", "json")) == [row]
    markdown = (ours / "report.md").read_text(encoding="utf-8")
    assert "| Original | Here | Claim |" in markdown
    assert "hashes match the original's" in markdown


def test_folders_are_used_once_named_and_other_code_is_told(feedbench, stored, tmp_path):
    old, new = strata(tmp_path / "old", SLOW), strata(tmp_path / "new", FAST)
    theirs = stored(old, new, **CHOICES)
    refusal = feedbench("reproduce", theirs, f"old={old}", exits=2).stderr
    assert "'new' is a folder" in refusal and "'old'" not in refusal
    assert "'old', 'new'" in feedbench("reproduce", theirs, new, exits=2).stderr

    more = ("--samples", "5", "--budget", "70", "--out", "ours")
    assert "1 held" in feedbench("reproduce", theirs, old, new, *more).stdout
    ours = manifest.load(tmp_path / "ours")
    assert (ours.rounds, ours.plan.budget) == (5, 70)
    done = feedbench("reproduce", theirs, f"new={old}", f"old={old}", "--fail-unless-held", exits=1)
    assert "did not hold; other source" in done.stdout and "source of new differs" in done.stdout


def test_a_changed_input_is_told(feedbench, stored, tmp_path):
    file = write(tmp_path / "mine.py", WORKLOAD.format(letter="a"))
    theirs = stored("cursor", workloads=["mine.py"])
    write(file, WORKLOAD.format(letter="b"))
    done = feedbench("reproduce", theirs, "-w", file, "--format", "json")
    [row] = cases(done)
    assert (row["same_source"], row["same_input"], row["same_output"]) == (True, False, False)
    assert (row["claim"], json.loads(done.stdout)["reproduced"]) == ("no claim", False)


def test_what_the_project_configures_needs_no_naming(feedbench, repository, stored):
    write(repository.folder / "mine.py", WORKLOAD.format(letter="a"))
    write(repository.folder / "sub" / "own.py", parser_source())
    settings = '[tool.feedbench.run]\nworkload = "mine.py"\nentry = "own:OutputParser"\n'
    write(repository.folder / "pyproject.toml", settings)
    repository.commit()
    theirs = stored("./sub,entry=own:OutputParser", workloads=["mine.py"])
    feedbench("reproduce", theirs, "--fail-unless-held")


def test_the_first_releases_inputs_and_outputs_are_recognised(feedbench):
    done = feedbench("reproduce", RELEASED / "compare", "--format", "json")
    hashes = {(row["same_source"], row["same_input"], row["same_output"]) for row in cases(done)}
    assert hashes == {(None, True, True)} and "the least of repeated parses" in done.stdout
    old = json.loads((RELEASED / "reproduce" / "report.json").read_bytes())["cases"]
    kept = [{key: row[key] for key in row if key.startswith("original_")} for row in old]
    assert_survives(kept, cases(done))
    assert old[0].keys() <= cases(done)[0].keys()


EDITED = {"kind": "working tree", "edited": True}
UNTRUSTED = {
    "a folder outside": ({"kind": "folder", "name": "../outside"}, {}),
    "an absolute folder": ({"kind": "folder", "name": "{outside}"}, {}),
    "a folder unpacked inside": ({"kind": "folder", "name": "unpacked"}, {}),
    "a folder as a built-in": ({"kind": "built-in", "name": "../outside"}, {}),
    "a folder as a commit": ({"kind": "ref", "commit": "../outside"}, {}),
    "a missing commit": ({"kind": "ref", "commit": "0" * 40}, {}),
    "a peer": ({"kind": "installed", "name": "vllm"}, {}),
    "an installed entry": ({"kind": "installed", "name": "installed", "entry": "trap:X"}, {}),
    "an untracked entry": (EDITED | {"entry": "trap:X"}, {}),
    "an interpreter": ({"own_python": True}, {}),
    "an adapter file": (EDITED | {"adapter": "../outside/trap.py:X"}, {}),
    "an adapter module": (EDITED | {"adapter": "trap:X"}, {}),
    "a workload file": ({}, {"workloads": ["../outside/trap.py"]}),
    "a workload unpacked inside": ({}, {"workloads": ["unpacked/trap.py"]}),
    "a workload by a tracked link": ({}, {"workloads": ["link.py"]}),
    "a workload with a null": ({}, {"workloads": ["a\0.py"]}),
    "a tracked script": ({}, {"workloads": ["scripts/release.py"]}),
    "a tracked script as the entry": (EDITED | {"entry": "scripts.release:X"}, {}),
    "a commit's script as the entry": ({"kind": "ref", "entry": "scripts.release:X"}, {}),
    "a tracked script as the adapter": (EDITED | {"adapter": "scripts/release.py:X"}, {}),
    "a tokenizer to download": ({}, {"tokenizer": "someone/model"}),
    "a corpus": ({}, {"corpus": "../outside/corpus.jsonl"}),
    "endless samples": ({}, {"samples": 10**9}),
    "no size": ({}, {"sizes": [0]}),
}


@pytest.mark.parametrize("trick", UNTRUSTED)
def test_nothing_that_the_project_does_not_configure_is_used_unasked(tmp_path, monkeypatch, trick):
    project, outside, sprung = GitRepository(tmp_path / "project"), tmp_path / "outside", "sprung"
    trap = f"open({str(tmp_path / sprung)!r}, 'w').close()"
    strata(project.folder)
    if sys.platform != "win32":
        (project.folder / "link.py").symlink_to(outside / "trap.py")
    write(project.folder / "scripts" / "release.py", trap)
    commit = project.commit()
    for folder in (outside, project.folder / "unpacked"):
        write(strata(folder, trap) / "trap.py", trap)
    write(outside / "corpus.jsonl", '{"text": "private", "calls": []}')
    theirs = shutil.copytree(RELEASED / "run", tmp_path / "theirs")
    target, plan = UNTRUSTED[trick]
    if target.get("name") == "{outside}":
        target = target | {"name": str(outside)}
    edit(theirs, {"commit": commit} | target, plan)
    monkeypatch.chdir(project.folder)
    monkeypatch.setenv("PYTHONPATH", str(outside))

    with pytest.raises(InputError, match=r"you trust|damaged"):
        reproduce(theirs, targets=TargetOptions(), output=OutputOptions())

    assert not (tmp_path / sprung).exists() and not (project.folder / "results").exists()


def test_naming_installed_does_not_allow_the_entry_that_the_result_names(feedbench, stored):
    theirs = stored("installed,entry=callstream:OutputParser")
    assert "--entry" in feedbench("reproduce", theirs, "installed", exits=2).stderr
    feedbench("reproduce", theirs, "installed,entry=callstream:OutputParser", "--fail-unless-held")
