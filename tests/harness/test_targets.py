"""What is measured is what was asked for, and nothing of the user's is touched."""

import os
import py_compile
import shutil
import sys
from pathlib import Path

import pytest

import callstream
from feedbench.errors import InputError
from support import QUICK, GitRepository, cases, on_finish, parser_source, strata, write

BROKEN = on_finish("raise RuntimeError('the other copy')")


def messages(result):
    return {problem.cell.target: problem.message for problem in result.problems}


def assert_all_ran(result):
    assert messages(result) == {}
    assert {s.cell.target for s in result.samples} == {t.label for t in result.targets}


def test_a_run_leaves_the_repository_as_it_was(feedbench, repository, tmp_path):
    strata(tmp_path)
    repository.commit()
    write(tmp_path / "stashed.txt", "kept")
    repository.git("stash", "-u")
    write(tmp_path / "staged.txt", "kept")
    repository.git("add", "staged.txt")
    strata(tmp_path, BROKEN)

    def state():
        status = repository.git("--no-optional-locks", "status", "--porcelain", "-uall")
        return status, {f: f.read_bytes() for f in (tmp_path / ".git").rglob("*") if f.is_file()}

    before = state()
    (row,) = cases(feedbench("compare", "main", *QUICK, "--format", "json", exits=3))
    assert state() == before
    assert not list(tmp_path.rglob("__pycache__"))
    assert row["baseline_ms"] > 0
    assert row["problem"].startswith(
        "working tree: RuntimeError: the other copy (frontend.py, line"
    )


@pytest.mark.parametrize("place", ["serve/frontend.py", "terminal/serve/frontend.py"])
def test_strata_needs_no_configuration_even_from_a_subfolder(
    measured, repository, tmp_path, monkeypatch, place
):
    source = "import jinja2\nfrom serve import helper\n" + parser_source()
    write(tmp_path / place, source)
    write((tmp_path / place).with_name("helper.py"), "open('table.txt').close()")
    write((tmp_path / place).parent.parent / "table.txt", "data")
    write(tmp_path / ".gitattributes", "*.py export-ignore")
    commit = repository.commit()
    monkeypatch.chdir((tmp_path / place).parent)
    result = measured("main", tmp_path)
    assert_all_ran(result)
    assert [(t.kind, t.commit, t.edited) for t in result.targets] == [
        ("ref", commit, False),
        ("working tree", commit, False),
    ]
    assert len({build.source_hash for build in result.builds.values()}) == 1


def test_this_project_at_another_commit_is_not_the_installed_copy(measured, repository, tmp_path):
    package = tmp_path / "parser" / "callstream"
    shutil.copytree(Path(callstream.__file__).parent, package)
    repository.commit()
    write(package / "__init__.py", parser_source(BROKEN))
    repository.commit()
    found = messages(measured("callstream", "HEAD~1", "HEAD"))
    assert list(found) == ["HEAD"]
    assert "the other copy" in found["HEAD"]


@pytest.mark.parametrize("protocol", ["paired", "pyperf"])
def test_an_installed_copy_never_stands_in(measured, tmp_path, bare_python, protocol):
    python, site_packages = bare_python
    installed = strata(tmp_path / "installed", BROKEN)
    write(installed / "serve" / "__init__.py", "")
    finder = f"""
import sys, importlib.machinery as machinery
class Editable:
    def find_spec(name, path=None, target=None):
        if name == "serve": return machinery.PathFinder.find_spec(name, [{str(installed)!r}])
sys.meta_path.insert(0, Editable)
"""
    write(site_packages / "editable.py", finder)
    write(site_packages / "editable.pth", f"import editable\n{installed}\n")
    assert_all_ran(measured(f"{strata(tmp_path / 'own')},python={python}", protocol=protocol))


def test_a_copy_that_was_imported_first_is_refused(measured, tmp_path, bare_python):
    python, site_packages = bare_python
    strata(site_packages)
    write(site_packages / "early.pth", "import serve.frontend\n")
    found = messages(measured(f"{strata(tmp_path / 'own')},python={python}"))
    assert found == {"own": "at import: serve.frontend was imported from outside the target"}


def test_the_workers_own_folder_shadows_nothing(measured, tmp_path, monkeypatch):
    write(tmp_path / "libraries" / "timing.py", "MINE = True")
    monkeypatch.setenv("PYTHONPATH", "libraries")  # relative, and a worker must not lose it
    assert_all_ran(measured(strata(tmp_path / "own", "from timing import MINE")))


