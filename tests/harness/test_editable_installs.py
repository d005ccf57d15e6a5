"""However a project is installed for editing, each commit imports its own modules."""

import json
import os
import shutil

import pytest

from support import on_finish, strata, write

HOOK = """
import importlib.util, sys
class Hook:
    def find_spec(name, path=None, target=None):
        if name == "helpers": return importlib.util.spec_from_file_location(name, {init!r})
sys.meta_path.insert({position}, Hook)
"""
TELLS_WHAT_IT_SEES = on_finish("""
    from helpers import generated, inner
    try: from helpers import added
    except ImportError: added = None
    raise KeyError(inner.VERSION + " and added" * bool(added))
""")


def install(kind, project, site_packages):
    package = project / "libs/helpers"
    origin = {"url": project.as_uri(), "dir_info": {"editable": True}}
    write(site_packages / "project-1.dist-info/direct_url.json", json.dumps(origin))
    if kind == "path":
        line = str(package.parent)
    elif kind == "links":  # setuptools' strict mode
        line = str(project / "build")
        shutil.copytree(package, project / "build/helpers", copy_function=os.symlink)
    else:
        line, position = "import hook", 0 if kind == "first hook" else 99
        hook = HOOK.format(init=str(package / "__init__.py"), position=position)
        write(site_packages / "hook.py", hook)
    write(site_packages / "project.pth", line)


@pytest.mark.parametrize("kind", ["path", "first hook", "last hook", "links"])
def test_a_sibling_package_is_each_commits_own(repository, measured, tmp_path, bare_python, kind):
    if kind == "links" and os.name == "nt":
        pytest.skip("needs symbolic links")
    python, site_packages = bare_python
    package = tmp_path / "libs/helpers"
    strata(tmp_path / "terminal", TELLS_WHAT_IT_SEES)
    write(tmp_path / ".gitignore", "generated.py\nbuild/")
    write(package / "__init__.py", "")
    write(package / "generated.py", "")
    write(package / "inner.py", "VERSION = 'old'")
    if kind == "path":  # a folder on the path is frozen whole, as the parser's own package is
        repository.git("add", "-f", package / "generated.py")
    repository.commit()
    (package / "inner.py").unlink()
    write(package / "inner/__init__.py", "VERSION = 'new'")
    write(package / "added.py", "")
    install(kind, tmp_path, site_packages)
    result = measured(f"main,python={python}", f".,python={python}")
    assert [each.message.split("'")[1] for each in result.problems] == ["old", "new and added"]


def test_a_commit_lacks_later_modules_but_not_the_adapter(
    repository, measured, tmp_path, bare_python
):
    python, site_packages = bare_python
    write(site_packages / "project.pth", str(tmp_path))
    strata(tmp_path, on_finish("import later"))
    repository.commit()
    write(tmp_path / "later.py", "")
    adapter = "from feedbench.worker.adapters.strata import StrataAdapter"
    write(tmp_path / "bench/__init__.py", "")
    write(tmp_path / "bench/mine.py", adapter)
    options = f",python={python},adapter=bench.mine:StrataAdapter"
    (problem,) = measured(f"main{options}", f".{options}").problems
    assert problem.cell.target == "main"
    assert "No module named 'later'" in problem.message


def test_a_folder_that_is_no_checkout_may_import_the_project(
    repository, measured, tmp_path, bare_python
):
    python, site_packages = bare_python
    write(tmp_path / "libs/helpers/__init__.py", "")
    install("path", tmp_path, site_packages)
    strata(tmp_path / "experiment", "import helpers")
    assert measured(f"experiment,python={python}").problems == []


def test_forked_workers_do_not_inherit_the_working_trees_package(
    repository, measured, tmp_path, bare_python
):
    """A generated module is not frozen, so it looks like a dependency worth importing once."""
    python, site_packages = bare_python
    write(tmp_path / ".gitignore", "generated.py")
    write(tmp_path / "libs/helpers/generated.py", "import time; time.sleep(0.2)")
    for version in ("old", "new"):
        write(tmp_path / "libs/helpers/__init__.py", f"from . import generated; {version} = 1")
        strata(tmp_path / "terminal", f"from helpers import {version}")
        repository.commit()
    install("last hook", tmp_path, site_packages)
    assert measured(f"main~1,python={python}", f"main,python={python}").problems == []
