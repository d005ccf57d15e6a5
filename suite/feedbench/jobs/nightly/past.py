"""Chooses, from the history, the commits that tonight's is measured against."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, takewhile

from msgspec import structs

from feedbench.errors import InputError
from feedbench.jobs.history.branch import fetch
from feedbench.result.night import Commit, Night, Regression, Row
from feedbench.sampling.records import Case
from feedbench.targets.git import Repository
from feedbench.targets.model import Target
from feedbench.targets.resolve import resolve
from feedbench.targets.spec import Spec
from feedbench.targets.workspace import Workspace


class Commits:
    """The repository's commits as targets, each frozen once."""

    def __init__(self, repository: Repository, remote: str, spec: Spec, workspace: Workspace):
        self.repository = repository
        self.spec = spec
        self._remote = remote
        self._workspace = workspace
        self._targets: dict[str, Target] = {}
        self._lost: set[str] = set()

    def target(self, commit: str, label: str = "earlier") -> Target:
        if commit not in self._targets:
            self._targets[commit] = resolve(replace(self.spec, what=commit), self._workspace)
        target = self._targets[commit]
        return replace(target, identity=structs.replace(target.identity, label=label))

    def usable(self, commit: str) -> bool:
        """A rewritten branch may have dropped it, or the parser may have been elsewhere then."""
        if commit not in self._lost:
            with contextlib.suppress(InputError):
                if not self.repository.commit(commit):  # the remote may have it on no branch
                    fetch(self.repository, self._remote, commit)
                self.target(commit)
                return True
        self._lost.add(commit)
        return False

    def described(self, commits: Sequence[str]) -> list[Commit]:
        subjects = self.repository.subjects(commits) if commits else {}
        return [Commit(commit, subjects[commit]) for commit in commits]


@dataclass(frozen=True)
class Inherited:
    """What the earlier nights say about one case."""

    last: str
    regressions: list[Regression]


class Past:
    """`nights` are in order. `pinned` is the anchor, if the user names one tonight."""

    def __init__(
        self,
        nights: Sequence[Night],
        key: tuple[str, str],
        platform: str,
        commits: Commits,
        pinned: str | None,
    ) -> None:
        self.notes: list[str] = []
        self._commits = commits
        self._tonight = key[1]
        # A rerun sees the past as its first attempt did, but keeps any anchor that that one set.
        earlier = list(takewhile(lambda night: night.key != key, nights))
        known = earlier + [night for night in nights if night.key == key]
        self._own = [night for night in reversed(earlier) if night.platform == platform]
        latest = ([night for night in known if night.platform == platform] or known)[-1:]
        self.pin = pinned or (latest[0].pin if latest else self._tonight)
        kept = latest and latest[0].pin == self.pin
        self.anchor = self._surviving(latest[0].anchor.hash, "The anchor") if kept else self.pin
        if not self._own:
            self.notes.append(f"This is the first night on {platform}.")
        elif self._own[0].pin != self.pin:
            self.notes.append("The anchor has moved, which accepts the regressions up to it.")
        self._lasts: dict[tuple[str, str], str] = {}

    def of(self, case: Case) -> Inherited:
        rows = (
            (night, row) for night in self._own for row in night.rows if row.case.name == case.name
        )
        if not (newest := next(rows, None)):
            return Inherited(self._last(self._own[0]) if self._own else self.anchor, [])
        night, row = newest
        self._note_changes(row, case)
        # A night on which it could not be timed would hide a step.
        timed = next((each for each, row in chain([newest], rows) if not row.problem), night)
        return Inherited(self._last(timed), row.regressions if night.pin == self.pin else [])

    def _note_changes(self, row: Row, case: Case) -> None:
        if row.case.input_hash != case.input_hash:
            self.notes.append(
                f"The workload {case.workload} has changed. Every commit was given the new input."
            )

    def _last(self, night: Night) -> str:
        if night.key not in self._lasts:
            self._lasts[night.key] = self._choose_last(night)
        return self._lasts[night.key]

    def _choose_last(self, night: Night) -> str:
        fork = self._commits.repository.fork
        last = self._surviving(night.commit.hash, "Last night's commit")
        if night.pin != self.pin and fork(last, self.anchor) != self.anchor:
            return self.anchor
        if night.commit.hash == self._tonight:
            self.notes.append("There are no new commits since last night.")
        elif fork(last, self._tonight) != last:
            self.notes.append(f"The branch was rewritten: it no longer holds {last[:10]}.")
        return last

    def _surviving(self, commit: str, role: str) -> str:
        """The commit, or else the newest earlier night's that tonight's descends from."""
        if self._commits.usable(commit):
            return commit
        ancestors = set(self._commits.repository.text("rev-list", self._tonight).split())
        nights = (night.commit.hash for night in self._own if night.commit.hash in ancestors)
        stand_in = next(filter(self._commits.usable, nights), self._tonight)
        self.notes.append(
            f"{role}, {commit[:10]}, is gone or has no parser that can be found, so"
            f" {stand_in[:10]} takes its place."
        )
        return stand_in
