"""The files of a folder or a commit, and the frozen copy that workers import from.

A copy keeps edits made during a run from mixing two versions, and leaves old bytecode behind.
"""

import io
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from feedbench.errors import InputError
from feedbench.targets.git import Repository
from feedbench.targets.layout import Layout

MAX_FILES = 200_000
# Data files are copied too, but a checkout may hold a model's weights.
MAX_BYTES_IN_PACKAGE = 64 << 20
MAX_BYTES_ELSEWHERE = 1 << 20


class Tree(Protocol):
    """Paths are relative to the tree's top, with forward slashes."""

    paths: set[str]

    def freeze(self, layout: Layout, destination: Path) -> None: ...


class FolderTree:
    def __init__(self, folder: Path, repository: Repository | None) -> None:
        self._folder = folder
        # Git's list leaves out build products; it is empty where the folder itself is ignored.
        listing = repository and Repository(folder).text(
            "ls-files", "-z", "--cached", "--others", "--exclude-standard"
        )
        paths = listing.split("\0")[:-1] if listing else self._walk(folder)
        self.paths = {path for path in paths if (folder / path).is_file()}

    def freeze(self, layout: Layout, destination: Path) -> None:
        paths = set(self.paths)
        if layout.package:  # its generated and compiled files are ignored by git, yet needed
            paths.update(self._walk(self._folder / layout.root / layout.package))
        for path in paths:
            file = self._folder / path
            if file.is_file() and (copy := _place(path, file.stat().st_size, layout, destination)):
                shutil.copyfile(file, copy)

    def _walk(self, start: Path) -> Iterator[str]:
        seen = 0
        for parent, folders, files in os.walk(start, followlinks=True):
            if "pyvenv.cfg" in files:
                folders.clear()
                continue
            folders[:] = [f for f in folders if f[0] != "." and f != "node_modules"]
            seen += len(files) + 1
            if seen > MAX_FILES:
                raise InputError(f"{start} holds over {MAX_FILES:,} files; name a smaller folder")
            prefix = Path(parent).relative_to(self._folder)
            yield from ((prefix / name).as_posix() for name in files)


class CommitTree:
    def __init__(self, repository: Repository, commit: str) -> None:
        self._repository = repository
        self._blobs: dict[str, tuple[str, int]] = {}
        for row in repository.text("ls-tree", "-r", "-l", "-z", commit).split("\0")[:-1]:
            facts, path = row.split("\t", 1)
            mode, kind, name, size = facts.split()
            if kind == "blob" and ".." not in path.split("/"):
                # Asked for by its path, a symbolic link gives the file that it leads to.
                self._blobs[path] = (f"{commit}:{path}" if mode == "120000" else name, int(size))
        self.paths = set(self._blobs)

    def freeze(self, layout: Layout, destination: Path) -> None:
        # Not `git archive`: it obeys export-ignore and export-subst.
        wanted = {
            copy: name
            for path, (name, size) in self._blobs.items()
            if (copy := _place(path, size, layout, destination))
        }
        request = os.fsencode("".join(f"{name}\n" for name in wanted.values()))
        reply = self._repository.run("cat-file", "--batch", "--follow-symlinks", feed=request)
        objects = io.BytesIO(reply)
        for copy in wanted:
            *kind, size = objects.readline().split()
            data = objects.read(int(size) + 1)[:-1] if size.isdigit() else b""
            if kind[-1] == b"blob":
                copy.write_bytes(data)


def _place(path: str, size: int, layout: Layout, destination: Path) -> Path | None:
    """Where this file's copy goes, its folder made; None if it is left out."""
    root = f"{layout.root}/" if layout.root else ""
    if not path.startswith(root) or path.endswith(".pyc"):
        return None
    inner = path.removeprefix(root)
    in_package = inner.partition("/")[0].partition(".")[0] == layout.package
    if size > (MAX_BYTES_IN_PACKAGE if in_package or path.endswith(".py") else MAX_BYTES_ELSEWHERE):
        return None
    copy = destination / inner
    copy.parent.mkdir(parents=True, exist_ok=True)
    return copy
