"""The two questions that a search asks of a measurement, and when each has been answered."""

import math
from collections.abc import Collection

from feedbench.analysis.bisection import Goal
from feedbench.analysis.comparison import Comparison, comparisons
from feedbench.analysis.statistics import Estimate, estimate
from feedbench.analysis.stopping import affordable
from feedbench.result.model import Result
from feedbench.sampling.records import Cell

# A step may be hasty, since a wrong turn is found out when its culprit is confirmed.
_STEP_ERROR_RATE = 0.05
_STEP_ROUNDS = 18
# About what a round costs beside its parses, and the change that the fewest rounds can show.
_ROUND_SECONDS = 0.03
_PLAIN_CHANGE = 0.1


def until_shown(goal: Goal, result: Result) -> Collection[Cell]:
    """Does any case show the goal? Samples those that still may, until one does."""
    found = comparisons(result)
    if goal is Goal.WRONG or any(map(goal.shown_by, found)):
        return ()
    return {
        cell
        for each in found
        if each.verdict == "unsure" and affordable(each, result) and _may_show(goal, each, result)
        for cell in (each.before.cell, each.after.cell)
    }


def cheapest(goal: Goal, result: Result) -> Comparison | None:
    """The case that shows the goal in the least time."""

    def cost(comparison: Comparison) -> float:
        seconds = (comparison.before.median or 0) + (comparison.after.median or 0)
        rounds = max(_PLAIN_CHANGE / goal.amount(comparison), 1) ** 2
        return (_ROUND_SECONDS + seconds) * rounds

    return min(filter(goal.shown_by, comparisons(result)), key=cost, default=None)


def until_placed(goal: Goal, result: Result) -> Collection[Cell]:
    """Which end is the middle one of three commits nearer to?"""
    middle, last = comparisons(result)
    spent = result.rounds >= _STEP_ROUNDS or not affordable(last, result)
    if goal is Goal.WRONG or result.problems or spent:
        return ()
    _, low, high = _lean(middle, last)
    # An interval that is narrow beside the change, yet includes 1, has both halves changing.
    if low and high and (low > 1 or high < 1 or math.log(high / low) < goal.amount(last)):
        return ()
    return {middle.before.cell, middle.after.cell, last.after.cell}


def changed_by_middle(goal: Goal, result: Result) -> bool:
    """Whether most of the change from the first commit to the last is there at the middle one."""
    middle, last = comparisons(result)
    if goal is Goal.WRONG or result.problems:
        return goal.shown_by(middle)
    return goal.toward(_lean(middle, last).ratio) > 0


def _lean(middle: Comparison, last: Comparison) -> Estimate:
    """The change up to the middle, over the change after it."""
    rounds = zip(middle.log_ratios, last.log_ratios, strict=True)
    return estimate([early - (whole - early) for early, whole in rounds], _STEP_ERROR_RATE)


def _may_show(goal: Goal, comparison: Comparison, result: Result) -> bool:
    _, low, high = comparison.estimate or (None, None, None)
    if low is None or high is None:
        return True
    return max(goal.toward(low), goal.toward(high)) > math.log1p(result.plan.margin)
