"""The checkouts that the manual's examples run in, and the Python environment that they get."""

import os
import shutil
import sysconfig
import venv

import pytest

from feedbench.peers import definition
from feedbench.targets.peers import is_set_up, peer_folder
from manual.pages import PROJECT
from native.projects import LANGUAGES, Project
from support import GitRepository, costing, strata, write

_FIRST_TEST_ONLY = """\
import pytest


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    del items[1:]
"""


def make_checkout(kind, folder):
    """A repository on the branch main, with the tags v1.0, v2.0 and v3.0 and an empty remote."""
    if kind == "server":
        repository, change = GitRepository(folder), _change_server
    elif kind == "feedbench":
        repository, change = _copy_project(folder), _change_callstream
    elif kind in LANGUAGES:
        if not shutil.which(LANGUAGES[kind].tool):
            pytest.skip(f"{LANGUAGES[kind].tool} is not installed")
        repository, change = Project(folder, kind), _change_program
    else:
        repository, change = _copy_peer(kind, folder), _change_readme
    write(folder / "conftest.py", _FIRST_TEST_ONLY)
    for version in (1, 2, 3):
        change(repository, version)
        repository.commit(f"Release {version}.0")
        repository.git("tag", f"v{version}.0")
    repository.git("init", "--bare", origin := folder.with_name("origin.git"))
    repository.git("remote", "add", "origin", origin)
    return repository


def require_peer(name):
    if not is_set_up(name):
        pytest.skip(f"{name} is not set up")


def make_environment(folder):
    """A virtual environment that sees the tests' packages. Returns the PATH that enters it.

    So `pip install` has no dependency to fetch, and cannot change the tests' own environment.
    """
    venv.create(folder, symlinks=True)
    packages = folder / sysconfig.get_path("purelib", "venv", {"base": "."})
    ours = sysconfig.get_path("purelib")
    write(packages / "tests.pth", f"import site; site.addsitedir({ours!r})\n")
    for name in ("feedbench", "pip", "pytest"):
        write(folder / "bin" / name, f'#!/bin/sh\nexec python -P -m {name} "$@"\n').chmod(0o755)
    return os.pathsep.join([str(folder / "bin"), sysconfig.get_path("scripts"), os.environ["PATH"]])


def _copy_project(folder):
    """With few test files, since collecting them all takes seconds."""
    pytest.importorskip("hatchling")
    unwanted = shutil.ignore_patterns(".git", ".venv", ".*_cache", "__pycache__", "target", "dist")
    shutil.copytree(PROJECT, folder, ignore=unwanted)
    kept = {min(folder.glob(f"tests/{name}/test_*.py")) for name in ("parser", "platform")}
    for file in {*folder.glob("tests/**/test_*.py")} - kept:
        file.unlink()
    return GitRepository(folder)


def _copy_peer(name, folder):
    require_peer(name)
    peer = definition(name)
    packages = peer_folder(name) / sysconfig.get_path("purelib", "venv", {"base": "."})
    bytecode = shutil.ignore_patterns("__pycache__")
    shutil.copytree(packages / peer.package, folder / peer.root / peer.package, ignore=bytecode)
    return GitRepository(folder)


def _change_server(repository, version):
    """The last version is slower."""
    strata(repository.folder, f"{costing(3) if version == 3 else 'pass'}\nversion = {version}")


def _change_callstream(repository, version):
    file = repository.folder / "parser/callstream/__init__.py"
    write(file, f"{file.read_text('utf-8')}# Version {version}\n")


def _change_program(project, version):
    write(project.parser, f"{project.parser.read_text('utf-8')}// Version {version}\n")


def _change_readme(repository, version):
    write(repository.folder / "README.md", f"Version {version}\n")
