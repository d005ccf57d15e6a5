"""One step of git's own bisection: is the commit that it has checked out good or bad?"""

from collections.abc import Callable
from enum import IntEnum
from functools import partial

from feedbench.analysis.bisection import Goal
from feedbench.errors import InputError
from feedbench.jobs.bisect.job import commit_of, judge_ends, require_comparable
from feedbench.jobs.bisect.measurer import CommitMeasurer
from feedbench.jobs.bisect.questions import changed_by_middle, until_placed, until_shown
from feedbench.jobs.bisect.search import NoParserError
from feedbench.sampling.records import Plan
from feedbench.targets.git import Repository
from feedbench.targets.spec import Spec
from feedbench.targets.workspace import Workspace


class Answer(IntEnum):
    """As `git bisect run` reads exit codes."""

    GOOD = 0
    BAD = 1
    SKIP = 125


def step(
    repository: Repository,
    good: str | None,
    bad: str | None,
    plan: Plan,
    goal: Goal | None,
    spec: Spec,
    tell: Callable[[str], None],
) -> Answer:
    """Which end is the current commit like? With no BAD at all, does it differ from GOOD?"""
    current = repository.commit("BISECT_HEAD") or commit_of(repository, "HEAD")
    good, bad = _ends(repository, good, bad)
    if current == good:
        return Answer.GOOD
    with Workspace() as workspace:
        known = [good, bad] if bad else [good]
        measurer = CommitMeasurer(workspace, repository, known, plan, spec, tell)
        try:
            if bad:
                return _nearer_end(measurer, [good, current, bad], goal, tell)
            return _against_good(measurer, good, current, goal, tell)
        except NoParserError as error:
            tell(error.reason)
            return Answer.SKIP


def _nearer_end(
    measurer: CommitMeasurer, commits: list[str], goal: Goal | None, tell: Callable[[str], None]
) -> Answer:
    good, current, bad = commits
    ends = judge_ends(
        measurer.measure([good, bad], partial(until_shown, goal or Goal.SLOWER)), goal
    )
    if not ends.overall:
        require_comparable(ends.ends)
        raise InputError(f"{bad[:12]} is not {ends.goal} against {good[:12]}: nothing to bisect")
    if current == bad:
        return Answer.BAD
    measurer.follow(ends.overall.case)
    result = measurer.measure(commits, partial(until_placed, ends.goal))
    if blocking := next(filter(ends.goal.blocked_by, result.problems), None):
        tell(f"{blocking.kind}: {blocking.message}")
        return Answer.SKIP
    return Answer.BAD if changed_by_middle(ends.goal, result) else Answer.GOOD


def _against_good(
    measurer: CommitMeasurer,
    good: str,
    current: str,
    goal: Goal | None,
    tell: Callable[[str], None],
) -> Answer:
    goal = goal or Goal.SLOWER
    result = measurer.measure([good, current], partial(until_shown, goal))
    if judge_ends(result, goal).overall:
        return Answer.BAD
    of_good = {problem.cell.case for problem in result.problems if problem.cell.target == good}
    if own := [problem for problem in result.problems if problem.cell.case not in of_good]:
        tell(f"{own[0].kind}: {own[0].message}")
        return Answer.SKIP
    require_comparable(result)
    return Answer.GOOD


def _ends(repository: Repository, good: str | None, bad: str | None) -> tuple[str, str | None]:
    """Those not given are git's own. Whatever its terms, only the bad ref has no hash in it."""
    listing = "--sort=committerdate", "--format=%(refname:lstrip=2) %(objectname)", "refs/bisect"
    marks = dict(map(str.split, repository.text("for-each-ref", *listing).splitlines()))
    goods = [c for name, c in marks.items() if name.endswith(c) and not name.startswith("skip-")]
    if bad is None:
        bad = next((commit for name, commit in marks.items() if not name.endswith(commit)), None)
    if good is None and not goods:
        raise InputError("no `git bisect` with a good commit is under way; start one, or name GOOD")
    good = commit_of(repository, goods[0] if good is None else good)
    return good, None if bad is None else commit_of(repository, bad)
