"""Which cells are worth another batch of rounds."""

from feedbench.analysis.comparison import Comparison, comparisons
from feedbench.result.model import Result
from feedbench.sampling.records import Cell

#: How much of the run's budget one comparison's timed parses may take, so that a case of seconds
#: neither costs many rounds nor starves the quick ones.
CASE_SHARE = 0.1


def undecided(result: Result) -> set[Cell]:
    return {
        cell
        for comparison in comparisons(result)
        if comparison.verdict == "unsure" and affordable(comparison, result)
        for cell in (comparison.before.cell, comparison.after.cell)
    }


def affordable(comparison: Comparison, result: Result) -> bool:
    spent = sum(comparison.before.by_round.values()) + sum(comparison.after.by_round.values())
    return spent < CASE_SHARE * result.plan.budget