def test_stale_bytecode_does_not_run(measured, tmp_path):
    file = write(tmp_path / "own/serve/frontend.py", parser_source(on_finish("assert 1 == 1")))
    py_compile.compile(str(file))
    before = file.stat()
    assert_all_ran(measured("own"))
    write(file, parser_source(on_finish("assert 1 == 2")))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "AssertionError" in messages(measured("own"))["own"]


def test_orphaned_bytecode_does_not_run(measured, tmp_path):
    helper = write(strata(tmp_path / "own", "import serve.gone") / "serve" / "gone.py", "")
    py_compile.compile(str(helper), str(helper.with_suffix(".pyc")))
    helper.unlink()
    assert "No module named 'serve.gone'" in messages(measured("own"))["own"]


def test_an_edit_during_a_run_is_not_measured(measured, tmp_path):
    file = tmp_path / "own" / "serve" / "frontend.py"
    strata(tmp_path / "own", on_finish(f"open({str(file)!r}, 'w').write('raise SystemExit')"))
    result = measured("own", samples=5)
    assert file.read_text() == "raise SystemExit"
    assert_all_ran(result)
    assert result.rounds == 5


def test_generated_files_that_git_ignores_are_used(measured, repository, tmp_path):
    strata(tmp_path, "import serve._version")
    write(tmp_path / ".gitignore", "_version.py\nold/")
    repository.commit()
    write(tmp_path / "serve" / "_version.py", "")
    strata(tmp_path / "old")
    result = measured(".", "old")
    assert_all_ran(result)
    assert result.targets[1].commit is None


def test_an_entry_is_found_wherever_it_moved(measured, repository, tmp_path):
    write(tmp_path / "pkg" / "parsing.py", parser_source())
    repository.commit()
    shutil.move(tmp_path / "pkg", tmp_path / "src" / "pkg")
    entry = ",entry=pkg.parsing:OutputParser"
    result = measured(f"old=main{entry}", f".{entry}", "rescan", "rescan")
    assert_all_ran(result)
    assert [t.label for t in result.targets] == ["old", "working tree", "rescan", "rescan (2)"]


def test_an_older_parser_is_unsupported_only_where_it_lacks_an_option(measured, tmp_path):
    old = """
        def __init__(self, thinking=True, tools=None): super().__init__(tools)
        def finish(self): return super().finish()
    """
    result = measured(strata(tmp_path / "old", old), workloads=["buffered", "streamed"])
    assert {sample.cell.case for sample in result.samples} == {"buffered/2K/16"}
    (problem,) = result.problems
    assert (problem.kind, problem.message) == ("unsupported", "it has no stream_tools option")


def test_a_users_own_adapter_and_workload(measured, tmp_path):
    write(tmp_path / "own" / "shouting.py", "def feed(text): return [text]")
    adapter = """
import shouting
from feedbench.worker.adapters import Adapter
class Mine(Adapter):
    def prepare(self, options): return lambda: (shouting.feed, list)
    def read(self, emitted):
        return {"reasoning": "", "content": "".join(emitted), "calls": [], "streamed": []}
"""
    workloads = """
from feedbench_workloads import Turn, Workload
WORKLOADS = [Workload("dots", lambda size: [Turn("." * size, content=["." * size])])]
"""
    write(tmp_path / "mine.py", adapter)
    write(tmp_path / "dots.py", workloads)
    result = measured(
        "callstream", "own,adapter=mine.py:Mine", workloads=[str(tmp_path / "dots.py")]
    )
    assert_all_ran(result)
    assert result.plan.workloads == ["dots.py"]
    assert not result.builds["own"].streams


def test_a_shallow_clone_is_told_how_to_get_its_baseline(measured, tmp_path, monkeypatch):
    origin = GitRepository(strata(tmp_path / "origin"))
    origin.commit()
    origin.git("switch", "-c", "feature")
    origin.commit()
    origin.git("clone", "--depth", "1", origin.folder.as_uri(), tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    with pytest.raises(InputError, match=r"shallow, so try: git fetch --unshallow") as refusal:
        measured("main")
    advice = str(refusal.value).partition("try: git ")[2].replace("'", "").replace('"', "")
    origin.git("-C", tmp_path / "clone", *advice.split())
    with pytest.raises(InputError, match="did you mean origin/main"):
        measured("main")
    assert_all_ran(measured("origin/main"))


def test_the_oldest_interpreter_that_workers_support(measured):
    python = os.environ.get("FEEDBENCH_OLDEST_PYTHON")
    if not python:
        pytest.skip("FEEDBENCH_OLDEST_PYTHON does not name a Python 3.10")
    result = measured(f"callstream,python={python}", f"cursor,python={python}", "rescan")
    assert_all_ran(result)
    assert result.builds["cursor"].python.startswith("CPython 3.10.")
    assert result.builds["rescan"].python.endswith(sys.version.split()[0])
