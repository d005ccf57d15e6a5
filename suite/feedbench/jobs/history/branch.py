"""History on a branch of a remote repository.

Commits are put together from objects, so the clone's files, index and branches stay as they are.
A push is never forced: the job that loses a race puts its file on top of the winner's.
"""

import random
import tempfile
import time
from pathlib import Path

from feedbench.errors import InputError
from feedbench.jobs.history.folder import NIGHTS, FolderHistory, as_file
from feedbench.result.night import Night
from feedbench.targets.git import Repository
from feedbench.targets.layout import Layout
from feedbench.targets.trees import CommitTree

_TRIES_UNOPPOSED = 4  # losing to another job is progress, and does not count
_PAUSE_SECONDS = 0.5


def fetch(repository: Repository, remote: str, what: str) -> None:
    quietly = ("--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules")
    repository.run("fetch", *quietly, "--end-of-options", remote, what)


class BranchHistory:
    def __init__(self, repository: Repository, remote: str, branch: str) -> None:
        self._repository = repository
        self._remote = remote
        self._branch = branch
        self._ref = f"refs/heads/{branch}"
        if repository.maybe("check-ref-format", self._ref) is None:
            raise InputError(f"{branch!r} cannot be a branch's name")

    def __str__(self) -> str:
        return f"the branch {self._branch}"

    def read(self) -> list[Night]:
        if not (tip := self._tip()):
            return []
        with tempfile.TemporaryDirectory(prefix="feedbench-") as copy:
            CommitTree(self._repository, tip).freeze(Layout("", "", NIGHTS), Path(copy))
            return FolderHistory(Path(copy)).read()

    def append(self, night: Night) -> None:
        name, content = as_file(night)
        entry = f"100644 blob {self._stored('blob', content)}"
        subject = f"Add the night of {night.date} on {night.platform}, at {night.commit.short}"
        tip, tries = self._tip(), 0
        while True:
            commit = self._commit(tip, name, entry, subject)
            try:
                self._repository.run(
                    "push", "--no-follow-tags", "--", self._remote, f"{commit}:{self._ref}"
                )
                return
            except InputError:
                time.sleep(random.uniform(0, _PAUSE_SECONDS))
                tried, tip = tip, self._tip()
                tries += tip == tried
                if tries == _TRIES_UNOPPOSED:
                    raise

    def _tip(self) -> str | None:
        """The remote's newest commit, fetched. None before the first night."""
        listing = self._repository.text("ls-remote", "--", self._remote, self._ref)
        tips = [line.split()[0] for line in listing.splitlines() if line.split()[1] == self._ref]
        if not tips:
            return None
        if not self._repository.commit(tips[0]):
            fetch(self._repository, self._remote, tips[0])
        if NIGHTS not in self._entries(tips[0]):
            raise InputError(f"{self} holds something other than history; name a new branch")
        return tips[0]

    def _commit(self, parent: str | None, name: str, entry: str, subject: str) -> str:
        top = self._entries(parent) if parent else {}
        nights = self._entries(f"{parent}:{NIGHTS}") if parent else {}
        top[NIGHTS] = f"040000 tree {self._tree(nights | {name: entry})}"
        # Written out, because `git commit-tree` wants an identity, and a runner has none.
        author = f"feedbench <feedbench@example.invalid> {int(time.time())} +0000"
        headers = [f"tree {self._tree(top)}", *([f"parent {parent}"] if parent else [])]
        lines = [*headers, f"author {author}", f"committer {author}", "", subject, ""]
        return self._stored("commit", "\n".join(lines).encode())

    def _entries(self, tree: str) -> dict[str, str]:
        rows = self._repository.text("ls-tree", "-z", tree).split("\0")[:-1]
        return {name: facts for facts, _, name in (row.partition("\t") for row in rows)}

    def _tree(self, entries: dict[str, str]) -> str:
        rows = "".join(f"{facts}\t{name}\0" for name, facts in entries.items())
        return self._repository.run("mktree", "-z", feed=rows.encode()).decode().strip()

    def _stored(self, kind: str, content: bytes) -> str:
        made = self._repository.run("hash-object", "-w", "-t", kind, "--stdin", feed=content)
        return made.decode().strip()
