"""Which cases are followed, and in what order. A known culprit is tried before another search."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from feedbench.analysis.comparison import Comparison
from feedbench.jobs.bisect import stopping
from feedbench.jobs.bisect.goal import OBVIOUS, Goal, asked_name
from feedbench.jobs.bisect.model import MINOR, Bisection, Change, Culprit, Trail
from feedbench.jobs.bisect.search import History, Measurer, Search
from feedbench.result.model import Result
from feedbench.sampling.records import Cell

#: What is sought where the user does not say: the first of these that the ends show.
USUAL_GOALS = (Goal.SLOWER, Goal.WRONG, Goal.LOST)
_ROUND_SECONDS = 0.03  # roughly what a round costs besides its parses
_QUICKLY_SHOWN = 0.1  # the smallest change that the fewest rounds can show


def judge_ends(ends: Result, goal: Goal | None) -> tuple[Goal, list[Trail]]:
    """The goal, and the cheapest case of each workload and dialect that shows much of it."""
    goals = [goal] if goal else USUAL_GOALS
    goal = next((each for each in goals if _leads(each, ends)), goals[0])
    every = [Trail.of(each, ends.baseline.label) for each in _leads(goal, ends)]
    largest = max((trail.overall.amount(goal) for trail in every), default=0)
    cheapest: dict[tuple[str, str], Trail] = {}
    for trail in sorted(every, key=partial(_cost, goal)):
        if trail.overall.amount(goal) >= MINOR * largest:
            cheapest.setdefault((trail.case.workload, trail.case.dialect), trail)
    return goal, list(cheapest.values())


def follow(
    found: Bisection, history: History, measurer: Measurer, known: Sequence[Culprit] = ()
) -> None:
    """Gives each trail its culprits. `known` are those of other searches in the same range."""
    goal, margin = found.goal, found.goal.margin(found.plan)
    waiting, untried = sorted(found.trails, key=partial(_cost, goal)), list(known)
    tried: set[tuple[str, str]] = set()
    while waiting:
        if untried:
            culprit = untried.pop(0)
            if not culprit.gradual and culprit.span not in tried:
                tried.add(culprit.span)
                _try(culprit, waiting, goal, measurer)
                waiting = [trail for trail in waiting if not _explained(trail, goal)]
        else:
            trail = waiting.pop(0)
            trail.searched = True
            search = Search(history, measurer, goal, trail, margin)
            trail.culprits = search.run(found.good, found.bad)
            untried = sorted(trail.culprits, key=lambda each: -each.amount)


def _leads(goal: Goal, result: Result) -> list[Comparison]:
    """The comparisons whose cases are worth following."""
    shown = {each.after.cell for each in goal.shown_in(result)}
    return [
        each
        for each in goal.comparisons(result)
        if goal.can_follow(each) and (each.after.cell in shown or goal.is_obvious(each))
    ]


def _cost(goal: Goal, trail: Trail) -> tuple[bool, bool, float]:
    """Sorts first the cases that are right, have an interval, and show their change quickly."""
    overall = trail.overall
    seconds = (overall.before or 0) + (overall.after or 0) if goal.quantity == "time" else 0
    rounds = max(_QUICKLY_SHOWN / overall.amount(goal), 1) ** 2
    return trail.has_old_fault, not overall.low, (_ROUND_SECONDS + seconds) * rounds


def _try(culprit: Culprit, trails: Sequence[Trail], goal: Goal, measurer: Measurer) -> None:
    """Measure a known culprit on these cases, and add it to the trails on which it shows."""
    least = min(trail.overall.amount(goal) for trail in trails) / 2
    # Even half of such a change is obvious after one round.
    large = {trail.case.name for trail in trails if trail.overall.amount(goal) > 2 * OBVIOUS}

    def rule(result: Result) -> list[Cell]:
        cells = stopping.until_each_shown(goal, result, least)
        return [cell for cell in cells if cell.case not in large]

    measurer.expect(1)
    looks = sorted({1, *goal.looks}) if large else goal.looks
    result = measurer.measure(culprit.span, [trail.case for trail in trails], rule, looks)
    shown = {asked_name(each.case): each for each in _leads(goal, result)}
    for trail in trails:
        if comparison := shown.get(trail.case.name):
            change = Change.of(comparison, culprit.change.since)
            trail.culprits.append(replace(culprit, change=change, amount=change.amount(goal)))


def _explained(trail: Trail, goal: Goal) -> bool:
    return sum(each.amount for each in trail.culprits) > trail.overall.amount(goal) / 2
