"""The folders, besides its root, that a target imports from.

Those inside the project would give every commit the working tree's code, so they are frozen too.
"""

import functools
import json
import os
import subprocess
from pathlib import Path

from feedbench.targets.git import Repository
from feedbench.targets.layout import Layout
from feedbench.targets.trees import CommitTree, Tree

ABOVE_ROOT = ".top"  # in a frozen root, holds the project's folders that lay outside the root
_SHOW_PATH = "import json, sys; print(json.dumps([[sys.prefix, sys.base_prefix], sys.path]))"


def users_python_path() -> list[Path]:
    """Absolute, since workers start in another folder."""
    entries = os.environ.get("PYTHONPATH")
    return [Path(entry).resolve() for entry in entries.split(os.pathsep)] if entries else []


def frozen_python_path(tree: Tree, layout: Layout, python: str, root: Path) -> list[Path]:
    """The target's PYTHONPATH. Adds the folders that it names to the copy at `root`."""
    named = users_python_path()
    project = Repository.holding(Path.cwd())
    entries = []
    for entry in dict.fromkeys([*named, *_installed_folders(python)]):
        # Another checkout has its own version of this one's folders.
        tops = [tree.top, *([project.top] if project else [])]
        top = next((top for top in tops if entry.is_relative_to(top)), None)
        if top and (copy := _frozen("/".join(entry.relative_to(top).parts), tree, layout, root)):
            entries.append(copy)
        replaced = top == tree.top and (
            copy or (isinstance(tree, CommitTree) and Repository(top).tracks(entry))
        )
        if entry in named and not replaced:
            entries.append(entry)
    return entries


def _frozen(folder: str, tree: Tree, layout: Layout, root: Path) -> Path | None:
    """None where the tree has no such folder, as for dependencies that git ignores."""
    if folder == layout.root:
        return root
    if folder and (tree.holds(folder) or isinstance(tree, CommitTree)):
        tree.complete(folder)
    if not tree.holds(folder):
        return None
    inside = Path(folder).is_relative_to(layout.root)
    copy = root / Path(folder).relative_to(layout.root) if inside else root / ABOVE_ROOT / folder
    tree.copy(folder, copy, lambda _: False)
    return copy


@functools.cache
def _installed_folders(python: str) -> list[Path]:
    """What editable installs add to the interpreter's path."""
    environment = os.environ | {"PYTHONPATH": ""}
    done = subprocess.run(
        [python, "-c", _SHOW_PATH], env=environment, input=b"", capture_output=True
    )
    if done.returncode:  # its first worker will say why
        return []
    prefixes, entries = json.loads(done.stdout.splitlines()[-1])
    added = (Path(entry) for entry in entries if entry)
    return [entry.resolve() for entry in added if not any(map(entry.is_relative_to, prefixes))]
