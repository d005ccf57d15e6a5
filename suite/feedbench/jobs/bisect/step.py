"""One step of git's own bisection: is the commit that it has checked out good or bad?"""

from enum import IntEnum
from functools import partial

from feedbench.analysis.comparison import comparisons
from feedbench.errors import InputError
from feedbench.jobs.bisect import stopping
from feedbench.jobs.bisect.goal import Goal, fault_kind, fault_of
from feedbench.jobs.bisect.measurer import Bench, CommitMeasurer
from feedbench.jobs.bisect.measuring import require_comparable, with_columns_for
from feedbench.jobs.bisect.search import UnmeasurableError
from feedbench.jobs.bisect.trails import judge_ends
from feedbench.targets.git import Repository


class Answer(IntEnum):
    """As `git bisect run` reads exit codes."""

    GOOD = 0
    BAD = 1
    SKIP = 125


def step(bench: Bench, good: str | None, bad: str | None, goal: Goal | None) -> Answer:
    """Which end is the current commit like? With no BAD at all, does it differ from GOOD?"""
    bench, repository = with_columns_for(goal, bench), bench.commits.repository
    current = repository.commit("BISECT_HEAD") or repository.require_commit("HEAD")
    good, bad = _ends(repository, good, bad)
    if current == good:
        return Answer.GOOD
    try:
        if bad:
            return _nearer_end(bench, good, current, bad, goal)
        return _against_good(bench, good, current, goal or Goal.SLOWER)
    except UnmeasurableError as error:
        bench.tell(error.reason)
        return Answer.SKIP


def _nearer_end(bench: Bench, good: str, current: str, bad: str, asked: Goal | None) -> Answer:
    measurer = CommitMeasurer(bench, [good, bad])
    ends = measurer.compare([good, bad], asked or Goal.SLOWER)
    goal, trails = judge_ends(ends, asked)
    if not trails:
        require_comparable(ends, goal)
        raise InputError(f"{bad[:12]} is not {goal.words} against {good[:12]}: nothing to bisect")
    if current == bad:
        return Answer.BAD
    rule = partial(stopping.until_placed, goal)
    result = measurer.measure([good, current, bad], [trails[0].case], rule, stopping.PLACING_LOOKS)
    if obstacles := goal.obstacles(result, trails[0].has_old_fault):
        raise UnmeasurableError(*obstacles.popitem())
    return Answer.BAD if stopping.changed_by_middle(goal, result) else Answer.GOOD


def _against_good(bench: Bench, good: str, current: str, goal: Goal) -> Answer:
    ends = [good, current] if bench.commits.usable(current) else [good]
    result = CommitMeasurer(bench, ends).compare([good, current], goal)
    if judge_ends(result, goal)[1]:
        return Answer.BAD
    for each in comparisons(result):
        if fault_of(each.after) and not fault_of(each.before):
            raise UnmeasurableError(current, f"{fault_kind(each.after)}: {fault_of(each.after)}")
    require_comparable(result, goal)
    return Answer.GOOD


def _ends(repository: Repository, good: str | None, bad: str | None) -> tuple[str, str | None]:
    """Those that are not named are git's own."""
    gits_good, gits_bad = repository.bisection_ends()
    good, bad = gits_good if good is None else good, gits_bad if bad is None else bad
    if good is None:
        raise InputError("no `git bisect` with a good commit is under way; start one, or name GOOD")
    return repository.require_commit(good), None if bad is None else repository.require_commit(bad)
