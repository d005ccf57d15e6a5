"""The folders, besides its root, that a target imports from: PYTHONPATH's and editable installs'.

Those inside the project would give every commit the working tree's code, so they are frozen too.
"""

import functools
import json
import os
import re
import subprocess
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from feedbench.targets.git import Repository
from feedbench.targets.layout import REDIRECTS_FILE, Layout
from feedbench.targets.trees import CommitTree, FolderTree, Tree

_ABOVE_ROOT = ".top"  # in a frozen root, holds the project's folders that lay outside the root
_SHOW_PATH = "import json, sys; print(json.dumps([[sys.prefix, sys.base_prefix], sys.path]))"


class _Installs(NamedTuple):
    path: list[Path]  # what .pth files add to the interpreter's path
    projects: list[Path]  # the folders from which editable packages were installed


def users_python_path() -> list[Path]:
    """Absolute, since workers start in another folder."""
    entries = os.environ.get("PYTHONPATH")
    return [Path(entry).resolve() for entry in entries.split(os.pathsep)] if entries else []


def freeze_imports(tree: Tree, layout: Layout, python: str, root: Path) -> list[Path]:
    """Add these folders to the copy at `root`, and return the target's PYTHONPATH."""
    named, installs = users_python_path(), _installs(python)
    project = Repository.holding(Path.cwd())
    # Another checkout has its own version of the current one's folders.
    tops = [tree.top, *([project.top] if project else [])]

    def frozen(folders: Iterable[Path]) -> dict[Path, Path | None]:
        places = {folder: _place(folder, tops) for folder in folders}
        return {f: _frozen(p, tree, layout, root) for f, p in places.items() if p is not None}

    copies = frozen([*named, *installs.path])
    entries = []
    for entry in dict.fromkeys([*named, *installs.path]):
        if copy := copies.get(entry):
            entries.append(copy)
        replaced = entry.is_relative_to(tree.top) and (
            copy or (isinstance(tree, CommitTree) and Repository(tree.top).tracks(entry))
        )
        if entry in named and not replaced:
            entries.append(entry)

    installed = {folder: copies[folder] for folder in installs.path if folder in copies}
    # An install that put none of its folders on the path uses an import hook or links.
    on_path = [folder for folder, copy in installed.items() if copy]
    installed |= frozen(
        p for p in installs.projects if not any(folder.is_relative_to(p) for folder in on_path)
    )
    if installed:
        # A commit must not see later modules. A folder may be no checkout, and depend on this one.
        found = _redirects(installed, tops, layout, root)
        redirects = {file: copy for file, copy in found if copy or isinstance(tree, CommitTree)}
        (root / REDIRECTS_FILE).write_text(json.dumps(redirects), encoding="utf-8")
    return entries


def _place(path: Path, tops: list[Path]) -> str | None:
    """Its path in the project, if it lies there."""
    top = next((top for top in tops if path.is_relative_to(top)), None)
    return "/".join(path.relative_to(top).parts) if top else None


def _in_copy(path: str, layout: Layout) -> Path:
    """Where a path of the project lies in a frozen root."""
    if Path(path).is_relative_to(layout.root):
        return Path(path).relative_to(layout.root)
    return Path(_ABOVE_ROOT, path)


def _frozen(folder: str, tree: Tree, layout: Layout, root: Path) -> Path | None:
    """None where the tree has no such folder, as for dependencies that git ignores."""
    if folder == layout.root:
        return root
    if folder and (tree.holds(folder) or isinstance(tree, CommitTree)):
        tree.complete(folder)
    if not tree.holds(folder):
        return None
    copy = root / _in_copy(folder, layout)
    tree.copy(folder, copy, lambda _: False)
    return copy


def _redirects(
    folders: Collection[Path], tops: list[Path], layout: Layout, root: Path
) -> Iterator[tuple[str, str | None]]:
    """Each module that git does not ignore in these folders, and its frozen copy if it has one."""
    for top in dict.fromkeys(tops):
        inside = [f"{folder}{os.sep}" for folder in folders if folder.is_relative_to(top)]
        for path in FolderTree(top).paths if inside else ():
            if path.endswith(".py") and (file := str(top / path)).startswith(tuple(inside)):
                # A module may have become a package since, or the reverse.
                stem = path.removesuffix(".py").removesuffix("/__init__")
                forms = (path, f"{stem}/__init__.py", f"{stem}.py")
                copies = (root / _in_copy(form, layout) for form in forms)
                yield file, next((str(copy) for copy in copies if copy.is_file()), None)


@functools.cache
def _installs(python: str) -> _Installs:
    environment = os.environ | {"PYTHONPATH": ""}
    done = subprocess.run(
        [python, "-c", _SHOW_PATH], env=environment, input=b"", capture_output=True
    )
    if done.returncode:  # its first worker will say why
        return _Installs([], [])
    prefixes, entries = json.loads(done.stdout.splitlines()[-1])
    folders = [Path(entry) for entry in entries if entry]
    return _Installs(
        [folder.resolve() for folder in folders if not any(map(folder.is_relative_to, prefixes))],
        [project for folder in folders for project in _editable_projects(folder)],
    )


def _editable_projects(site_packages: Path) -> Iterator[Path]:
    """Installers record them as PEP 610 says."""
    for file in site_packages.glob("*.dist-info/direct_url.json"):
        origin = json.loads(file.read_bytes())
        if origin.get("dir_info", {}).get("editable"):
            path = unquote(urlsplit(origin["url"]).path)
            yield Path(re.sub(r"^/(?=\w:)", "", path)).resolve()  # /C:/ on Windows
