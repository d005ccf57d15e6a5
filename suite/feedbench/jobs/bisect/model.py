"""What a search through commits measured and found. Its targets are labelled by their commits."""

from typing import Annotated, Self

from msgspec import Meta, Struct
from msgspec.structs import replace

from feedbench.analysis.comparison import Comparison, Verdict
from feedbench.jobs.bisect.goal import Goal, asked_name, fault_of
from feedbench.result.model import Result
from feedbench.sampling.records import Case, Plan

#: A change smaller than this share of the largest is listed, but is never the first bad commit.
MINOR = 0.2

Hash = Annotated[str, Meta(pattern=r"\A[0-9a-f]{40,64}\Z")]
Ratio = Annotated[float, Meta(gt=1e-30, lt=1e30)]
Figure = Annotated[float, Meta(ge=0, lt=1e30)]


class Commit(Struct, frozen=True):
    hash: Hash
    subject: str

    @property
    def short(self) -> str:
        return self.hash[:10]


class Change(Struct, frozen=True, omit_defaults=True):
    """One commit against an earlier one, on one case, both measured together."""

    since: Hash
    verdict: Verdict
    ratio: Ratio | None = None
    low: Ratio | None = None
    high: Ratio | None = None
    before: Figure | None = None  # in seconds or bytes
    after: Figure | None = None
    size: Annotated[int, Meta(gt=0)] | None = None  # where a slow parser made the case smaller
    fault: str | None = None  # of the later commit

    @classmethod
    def of(cls, comparison: Comparison, since: str) -> Self:
        # Without its ratio, a fixed output would end the case's series in a history.
        found = comparison.measured if comparison.verdict == "fixed" else comparison.estimate
        ratio, low, high = found or (None, None, None)
        case, before, after = comparison.case, comparison.before, comparison.after
        size = case.size if case.asked_size else None
        figures = ratio, low, high, before.median, after.median
        return cls(since, comparison.verdict, *figures, size, fault_of(after))

    def amount(self, goal: Goal) -> float:
        """Its log ratio in the goal's direction, or 1 for a goal that has no figure."""
        return goal.toward(self.ratio) if goal.is_measured and self.ratio else 1.0


class Culprit(Struct, frozen=True):
    """A confirmed change, and the commits that may have made it, oldest first."""

    commits: Annotated[list[Hash], Meta(min_length=1)]
    until: Hash
    change: Change  # across those commits
    amount: Annotated[float, Meta(gt=-99, lt=99)]  # as Change.amount; a merge's omits its branch
    gradual: bool = False  # many small changes, rather than one that skipped commits hide

    @property
    def span(self) -> tuple[str, str]:
        return self.change.since, self.until


class Trail(Struct):
    """One case that shows the goal between GOOD and BAD."""

    case: Case  # at the size that both ends could run
    overall: Change
    has_old_fault: bool = False  # GOOD's output is wrong too
    searched: bool = False  # False if only other cases' culprits were tried on it
    culprits: list[Culprit] = []  # oldest first
    skipped: dict[str, str] = {}  # commits, with the reason

    @classmethod
    def of(cls, comparison: Comparison, good: str) -> Self:
        case = replace(comparison.case, asked_size=None)
        return cls(case, Change.of(comparison, good), bool(fault_of(comparison.before)))

    @property
    def candidates(self) -> list[str]:
        return list(dict.fromkeys(commit for each in self.culprits for commit in each.commits))


class Bisection(Struct, kw_only=True):
    good: Hash
    bad: Hash
    goal: Goal
    plan: Plan  # its paths, like those below, are fit to publish
    target_options: dict[str, str] = {}  # such as --entry
    commit_count: int = 0
    ends: Result | None = None  # GOOD against BAD on every case, unless a night has done that
    trails: list[Trail] = []
    measurements: list[Result] = []  # after `ends`, in order
    subjects: dict[str, str] = {}  # of all the commits named here, oldest first
    complete: bool = False

    @property
    def searched(self) -> list[Trail]:
        return [trail for trail in self.trails if trail.searched]

    def culprits(self) -> list[tuple[Trail, Culprit]]:
        """Each change once, oldest first, with the case on which it was found."""
        firsts: dict[tuple[str, str], tuple[Trail, Culprit]] = {}
        for trail in sorted(self.trails, key=lambda trail: not trail.searched):
            for culprit in trail.culprits:
                firsts.setdefault(culprit.span, (trail, culprit))
        places = {commit: place for place, commit in enumerate(self.subjects)}
        return sorted(firsts.values(), key=lambda pair: places.get(pair[1].commits[0], 0))

    @property
    def leading(self) -> tuple[Trail, Culprit] | None:
        """The earliest change that is not minor."""
        every = [culprit for trail in self.trails for culprit in trail.culprits]
        largest = max((culprit.amount for culprit in every), default=0)
        major = {culprit.span for culprit in every if culprit.amount >= MINOR * largest}
        return next((pair for pair in self.culprits() if pair[1].span in major), None)

    @property
    def first_bad(self) -> str | None:
        commits = self.leading[1].commits if self.leading else []
        return commits[0] if len(commits) == 1 else None

    @property
    def candidates(self) -> list[str]:
        return list(dict.fromkeys(c for _, culprit in self.culprits() for c in culprit.commits))

    def measurements_of(self, trail: Trail) -> list[Result]:
        return [m for m in self.measurements if trail.case.name in map(asked_name, m.cases)]

    def tried(self, trail: Trail) -> set[str]:
        """The commits that were measured or skipped on its case."""
        measured = {t.label for result in self.measurements_of(trail) for t in result.targets}
        return {self.good, self.bad, *measured, *trail.skipped}

    def tried_on(self, trail: Trail) -> list[str]:
        """The commits of `tried`, oldest first."""
        tried = self.tried(trail)
        return [commit for commit in self.subjects if commit in tried]
