"""What a search looks for, and how it reads a measurement."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum

from msgspec import structs

from feedbench.analysis.comparison import Comparison, Timing, comparisons, timings
from feedbench.analysis.statistics import LOOKS, judge
from feedbench.result.model import Result
from feedbench.sampling.quantities import QUANTITIES, TIME
from feedbench.sampling.records import Case, Plan

#: The log of a ratio so large that one sample shows on which side of the change a commit lies.
OBVIOUS = math.log(2)


class Goal(StrEnum):
    SLOWER = "slower"
    FASTER = "faster"
    MEMORY = "memory"
    RETAINED = "retained"
    WRONG = "wrong"
    LOST = "lost"

    @property
    def is_measured(self) -> bool:
        """Whether it is a change in a figure, rather than in the output."""
        return self not in (Goal.WRONG, Goal.LOST)

    @property
    def quantity(self) -> str:
        return self.value if self in (Goal.MEMORY, Goal.RETAINED) else TIME

    @property
    def words(self) -> str:
        """To follow "the first commit that is"."""
        return _WORDS.get(self, self.value)

    @property
    def looks(self) -> Sequence[int]:
        """The round counts at which two commits may be told apart."""
        return LOOKS if self.is_measured else [1]

    def toward(self, ratio: float) -> float:
        """The log of a ratio, positive where it goes the way that is sought."""
        return -math.log(ratio) if self is Goal.FASTER else math.log(ratio)

    def margin(self, plan: Plan) -> float:
        defined = QUANTITIES.get(self.quantity)
        return max(plan.margin, defined.least_margin if defined else 0)

    def comparisons(self, result: Result) -> list[Comparison]:
        """For a measured goal, verdicts rest on the figures alone, even if both are wrong."""
        found = comparisons(result, self.quantity)
        return [self._by_figures(c, result.plan) for c in found] if self.is_measured else found

    def shown_in(self, result: Result) -> list[Comparison]:
        sought = "slower" if self in (Goal.MEMORY, Goal.RETAINED) else self.value
        return [each for each in self.comparisons(result) if each.verdict == sought]

    def is_obvious(self, comparison: Comparison) -> bool:
        """Whether one round is enough to follow the case. Naming a commit takes more."""
        found = comparison.estimate
        return bool(self.is_measured and found and self.toward(found.ratio) > OBVIOUS)

    def can_follow(self, comparison: Comparison) -> bool:
        """Not if the output has gone wrong, since the parser may then be leaving out work."""
        gone_wrong = fault_of(comparison.after) and not fault_of(comparison.before)
        return not (gone_wrong and self.is_measured)

    def obstacles(self, result: Result, has_old_fault: bool) -> dict[str, str]:
        """The commits in a measurement of one case that must be skipped, with the reason.

        A commit with wrong output is timed only if GOOD's output is wrong too.
        """

        def tolerated(timing: Timing) -> bool:
            if self.is_measured:
                return has_old_fault and bool(timing.measured)
            kind = fault_kind(timing)
            return kind == "wrong" or (kind == "unsupported" and self is Goal.LOST)

        return {
            timing.target: f"{fault_kind(timing)}: {fault_of(timing)}"
            for timing in timings(result).values()
            if fault_of(timing) and not tolerated(timing)
        }

    def figures(self, result: Result, case: Case) -> dict[str, float]:
        """Each commit's median on this case, unless the case had to be made smaller."""
        every = timings(result, self.quantity).values() if self.is_measured else ()
        medians = {t.target: _timed(t).median for t in every if t.case.name == case.name}
        return {commit: median for commit, median in medians.items() if median}

    def _by_figures(self, found: Comparison, plan: Plan) -> Comparison:
        if not found.measured or (found.verdict, self) == ("lost", Goal.FASTER):
            return found
        verdict = judge(found.measured, self.margin(plan))
        return replace(
            found, before=_timed(found.before), after=_timed(found.after), verdict=verdict
        )


_WORDS = {
    Goal.MEMORY: "higher in peak memory",
    Goal.RETAINED: "higher in retained memory",
    Goal.LOST: "missing a feature",
}


def fault_of(timing: Timing) -> str | None:
    """Why it is wrong, or could not be timed."""
    return timing.problem.message if timing.problem else timing.fault


def fault_kind(timing: Timing) -> str:
    """Only for a timing that `fault_of` gives a reason for."""
    return timing.problem.kind if timing.problem else "wrong"


def asked_name(case: Case) -> str:
    """Its name before any slow parser made it smaller."""
    return structs.replace(case, size=case.asked_size or case.size).name


def _timed(timing: Timing) -> Timing:
    """The same timing, given a median even if its output is wrong."""
    if timing.median or not timing.measured:
        return timing
    return replace(timing, median=statistics.median(timing.measured.values()))
