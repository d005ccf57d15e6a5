"""Which cells are worth another batch of rounds."""

import math
from collections.abc import Iterable

from feedbench.analysis.comparison import Comparison, comparisons
from feedbench.result.model import Result
from feedbench.sampling.records import Cell

#: How much of the run's budget one comparison's timed parses may take, so that a case of seconds
#: neither costs many rounds nor starves the quick ones.
CASE_SHARE = 0.1
#: How far a published interval may reach from its estimate.
PRECISION = 0.1

_SHARE_FOR_PRECISION = 0.4
_PLAIN_CHANGE = 1.5
_ROUNDS_FOR_PLAIN_CHANGE = 12


def unsettled(result: Result) -> set[Cell]:
    """The usual rule: until each case has a verdict, and an interval tight enough to publish."""
    return _cells(
        each
        for each in comparisons(result)
        if _undecided(each, result)
        or (_loose(each) and affordable(each, result, _SHARE_FOR_PRECISION))
    )


def undecided(result: Result) -> set[Cell]:
    """Until each case has a verdict."""
    return _cells(each for each in comparisons(result) if _undecided(each, result))


def overdue(result: Result) -> set[Cell]:
    """What goes on past the budget: plainly large changes that one odd round has left unsure."""
    return _cells(filter(_plain_but_unsure, comparisons(result)))


def affordable(comparison: Comparison, result: Result, share: float = CASE_SHARE) -> bool:
    spent = sum(comparison.before.measured.values()) + sum(comparison.after.measured.values())
    return spent < share * result.plan.budget


def _undecided(comparison: Comparison, result: Result) -> bool:
    unsure = comparison.verdict == "unsure"
    return (unsure and affordable(comparison, result)) or _plain_but_unsure(comparison)


def _plain_but_unsure(comparison: Comparison) -> bool:
    found, rounds = comparison.estimate, len(comparison.log_ratios)
    if not found or comparison.verdict != "unsure" or rounds >= _ROUNDS_FOR_PLAIN_CHANGE:
        return False
    return abs(math.log(found.ratio)) > math.log(_PLAIN_CHANGE)


def _loose(comparison: Comparison) -> bool:
    if not comparison.estimate:
        return False
    ratio, low, high = comparison.estimate
    return not (low and high) or max(high / ratio, ratio / low) > 1 + PRECISION


def _cells(chosen: Iterable[Comparison]) -> set[Cell]:
    return {cell for each in chosen for cell in (each.before.cell, each.after.cell)}
