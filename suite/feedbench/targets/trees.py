"""The files of a folder or a commit, and the frozen copy that workers import from.

A copy keeps edits made during a run from mixing two versions, and leaves old bytecode behind.
It holds real files where the original has links or submodules.
"""

import contextlib
import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from feedbench.errors import InputError
from feedbench.targets.git import EXECUTABLE, LINK, Repository
from feedbench.targets.layout import Layout

MAX_FILES = 200_000
# Data files are copied too, but a checkout may hold a model's weights.
MAX_BYTES_IN_PACKAGE = 64 << 20
MAX_BYTES_ELSEWHERE = 1 << 20
_CODE = (".py", ".so", ".pyd", ".dylib", ".dll")
_MAX_LINKS = 40  # in one path, as for Linux


class _Blob(NamedTuple):
    repository: Repository
    commit: str
    id: str
    executable: bool


_File = _Blob | Path


class Tree:
    """Paths are relative to `top`, with forward slashes, and the top itself is ""."""

    def __init__(self, top: Path, files: dict[str, _File], links: dict[str, str]) -> None:
        self.top = top
        self._links = links
        self._files = files
        self._files = files | {
            link + rest: file for link in links for rest, file in self._behind(link, ())
        }
        self.paths = set(self._files)

    def freeze(self, layout: Layout, destination: Path, earlier: dict[str, Path]) -> None:
        """Copy the import root. `earlier` maps git's ids to files frozen before, and is added to.

        Most files of two commits are equal, and a hard link is far cheaper to make and to remove.
        The package's data is never linked, since a parser might write to it.
        """
        package = posixpath.join(layout.root, layout.package or "").rstrip("/")
        if layout.package:
            self.complete(package)
        shared = [
            (file.id, destination / path.removeprefix(layout.root).lstrip("/"))
            for path, file in self._files.items()
            if isinstance(file, _Blob) and not file.executable and _within(path, layout.root)
            if path.endswith(_CODE) or not (_within(path, package) or path.endswith(".pyc"))
        ]
        for folder in {copy.parent for id_, copy in shared if id_ in earlier}:
            folder.mkdir(parents=True, exist_ok=True)
        for id_, copy in shared:
            with contextlib.suppress(KeyError, OSError):  # then it is copied
                copy.hardlink_to(earlier[id_])
        self.copy(layout.root, destination, lambda path: _package(path) == layout.package)
        earlier.update(shared)

    def complete(self, folder: str) -> None:
        """Prepare a folder of code for copying: add the files behind links that leave the tree."""
        for link in self._links:
            if _overlap(link, folder) and _leaves(target := self._real(link)):
                self._files |= _walk(self.top / target, link)

    def leave_out(self, folders: list[str]) -> None:
        for folder in folders:
            self._files = {p: file for p, file in self._files.items() if not _within(p, folder)}

    def holds(self, folder: str) -> bool:
        return any(_within(path, folder) for path in self._files)

    def copy(self, folder: str, destination: Path, may_be_large: Callable[[str], bool]) -> None:
        """Files that the destination already has are kept."""
        blobs: dict[tuple[Repository, str], list[tuple[_Blob, Path, int]]] = defaultdict(list)
        destination.mkdir(parents=True, exist_ok=True)
        for path, file in self._files.items():
            inner = path.removeprefix(folder).lstrip("/")
            if not _within(path, folder) or path.endswith(".pyc") or (destination / inner).exists():
                continue
            large = path.endswith(_CODE) or may_be_large(inner)
            limit = MAX_BYTES_IN_PACKAGE if large else MAX_BYTES_ELSEWHERE
            if isinstance(file, _Blob):
                blobs[file.repository, file.commit].append((file, destination / inner, limit))
            elif (status := file.stat()).st_size <= limit:
                _write(destination / inner, file.read_bytes(), bool(status.st_mode & 0o100))
        # Not `git archive`: it obeys export-ignore and export-subst.
        for (repository, commit), wanted in blobs.items():
            sizes = repository.sizes(commit, {blob.id for blob, _, _ in wanted})
            small = [(blob, copy) for blob, copy, limit in wanted if sizes[blob.id] <= limit]
            contents = repository.contents({blob.id for blob, _ in small})
            for blob, copy in small:
                _write(copy, contents[blob.id], blob.executable)

    def _behind(self, link: str, way: tuple[str, ...]) -> Iterator[tuple[str, _File]]:
        """The files behind a link, by their paths after it. `way` has the links followed so far."""
        target, way = self._real(link), (*way, link)
        if _leaves(target):
            if os.path.isfile(self.top / target):  # noqa: PTH113 - is_file() may raise
                yield "", self.top / target
        elif target in self._files:
            yield "", self._files[target]
        elif not any(_within(each, target) for each in way):  # or it would be a loop
            for path in self._files:
                if _within(path, target):
                    yield path.removeprefix(target), self._files[path]
            for inner in self._links:
                if _within(inner, target):
                    start = inner.removeprefix(target)
                    yield from ((start + rest, file) for rest, file in self._behind(inner, way))

    def _real(self, path: str) -> str:
        for _ in range(_MAX_LINKS):
            if not (link := next((link for link in self._links if _within(path, link)), None)):
                break
            target = self.top.joinpath(link).parent / self._links[link]
            path = _relative(os.path.normpath(f"{target}{path.removeprefix(link)}"), self.top)
        return path


