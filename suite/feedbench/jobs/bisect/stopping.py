"""The questions that a search asks of a measurement, and when each has been answered."""

import math
from collections.abc import Collection, Sequence

from feedbench.analysis.comparison import Comparison, comparisons
from feedbench.analysis.statistics import Estimate, estimate
from feedbench.analysis.stopping import affordable
from feedbench.jobs.bisect.goal import Goal
from feedbench.result.model import Result
from feedbench.sampling.records import Cell

# Few rounds will do for halving, since a wrong turn is caught when the culprit is confirmed.
PLACING_LOOKS = (2, 4, 6, 8, 10, 14, 18)
_PLACING_ERROR_RATE = 0.05


def looks_at(goal: Goal, cases: int) -> Sequence[int]:
    """Among several cases, a first round tells which are worth more."""
    return sorted({1, *goal.looks}) if cases > 1 else goal.looks


def until_shown(goal: Goal, result: Result, least: float) -> Collection[Cell]:
    """Sample until one case shows the goal, or none can have changed by the log ratio `least`."""
    return () if goal.shown_in(result) else until_each_shown(goal, result, least)


def until_one_leads(goal: Goal, result: Result) -> Collection[Cell]:
    """Like `until_shown`, but where cases have obviously changed, samples only the quickest."""
    if any(map(goal.can_follow, goal.shown_in(result))):
        return ()
    wanted = until_each_shown(goal, result)
    seconds = {
        c.after.cell: (c.before.median or 0) + (c.after.median or 0) for c in comparisons(result)
    }
    obvious = [
        each
        for each in goal.comparisons(result)
        if goal.is_obvious(each) and goal.can_follow(each) and each.after.cell in wanted
    ]
    if quickest := min(obvious, key=lambda each: seconds[each.after.cell], default=None):
        return {quickest.before.cell, quickest.after.cell}
    return wanted


def until_each_shown(goal: Goal, result: Result, least: float = 0) -> Collection[Cell]:
    """Sample each case until it has a verdict, or cannot have changed by the log ratio `least`."""
    least, within_budget = max(least, math.log1p(goal.margin(result.plan))), _affordable(result)

    def may_show(found: Estimate) -> bool:
        _, low, high = found
        return not (low and high) or max(goal.toward(low), goal.toward(high)) > least

    return {
        cell
        for each in (goal.comparisons(result) if goal.is_measured else ())
        if each.verdict == "unsure" and each.estimate and may_show(each.estimate)
        for cell in (each.before.cell, each.after.cell)
        if each.after.cell in within_budget
    }


def until_placed(goal: Goal, result: Result) -> Collection[Cell]:
    """Sample three commits until it is clear which end the middle one is nearer to."""
    middle, last = goal.comparisons(result)
    timed = goal.is_measured and middle.measured and last.after.cell in _affordable(result)
    if not (timed and last.measured):
        return ()
    _, low, high = _lean(middle, last)
    whole = goal.toward(last.measured.ratio)
    # A narrow interval around 1 means that both halves changed, so either may be searched.
    if low and high and (low > 1 or high < 1 or math.log(high / low) < whole):
        return ()
    return {middle.before.cell, middle.after.cell, last.after.cell}


def changed_by_middle(goal: Goal, result: Result) -> bool:
    """Whether most of the change from the first commit to the last is there at the middle one."""
    middle, last = goal.comparisons(result)
    if goal.is_measured and middle.measured and last.measured:
        return goal.toward(_lean(middle, last).ratio) > 0
    return any(each.target == middle.target for each in goal.shown_in(result))


def _affordable(result: Result) -> set[Cell]:
    return {each.after.cell for each in comparisons(result) if affordable(each, result)}


def _lean(middle: Comparison, last: Comparison) -> Estimate:
    """The change up to the middle commit, divided by the change after it."""
    rounds = zip(middle.log_ratios, last.log_ratios, strict=False)
    return estimate([early - (whole - early) for early, whole in rounds], _PLACING_ERROR_RATE)
