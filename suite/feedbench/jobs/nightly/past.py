"""Chooses, from the history, the commits that tonight's is measured against."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from feedbench.jobs.nightly.model import Night, Regression, Row
from feedbench.sampling.records import Case
from feedbench.targets.commits import Commits


@dataclass(frozen=True)
class Inherited:
    """What the earlier nights say about one case."""

    last: str  # the commit that a step is measured from
    regressions: list[Regression]  # those still open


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
        self._own = [n for n in reversed(earlier) if n.platform == platform]  # newest first
        latest = ([night for night in known if night.platform == platform] or known)[-1:]
        self.pin = pinned or (_next_pin(latest[0]) if latest else self._tonight)
        kept = latest and latest[0].pin == self.pin
        self.anchor = self._surviving(latest[0].anchor.hash, "The anchor") if kept else self.pin
        if not self._own:
            self.notes.append(f"This is the first night on {platform}.")
        elif self._own[0].pin != self.pin and not self._own[0].backfilled:
            self.notes.append("The anchor has moved, so earlier regressions are accepted.")
        self._lasts: dict[tuple[str, str], str] = {}
        self._rows: defaultdict[str, list[tuple[Night, Row]]] = defaultdict(list)
        for night in self._own:
            for row in night.rows:
                self._rows[row.case.name].append((night, row))

    def dialects(self) -> list[str]:
        """Every dialect measured since the anchor last moved, so that no regression is dropped."""
        nights = takewhile(lambda night: night.pin == self.pin or night.backfilled, self._own)
        return list(dict.fromkeys(row.case.dialect for night in nights for row in night.rows))

    def of(self, case: Case) -> Inherited:
        if not (rows := self._rows[case.name]):
            return Inherited(self._last(self._own[0]) if self._own else self.anchor, [])
        night, row = rows[0]
        self._note_changes(row, case)
        # Skip the nights on which the case was broken, or a step made then would be missed.
        timed = next((each for each, row in rows if not row.problem), night)
        still_open = night.pin == self.pin and not night.backfilled
        return Inherited(self._last(timed), row.regressions if still_open else [])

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
        ancestors = self._commits.repository.ancestors(self._tonight)
        nights = (night.commit.hash for night in self._own if night.commit.hash in ancestors)
        stand_in = next(filter(self._commits.usable, nights), self._tonight)
        self.notes.append(
            f"{role}, {commit[:10]}, is gone or has no parser that can be found, so"
            f" {stand_in[:10]} takes its place."
        )
        return stand_in


def _next_pin(night: Night) -> str:
    """The first real night is anchored at the last backfilled commit, so past steps pass."""
    return night.commit.hash if night.backfilled else night.pin