class FolderTree(Tree):
    def __init__(self, folder: Path) -> None:
        files: dict[str, _File] = {}
        links = {}
        for path in _listed(folder):
            if (folder / path).is_file():
                files[path] = folder / path
            elif (folder / path).is_symlink():
                links[path] = os.path.realpath(folder / path)
        # Git's list leaves out build products; it is empty where the folder itself is ignored.
        super().__init__(folder, files or _walk(folder, ""), links)

    def complete(self, folder: str) -> None:
        """Generated and compiled files are ignored by git, yet needed."""
        self._files |= _walk(self.top / folder, folder)


class CommitTree(Tree):
    def __init__(self, repository: Repository, commit: str) -> None:
        self._uncloned: list[str] = []  # submodules that the working tree lacks too
        self._unfetched: dict[str, str] = {}  # submodules that lack a commit, and which
        super().__init__(repository.top, *self._read(repository, commit, ""))

    def complete(self, folder: str) -> None:
        for path in self._uncloned:
            if _within(folder, path):
                remedy = "run: git submodule update --init"
                raise InputError(f"the submodule {path} is not cloned; {remedy}")
        for path, commit in self._unfetched.items():
            if _overlap(path, folder):
                remedy = f"run: git -C {path} fetch origin {commit}"
                raise InputError(f"the submodule {path} lacks its commit of that time; {remedy}")
        super().complete(folder)

    def _read(
        self, repository: Repository, commit: str, prefix: str
    ) -> tuple[dict[str, _File], dict[str, str]]:
        entries = repository.entries(commit, recursive=True)
        entries = {path: e for path, e in entries.items() if ".." not in path.split("/")}
        pointers = {entry.id for entry in entries.values() if entry.mode == LINK}
        targets = repository.contents(repository.sizes(commit, pointers)) if pointers else {}
        files: dict[str, _File] = {}
        links = {}
        for path, (mode, kind, id_) in entries.items():
            if mode == LINK:
                links[prefix + path] = os.fsdecode(targets[id_])
            elif kind == "blob":
                files[prefix + path] = _Blob(repository, commit, id_, mode == EXECUTABLE)
            elif not (submodule := repository.submodule(commit, path)):
                self._uncloned.append(prefix + path)
            elif not submodule.commit(id_):
                self._unfetched[prefix + path] = id_
            else:
                inner_files, inner_links = self._read(submodule, id_, f"{prefix}{path}/")
                files |= inner_files
                links |= inner_links
        return files, links


def _listed(folder: Path) -> Iterator[str]:
    """What git does not ignore, in submodules too."""
    for path in Repository(folder).unignored() if Repository.holding(folder) else ():
        if (folder / path / ".git").exists() and not (folder / path).is_symlink():
            if not path.endswith("/"):  # git marks a nested repository so; skip it
                yield from (f"{path}/{inner}" for inner in _listed(folder / path))
        else:
            yield path


def _walk(start: Path, prefix: str) -> dict[str, _File]:
    files: dict[str, _File] = {}
    for count, (parent, folders, names) in enumerate(os.walk(start, followlinks=True)):
        here = Path(parent)
        if "pyvenv.cfg" in names or _loops(here):
            folders.clear()
            continue
        folders[:] = [f for f in folders if f[0] != "." and f != "node_modules"]
        if count + len(files) > MAX_FILES:
            raise InputError(f"{start} holds over {MAX_FILES:,} files; name a smaller folder")
        place = Path(prefix, here.relative_to(start))
        files |= {(place / n).as_posix(): here / n for n in names if (here / n).is_file()}
    return files


def _loops(folder: Path) -> bool:
    """Whether it is a link to a folder that lies on the way to it."""
    return folder.is_symlink() and any(
        parent.resolve().is_relative_to(folder.resolve()) for parent in folder.parents
    )


def _write(file: Path, content: bytes, executable: bool) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    if executable:
        file.chmod(0o755)


def _relative(path: str, top: Path) -> str:
    """It stays absolute if it leaves the top."""
    return "/".join(Path(path).relative_to(top).parts) if Path(path).is_relative_to(top) else path


def _leaves(path: str) -> bool:
    return Path(path).is_absolute()


def _within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def _overlap(one: str, other: str) -> bool:
    return _within(one, other) or _within(other, one)


def _package(path: str) -> str:
    return path.partition("/")[0].partition(".")[0]
