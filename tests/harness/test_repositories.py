"""Repositories as real projects have them. Each side is frozen with its own commit's code."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from feedbench.errors import InputError
from feedbench.targets.changes import changed_lines, differing_files
from feedbench.targets.commits import Commits
from feedbench.targets.git import Repository
from feedbench.targets.resolve import resolve
from feedbench.targets.spec import Spec, parse_spec
from feedbench.targets.workspace import Workspace
from support import GitRepository, on_finish, parser_source, strata, write

POSIX_ONLY = pytest.mark.skipif(os.name == "nt", reason="needs symbolic links or a shell")
NAMES_ITS_VERSION = on_finish("import inner; raise KeyError(inner.VERSION)")


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Workspace() as workspace:
        yield workspace


def files(target):
    found = (file for file in target.root.rglob("*") if file.is_file())
    return {file.relative_to(target.root).as_posix(): file.read_text() for file in found}


def versions(result):
    return [problem.message.split("'")[1] for problem in result.problems]


@pytest.fixture
def with_submodule(repository, tmp_path, tmp_path_factory):
    """Two commits with a version of `vendor/lib` each, and a third version uncommitted."""
    library = GitRepository(tmp_path_factory.mktemp("library"))
    write(library.folder / "src/inner.py", "VERSION = 'old'")
    library.commit()
    strata(tmp_path / "terminal", NAMES_ITS_VERSION)
    add = ("-c", "protocol.file.allow=always", "submodule", "add", "--name", "the name")
    repository.git(*add, library.folder, "vendor/lib")
    repository.commit()
    write(tmp_path / "vendor/lib/src/inner.py", "VERSION = 'new'")
    repository.git("-C", "vendor/lib", "commit", "-am", "New")
    repository.commit()
    write(tmp_path / "vendor/lib/src/inner.py", "VERSION = 'edited'")
    return repository


def test_a_submodule_on_pythonpath_is_each_commits_own(with_submodule, measured, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "vendor/lib/src")
    assert versions(measured("HEAD~1", "HEAD", ".")) == ["old", "new", "edited"]


def test_a_submodule_that_was_removed_since_is_still_read(with_submodule, workspace, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "vendor/lib/src")
    with_submodule.git("rm", "-rf", "vendor/lib")
    with_submodule.commit()
    (folder,) = resolve(Spec("HEAD~2"), workspace).python_path
    assert Path(folder, "inner.py").read_text() == "VERSION = 'old'"


def test_a_submodule_that_is_needed_and_absent_is_refused(with_submodule, workspace, monkeypatch):
    with_submodule.git("clone", ".", "clone")
    monkeypatch.chdir("clone")
    resolve(Spec("HEAD"), workspace)
    monkeypatch.setenv("PYTHONPATH", "vendor/lib/src")
    with pytest.raises(InputError, match="vendor/lib is not cloned; run: git submodule update"):
        resolve(Spec("HEAD"), workspace)


def test_only_the_projects_own_folders_are_frozen(repository, workspace, tmp_path, monkeypatch):
    write(strata(tmp_path) / ".gitignore", "deps/")
    repository.commit()
    for folder in ("deps", "later"):
        write(tmp_path / folder / "inner.py", "")
    repository.commit()
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(["deps", "later", "."]))
    old, new = (resolve(Spec(ref), workspace) for ref in ("HEAD~1", "HEAD"))
    assert list(map(Path, old.python_path)) == [tmp_path / "deps", old.root]
    assert list(map(Path, new.python_path)) == [tmp_path / "deps", new.root / "later", new.root]


@POSIX_ONLY
def test_links_give_a_commit_the_files_that_they_give_the_working_tree(
    repository, workspace, tmp_path, tmp_path_factory
):
    outside = write(tmp_path_factory.mktemp("outside") / "far.py", "far").parent
    package = strata(tmp_path / "terminal") / "serve"
    write(tmp_path / "common/shared.py", "old")
    write(tmp_path / "more/deep.py", "deep")
    (tmp_path / "common/more").symlink_to("../more")
    (tmp_path / "more/back").symlink_to("../common")
    links = {"common": "../../common", "chain": "common/more", "one.py": "common/shared.py"}
    links |= {"outside": outside, "far.py": outside / "far.py", "up": "..", "broken": "nowhere"}
    for name, target in links.items():
        (package / name).symlink_to(target)
    (package / "itself").symlink_to("itself")
    repository.commit()
    commit, working = (files(resolve(Spec(what), workspace)) for what in ("HEAD", None))
    assert commit == working
    assert commit["serve/common/more/deep.py"] == commit["serve/chain/deep.py"] == "deep"
    assert commit["serve/outside/far.py"] == commit["serve/far.py"] == "far"
    write(tmp_path / "common/shared.py", "new")
    commit = files(resolve(Spec("HEAD"), workspace))
    assert commit["serve/common/shared.py"] == commit["serve/one.py"] == "old"


def test_a_blobless_clone_fetches_a_commit_at_once(repository, workspace, tmp_path, monkeypatch):
    strata(tmp_path)
    for version in ("old", "new"):
        for number in range(5):
            write(tmp_path / f"serve/{number}.py", f"{version}{number}")
        repository.commit()
    repository.git("config", "uploadpack.allowFilter", "true")
    repository.git("clone", "--filter=blob:none", tmp_path.as_uri(), "clone")
    monkeypatch.chdir("clone")
    packs = Path(".git/objects/pack")
    before = len(list(packs.glob("*.pack")))
    for _ in range(2):
        assert files(resolve(Spec("HEAD~1"), workspace))["serve/4.py"] == "old4"
    assert len(list(packs.glob("*.pack"))) == before + 1


def test_gits_refusal_of_a_folder_is_passed_on(repository, workspace, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    with pytest.raises(InputError, match=r"dubious ownership.*safe\.directory"):
        resolve(Spec("main"), workspace)


@POSIX_ONLY
def test_an_old_git_is_named(repository, feedbench, tmp_path):
    script = f'case "$*" in *version) echo git version 2.9.5;; *) {shutil.which("git")} "$@";; esac'
    write(tmp_path / "bin/git", f"#!/bin/sh\n{script}\n").chmod(0o755)
    said = feedbench("compare", "main", exits=2, env={"PATH": str(tmp_path / "bin")}).stderr
    assert said == "feedbench: git 2.30 or later is needed, not git version 2.9.5\n"


def test_a_name_may_hold_an_equals_sign(repository, workspace):
    repository.commit()
    repository.git("branch", "retries=3")
    words = ("retries=3", "retries=3~1,python=x", "old=retries=3", "retries=main")
    specs = [parse_spec(word, Spec(None)) for word in words]
    expected = [
        (None, "retries=3"),
        (None, "retries=3~1"),
        ("old", "retries=3"),
        ("retries", "main"),
    ]
    assert [(spec.label, spec.what) for spec in specs] == expected


def test_commits_are_frozen_once_and_know_their_changed_lines(repository, workspace, tmp_path):
    empty = repository.commit()
    write(strata(tmp_path) / "serve/rules.py", "a\nb\nc\n")
    old = repository.commit()
    write(tmp_path / "serve/rules.py", "a\r\nnew\r\nnewer\r\nc\r\n")
    write(tmp_path / "serve/added.py", "x")
    new = repository.commit()
    commits = Commits(Repository(tmp_path), Spec(None), workspace)
    assert [commits.usable(commit) for commit in (empty, old, "0" * 40)] == [False, True, False]
    assert commits.target(old, "anchor").root == commits.target(old).root
    assert commits.target(old).identity.project == "serve"
    sides = commits.target(old), commits.target(new)
    assert differing_files(sides) == {"serve/rules.py", "serve/added.py"}
    removed, added = changed_lines(*sides, differing_files(sides))
    assert removed == {"serve/rules.py": {2}}
    assert added == {"serve/rules.py": {2, 3}, "serve/added.py": {1}}


def test_commits_share_equal_code_but_not_the_packages_data(repository, workspace, tmp_path):
    write(strata(tmp_path) / "serve/cache.json", "{}")
    for version in ("old", "new"):
        write(tmp_path / "serve/inner.py", version)
        repository.commit()
    old, new = (resolve(Spec(ref), workspace).root / "serve" for ref in ("HEAD~1", "HEAD"))
    shared = [file.name for file in old.iterdir() if file.samefile(new / file.name)]
    assert shared == ["frontend.py"]
    assert [(side / "inner.py").read_text() for side in (old, new)] == ["old", "new"]


def test_equal_files_share_bytecode_and_still_name_their_own_copy(workspace, tmp_path):
    def imported(version):
        write(tmp_path / "serve/frontend.py", parser_source("def here(): pass"))
        write(tmp_path / "serve/inner.py", f"VERSION = {version!r}")
        root = resolve(Spec(None), workspace).root
        os.utime(root / "serve/inner.py", (9, 9))  # so that only its content tells it apart
        script = """
import sys; sys.addaudithook(lambda event, what: event == "compile" and print(what[1]))
from serve import frontend, inner; print(inner.VERSION, frontend.Rescan.feed.__code__.co_filename)
"""
        env = {"PYTHONPYCACHEPREFIX": str(workspace.bytecode), "PYTHONDONTWRITEBYTECODE": ""}
        command = [sys.executable, "-c", script]
        *compiled, last = subprocess.check_output(
            command, cwd=root, env=os.environ | env, text=True
        ).splitlines()
        assert last == f"{version} {root / 'serve/frontend.py'}"
        return [Path(file).name for file in compiled if file.startswith(str(root))]

    assert imported("a") == ["frontend.py", "inner.py"]
    assert imported("b") == ["inner.py"]
