"""Reads git repositories. Nothing here writes to one, not even to refresh its index."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from feedbench.errors import InputError


class Repository:
    def __init__(self, top: Path) -> None:
        self.top = top

    @classmethod
    def holding(cls, folder: Path) -> "Repository | None":
        if not shutil.which("git"):
            return None
        top = cls(folder).maybe("rev-parse", "--show-toplevel")
        return cls(Path(top).resolve()) if top else None

    def run(self, *arguments: str, feed: bytes = b"") -> bytes:
        done = subprocess.run(
            ["git", "--no-optional-locks", "--literal-pathspecs", *arguments],
            cwd=self.top,
            input=feed,
            capture_output=True,
        )
        if done.returncode:
            reason = " ".join(done.stderr.decode(errors="replace").split())
            raise InputError(f"git {arguments[0]} failed: {reason}")
        return done.stdout

    def text(self, *arguments: str) -> str:
        return os.fsdecode(self.run(*arguments)).rstrip("\n")

    def maybe(self, *arguments: str) -> str | None:
        try:
            return self.text(*arguments)
        except InputError:
            return None

    def commit(self, ref: str) -> str | None:
        return self.maybe("rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{commit}}")

    @property
    def shallow(self) -> bool:
        return self.text("rev-parse", "--is-shallow-repository") == "true"

    def is_edited(self, folder: Path) -> bool:
        return bool(self.run("status", "--porcelain", "--untracked-files=normal", str(folder)))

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
        rows = self.text("rev-list", "--parents", "--topo-order", "--reverse", end, f"^{start}")
        return {commit: parents for commit, *parents in map(str.split, rows.splitlines())}

    def fork(self, one: str, other: str) -> str | None:
        """The latest commit that both have."""
        return self.maybe("merge-base", one, other)

    def changed_paths(self, parent_by_commit: Mapping[str, str]) -> dict[str, list[str]]:
        """The paths in which each commit differs from the parent given for it."""
        pairs = "".join(f"{commit} {parent}\n" for commit, parent in parent_by_commit.items())
        options = ("--stdin", "-r", "-z", "--no-renames", "--always")
        fields = iter(os.fsdecode(self.run("diff-tree", *options, feed=pairs.encode())).split("\0"))
        changed: dict[str, list[str]] = {}
        for field in filter(None, fields):
            if not field.startswith(":"):  # a commit, then a status and a path for each file
                paths = changed[field] = []
            else:
                paths.append(next(fields))
        return changed

    def subjects(self, commits: Iterable[str]) -> dict[str, str]:
        request = "".join(f"{commit}\n" for commit in commits).encode()
        options = ("--no-walk", "--stdin", "--format=%H%x00%s", "--encoding=UTF-8")
        rows = self.run("rev-list", *options, feed=request).decode(errors="replace").split("\n")
        return {commit: subject for commit, _, subject in (r.partition("\0") for r in rows[1::2])}

    def tracks(self, path: Path) -> bool:
        """Whether this file, or some file in this folder, is under version control here."""
        return bool(self.maybe("ls-files", "--", str(path)))
