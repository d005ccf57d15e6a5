"""Every use of git. A clone may gain objects; its files, index and branches stay as they are."""

import functools
import io
import os
import re
import shutil
import subprocess
import time
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from feedbench.errors import InputError

OLDEST_GIT = (2, 30)  # the first whose rev-parse has --end-of-options
LINK, EXECUTABLE = "120000", "100755"  # modes in a tree
_ONLY_OBJECTS = ("--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules")


class Entry(NamedTuple):
    """A row of one of git's trees."""

    mode: str
    kind: str  # blob, tree, or commit for a submodule
    id: str


class Repository:
    def __init__(self, top: Path, bare: bool = False) -> None:
        self.top = top
        # A submodule's clone names a working tree, which may be gone.
        self._options = ("--git-dir=.", "--work-tree=.") if bare else ()

    @classmethod
    def holding(cls, folder: Path) -> "Repository | None":
        if not shutil.which("git"):
            return None
        try:
            top = cls(folder)._text("rev-parse", "--show-toplevel")
        except InputError as error:
            if "not a git repository" in str(error):
                return None
            raise  # such as that another user owns the folder
        _require_version()
        return cls(Path(top).resolve())

    def commit(self, ref: str) -> str | None:
        return self._maybe("rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{commit}}")

    def require_commit(self, ref: str) -> str:
        if not ref.strip():
            raise InputError("a commit is empty; was a shell variable not set?")
        if commit := self.commit(ref):
            return commit
        raise InputError(f"{ref!r} is no commit of this repository{self.advice_for_missing(ref)}")

    def has_ref(self, name: str) -> bool:
        """Whether a branch or a tag has this name."""
        options = ("--verify", "-q", "--symbolic-full-name", "--end-of-options")
        return bool(self._maybe("rev-parse", *options, name))

    @property
    def shallow(self) -> bool:
        return self._text("rev-parse", "--is-shallow-repository") == "true"

    def is_edited(self, folder: Path) -> bool:
        return bool(self._run("status", "--porcelain", "--untracked-files=normal", str(folder)))

    def advice_for_missing(self, ref: str) -> str:
        """How to get a ref that this clone lacks, if that is why it is missing."""
        if self.commit(f"origin/{ref}"):
            return f"; did you mean origin/{ref}?"
        if self.shallow:
            everything = "'+refs/heads/*:refs/remotes/origin/*'"
            return f"; this clone is shallow, so try: git fetch --unshallow origin {everything}"
        return ""

    def parents_since(self, start: str, end: str) -> dict[str, list[str]]:
        """The commits that `end` has and `start` lacks, each after its parents."""
        rows = self._text("rev-list", "--parents", "--topo-order", "--reverse", end, f"^{start}")
        return {commit: parents for commit, *parents in map(str.split, rows.splitlines())}

    def ancestors(self, commit: str) -> set[str]:
        """Itself included."""
        return set(self._text("rev-list", commit, "--").split())

    def first_parents(self, end: str, start: str | None = None) -> dict[str, datetime]:
        """The branch's own commits after `start`, oldest first, and when each was committed."""
        since = [f"^{start}"] if start else []
        rows = self._text("rev-list", "--first-parent", "--reverse", "--timestamp", end, *since)
        return {commit: _moment(stamp) for stamp, commit in map(str.split, rows.splitlines())}

    def dates(self, commits: Iterable[str]) -> dict[str, datetime]:
        """When each was committed."""
        return {commit: _moment(stamp) for commit, stamp in self._shown(commits, "%ct").items()}

    def tags(self, end: str, pattern: str = "*") -> dict[str, str]:
        """The commit of each matching tag that `end` descends from, by name, oldest tag first."""
        fields = "--format=%(refname:lstrip=2) %(objectname) %(*objectname)"
        options = ("--list", "--sort=creatordate", f"--merged={end}", fields, "--end-of-options")
        rows = map(str.split, self._text("tag", *options, pattern).splitlines())
        return {name: peeled for name, *_, peeled in rows}

    def bisection_ends(self) -> tuple[str | None, str | None]:
        """The oldest good commit of the `git bisect` under way, and its bad one."""
        options = "--sort=committerdate", "--format=%(refname:lstrip=2) %(objectname)"
        rows = self._text("for-each-ref", *options, "refs/bisect").splitlines()
        marks = [row.split() for row in rows if not row.startswith("skip-")]
        # The user may have renamed good and bad, but only the bad ref has no hash in its name.
        good = next((commit for name, commit in marks if name.endswith(commit)), None)
        return good, next((commit for name, commit in marks if not name.endswith(commit)), None)

    def fork(self, one: str, other: str) -> str | None:
        """The latest commit that both have."""
        return self._maybe("merge-base", one, other)

    def changed_paths(self, parent_by_commit: Mapping[str, str]) -> dict[str, list[str]]:
        """The paths in which each commit differs from the parent given for it."""
        pairs = "".join(f"{commit} {parent}\n" for commit, parent in parent_by_commit.items())
        options = ("--stdin", "-r", "-z", "--no-renames", "--always")
        fields = iter(
            os.fsdecode(self._run("diff-tree", *options, feed=pairs.encode())).split("\0")
        )
        changed: dict[str, list[str]] = {}
        for field in filter(None, fields):
            if not field.startswith(":"):  # a commit, then a status and a path for each file
                paths = changed[field] = []
            else:
                paths.append(next(fields))
        return changed

    def subjects(self, commits: Iterable[str]) -> dict[str, str]:
        return self._shown(commits, "%s")

    def tracks(self, path: Path) -> bool:
        """Whether this file, or some file in this folder, is under version control here."""
        return bool(self._maybe("ls-files", "--", str(path)))

    def unignored(self) -> list[str]:
        """The paths in this folder that are tracked or could be."""
        options = ("-z", "--cached", "--others", "--exclude-standard")
        return self._text("ls-files", *options).split("\0")[:-1]

    def submodule(self, commit: str, path: str) -> "Repository | None":
        """Git keeps its clone by name, even when it has since been moved or removed."""
        options = ("-z", f"--blob={commit}:.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
        pattern = rf"submodule\.([^\0]*)\.path\n{re.escape(path)}\0"
        if named := re.search(pattern, self._maybe("config", *options) or ""):
            clone = self.top / self._text("rev-parse", "--git-path", f"modules/{named[1]}")
            if clone.is_dir():
                return Repository(clone, bare=True)
        return Repository(self.top / path) if (self.top / path / ".git").exists() else None

    def entries(self, tree: str, recursive: bool = False) -> dict[str, Entry]:
        """By path. `tree` is a commit, or `COMMIT:FOLDER`."""
        listing = self._text("ls-tree", "-z", *(["-r"] if recursive else []), tree)
        rows = (row.partition("\t") for row in listing.split("\0")[:-1])
        return {path: Entry(*fields.split()) for fields, _, path in rows}

    def sizes(self, commit: str, blobs: Collection[str]) -> dict[str, int]:
        """Of these files of the commit, which the clone then has."""
        self._fetch_missing(commit, blobs)
        rows = self._run("cat-file", "--batch-check", "--buffer", feed=_lines(blobs)).splitlines()
        return {header[0].decode(): _size(header) for header in map(bytes.split, rows)}

    def contents(self, blobs: Iterable[str]) -> dict[str, bytes]:
        reply = io.BytesIO(self._run("cat-file", "--batch", "--buffer", feed=_lines(blobs)))
        found = {}
        while header := reply.readline().split():
            found[header[0].decode()] = reply.read(_size(header) + 1)[:-1]
        return found

    def files_in(self, commit: str, folder: str) -> dict[str, bytes]:
        """The content of each file directly in this folder, by name."""
        entries = self.entries(f"{commit}:{folder}").items()
        blobs = {name: e.id for name, e in entries if e.kind == "blob" and e.mode != LINK}
        self._fetch_missing(commit, blobs.values())
        contents = self.contents(blobs.values())
        return {name: contents[blob] for name, blob in blobs.items()}

    def fetch(self, remote: str, commit: str) -> None:
        """Unless the clone has it."""
        if not self.commit(commit):
            self._run("fetch", *_ONLY_OBJECTS, "--end-of-options", remote, commit)

    def remote_url(self, remote: str) -> str | None:
        return self._maybe("remote", "get-url", "--", remote)

    def remote_tip(self, remote: str, branch: str) -> str | None:
        """The newest commit of the remote's branch, fetched. None if it has no such branch."""
        ref = f"refs/heads/{branch}"
        for commit, name in map(str.split, self._text("ls-remote", "--", remote, ref).splitlines()):
            if name == ref:
                self.fetch(remote, commit)
                return commit
        return None

    def is_branch_name(self, name: str) -> bool:
        return self._maybe("check-ref-format", f"refs/heads/{name}") is not None

    def push(self, remote: str, commit: str, branch: str) -> None:
        """Never forced."""
        self._run("push", "--no-follow-tags", "--", remote, f"{commit}:refs/heads/{branch}")

    def commit_files(
        self, parent: str | None, folder: str, files: Mapping[str, bytes], subject: str
    ) -> str:
        """A new commit, on no branch, that adds these files to one of the parent's top folders."""
        top = self.entries(parent) if parent else {}
        inner = self.entries(top[folder].id) if folder in top else {}
        for name, content in files.items():
            inner[name] = Entry("100644", "blob", self._stored("blob", content))
        top[folder] = Entry("040000", "tree", self._stored_tree(inner))
        # Written out, because `git commit-tree` wants an identity, and a runner has none.
        author = f"feedbench <feedbench@example.invalid> {int(time.time())} +0000"
        headers = [f"tree {self._stored_tree(top)}", *([f"parent {parent}"] if parent else [])]
        lines = [*headers, f"author {author}", f"committer {author}", "", subject]
        return self._stored("commit", _lines(lines))

    def _run(self, *arguments: str, feed: bytes = b"") -> bytes:
        done = subprocess.run(
            ["git", "--no-optional-locks", "--literal-pathspecs", *self._options, *arguments],
            cwd=self.top,
            env=os.environ | {"LC_ALL": "C"},  # we read one of its messages
            input=feed,
            capture_output=True,
        )
        if done.returncode:
            reason = " ".join(done.stderr.decode(errors="replace").split())
            verb = arguments[2] if arguments[0] == "-c" else arguments[0]
            raise InputError(f"git {verb} failed: {reason}")
        return done.stdout

    def _text(self, *arguments: str) -> str:
        return os.fsdecode(self._run(*arguments)).rstrip("\n")

    def _maybe(self, *arguments: str) -> str | None:
        try:
            return self._text(*arguments)
        except InputError:
            return None

    def _fetch_missing(self, commit: str, blobs: Iterable[str]) -> None:
        """Left to itself, a partial clone would fetch these files of the commit one by one."""
        if not self._promisor:
            return
        listing = self._text("rev-list", "--objects", "--missing=print", "--no-walk", commit)
        if missing := set(re.findall(r"(?m)^\?(\w+)$", listing)).intersection(blobs):
            # Negotiation would tell the remote that we have the commit, and so its files.
            fetch = ("-c", "fetch.negotiationAlgorithm=noop", "fetch", *_ONLY_OBJECTS)
            self._run(*fetch, "--filter=blob:none", "--stdin", self._promisor, feed=_lines(missing))

    @functools.cached_property
    def _promisor(self) -> str | None:
        """The remote that holds what this partial clone lacks."""
        rows = self._maybe("config", "--bool", "--get-regexp", r"^remote\..*\.promisor$")
        found = re.search(r"(?m)^remote\.(.*)\.promisor true$", rows or "")
        return found[1] if found else None

    def _shown(self, commits: Iterable[str], field: str) -> dict[str, str]:
        options = ("--no-walk", "--stdin", f"--format=%H%x00{field}", "--encoding=UTF-8")
        reply = self._run("rev-list", *options, feed=_lines(commits)).decode(errors="replace")
        rows = (row.partition("\0") for row in reply.split("\n")[1::2])
        return {commit: value for commit, _, value in rows}

    def _stored_tree(self, entries: Mapping[str, Entry]) -> str:
        rows = "".join(f"{' '.join(entry)}\t{name}\0" for name, entry in entries.items())
        # A partial clone lacks the files of earlier commits.
        return self._run("mktree", "-z", "--missing", feed=os.fsencode(rows)).decode().strip()

    def _stored(self, kind: str, content: bytes) -> str:
        return self._run("hash-object", "-w", "-t", kind, "--stdin", feed=content).decode().strip()


@functools.cache
def _require_version() -> None:
    said = Repository(Path())._text("version")
    if tuple(map(int, re.findall(r"\d+", said)[:2])) < OLDEST_GIT:
        raise InputError(f"git {'.'.join(map(str, OLDEST_GIT))} or later is needed, not {said}")


def _lines(rows: Iterable[str]) -> bytes:
    return "".join(f"{row}\n" for row in rows).encode()


def _moment(stamp: str) -> datetime:
    return datetime.fromtimestamp(int(stamp), UTC)


def _size(header: list[bytes]) -> int:
    if not header[-1].isdigit():
        raise InputError(f"the repository lacks the file {header[0].decode()}; try: git fsck")
    return int(header[-1])
