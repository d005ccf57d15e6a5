"""What a search through commits looks for, and what it found.

In a search's results, each target's label is its commit.
"""

import math
import statistics
from dataclasses import dataclass, field
from enum import StrEnum

from feedbench.analysis.comparison import Comparison, comparisons, timings
from feedbench.result.model import Result
from feedbench.sampling.records import Case, Problem

#: A change under this part of the largest is listed, but is not what the search was about.
_MINOR = 0.2


class Goal(StrEnum):
    SLOWER = "slower"
    FASTER = "faster"
    WRONG = "wrong"

    def shown_by(self, comparison: Comparison) -> bool:
        return comparison.verdict == self and not comparison.before.problem

    def blocked_by(self, problem: Problem) -> bool:
        """Whether a commit with this problem can say nothing about the goal."""
        return problem.kind != self

    def toward(self, ratio: float) -> float:
        """The log of a ratio, positive where it goes the way that is sought."""
        return math.log(ratio) * (-1 if self is Goal.FASTER else 1)

    def amount(self, comparison: Comparison) -> float:
        """How much of what is sought a comparison holds. Wrong output is all or nothing."""
        if self is Goal.WRONG:
            return float(self.shown_by(comparison))
        return self.toward(comparison.estimate.ratio) if comparison.estimate else 0.0


@dataclass(frozen=True)
class Finding:
    """A confirmed change, and the commits that may have made it, oldest first."""

    commits: list[str]
    comparison: Comparison  # across those commits
    amount: float  # as `Goal.amount`; a merge has only what its branch leaves unexplained
    gradual: bool = False  # else, several commits are hidden by ones that could not be measured

    @property
    def before(self) -> str:
        return self.comparison.before.target

    @property
    def after(self) -> str:
        return self.comparison.target


@dataclass
class Bisection:
    good: str
    bad: str
    goal: Goal
    ends: Result  # GOOD against BAD, on every case
    overall: Comparison | None = None  # the case that was followed; None if none shows the goal
    findings: list[Finding] = field(default_factory=list)  # oldest first
    measured: list[Result] = field(default_factory=list)  # after `ends`, in order
    skipped: dict[str, str] = field(default_factory=dict)  # with the reason
    subjects: dict[str, str] = field(default_factory=dict)  # of all these commits, oldest first
    commit_count: int = 0

    @property
    def case(self) -> Case | None:
        return self.overall.case if self.overall else None

    @property
    def leading(self) -> Finding | None:
        """The earliest change that matters."""
        largest = max((finding.amount for finding in self.findings), default=0)
        return next((each for each in self.findings if each.amount >= _MINOR * largest), None)

    @property
    def first_bad(self) -> str | None:
        leading = self.leading
        return leading.commits[0] if leading and len(leading.commits) == 1 else None

    @property
    def candidates(self) -> list[str]:
        return list(dict.fromkeys(c for finding in self.findings for c in finding.commits))

    def measured_commits(self) -> list[str]:
        """Oldest first, with those that were skipped."""
        tried = {target.label for r in (self.ends, *self.measured) for target in r.targets}
        return [commit for commit in self.subjects if commit in tried or commit in self.skipped]

    def wrong_commits(self) -> set[str]:
        return {
            problem.cell.target
            for result in (self.ends, *self.measured)
            for problem in result.problems
            if problem.kind == "wrong" and self.case and problem.cell.case == self.case.name
        }

    def levels(self) -> dict[str, float]:
        """Each timed commit's time relative to GOOD's, chained from the paired ratios."""
        if not (self.overall and self.overall.estimate and self.overall.before.median):
            return {}
        logs = {self.good: 0.0, self.bad: math.log(self.overall.estimate.ratio)}
        for result in self.measured:
            baseline = next(iter(timings(result).values()))
            if not baseline.median:
                continue
            own = {c.target: math.log(c.estimate.ratio) for c in comparisons(result) if c.estimate}
            own[baseline.target] = 0.0
            offsets = [logs[commit] - log for commit, log in own.items() if commit in logs]
            unpaired = math.log(baseline.median / self.overall.before.median)
            offset = statistics.fmean(offsets or [unpaired])
            logs = {commit: log + offset for commit, log in own.items()} | logs
        return {commit: math.exp(log) for commit, log in logs.items()}

    def shares(self) -> list[float | None]:
        """Each finding's part of the time that was lost or won between the ends."""
        levels = self.levels()
        if self.goal is Goal.WRONG or not levels:
            return [None] * len(self.findings)
        sign = self.goal.toward(math.e)
        return [
            levels[finding.before] * math.expm1(sign * finding.amount) / (levels[self.bad] - 1)
            for finding in self.findings
        ]
